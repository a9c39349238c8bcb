"""Going through records without recursion, since a file chooses their depth and their cycles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from vocabbridge.pickles.records import LegacyText, Persistent, Record, Table

SCALARS = frozenset({str, int, float, bool, bytes, type(None), LegacyText})


def parts(node: Any) -> Sequence[Any]:
    """Everything that a node holds directly."""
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
