"""Choose the rows of a vector file to keep, whatever its format."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from vocabbridge.containers.word_lists import is_in_another_encoding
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
    """Chooses the rows to parse, given their tokens in file order."""

    def __init__(self, only: Container[Any] | None, duplicates: Duplicates) -> None:
        self._only = only
        self._duplicates = duplicates
        self._taken: list[Any] = []
        self._undecodable: list[bytes] = []
        self._not_ascii: list[Any] = []

    def choose(self, tokens: Sequence[Any], *, skips_bytes: bool = True) -> Sequence[int]:
        """The places of the wanted ones among the next tokens. Bytes are undecodable words."""
        places: Sequence[int] = range(len(tokens))
        if skips_bytes and bytes in set(map(type, tokens)):
            self._undecodable += [token for token in tokens if type(token) is bytes]
            places = [place for place in places if type(tokens[place]) is not bytes]
        if skips_bytes:
            self._not_ascii += [token for token in tokens if not token.isascii()]
        if (only := self._only) is not None:
            places = [place for place in places if tokens[place] in only]
        self._taken += tokens if len(places) == len(tokens) else [tokens[p] for p in places]
        limits.TOKENS.check(len(self._taken), "it has too many rows")
        return places

    def table(self, vectors: NDArray[Any]) -> VectorTable:
        """The result, given one row for each token that was chosen."""
        tokens = self._taken
        if self._duplicates == "all" or len(set(tokens)) == len(tokens):
            return VectorTable(tokens, vectors, self._notes([]))
        rows: dict[Any, int] = {}
        for row, token in enumerate(tokens):
            if self._duplicates == "last" or token not in rows:
                rows[token] = row
        repeated = list(dict.fromkeys(t for row, t in enumerate(tokens) if rows[t] != row))
        return VectorTable(list(rows), vectors[list(rows.values())], self._notes(repeated))

    def _notes(self, repeated: list[Any]) -> list[Note]:
        notes = []
        if repeated:
            message = (
                f"there are several rows for {counted(len(repeated), 'word')} "
                f"({examples(repeated)}), and the {self._duplicates} was used. "
                "gluonnlp and gensim use the first, and torchtext the last."
            )
            notes.append(Note("duplicate-vectors", message))
        if self._undecodable:
            found = f"{counted(len(self._undecodable), 'word')} ({examples(self._undecodable)})"
            if is_in_another_encoding(len(self._undecodable), self._not_ascii):
                message = f"{found} cannot be decoded. Name the file's encoding with --encoding."
                notes.append(Note("undecodable-vectors", message, "error"))
            else:
                message = f"{found} cannot be decoded, and as in torchtext each is skipped."
                notes.append(Note("undecodable-vectors", message, "info"))
        return notes
