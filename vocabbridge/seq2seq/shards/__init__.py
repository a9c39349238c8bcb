"""Saved datasets, which are often the only copy of a corpus."""
