"""The pickle reader's loop, in which a vocabulary's commonest operations are decoded inline."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

from vocabbridge.containers.pickles.machine import OPERATIONS, Buffer, Hooks, Machine
from vocabbridge.containers.pickles.records import CutOffError, PickleError, TooManyOperationsError
from vocabbridge.containers.pickles.runs import TEXT_WINDOW, fetch_run, text_run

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
    # A slice that passes the end is only short: fetching the next opcode then fails.
    for _ in machine.allowance:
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
                    position = text_run(machine, end)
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
            position = fetch_run(machine, position)
        elif opcode == 0x2E:  # STOP
            return machine.pop(), position + 1
        elif opcode in OPERATIONS:
            machine.position = position + 1
            OPERATIONS[opcode](machine)
            position = machine.position
        else:
            raise PickleError(f"byte {position:,} is no pickle operation")
    raise TooManyOperationsError
