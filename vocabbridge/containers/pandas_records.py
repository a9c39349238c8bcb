"""A pickled pandas Series, understood without importing pandas."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import unwrap_scalar
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import (
    as_list,
    attributes,
    callee_path,
    class_path,
    entries,
    name_of,
)
from vocabbridge.containers.text import text_or_bytes

_MOST_WRAPPERS = 4
_OFFSET_CODES = {"string": "i", "large_string": "q"}


def is_series(node: Any) -> bool:
    return class_path(node) in ("pandas.Series", "pandas.core.series.Series")


def series_table(node: Any) -> Table | None:
    """A Series as the dict from its index to its values."""
    if not is_series(node):
        return None
    fields = attributes(node)
    manager = fields.get("_mgr", fields.get("_data"))
    # Since pandas 0.14, its state starts with a list of its axes and a list of its blocks.
    state = as_list(manager.state) if type(manager) is Record else None
    axes, blocks = (as_list(part) for part in (*(state or ()), None, None)[:2])
    values = _values(blocks[0], 0) if axes and blocks else None
    index = _index(axes[0], len(values), 0) if axes and values else None
    return Table(index, values) if index and values and len(index) == len(values) else None


def _index(node: Any, size: int, depth: int) -> Sequence[Any] | None:
    if not callee_path(node).endswith("._new_Index") or len(node.args) != 2:
        return None
    fields = entries(node.args[1])
    if not name_of(node.args[0]).endswith(".RangeIndex"):
        return _values(fields.get("data"), depth)
    start, step = (unwrap_scalar(fields.get(name)) for name in ("start", "step"))
    if type(start) is not int or type(step) is not int or max(abs(start), abs(step)) >= 2**63:
        return None
    return [start + step * row for row in range(size)]


def _values(node: Any, depth: int) -> Sequence[Any] | None:
    """The items of a numpy array, or of one of the arrays that pandas wraps round one."""
    if (array := numpy_records.as_array(node)) is not None:
        items = numpy_records.elements(array) if len(array.shape) == 1 else None
        # pandas turns ids into floats as soon as a step of the work has a missing value.
        if items and all(type(item) is float and item.is_integer() for item in items):
            return list(map(int, items))
        return items
    if type(node) is not Record or depth > _MOST_WRAPPERS:
        return None
    if callee_path(node) == "pyarrow.lib._restore_array":
        return _arrow_strings(as_list(node.args[0]) if node.args else None)
    kind = "".join(map(name_of, (node.callee, *node.args[:1])))
    fields, parts = attributes(node), as_list(node.state) or ()
    arrays = (part for part in parts if numpy_records.as_array(part))
    inner = next(arrays, fields.get("_pa_array", fields.get("_data")))
    if kind.endswith("StringArray"):
        return _values(inner, depth + 1)
    if kind.endswith((".IntegerArray", ".FloatingArray")):
        mask = _values(fields.get("_mask"), depth + 1)
        return _values(inner, depth + 1) if mask and not any(mask) else None
    if kind.endswith(".Categorical") and parts:
        categories = _index(attributes(parts[0]).get("categories"), 0, depth + 1) or ()
        codes, known = _values(inner, depth + 1) or (), range(len(categories))
        if all(type(code) is int and code in known for code in codes):
            return [categories[code] for code in codes]
    return None


def _arrow_strings(parts: Sequence[Any] | None) -> Sequence[Any] | None:
    """From an array's type, length, number of missing values, offset and buffers."""
    if parts is None or len(parts) < 5 or type(parts[0]) is not Record:
        return None
    kind, length, _, first, buffers = parts[:5]
    alias = kind.args[0] if kind.args else None
    code = _OFFSET_CODES.get(alias) if isinstance(alias, str) else None
    held = [b.args[0] if type(b) is Record and b.args else None for b in as_list(buffers) or ()]
    spans = list(map(numpy_records.span_of, held))
    if code is None or type(length) is not int or type(first) is not int or len(spans) != 3:
        return None
    validity, offsets, data = spans
    if offsets is None or data is None or length < 0:
        return None
    width = struct.calcsize(code)
    packed = offsets.part(first * width, (length + 1) * width).read()
    ends = struct.unpack(f"<{length + 1}{code}", packed)
    if list(ends) != sorted(ends) or ends[0] < 0:
        return None
    text = data.part(0, ends[-1]).read()
    strings: list[Any] = [text_or_bytes(text[start:end]) for start, end in zip(ends, ends[1:])]
    if validity is not None:
        bits = validity.part(0, (first + length + 7) // 8).read()
        for row in range(first, first + length):
            if not bits[row // 8] >> row % 8 & 1:
                strings[row - first] = None
    return strings
