"""Check what a vocabulary is made from, and put it in the form that a vocabulary keeps."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.settings import FrozenDict
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.tokens import Token, checked_tokens, prefetched

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class DeferredCounts(NamedTuple):
    """Counts that a reader has checked, and that become a dict only if they are used."""

    pairs: Callable[[], Iterable[tuple[Token, float]]]


class NumberedTokens(NamedTuple):
    """Checked tokens and the first position of each. A reader that has both need not pay again."""

    tokens: tuple[Token, ...]
    positions: dict[Token, int]

    @classmethod
    def of(cls, tokens: Iterable[Any]) -> NumberedTokens:
        checked = checked_tokens(tokens)
        limits.TOKENS.check(len(checked), f"a vocabulary has {len(checked):,} tokens")
        return cls(checked, _first_positions(checked))


def _first_positions(tokens: tuple[Token, ...]) -> dict[Token, int]:
    numbers = range(len(tokens))
    positions = dict(zip(prefetched(tokens), numbers))
    if len(positions) != len(tokens):
        positions.update(zip(reversed(tokens), reversed(numbers)))
    positions.pop(None, None)
    return positions


def checked_integer(value: Any, what: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ArgumentError(f"{what} must be an integer, not a {type(value).__name__}.")
    number = operator.index(value)
    if number.bit_length() > 63:
        raise ArgumentError(f"{what} must fit in 64 bits.")
    return number


def checked_counts(counts: Mapping[Any, float]) -> FrozenDict[Token, float]:
    values: list[Any] = list(counts.values())
    is_plain = set(map(type, values)) <= {int, float}
    if is_plain and set(map(type, counts)) <= {str}:
        return FrozenDict(counts)  # Copies the hash table, which is much faster than filling one.
    if not is_plain:
        values = [value.item() if hasattr(value, "item") else value for value in values]
        if not set(map(type, values)) <= {int, float}:
            raise ArgumentError("every count must be a number.")
    return FrozenDict(zip(checked_tokens(counts), values))


def checked_vectors(vectors: ArrayLike | Tensor | None, rows: int) -> NDArray[Any] | Tensor | None:
    if vectors is None:
        return None
    if not isinstance(vectors, Tensor):
        import numpy

        try:
            # A copy, since the caller may go on changing theirs.
            vectors = numpy.asarray(vectors).copy()
        except ValueError as error:
            raise ArgumentError(f"vectors must be a table of numbers: {error}") from None
        if vectors.dtype.kind not in "biuf":
            raise ArgumentError(f"vectors must be numbers, not {vectors.dtype}.")
        vectors.flags.writeable = False
    if len(vectors.shape) != 2 or vectors.shape[0] != rows:
        raise ArgumentError(
            f"vectors of shape {vectors.shape} do not give one row to each of {rows:,} tokens."
        )
    return vectors
