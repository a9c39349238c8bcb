"""The data that every other part shares: vocabularies, notes, tensors, errors and limits."""
