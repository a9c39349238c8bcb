"""Whole checkpoints: checking them, migrating them and moving them to a new vocabulary."""
