"""What a user states about a file, because it lay in the old program's code and not in the file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.wording import short_repr

COLUMN_NAMES = ("token", "id", "count", "-")


class Rule(NamedTuple):
    """`load`'s arguments of the same names."""

    first_id: int | None = None
    prepend: tuple[Token, ...] = ()
    append: tuple[Token, ...] = ()
    unk_id: int | None = None
    columns: tuple[str, ...] | None = None
    skip_lines: int = 0

    @property
    def states_start(self) -> bool:
        return self.first_id is not None or bool(self.prepend)

    @property
    def states_ids(self) -> bool:
        return self.states_start or bool(self.append)

    @property
    def states_layout(self) -> bool:
        return self.columns is not None or self.skip_lines > 0

    def around(self, tokens: Sequence[Token]) -> tuple[Token, ...]:
        """The token of each id, given those that a file lists."""
        if not self.states_ids:
            return tuple(tokens)
        return (*[None] * (self.first_id or 0), *self.prepend, *tokens, *self.append)


NO_RULE = Rule()


def checked_rule(
    first_id: int | None,
    prepend: Iterable[Token],
    append: Iterable[Token],
    unk_id: int | None,
    columns: Iterable[str] | None,
    skip_lines: int,
) -> Rule:
    if first_id is not None:
        first_id = _not_negative(first_id, "first_id")
        limits.HIGHEST_ID.check(first_id, f"first_id is {first_id:,}")
    return Rule(
        first_id,
        checked_tokens(_in_order(prepend, "prepend")),
        checked_tokens(_in_order(append, "append")),
        None if unk_id is None else _not_negative(unk_id, "unk_id"),
        None if columns is None else _checked_columns(_in_order(columns, "columns")),
        _not_negative(skip_lines, "skip_lines"),
    )


def _not_negative(value: int, name: str) -> int:
    number = checked_integer(value, name)
    if number < 0:
        raise ArgumentError(f"{name} must be at least 0, not {number}.")
    return number


def _in_order(values: Iterable[Any], name: str) -> tuple[Any, ...]:
    if isinstance(values, (str, bytes, set, frozenset)) or not isinstance(values, Iterable):
        raise ArgumentError(f"{name} must be a list, not a {type(values).__name__}.")
    return tuple(values)


def _checked_columns(columns: tuple[str, ...]) -> tuple[str, ...]:
    hint = "name each column token, id, count or -, which is ignored, as in id,token,-."
    for name in columns:
        if name not in COLUMN_NAMES:
            raise ArgumentError(f"no column can be called {short_repr(name)}.", hint)
        if name != "-" and columns.count(name) > 1:
            raise ArgumentError(f"only one column can be the {name}.", hint)
    if "token" not in columns:
        raise ArgumentError("one of the columns must be the token.", hint)
    return columns
