"""Split text into tokens, count them and look them up: gluonnlp's `data.utils`."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Mapping
from typing import Any

__all__ = [
    "Counter",
    "DefaultLookupDict",
    "Splitter",
    "concat_sequence",
    "count_tokens",
    "line_splitter",
    "whitespace_splitter",
]


class Counter(collections.Counter[Any]):
    """How often each token was seen."""

    def discard(self, min_freq: float, unknown_token: Any) -> Counter:
        """A new counter, with the tokens rarer than `min_freq` counted as `unknown_token`."""
        kept = Counter({token: count for token, count in self.items() if count >= min_freq})
        kept[unknown_token] += sum(count for count in self.values() if count < min_freq)
        return kept


class DefaultLookupDict(dict[Any, int]):
    """Token to id. An unknown token gets the default id, and is not added."""

    def __init__(self, default: int, d: Mapping[Any, int] | None = None) -> None:
        super().__init__(d or {})
        self._default = default

    def __missing__(self, token: Any) -> int:
        return self._default


def count_tokens(tokens: Iterable[Any], to_lower: bool = False, counter: Any = None) -> Any:
    """Count into `counter`, or into a new one. A string is counted by its characters."""
    counts = Counter() if counter is None else counter
    counts.update([token.lower() for token in tokens] if to_lower else tokens)
    return counts


def concat_sequence(sequences: Iterable[Iterable[Any]]) -> list[Any]:
    """All the tokens in one list, less the empty ones."""
    return [token for sequence in sequences for token in filter(None, sequence)]


def line_splitter(s: str) -> list[str]:
    return s.splitlines()


def whitespace_splitter(s: str) -> list[str]:
    return s.split()


class Splitter:
    """Splits text at a separator, or at whitespace."""

    def __init__(self, separator: str | None = None) -> None:
        self._separator = separator

    def __call__(self, s: str) -> list[str]:
        return s.split(self._separator)


class TokenIndex:
    """The table of tokens that a vocabulary and an embedding both have."""

    _idx_to_token: list[Any]
    _token_to_idx: dict[Any, int]
    _unknown_token: Any

    @property
    def idx_to_token(self) -> list[Any]:
        return self._idx_to_token

    @property
    def token_to_idx(self) -> dict[Any, int]:
        return self._token_to_idx

    @property
    def unknown_token(self) -> Any:
        return self._unknown_token

    def __contains__(self, token: object) -> bool:
        return token in self._token_to_idx

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        ids = self._token_to_idx
        # This is how `weights_only=True` reads a DefaultLookupDict.
        if type(ids) is collections.OrderedDict and "_default" in vars(ids):
            self._token_to_idx = DefaultLookupDict(vars(ids)["_default"], ids)
