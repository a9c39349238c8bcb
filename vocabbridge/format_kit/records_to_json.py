"""Records as JSON data, for settings and for our own format inside a checkpoint."""

from __future__ import annotations

import math
from typing import Any

from vocabbridge.containers.arrays import unwrap_scalar
from vocabbridge.model import limits
from vocabbridge.pickles.records import Record
from vocabbridge.pickles.views import as_list, as_set, as_table, callee_path, class_path, name_of


def json_data(root: Any) -> Any:
    """Plain data as it is, a set as a sorted list, and any other object as its name."""
    seen: dict[int, Any] = {}
    repeated = 0

    def convert(node: Any, depth: int) -> Any:
        nonlocal repeated
        node = unwrap_scalar(node)
        if node is None or type(node) in (str, bool):
            return node
        if type(node) in (int, float):
            fits = node.bit_length() <= 64 if type(node) is int else math.isfinite(node)
            return node if fits else None
        table, members = as_table(node), as_set(node)
        items = table.values if table else members or as_list(node)
        repeated += len(items or ()) * (id(node) in seen)
        seen[id(node)] = node
        limits.SETTINGS_NESTING.check(depth + 1, "its settings hold themselves or nest deeply")
        limits.REPEATED_SETTINGS.check(repeated, "its settings repeat their own parts too often")
        if items is None:
            return [] if members is not None else callable_name(node)
        values = [convert(item, depth + 1) for item in items]
        if table:
            return dict(zip((str(convert(key, depth + 1)) for key in table.keys), values))
        return sorted(values, key=str) if members else values

    return convert(root, 0)


def callable_name(node: Any) -> str:
    """A name, for people to read, of a function or an object. It is never looked up."""
    if class_path(node) == "functools.partial" and node.args:
        node = node.args[0]
    if callee_path(node) == "builtins.getattr" and len(node.args) == 2:
        owner, method = node.args
        return f"{class_path(owner) or name_of(owner)}.{method if isinstance(method, str) else '?'}"
    if callee_path(node).endswith(("._create_function", "._make_function")):
        return next((str(arg) for arg in node.args if isinstance(arg, str)), "<lambda>")
    return name_of(node) or (class_path(node) if type(node) is Record else "") or "unknown"
