"""Vocabularies built from counts, in each framework's order."""
