"""The errors that we raise. Each gives the fact and, where there is one, the way forward."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class VocabError(Exception):
    """The base of every error that vocabbridge raises."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class LimitError(VocabError):
    """Input is past one of the limits in `limits.py`."""


class UnknownTokenError(VocabError, KeyError):
    """A token is missing from a vocabulary that has no unknown id."""


class IdError(VocabError, IndexError):
    """An id is outside the vocabulary."""


class ArgumentError(VocabError, TypeError, ValueError):
    """A caller passed something of the wrong kind or value."""


def refusal(what: str, reasons: Sequence[str], hint: str | None = None) -> VocabError:
    """An error that gives every reason at once, so that one attempt shows all there is to mend."""
    if len(reasons) == 1:
        return VocabError(f"{what}: {reasons[0]}", hint)
    return VocabError(what + ":" + "".join(f"\n  - {reason}" for reason in reasons), hint)


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put a file's name in front of the errors raised while it is handled."""
    name = os.fspath(path)
    try:
        yield
    except VocabError as error:
        if not error.message.startswith(name):
            error.message = f"{name}: {error.message}"
            error.args = (error.message,)
        raise
    except BrokenPipeError:
        raise
    except OSError as error:
        raise VocabError(f"{name}: {error.strerror or error}.") from error
    except MemoryError:
        raise VocabError(f"{name}: there is not enough memory to handle it.") from None
