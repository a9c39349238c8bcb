"""The difference between two vocabularies, and its likely cause."""
