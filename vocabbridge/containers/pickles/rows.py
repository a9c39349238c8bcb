"""Decodes in bulk a pickle's rows: a few operations that repeat, such as "word, id, set item".

One pattern cuts many rows into a column for each operation. The operations then run once, on whole
columns. Nothing changes in the machine until all of them have run, and anything unusual is left to
it, so the result and every error are those of reading one operation at a time.
"""

from __future__ import annotations

import functools
import re
import struct
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from vocabbridge.containers.pickles.machine import Machine, python_2_string, unquote
from vocabbridge.containers.pickles.records import PickleError, Table

Column = list[Any]

_WINDOW_BYTES = 2**16
_MOST_OPERATIONS_IN_A_ROW = 24
# A search for a pattern, and compiling one, cost as much as thousands of operations.
_FIRST_WAIT_BYTES, _LONGEST_WAIT_BYTES = 2**12, 2**18
# A smaller pickle is read sooner than the patterns are compiled.
FIRST_SEARCH_BYTES = 2**15
_MOST_PATTERNS = 32
_FEWEST_ROWS = 8
# After a mismatch, a row is looked for at each of this many operations.
_TRIES = 64
_LONGEST_TEXT = 48
_DOUBLE_BYTES = 9


def _counted(size_of_count: int) -> bytes:
    """A pattern cannot count, so it lists each length."""
    counts = (re.escape(n.to_bytes(size_of_count, "little")) for n in range(_LONGEST_TEXT))
    return b"(%b)" % b"|".join(b"%b.{%d}" % (count, n) for n, count in enumerate(counts))


def _binary_numbers(code: str, cells: Column, machine: Machine) -> Column:
    """Each cell is an opcode and a number of one, two or four bytes."""
    padded = bytearray().join(cells)
    if len(padded) < 5 * len(cells):
        padded = bytearray().join(map(bytes.ljust, cells, repeat(5), repeat(b"\0")))
    del padded[::5]
    return list(struct.unpack(f"<{len(cells)}{code}", padded))


def _numerals(kind: type, cells: Column, machine: Machine) -> Column:
    return list(map(kind, cells))


def _doubles(cells: Column, machine: Machine) -> Column:
    """Each cell is any number of floats, with an opcode before each."""
    joined = bytearray().join(cells)
    del joined[::_DOUBLE_BYTES]
    return list(struct.unpack(f">{len(joined) // 8}d", joined))


def _texts(skipped: int, cells: Column, machine: Machine) -> Column:
    try:  # Without arguments, it is much the faster.
        return [cell[skipped:].decode() for cell in cells]
    except UnicodeDecodeError:
        return [cell[skipped:].decode("utf-8", "surrogatepass") for cell in cells]


def _escaped_texts(cells: Column, machine: Machine) -> Column:
    texts = b"\n".join(cells).decode("raw-unicode-escape").split("\n")
    is_split_rightly = len(texts) == len(cells)  # A text can hold an escaped line break.
    return texts if is_split_rightly else [cell.decode("raw-unicode-escape") for cell in cells]


def _quoted_strings(cells: Column, machine: Machine) -> Column:
    return [
        cell[1:-1].decode()
        if cell.isascii() and b"\\" not in cell
        else python_2_string(machine, unquote(cell))
        for cell in cells
    ]


def _counted_strings(cells: Column, machine: Machine) -> Column:
    return [python_2_string(machine, cell[1:]) for cell in cells]


class _Operation(NamedTuple):
    action: str
    # It has one group if the operation has an argument.
    pattern: bytes
    decode: Callable[[Column, Machine], Column] | None = None
    # For a whole list of numbers: the pattern of one.
    item: bytes = b""


_BINARY_INTEGER = _Operation("push", b"(K.|M..|J....)", functools.partial(_binary_numbers, "i"))
_DOUBLE = _Operation("push", b"(G.{8})", _doubles)
_INTEGER = _Operation("push", rb"[IL](0|-?[1-9][0-9]{0,17})L?\n", functools.partial(_numerals, int))
_FLOAT = _Operation(
    "push",
    rb"F(-?[0-9]{1,20}(?:\.[0-9]{1,24})?(?:e[-+][0-9]{1,3})?)\n",
    functools.partial(_numerals, float),
)
_INDEX = functools.partial(_binary_numbers, "I")


def _filling(number: _Operation, around: bytes) -> _Operation:
    """All the appends to a list of numbers as one operation, since rows differ in length."""
    item = number.pattern.replace(b"(", b"(?:", 1)
    return _Operation("fill", around.replace(b"ITEM", item), number.decode, number.pattern)


