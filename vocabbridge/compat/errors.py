"""The stand-ins' own error, where it can be imported without torch."""

from vocabbridge.model.errors import VocabError


class DataError(VocabError, RuntimeError):
    """Vectors or a dataset are missing or unreadable. torchtext's programs catch `RuntimeError`."""
