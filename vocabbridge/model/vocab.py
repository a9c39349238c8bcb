"""The vocabulary: an immutable table of tokens and their ids."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from vocabbridge.model import limits
from vocabbridge.model.errors import ArgumentError, IdError, UnknownTokenError
from vocabbridge.model.frozen import FrozenDict, freeze_settings, thaw_settings
from vocabbridge.model.tensor import Tensor
from vocabbridge.model.tokens import Token, checked_tokens, tokens_to_json
from vocabbridge.model.wording import shown

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class DeferredCounts(NamedTuple):
    """Counts that a reader has checked, and that become a dict only if they are used."""

    pairs: Callable[[], Iterable[tuple[Token, float]]]


class Vocab:
    """Tokens in id order, and everything else that a lookup depends on."""

    __slots__ = (
        "__weakref__",
        "_aliases",
        "_counts",
        "_fingerprint",
        "_ids",
        "_settings",
        "_specials",
        "_tokens",
        "_unk_id",
        "_vectors",
    )

    def __init__(
        self,
        tokens: Iterable[Token],
        *,
        unk_id: int | None = None,
        specials: Mapping[str, Token] | None = None,
        aliases: Mapping[Any, int] | None = None,
        counts: Mapping[Any, float] | DeferredCounts | None = None,
        vectors: ArrayLike | Tensor | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        if isinstance(tokens, (str, bytes, set, frozenset, Mapping)):
            raise ArgumentError(
                f"a Vocab is made from tokens in id order, not from a {type(tokens).__name__}.",
                "pass a list, or use from_object(...) for a mapping of token to id.",
            )
        self._tokens = checked_tokens(tokens)
        size = len(self._tokens)
        limits.TOKENS.check(size, f"a vocabulary has {size:,} tokens")
        self._unk_id = None if unk_id is None else checked_integer(unk_id, "unk_id")
        self._ids = _first_positions(self._tokens)
        self._aliases = self._checked_aliases(aliases or {})
        self._ids.update(self._aliases)
        self._specials = self._checked_specials(specials or {})
        self._counts = (
            counts
            if counts is None or isinstance(counts, DeferredCounts)
            else checked_counts(counts)
        )
        self._vectors = _checked_vectors(vectors, size)
        self._settings = freeze_settings(settings)
        self._fingerprint: str | None = None

    def _checked_aliases(self, aliases: Mapping[Any, int]) -> FrozenDict[Token, int]:
        needed = {}
        for token, given in zip(checked_tokens(aliases), aliases.values()):
            index = checked_integer(given, f"the id of {shown(token)}")
            if not 0 <= index < len(self._tokens):
                raise ArgumentError(f"the alias {shown(token)} has an id outside the vocabulary.")
            if self._ids.get(token) != index:
                needed[token] = index
        return FrozenDict(needed)

    def _checked_specials(self, specials: Mapping[str, Token]) -> FrozenDict[str, Token]:
        checked = FrozenDict(zip(specials, checked_tokens(specials.values())))
        for role, token in checked.items():
            if not isinstance(role, str):
                raise ArgumentError("a special token's role is text, such as 'pad'.")
            if token not in self._ids:
                raise ArgumentError(f"the {role!r} token {shown(token)} is not in the vocabulary.")
        return checked

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The tokens in id order, with `None` for an unused id."""
        return self._tokens

    @property
    def unk_id(self) -> int | None:
        """The id of an unknown word, or `None` if looking one up raises `KeyError`."""
        return self._unk_id

    @property
    def specials(self) -> Mapping[str, Token]:
        """Role (`unk`, `pad`, `bos`, `eos` or another) to token."""
        return self._specials

    @property
    def aliases(self) -> Mapping[Token, int]:
        """Token to id, where that is not the token's first position."""
        return self._aliases

    @property
    def counts(self) -> Mapping[Token, float] | None:
        """How often each word was seen. It may hold words that got no id."""
        counts = self._counts
        if isinstance(counts, DeferredCounts):
            counts = self._counts = FrozenDict(counts.pairs())
        return counts

    @property
    def vectors(self) -> NDArray[Any] | None:
        """One read-only row per id."""
        vectors = self._vectors
        if isinstance(vectors, Tensor):
            vectors = vectors.array()
            vectors.flags.writeable = False
            self._vectors = vectors
        return vectors

    @property
    def settings(self) -> Mapping[str, Any]:
        """JSON data on how the vocabulary was used, such as lower-casing before the lookup."""
        return thaw_settings(self._settings)

    @property
    def fingerprint(self) -> str:
        """A hash of all that a lookup depends on, the same in every format and release."""
        if self._fingerprint is None:
            import hashlib

            compact = json.JSONEncoder(separators=(",", ":")).encode
            pairs = zip(tokens_to_json(list(self._aliases)), self._aliases.values())
            aliases = sorted(pairs, key=compact)
            text = compact([tokens_to_json(self._tokens), aliases, self._unk_id])
            self._fingerprint = hashlib.sha256(text.encode()).hexdigest()
        return self._fingerprint

    def encode(self, tokens: Iterable[Token]) -> list[int]:
        """The id of each token."""
        if self._unk_id is None:
            return [self[token] for token in tokens]
        return list(map(self._ids.get, tokens, repeat(self._unk_id)))

    def decode(self, ids: Iterable[int]) -> list[Token]:
        """The token of each id."""
        indices = [checked_integer(index, "an id") for index in ids]
        for index in indices:
            if not 0 <= index < len(self._tokens):
                raise IdError(f"id {index} is outside a vocabulary of {len(self):,} tokens.")
        return [self._tokens[index] for index in indices]

    def __getitem__(self, token: Token) -> int:
        index = self._ids.get(token, self._unk_id)
        if index is None:
            raise UnknownTokenError(
                f"{shown(token)} is not in the vocabulary, which has no id for unknown words."
            )
        return index

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __iter__(self) -> Iterator[Token]:
        return iter(self._tokens)

    def __reversed__(self) -> Iterator[Token]:
        # Without this, reversed() would look up the positions as if they were tokens.
        return reversed(self._tokens)

    def __len__(self) -> int:
        return len(self._tokens)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocab):
            return NotImplemented
        mine = (self._unk_id, self._aliases, self._tokens)
        return mine == (other._unk_id, other._aliases, other._tokens)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"<Vocab of {len(self):,} tokens, unk_id={self._unk_id}>"

    def __getstate__(self) -> dict[str, Any]:
        # The constructor's own arguments, so that a pickle outlives changes to the slots.
        return constructor_arguments(
            self, counts=self.counts and dict(self.counts), vectors=self.vectors
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        Vocab.__init__(self, **state)


def constructor_arguments(vocab: Vocab, **changes: Any) -> dict[str, Any]:
    return {
        "tokens": vocab.tokens,
        "unk_id": vocab.unk_id,
        "specials": dict(vocab.specials),
        "aliases": dict(vocab.aliases),
        "counts": vocab._counts,
        "vectors": vocab._vectors,
        "settings": dict(vocab.settings),
        **changes,
    }


def replace(vocab: Vocab, **changes: Any) -> Vocab:
    """A copy with some of the constructor's arguments changed. What was lazy stays lazy."""
    return Vocab(**constructor_arguments(vocab, **changes))


def id_table(vocab: Vocab) -> Mapping[Token, int]:
    """The vocabulary's own token-to-id dict, aliases included. Callers must not change it."""
    return vocab._ids


def has_counts(vocab: Vocab) -> bool:
    return vocab._counts is not None


def vector_shape(vocab: Vocab) -> tuple[int, ...] | None:
    """The shape of the vectors, without reading them."""
    return None if vocab._vectors is None else tuple(vocab._vectors.shape)


def _first_positions(tokens: tuple[Token, ...]) -> dict[Token, int]:
    positions = dict(zip(tokens, range(len(tokens))))
    if len(positions) != len(tokens):
        positions.update(zip(reversed(tokens), reversed(range(len(tokens)))))
    positions.pop(None, None)
    return positions


def checked_integer(index: Any, what: str) -> int:
    if isinstance(index, bool) or not hasattr(index, "__index__"):
        raise ArgumentError(f"{what} must be an integer, not a {type(index).__name__}.")
    number = operator.index(index)
    if number.bit_length() > 63:
        raise ArgumentError(f"{what} must fit in 64 bits.")
    return number


def checked_counts(counts: Mapping[Any, float]) -> FrozenDict[Token, float]:
    values: list[Any] = list(counts.values())
    if not set(map(type, values)) <= {int, float}:
        values = [value.item() if hasattr(value, "item") else value for value in values]
        if not set(map(type, values)) <= {int, float}:
            raise ArgumentError("every count must be a number.")
    return FrozenDict(zip(checked_tokens(counts), values))


def _checked_vectors(vectors: ArrayLike | Tensor | None, rows: int) -> NDArray[Any] | Tensor | None:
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
