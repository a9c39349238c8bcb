"""Notes: every loss and every guess, as data."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Literal, NamedTuple


class Note(NamedTuple):
    """Something that the caller should know.

    `code` is a stable name to test for, such as `dropped-counts`. A `warning` is a loss, or a
    doubt about ids; an `info` changes no result. `vocab` names the vocabulary that it concerns.
    """

    code: str
    message: str
    level: Literal["info", "warning"] = "warning"
    vocab: str | None = None

    def __str__(self) -> str:
        return f"{self.vocab}: {self.message}" if self.vocab else self.message


class VocabWarning(UserWarning):
    """A note of warning level, from a function that has nowhere to return it."""


def issue_warnings(notes: Iterable[Note]) -> None:
    """Warn on behalf of the public function that calls this."""
    for note in notes:
        if note.level == "warning":
            warnings.warn(str(note), VocabWarning, stacklevel=3)
