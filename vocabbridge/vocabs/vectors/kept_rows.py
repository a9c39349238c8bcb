"""Choose the rows of a vector file to keep, whatever its format."""

from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from vocabbridge.containers.streams import ENCODING_HINT
from vocabbridge.core import limits
from vocabbridge.core.notes import Note
from vocabbridge.core.wording import counted, examples

if TYPE_CHECKING:
    from numpy.typing import NDArray

Duplicates = Literal["first", "last", "all"]


class VectorTable(NamedTuple):
    tokens: list[Any]
    vectors: NDArray[Any]
    notes: list[Note]
    unknown_token: str | None = None


class RowChooser:
    """Is shown each row's token in file order, and says which rows to parse."""

    def __init__(self, only: Container[Any] | None, duplicates: Duplicates) -> None:
        self._only = only
        self._duplicates = duplicates
        self._parsed: list[Any] = []
        self._rows: dict[Any, int] = {}
        self._repeated: dict[Any, None] = {}
        self._undecodable: list[bytes] = []

    def takes(self, token: Any) -> bool:
        if self._only is not None and token not in self._only:
            return False
        if token in self._rows:
            self._repeated[token] = None
            if self._duplicates == "first":
                return False
        self._rows[token] = len(self._parsed)
        self._parsed.append(token)
        if len(self._parsed) > limits.TOKENS.most:
            raise limits.TOKENS.error("it has too many rows")
        return True

    def skip_undecodable(self, token: bytes) -> None:
        self._undecodable.append(token)

    def table(self, vectors: NDArray[Any]) -> VectorTable:
        """The result, given one row for each token that was taken."""
        if self._repeated and self._duplicates == "last":
            return VectorTable(list(self._rows), vectors[list(self._rows.values())], self._notes())
        return VectorTable(self._parsed, vectors, self._notes())

    def _notes(self) -> list[Note]:
        notes = []
        if self._repeated and self._duplicates != "all":
            message = (
                f"there are several rows for {counted(len(self._repeated), 'word')} "
                f"({examples(self._repeated)}), and the {self._duplicates} was used. "
                "gluonnlp and gensim use the first, and torchtext the last."
            )
            notes.append(Note("duplicate-vectors", message))
        if self._undecodable:
            message = (
                f"skipped {counted(len(self._undecodable), 'row')} whose word cannot be decoded "
                f"({examples(self._undecodable)}); {ENCODING_HINT}"
            )
            notes.append(Note("undecodable-vectors", message))
        return notes