_FILLS = [
    *(_filling(number, rb"(\((?:ITEM){1,1000}e|ITEMa|)") for number in (_BINARY_INTEGER, _DOUBLE)),
    *(_filling(number, b"((?:ITEMa){0,1000})") for number in (_INTEGER, _FLOAT)),
]
_SHORT_TEXT = _Operation("push", b"\x8c" + _counted(1), functools.partial(_texts, 1))
_BINARY_FETCH = _Operation("fetch", b"(h.|j....)", _INDEX)
_MEMOIZE = _Operation("remember", b"\x94")
# The reader's own loop decodes these faster.
_RUNS = [{_BINARY_FETCH}, {_BINARY_FETCH, _BINARY_INTEGER}, {_SHORT_TEXT, _MEMOIZE}]
_OPERATIONS = [
    *(_BINARY_INTEGER, _DOUBLE, _INTEGER, _FLOAT, _SHORT_TEXT, _BINARY_FETCH, _MEMOIZE),
    _Operation("push", b"X" + _counted(4), functools.partial(_texts, 4)),
    _Operation("push", b"U" + _counted(1), _counted_strings),
    _Operation("push", rb"V([^\n]*)\n", _escaped_texts),
    _Operation("push", rb"""S('[^\n]*'|"[^\n]*")\n""", _quoted_strings),
    _Operation("fetch", rb"g([0-9]{1,9})\n", _INTEGER.decode),
    _Operation("remember", b"(q.|r....)", _INDEX),
    _Operation("remember", rb"p([0-9]{1,9})\n", _INTEGER.decode),
    _Operation("list", rb"(?:\]|\(l)"),
    _Operation("table", rb"(?:\}|\(d)"),
    _Operation("mark", rb"\("),
    *(_Operation(action, action.encode("latin-1")) for action in "\x86\x87taesu"),
]
_OPERANDS = {"\x86": 2, "\x87": 3, "a": 1, "s": 2}


class _NotRowsError(Exception):
    """The operations do something that is left to the machine."""


class _Lists(Column):
    """A column of lists that its own row made, and so may fill."""


class _Tables(Column):
    pass


class _Outcome(NamedTuple):
    # `append` or `assign` to the container that is on the machine's stack, or else `push`.
    action: str
    columns: list[Column]
    remembered: list[Column]
    indices: list[Column | None]


def _run_on_columns(row: Sequence[_Operation], columns: Iterable[Any], count: int) -> _Outcome:
    """`columns` has each operation's decoded arguments, or None."""
    stack: list[Column] = []
    marks: list[int] = []
    outcome = _Outcome("push", stack, [], [])
    for (action, *_), column in zip(row, columns):
        if outcome.action != "push":
            raise _NotRowsError
        size = len(stack) - (marks[-1] if marks else 0)
        if action in ("push", "fetch"):
            stack.append(column)
        elif action == "list":
            stack.append(_Lists([] for _ in range(count)))
        elif action == "table":
            stack.append(_Tables(Table() for _ in range(count)))
        elif action == "mark":
            marks.append(len(stack))
        elif action == "remember" and size:
            outcome.remembered.append(stack[-1])
            outcome.indices.append(column)
        elif action == "fill" and size and type(stack[-1]) is _Lists:
            deque(map(list.extend, stack[-1], column), 0)
        elif action in "as" and not marks and size == _OPERANDS[action]:
            outcome = outcome._replace(action="append" if action == "a" else "assign")
        elif size >= _OPERANDS.get(action, size + 1):
            _combine(action, stack, len(stack) - _OPERANDS[action], marks)
        elif action in "teu" and marks and size:
            _combine(action, stack, marks.pop(), marks)
        else:
            raise _NotRowsError
    if marks or not stack:
        raise _NotRowsError
    return outcome


def _combine(action: str, stack: list[Column], start: int, marks: list[int]) -> None:
    """Make tuples of the columns from `start`, or put them into the containers before them."""
    operands = stack[start:]
    del stack[start:]
    target = stack[-1] if start > (marks[-1] if marks else 0) else None
    if action in "\x86\x87t":
        stack.append(list(zip(*operands)))
    elif action in "ae" and type(target) is _Lists:
        deque(map(list.extend, target, zip(*operands)), 0)
    elif action in "su" and type(target) is _Tables and len(operands) % 2 == 0:
        for table, keys, values in zip(target, zip(*operands[::2]), zip(*operands[1::2])):
            table.keys += keys
            table.values += values
    else:
        raise _NotRowsError


def _interleave(columns: Sequence[Column]) -> Column:
    flat: Column = [None] * sum(map(len, columns))
    for offset, column in enumerate(columns):
        flat[offset :: len(columns)] = column
    return flat


@functools.cache
def _compile(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.DOTALL)


