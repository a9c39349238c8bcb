"""Going through records without recursion, since a file chooses their depth and their cycles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vocabbridge.containers.pickles.records import LegacyText, Persistent, Record, Table
from vocabbridge.containers.pickles.views import as_list, as_table, attributes

SCALARS = frozenset({str, int, float, bool, bytes, type(None), LegacyText})


class Children(NamedTuple):
    """What a node holds, as the program that saved it would reach it."""

    table: Table | None
    items: Sequence[Any] | None
    attributes: dict[str, Any]


def children(node: Any, *, split_state: bool = False) -> Children:
    """A node's entries, items and attributes. A subclass of dict or list can have two of them.

    An object with none has for items its arguments and its state: the fields of a named tuple, or
    whatever its own `__reduce__` or `__getstate__` saved. With `split_state`, each part of a state
    that is a tuple is an item, even of a pair of dicts that could be attributes and slots.
    """
    table, items, named = as_table(node), as_list(node), attributes(node)
    if type(node) is Record:
        state = [node.state]
        if split_state and type(node.state) is tuple:
            state = list(node.state)
            if named and state[0] is not None:
                named = {}
        if table is None and items is None and not named:
            items = [*node.args, *state]
    return Children(table, items, named)


def parts(node: Any) -> Sequence[Any]:
    """Everything that a node holds directly, keys and classes too, with no names."""
    if isinstance(node, (list, tuple)):
        return node
    if isinstance(node, dict):
        return [*node, *node.values()]
    if type(node) is Table:
        return node.keys + node.values
    if type(node) is Record:
        return (node.callee, node.args, node.state, node.items, node.table)
    return (node.key,) if type(node) is Persistent else ()


def walk(root: object) -> Iterator[tuple[Any, int]]:
    """Each node that is not a scalar, once, with its least depth."""
    seen = {id(root)}
    level, depth = [root], 0
    while level:
        below = []
        for node in level:
            yield node, depth
            held = parts(node)
            if SCALARS.issuperset(map(type, held)):
                continue
            for part in held:
                if type(part) not in SCALARS and id(part) not in seen:
                    seen.add(id(part))
                    below.append(part)
        level, depth = below, depth + 1
