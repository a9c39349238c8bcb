"""Vocabularies that no format claims, known by their shape."""
