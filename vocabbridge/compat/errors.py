"""The stand-ins' own error, where it can be imported without torch."""

from vocabbridge.core.errors import VocabError
from vocabbridge.core.stored_names import public


@public
class DataError(VocabError, RuntimeError):
    """Vectors or a dataset are missing or unreadable. torchtext's programs catch `RuntimeError`."""