def _find_row(machine: Machine, position: int) -> tuple[_Operation, ...]:
    """The shortest row that repeats, among the operations that come next."""
    ahead: list[_Operation] = []
    while len(ahead) < 4 * _MOST_OPERATIONS_IN_A_ROW:
        window = machine.data[position : position + _WINDOW_BYTES // 4]
        last = next((op.action for op in reversed(ahead) if op.action != "remember"), None)
        for operation in _FILLS + _OPERATIONS if last == "list" else _OPERATIONS:
            if (match := _compile(operation.pattern).match(window)) and match.end():
                ahead.append(operation)
                position += match.end()
                break
        else:
            break
    for size in range(1, _MOST_OPERATIONS_IN_A_ROW + 1):
        repeats = max(3, 24 // size)
        cycle = ahead[-size:]
        if ahead[-size * repeats :] == cycle * repeats:
            return () if set(cycle) in _RUNS else next(filter(_is_row, _rotations(cycle)), ())
    return ()


def _rotations(cycle: list[_Operation]) -> Iterable[tuple[_Operation, ...]]:
    return (tuple(cycle[start:] + cycle[:start]) for start in range(len(cycle)))


def _is_row(row: Sequence[_Operation]) -> bool:
    try:
        _run_on_columns(row, repeat([]), 0)
    except _NotRowsError:
        return False
    return True


class RowDecoder:
    """Looks for rows now and then, less often while it finds none."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._row: tuple[_Operation, ...] = ()
        self._patterns: dict[tuple[_Operation, ...], re.Pattern[bytes]] = {}
        self._tries_left = 0
        self._wait = _FIRST_WAIT_BYTES

    def decode(self, position: int) -> tuple[int, int]:
        """Decode any rows at `position`. Gives where they end, and where to be called next."""
        if not self._tries_left:
            self._choose_row(position)
        if self._tries_left:
            end, count = self._decode_rows(position)
            self._tries_left -= 1
            if count >= _FEWEST_ROWS:
                # A batch's end or an odd row comes next, and the rows may go on after it.
                self._tries_left, self._wait = _TRIES, _FIRST_WAIT_BYTES
            if self._tries_left:
                return end, end
            position = end
        self._wait = min(2 * self._wait, _LONGEST_WAIT_BYTES)
        return position, position + self._wait // 2

    def _choose_row(self, position: int) -> None:
        row = () if self._machine.sparse_memo else _find_row(self._machine, position)
        if row and row not in self._patterns and len(self._patterns) < _MOST_PATTERNS:
            # The last group takes all that follows the first mismatch, so no row is skipped.
            pattern = b"".join(operation.pattern for operation in row) + b"|(.+)"
            self._patterns[row] = re.compile(pattern, re.DOTALL)
        if row in self._patterns:
            self._row, self._tries_left = row, _TRIES

    def _decode_rows(self, position: int) -> tuple[int, int]:
        """The position after the rows, and their number."""
        machine, pattern = self._machine, self._patterns[self._row]
        first = pattern.match(machine.data, position, position + _WINDOW_BYTES)
        if first is None or first.lastindex == pattern.groups:  # Most tries end here, with no copy.
            return position, 0
        window = machine.data[position : position + _WINDOW_BYTES]
        cells, width = pattern.split(window), pattern.groups + 1
        rest = cells[-2]
        count = len(cells) // width - (rest is not None)
        if machine.sparse_memo:
            return position, 0
        groups = (cells[start : count * width : width] for start in range(1, width))
        try:
            columns = [
                self._decode_column(op, next(groups)) if op.decode else None for op in self._row
            ]
            outcome = _run_on_columns(self._row, columns, count)
            _check_indices(outcome.indices, len(machine.memo), count)
        except (_NotRowsError, PickleError, UnicodeError):
            self._tries_left = min(self._tries_left, 1)
            return position, 0
        values = _interleave(outcome.columns)
        {"push": machine.stack.extend, "append": machine.append, "assign": machine.assign}[
            outcome.action
        ](values)
        machine.memo += _interleave(outcome.remembered)
        machine.spend(count * len(self._row))
        return position + len(window) - len(rest or b""), count

    def _decode_column(self, operation: _Operation, cells: Column) -> Any:
        assert operation.decode is not None
        if operation.action != "fill":
            decoded = operation.decode(cells, self._machine)
            return self._machine.fetch(decoded) if operation.action == "fetch" else decoded
        if operation.decode is _doubles:  # They have one size, so no pattern need cut them apart.
            items = [cell[:-1].removeprefix(b"(") for cell in cells]
            lengths = [len(cell) // _DOUBLE_BYTES for cell in cells]
        else:
            rows = list(map(_compile(operation.item).findall, cells))
            items, lengths = list(chain.from_iterable(rows)), list(map(len, rows))
        self._machine.spend(sum(lengths))
        return map(islice, repeat(iter(operation.decode(items, self._machine))), lengths)


def _check_indices(indices: list[Column | None], first: int, count: int) -> None:
    """The memo is a list, so each stated index must be the next one."""
    step = len(indices)
    for offset, stated in enumerate(indices):
        if stated is not None and stated != list(range(first + offset, first + count * step, step)):
            raise _NotRowsError
