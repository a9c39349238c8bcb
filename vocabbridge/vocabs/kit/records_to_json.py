"""Records as JSON data: settings, options, and our own format inside a checkpoint."""

from __future__ import annotations

import math
from typing import Any

from vocabbridge.containers.arrays import unwrap_scalar
from vocabbridge.containers.pickles.records import Record
from vocabbridge.containers.pickles.views import (
    as_list,
    as_set,
    as_table,
    callee_path,
    class_path,
    name_of,
)
from vocabbridge.core import limits

# The keys and positions that lead to a value.
Trail = tuple[object, ...]
# Marks a value to omit. A container that holds only such values is omitted too.
LEFT_OUT = object()


class JsonConverter:
    """The walk over records. A subclass has its own answers for what JSON has no place for."""

    sorts_sets = True

    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}
        self._repeated = 0

    def convert(self, node: Any, trail: Trail = ()) -> Any:
        node = unwrap_scalar(node)
        if node is None or type(node) in (str, bool):
            return node
        if type(node) in (int, float):
            return self.number(node)
        if (table := as_table(node)) is not None:
            self.admit(node, len(table.values), trail)
            keys = [self.key(key, position, trail) for position, key in enumerate(table.keys)]
            values = [self.convert(value, (*trail, key)) for key, value in zip(keys, table.values)]
            kept = {key: value for key, value in zip(keys, values) if value is not LEFT_OUT}
            return kept if kept or not keys else LEFT_OUT
        members = as_set(node)
        items = as_list(node) if members is None else members
        self.admit(node, len(items or ()), trail)
        if items is None:
            return self.other(node, trail)
        values = [self.convert(item, (*trail, position)) for position, item in enumerate(items)]
        if values and all(value is LEFT_OUT for value in values):
            return LEFT_OUT
        values = [None if value is LEFT_OUT else value for value in values]
        return sorted(values, key=str) if members and self.sorts_sets else values

    def admit(self, node: object, size: int, trail: Trail) -> None:
        """Called before anything but a scalar, with the number of its items, to refuse it."""
        if id(node) in self._seen:
            self._repeated += size
        self._seen[id(node)] = node
        limits.SETTINGS_NESTING.check(len(trail) + 1, "its settings hold themselves or nest deeply")
        limits.REPEATED_SETTINGS.check(
            self._repeated, "its settings repeat their own parts too often"
        )

    def number(self, number: float) -> Any:
        fits = number.bit_length() <= 64 if type(number) is int else math.isfinite(number)
        return number if fits else None

    def key(self, key: object, position: int, trail: Trail) -> str:
        return str(self.convert(key, (*trail, position)))

    def other(self, node: Any, trail: Trail) -> Any:
        """What stands for something that is no scalar and no container."""
        return callable_name(node)


def json_data(root: Any) -> Any:
    """Plain data as it is, a set as a sorted list, and any other object as its name."""
    return JsonConverter().convert(root)


class _FlatConverter(JsonConverter):
    def admit(self, node: object, size: int, trail: Trail) -> None:
        if trail or as_list(node) is None:
            raise TypeError("not a plain value")

    def number(self, number: float) -> float:
        if type(number) is int and abs(number) >= 2**63:
            raise TypeError("not a plain value")
        return number


def option_value(node: Any) -> Any:
    """A scalar or a list of them, or a TypeError. Nothing that a file names gets past this."""
    return _FlatConverter().convert(node)


def _only_calls_split(code: Any) -> bool:
    """Whether pickled code is `lambda text: text.split()`, which early Fields had by default."""
    tuples = [part for part in getattr(code, "args", None) or () if type(part) is tuple]
    if len(tuples) < 3:
        return False
    constants, names, variables, *closure = tuples
    is_bare = constants in ((), (None,)) and len(variables) == 1 and not any(closure)
    return is_bare and names == ("split",)


def callable_name(node: Any) -> str:
    """A name, for people to read, of a function or an object. It is never looked up."""
    if class_path(node) == "functools.partial" and node.args:
        node = node.args[0]
    if callee_path(node) == "builtins.getattr" and len(node.args) == 2:
        owner, method = node.args
        return f"{class_path(owner) or name_of(owner)}.{method if isinstance(method, str) else '?'}"
    if callee_path(node).endswith(("._create_function", "._make_function")):
        if node.args and _only_calls_split(node.args[0]):
            return "builtins.str.split"
        return next((str(arg) for arg in node.args if isinstance(arg, str)), "<lambda>")
    return name_of(node) or (class_path(node) if type(node) is Record else "") or "unknown"
