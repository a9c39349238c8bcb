"""Plain data for hypothesis, and one spelling of it that real objects and records both have."""

import struct
from itertools import repeat

from hypothesis import strategies as st

from vocabbridge.containers.pickles.reader import read_pickle
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import as_bytes, as_set, class_name

PROTOCOLS = range(6)

_TEXT = st.text(st.characters(exclude_categories=()), max_size=8) | st.sampled_from(
    ["\n", "\r\n", "\\", "\\u0041", "\x00\x1a", "'", "é" * 128, "w" * 256]
)
_INTEGERS = st.integers() | st.builds(
    lambda power, step, sign: sign * 2**power + step,
    st.sampled_from([7, 8, 15, 16, 31, 32, 63, 64, 2040]),
    st.integers(-1, 1),
    st.sampled_from([1, -1]),
)
_KEYS = st.none() | st.booleans() | _INTEGERS | _TEXT | st.binary(max_size=8)


def _containers(items):
    some = st.lists(items, max_size=5)
    twice = items.map(lambda item: [item, item])
    return some | some.map(tuple) | twice | st.dictionaries(_KEYS | st.tuples(_KEYS), items)


WRITABLE = st.recursive(_KEYS | st.floats(allow_nan=False), _containers, max_leaves=12)
_CALLS = st.sets(_KEYS) | st.frozensets(_KEYS) | st.binary(max_size=8).map(bytearray)
READABLE = st.recursive(WRITABLE | _CALLS, _containers, max_leaves=4)


def read(data):
    root, end = read_pickle(data, allowance=repeat(None))
    assert end == len(data)
    return root


def spelled(value):
    """A value with its types and its order made plain, since `==` takes True for 1."""
    if type(value) is Record:
        kind = class_name(value)
        if as_set(value) is not None:
            return kind, sorted(map(spelled, as_set(value)), key=repr)
        return "bytearray" if kind == "bytearray" else "bytes", as_bytes(value)
    if type(value) is dict:
        value = Table(value, value.values())
    if type(value) is Table:
        return "dict", spelled(value.keys), spelled(value.values)
    kind = type(value).__name__
    if kind in ("set", "frozenset"):
        return kind, sorted(map(spelled, value), key=repr)
    if kind in ("list", "tuple"):
        return kind, list(map(spelled, value))
    return kind, struct.pack("d", value) if kind == "float" else value
