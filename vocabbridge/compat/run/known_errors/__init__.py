"""The errors that stop old programs, and the way out of each. docs/errors.md lists them."""

from vocabbridge.compat.run.known_errors import of_others, of_torch
from vocabbridge.compat.run.known_errors.entry import KnownError

__all__ = ["KNOWN_ERRORS", "KnownError"]

# The first that fits is given.
KNOWN_ERRORS = [*of_torch.ERRORS, *of_others.ERRORS]
