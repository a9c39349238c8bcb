"""Damage to a file's bytes, and to its structure, which gets past the parser to the formats."""

import json
import re
from itertools import repeat
from pickletools import optimize

from vocabbridge.containers.pickles.reader import read_pickle
from vocabbridge.containers.pickles.records import PickleError, Record, Table, call, instance
from vocabbridge.containers.pickles.walking import parts, walk
from vocabbridge.containers.pickles.writer import write_pickle
from vocabbridge.containers.torch_reading import is_stream

_STREAM_HEADERS = 3
_SMALL_VALUE = re.compile(rb"K[\x00-\x40]|J\xff{4}|[N\x88\x89]|\x8c\x01[<|CF]")
_ODD_SCALARS = [
    *(None, True, False, 0, 1, -1, 3, 2**31, 10**12, 2**64, 10**400),
    *(1.5, float("nan"), float("inf")),
    *("", "0", "<unk>", "src", "\x1b[2J\n", "\ud800"),
]


def damaged_bytes(data, random):
    start = random.randrange(len(data))
    other = random.randrange(len(data))
    size = random.choice([1, 1, 1, 2, 4, 8])
    filling = random.choice(
        [random.randbytes(size), bytes(size), b"\xff" * size, b"", data[other : other + size]]
    )
    return data[:start] + filling + data[start + size :]


def damaged_structure(data, random):
    """A pickle or JSON text with one value changed, or None if `data` seems to hold neither."""
    try:
        if data.lstrip()[:1] in (b"{", b"["):
            return _damaged_json(data, random)
        return _damaged_pickle(data, random)
    except (PickleError, ValueError, RecursionError):
        return _spliced(data, random)


def _spliced(data, random):
    """The same for a pickle with raw data round it or within it, as in .npy and joblib files."""
    places = [match.span() for match in _SMALL_VALUE.finditer(data)]
    if not places:
        return None
    start, end = random.choice(places)
    value = write_pickle(random.choice(_ODD_SCALARS + _odd_records()))
    # Without its memo entries, which would displace those of the file.
    return data[:start] + optimize(value)[2:-1] + data[end:]


def _odd_records():
    return [[], (), Table(), b"\xff", 10**5000, instance("a.B", None), call("builtins.set")]


def _damaged_json(data, random):
    root = json.loads(data)
    _change_one_value(root, [[], {}, [[]], {"": {}}], random)
    return json.dumps(root).encode()


def _damaged_pickle(data, random):
    end = 0
    for _ in range(1 + _STREAM_HEADERS * is_stream(data)):
        start = end
        root, end = read_pickle(data, start, allowance=repeat(None))
    loop = []
    loop.append(loop)
    _change_one_value(root, [loop, *_odd_records()], random)
    return data[:start] + write_pickle(root) + data[end:]


def _change_one_value(root, odd_values, random):
    nodes = [node for node, _ in walk(root)]
    relative = random.choice(parts(random.choice(nodes)) or nodes)
    value = random.choice([random.choice(_ODD_SCALARS), random.choice(odd_values), relative])
    node = random.choice(nodes)
    if type(node) is Record:
        if random.random() < 0.3:
            node.state = value
        elif type(node.state) is tuple and random.random() < 0.7:
            node.state = _changed(node.state, value, random)
        else:
            node.args = _changed(node.args, value, random)
    elif type(node) is Table and node.keys:
        column = random.choice([node.keys, node.values, node.values, node.values])
        index = random.randrange(len(column))
        column[index] = _changed_or_replaced(column[index], value, random)
    elif type(node) is dict and node:
        node[random.choice(list(node))] = value
    elif type(node) is list:
        node[:] = _changed(node, value, random)


def _changed(items, value, random):
    index = random.randrange(len(items) or 1)
    if random.random() < 0.1:
        return tuple(items[:index])
    new = _changed_or_replaced(items[index], value, random) if items else value
    return (*items[:index], new, *items[index + 1 :])


def _changed_or_replaced(old, value, random):
    return _changed(old, value, random) if type(old) is tuple and random.random() < 0.7 else value
