"""Long runs of like operations, which are most of a vocabulary's pickle, decoded in bulk."""

from __future__ import annotations

import operator
import re
import struct
from itertools import compress, count

from vocabbridge.containers.pickles.machine import Machine

# A token-to-id table is mostly "fetch a remembered token, push an integer", and a token list is
# mostly fetches. By the opcode after the fetch: the bytes in one repeat, and their `struct` layout.
_FETCH_LAYOUTS = {b"K": (7, "xIxB"), b"M": (8, "xIxH"), b"J": (10, "xIxi")}
_FETCH_ALONE = (5, "xI")
_MOST_REPEATS = 1000  # The standard pickler's batch.

# MEMOIZE, SHORT_BINUNICODE and the next string's length.
_split_texts = re.compile("(?s)\x94\x8c(.)").split
TEXT_WINDOW = 4096


def fetch_run(machine: Machine, position: int) -> int:
    """Decode from a LONG_BINGET for as long as the pattern repeats. Returns where it ends."""
    data = machine.data
    following = data[position + 5 : position + 6]
    size, layout = _FETCH_LAYOUTS.get(following, _FETCH_ALONE)
    if data[position + size] != data[position]:
        machine.stack += machine.fetch(struct.unpack_from("<I", data, position + 1))
        return position + 5
    end = position + size * _MOST_REPEATS
    repeats = _leading(data[position:end:size], b"j")
    if following in _FETCH_LAYOUTS:
        repeats = min(repeats, _leading(data[position + 5 : end : size], following))
    values = list(struct.unpack_from("<" + layout * repeats, data, position))
    step = len(layout) // 2
    values[::step] = machine.fetch(values[::step])
    machine.push_run(values)
    return position + size * repeats


def _leading(opcodes: bytes, opcode: bytes) -> int:
    return len(opcodes) - len(opcodes.lstrip(opcode))


def text_run(machine: Machine, position: int) -> int:
    """Decode the remembered short strings that follow the MEMOIZE at `position`.

    Returns the position of the last one's MEMOIZE. A string can itself hold the bytes that we split
    at, so the pieces count only for as long as each has the length that it declares.
    """
    parts = _split_texts(machine.data[position : position + TEXT_WINDOW].decode("latin-1"))
    declared, texts = "".join(parts[1:-2:2]).encode("latin-1"), parts[2:-2:2]
    lengths = list(map(len, texts))
    if lengths != list(declared):
        del texts[next(compress(count(), map(operator.ne, declared, lengths))) :]
    joined = "".join(texts)
    if not joined.isascii():
        texts = [text.encode("latin-1").decode("utf-8", "surrogatepass") for text in texts]
    machine.push_run(texts)
    machine.memo += texts
    return position + len(joined) + 3 * len(texts)
