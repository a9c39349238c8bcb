"""The errors that we raise. Each gives the fact and, where there is one, the way forward."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vocabbridge.core.stored_names import public
from vocabbridge.core.wording import printable

if TYPE_CHECKING:
    from vocabbridge.core.notes import Note


@public
class VocabError(Exception):
    """The base of every error that vocabbridge raises.

    `message` gives the fact, and `hint` the way forward if there is one. `notes` has the notes
    of level `error` that stopped the work, if any did.
    """

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.notes: list[Note] = []
        # The file whose name `prefix_errors` has put in front of the message.
        self.path: str | None = None

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


@public
class LimitError(VocabError):
    """Input is past one of the limits in `limits.py`."""


@public
class UnknownTokenError(VocabError, KeyError):
    """A token is missing from a vocabulary that has no unknown id."""


@public
class IdError(VocabError, IndexError):
    """An id is outside the vocabulary."""


@public
class ArgumentError(VocabError, TypeError, ValueError):
    """A caller passed something of the wrong kind or value."""


def refusal(what: str, reasons: Sequence[str], hint: str | None = None) -> VocabError:
    """An error that gives every reason at once, so that one attempt shows all there is to fix."""
    if len(reasons) == 1:
        return VocabError(f"{what}: {reasons[0]}", hint)
    return VocabError(what + ":" + "".join(f"\n  - {reason}" for reason in reasons), hint)


@contextmanager
def prefix_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put a file's name in front of the errors raised while it is handled."""
    name = os.fspath(path)
    try:
        yield
    except VocabError as error:
        # A file's companions, such as gensim's NAME.vectors.npy, name it already.
        if error.path is None or not error.path.startswith(name):
            _name(error, name)
        raise
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _name(VocabError(f"{error.strerror or error}."), name) from error
    except MemoryError:
        raise _name(VocabError("there is not enough memory to handle it."), name) from None


def _name(error: VocabError, path: str) -> VocabError:
    error.path = path
    error.message = f"{printable(path)}: {error.message}"
    error.args = (error.message,)
    return error
