"""Notes: every loss and every guess, as data."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Literal, NamedTuple


class Note(NamedTuple):
    """Something that the caller should know.

    `code` is a stable name to test for, such as `dropped-counts`, and `message` says it in words.
    The `level` is `warning` for a loss or a doubt about ids, and `info` for what changes no result.
    `vocab` names the vocabulary that it concerns.
    """

    code: str
    message: str
    level: Literal["info", "warning"] = "warning"
    vocab: str | None = None

    def __str__(self) -> str:
        return f"{self.vocab}: {self.message}" if self.vocab else self.message


# The notes with which a reader says that a file held something that the result lacks.
_LEFT_OUT = frozenset(
    {
        "dropped-columns",
        "duplicate-vectors",
        "negative-ids",
        "passed-over",
        "role-without-token",
        "table-replaced",
        "undecodable-vectors",
        "unknown-not-read",
        "vectors-misfit",
        "vectors-missing",
    }
)


def left_out(notes: Iterable[Note]) -> list[Note]:
    """The losses among a reading's notes. A guess is no loss."""
    return [note._replace(level="warning") for note in notes if note.code in _LEFT_OUT]


class VocabWarning(UserWarning):
    """A note of warning level, from a function that has nowhere to return it."""


def issue_warnings(notes: Iterable[Note]) -> None:
    """Warn on behalf of the public function that calls this."""
    for note in notes:
        if note.level == "warning":
            warnings.warn(str(note), VocabWarning, stacklevel=3)
