"""Reads a pickle into records, within our limits. The commonest operations are decoded in bulk."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Iterator
from itertools import compress, count, repeat
from typing import Any

from vocabbridge.containers.compression import UNPACK_HINT
from vocabbridge.containers.pickles.machine import OPERATIONS, Buffer, Hooks, Machine
from vocabbridge.containers.pickles.records import CutOffError, PickleError, TooManyOperationsError
from vocabbridge.containers.pickles.rows import FIRST_SEARCH_BYTES, RowDecoder
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError


class Unpickler:
    """Reads the pickles that take `stored_size` bytes of a file. They share one limit."""

    def __init__(self, stored_size: int) -> None:
        scaled_limit = stored_size * limits.OPERATIONS_PER_PACKED_BYTE
        self._most = min(
            max(limits.PACKED_OPERATIONS.most, scaled_limit), limits.PICKLE_OPERATIONS.most
        )
        self._allowance = repeat(None, self._most)

    def read(self, data: Buffer, start: int, hooks: Hooks) -> tuple[Any, int]:
        """The records of the pickle at `start`, and the position after it."""
        try:
            return read_pickle(data, start, allowance=self._allowance, hooks=hooks)
        except TooManyOperationsError:
            fact = "its pickle goes on for too long"
            if self._most < limits.PICKLE_OPERATIONS.most:
                raise limits.PACKED_OPERATIONS.error(fact, self._most, UNPACK_HINT) from None
            raise limits.PICKLE_OPERATIONS.error(fact) from None
        except CutOffError as error:
            fact = f"its pickle is cut off: {error}."
            raise VocabError(fact, "copy or download it again.") from None
        except PickleError as error:
            raise VocabError(f"its pickle cannot be read: {error}.") from None


_UINT32 = struct.Struct("<I").unpack_from
_INT32 = struct.Struct("<i").unpack_from


def read_pickle(
    data: Buffer, start: int = 0, *, allowance: Iterator[object], hooks: Hooks | None = None
) -> tuple[Any, int]:
    """The records of the pickle at `start`, and the position after it.

    Each operation uses up one item of `allowance`, which several pickles may share.
    """
    machine = Machine(data, hooks or Hooks(), allowance)
    try:
        return _run(machine, start)
    except (IndexError, struct.error):
        raise CutOffError("it ends early") from None
    except UnicodeError:
        raise PickleError("a string in it is not valid text") from None


def _run(machine: Machine, position: int) -> tuple[Any, int]:
    data, stack, memo = machine.data, machine.stack, machine.memo
    push, remember = stack.append, memo.append
    next_text_run = 0
    rows, next_rows = RowDecoder(machine), position + FIRST_SEARCH_BYTES
    # A slice that passes the end is only short: fetching the next opcode then fails.
    for _ in machine.allowance:
        if position >= next_rows:
            start = position
            position, next_rows = rows.decode(start)
            if position > start:
                continue
        opcode = data[position]
        if opcode == 0x8C:  # SHORT_BINUNICODE, and the MEMOIZE that nearly always follows
            end = position + 2 + data[position + 1]
            following = data[end]
            text = data[position + 2 : end].decode("utf-8", "surrogatepass")
            push(text)
            position = end
            if following == 0x94 and not machine.sparse_memo:
                remember(text)
                if data[end + 1] == 0x8C and end >= next_text_run:
                    position = _decode_text_run(machine, end)
                    # After a short run, wait, or each string would cost a whole window.
                    next_text_run = end + TEXT_WINDOW if position - end < TEXT_WINDOW // 16 else 0
                position += 1
        elif opcode == 0x58:  # BINUNICODE, and the LONG_BINPUT that nearly always follows
            end = position + 5 + _UINT32(data, position + 1)[0]
            following = data[end]
            try:  # Without arguments, it is much the faster.
                text = data[position + 5 : end].decode()
            except UnicodeDecodeError:
                text = data[position + 5 : end].decode("utf-8", "surrogatepass")
            push(text)
            position = end
            if (
                following == 0x72
                and _UINT32(data, end + 1)[0] == len(memo)
                and not machine.sparse_memo
            ):
                remember(text)
                position += 5
        elif opcode == 0x4B:  # BININT1
            push(data[position + 1])
            position += 2
        elif opcode == 0x4D:  # BININT2
            push(data[position + 1] | data[position + 2] << 8)
            position += 3
        elif opcode == 0x4A:  # BININT
            push(_INT32(data, position + 1)[0])
            position += 5
        elif opcode == 0x6A:  # LONG_BINGET
            position = _decode_fetch_run(machine, position)
        elif opcode == 0x2E:  # STOP
            return machine.pop(), position + 1
        elif opcode in OPERATIONS:
            machine.position = position + 1
            OPERATIONS[opcode](machine)
            position = machine.position
        else:
            raise PickleError(f"byte {position:,} is no pickle operation")
    raise TooManyOperationsError


# A token-to-id table is mostly "fetch a remembered token, push an integer", and a token list is
# mostly fetches. By the opcode after the fetch: the bytes in one repeat, and their `struct` layout.
_FETCH_LAYOUTS = {b"K": (7, "xIxB"), b"M": (8, "xIxH"), b"J": (10, "xIxi")}
_FETCH_ALONE = (5, "xI")
_MOST_REPEATS = 1000  # The standard pickler's batch.

# MEMOIZE, SHORT_BINUNICODE and the next string's length.
_split_texts = re.compile("(?s)\x94\x8c(.)").split
TEXT_WINDOW = 4096


def _decode_fetch_run(machine: Machine, position: int) -> int:
    """Decode from a LONG_BINGET for as long as the pattern repeats. Returns where it ends."""
    data = machine.data
    following = data[position + 5 : position + 6]
    size, layout = _FETCH_LAYOUTS.get(following, _FETCH_ALONE)
    if data[position + size] != data[position]:
        machine.stack += machine.fetch(struct.unpack_from("<I", data, position + 1))
        return position + 5
    end = position + size * _MOST_REPEATS
    repeats = _count_leading(data[position:end:size], b"j")
    if following in _FETCH_LAYOUTS:
        repeats = min(repeats, _count_leading(data[position + 5 : end : size], following))
    values = list(struct.unpack_from("<" + layout * repeats, data, position))
    step = len(layout) // 2
    values[::step] = machine.fetch(values[::step])
    machine.push_run(values)
    return position + size * repeats


def _count_leading(opcodes: bytes, opcode: bytes) -> int:
    return len(opcodes) - len(opcodes.lstrip(opcode))


def _decode_text_run(machine: Machine, position: int) -> int:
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
