"""What a token may be, and its one spelling in JSON."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Union

from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern

Token = Union[str, int, bytes, None]

TOKEN_TYPES = frozenset({str, int, bytes, type(None)})
# Larger integers can be chosen so that their hashes collide, which makes a dict quadratic.
_INT_RANGE = range(-(2**63), 2**64)
_BATCH = 1000
_SURROGATE = lazy_pattern("[\ud800-\udfff]")


def prefetched(values: Sequence[Any]) -> Iterator[Any]:
    """Each value, much faster where a million lie scattered in memory.

    Slicing touches its objects in a tight loop, so the processor fetches them side by side.
    """
    return chain.from_iterable(values[i : i + _BATCH] for i in range(0, len(values), _BATCH))


def checked_tokens(tokens: Iterable[Any]) -> tuple[Token, ...]:
    """Tokens as exact built-in values, so that numpy's strings and integers are accepted too."""
    given = tuple(tokens)
    kinds = set(map(type, prefetched(given)))
    if kinds <= TOKEN_TYPES and (
        int not in kinds or all(token in _INT_RANGE for token in given if type(token) is int)
    ):
        return given
    return tuple(map(_checked_token, given))


def _checked_token(token: Any) -> Token:
    if token is None:
        return None
    if isinstance(token, str):
        return str.__str__(token)
    if isinstance(token, bytes):
        return bytes(token)
    if isinstance(token, bool) or not hasattr(token, "__index__"):
        raise ArgumentError(
            f"a token is text, bytes or an integer, and one here is a {type(token).__name__}."
        )
    number = operator.index(token)
    if number not in _INT_RANGE:
        raise ArgumentError("an integer token must fit in 64 bits.")
    return number


def tokens_to_json(tokens: Sequence[Token]) -> list[Any]:
    """Tokens as JSON values. Those that JSON would change become an object with one key."""
    try:
        "".join(tokens).encode()  # type: ignore[arg-type]
    except (TypeError, UnicodeEncodeError):
        return [_token_to_json(token) for token in tokens]
    return list(tokens)


def _token_to_json(token: Token) -> Any:
    if isinstance(token, bytes):
        return {"bytes": token.hex()}
    # A JSON reader would join two surrogates into one character.
    if isinstance(token, str) and _SURROGATE.search(token):
        return {"code_points": [ord(character) for character in token]}
    return token


def tokens_from_json(values: Sequence[Any]) -> tuple[Token, ...]:
    if dict in set(map(type, values)):
        values = [_tagged_token(value) if type(value) is dict else value for value in values]
    return checked_tokens(values)


def _tagged_token(value: dict[str, Any]) -> Token:
    try:
        if "bytes" in value:
            return bytes.fromhex(value["bytes"])
        return "".join(map(chr, value["code_points"]))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise VocabError("a token is an object without valid 'bytes' or 'code_points'.") from None
