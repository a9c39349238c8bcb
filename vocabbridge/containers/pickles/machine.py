"""The pickle operations. Each one records what was asked for, and none looks up or calls it."""

from __future__ import annotations

import codecs
import mmap
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn, Union

from vocabbridge.containers.pickles.records import (
    CutOffError,
    LegacyText,
    Name,
    Persistent,
    PickleError,
    Record,
    Table,
    call,
)
from vocabbridge.core.lazy_patterns import lazy_pattern

Buffer = Union[bytes, mmap.mmap]

_HIGHEST_PROTOCOL = 5
# Turning digits into an integer takes quadratic time, and no id needs more.
_MOST_DIGITS = 4000
_TOO_LONG = 10**_MOST_DIGITS
_LARGE_BYTES = 2**20
# Python warns of an escape that it does not know, and silencing that is slow.
_ODD_ESCAPE = lazy_pattern(rb"\\[^\\'nrtx]")


class Hooks(NamedTuple):
    """What a container adds to a bare pickle."""

    # For Python 2 strings. One that does not decode stays bytes.
    encoding: str = "utf-8"
    # What stands for a persistent id.
    persistent: Callable[[Any], Any] = Persistent
    # What stands for a large byte string, given its position and size, so that it is not read.
    large_bytes: Callable[[int, int], Any] | None = None
    # Called once a record has its state, with the position; returns where the pickle goes on.
    built: Callable[[Record, int], int] | None = None


class Machine:
    """The stack, the marks and the memo of one pickle."""

    def __init__(self, data: Buffer, hooks: Hooks, allowance: Iterator[object]) -> None:
        self.data = data
        self.hooks = hooks
        self.allowance = allowance
        self.position = 0
        self.stack: list[Any] = []
        self.marks: list[int] = []
        # A list while the indices are consecutive, which is faster; then a dict, so that an
        # index of 2^31 costs one entry.
        self.memo: list[Any] = []
        self.sparse_memo: dict[int, Any] = {}

    def take(self, size: int) -> bytes:
        start = self.skip(size)
        return self.data[start : self.position]

    def skip(self, size: int) -> int:
        start = self.position
        if size > len(self.data) - start:
            raise CutOffError("it declares more data than it holds")
        self.position += size
        return start

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def counted(self, size_of_count: int) -> bytes:
        return self.take(self.number(size_of_count))

    def line(self) -> bytes:
        end = self.data.find(b"\n", self.position)
        if end < 0:
            raise CutOffError("it ends early")
        return self.take(end + 1 - self.position)[:-1]

    def numeral(self, kind: Callable[[bytes], Any]) -> Any:
        digits = self.line()
        try:
            if len(digits) <= _MOST_DIGITS:
                return kind(digits)
        except ValueError:
            pass
        raise PickleError("a number in it is not valid")

    def push_run(self, values: list[Any]) -> None:
        """Push what was decoded in bulk, at the cost of one operation each."""
        self.stack += values
        self.spend(len(values))

    def spend(self, operations: int) -> None:
        next(islice(self.allowance, operations, operations), None)

    def top(self) -> Any:
        if len(self.stack) <= (self.marks[-1] if self.marks else 0):
            raise PickleError("an operation lacks its operand")
        return self.stack[-1]

    def pop(self) -> Any:
        self.top()
        return self.stack.pop()

    def pop_several(self, count: int) -> list[Any]:
        return [self.pop() for _ in range(count)][::-1]

    def pop_marked(self) -> list[Any]:
        if not self.marks:
            raise PickleError("an operation lacks its mark")
        mark = self.marks.pop()
        items = self.stack[mark:]
        del self.stack[mark:]
        return items

    def discard(self) -> None:
        if self.marks and self.marks[-1] == len(self.stack):
            self.marks.pop()
        else:
            self.pop()

    def remember(self, index: int) -> None:
        if not 0 <= index < 2**32:
            raise PickleError("a memo index is out of range")
        if not self.sparse_memo:
            if index == 1 and not self.memo:  # Python 2's C pickler counts from 1.
                self.memo.append(self.top())
            if index == len(self.memo):
                self.memo.append(self.top())
                return
            self.sparse_memo.update(enumerate(self.memo))
        self.sparse_memo[index] = self.top()

    def fetch(self, indices: Sequence[int]) -> Sequence[Any]:
        memo = self.sparse_memo or self.memo
        try:
            return itemgetter(*indices)(memo) if len(indices) > 1 else [memo[indices[0]]]
        except LookupError:
            raise PickleError("it refers to an object that it never stored") from None

    def append(self, items: list[Any]) -> None:
        target = self.top()
        if type(target) is Record:
            target.items = target.items or []
            target = target.items
        if type(target) is not list:
            raise PickleError("it appends to something that is not a list")
        target.extend(items)

    def assign(self, flat: list[Any]) -> None:
        target = self.top()
        if type(target) is Record:
            target.table = target.table or Table()
            target = target.table
        if type(target) is not Table or len(flat) % 2:
            raise PickleError("it assigns into something that is not a mapping")
        target.keys += flat[::2]
        target.values += flat[1::2]

    def build(self) -> None:
        state, target = self.pop(), self.top()
        if type(target) is not Record:
            raise PickleError("it sets the state of something that is not an object")
        target.state = state
        if self.hooks.built:
            self.position = self.hooks.built(target, self.position)


def _text(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogatepass")


def _bytes(machine: Machine, size_of_count: int) -> Any:
    size = machine.number(size_of_count)
    if size >= _LARGE_BYTES and machine.hooks.large_bytes:
        return machine.hooks.large_bytes(machine.skip(size), size)
    return machine.take(size)


def python_2_string(machine: Machine, raw: bytes) -> str | bytes:
    if raw.isascii():
        return raw.decode()
    try:
        text = LegacyText(raw.decode(machine.hooks.encoding))
    except UnicodeError:
        return raw
    text.raw = raw
    return text


def unquote(line: bytes) -> Any:
    if len(line) < 2 or line[0] != line[-1] or line[:1] not in b"'\"":
        raise PickleError("a string in it lacks its quotes")
    if b"\\" not in line:
        return line[1:-1]
    try:
        if not _ODD_ESCAPE.search(line):
            return codecs.escape_decode(line[1:-1])[0]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return codecs.escape_decode(line[1:-1])[0]
    except ValueError:
        raise PickleError("a string in it has a broken escape") from None


def _integer(digits: bytes) -> int:
    return digits == b"01" if digits in (b"00", b"01") else int(digits.rstrip(b"L"))


def _long_integer(raw: bytes) -> int | Record:
    number = int.from_bytes(raw, "little", signed=True)
    # Python refuses to print a longer one, so it is kept as the call that would make it.
    return number if abs(number) < _TOO_LONG else call("builtins.int", hex(number), 16)


def _memo_index(machine: Machine) -> int:
    index: int = machine.numeral(int)
    if index < 0:
        raise PickleError("a memo index is out of range")
    return index


def _name_in_lines(machine: Machine) -> Name:
    return Name(_text(machine.line()), _text(machine.line()))


def _name_on_stack(machine: Machine) -> Name:
    module, name = machine.pop_several(2)
    if not isinstance(module, str) or not isinstance(name, str):
        raise PickleError("a class name in it is not text")
    return Name(module, name)


def _call(machine: Machine, *, new: bool) -> Record:
    callee, args = machine.pop_several(2)
    if type(args) is not tuple:
        raise PickleError("a call's arguments are not a tuple")
    return Record(callee, args, new=new)


def _old_style_instance(callee_and_args: list[Any]) -> Record:
    if not callee_and_args:
        raise PickleError("an object in it has no class")
    callee, *args = callee_and_args
    # Without arguments, an old-style class is made without a call to __init__.
    return Record(callee, tuple(args), new=not args)


def _marked_table(machine: Machine) -> None:
    flat = machine.pop_marked()
    machine.stack.append(Table())
    machine.assign(flat)


def _add_to_set(machine: Machine) -> None:
    items, target = machine.pop_marked(), machine.top()
    if type(target) is not Record or not target.args or type(target.args[0]) is not list:
        raise PickleError("it adds to something that is not a set")
    target.args[0].extend(items)


def _check_protocol(machine: Machine) -> None:
    protocol = machine.number(1)
    if protocol > _HIGHEST_PROTOCOL:
        raise PickleError(f"it uses protocol {protocol}, and the highest known is 5")


def _refuse_extension(machine: Machine) -> NoReturn:
    raise PickleError("it uses an extension code, whose meaning is not in the file")


def _refuse_out_of_band(machine: Machine) -> NoReturn:
    raise PickleError("it uses out-of-band buffers, whose data is not in the file")


# Operations that push one value, by opcode. The commonest are inline in `reader.py`.
_VALUES: dict[bytes, Callable[[Machine], Any]] = {
    b"N": lambda m: None,
    b"\x88": lambda m: True,
    b"\x89": lambda m: False,
    b"I": lambda m: m.numeral(_integer),
    b"L": lambda m: m.numeral(_integer),
    b"\x8a": lambda m: _long_integer(m.counted(1)),  # LONG1
    b"\x8b": lambda m: _long_integer(m.counted(4)),  # LONG4
    b"F": lambda m: m.numeral(float),
    b"G": lambda m: struct.unpack(">d", m.take(8))[0],
    b"S": lambda m: python_2_string(m, unquote(m.line())),
    b"U": lambda m: python_2_string(m, m.counted(1)),
    b"T": lambda m: python_2_string(m, m.counted(4)),
    b"V": lambda m: m.line().decode("raw-unicode-escape"),
    b"\x8d": lambda m: _text(m.counted(8)),  # BINUNICODE8
    b"C": lambda m: _bytes(m, 1),
    b"B": lambda m: _bytes(m, 4),
    b"\x8e": lambda m: _bytes(m, 8),  # BINBYTES8
    b"\x96": lambda m: call("builtins.bytearray", _bytes(m, 8)),
    b"]": lambda m: [],
    b"l": lambda m: m.pop_marked(),
    b")": lambda m: (),
    b"t": lambda m: tuple(m.pop_marked()),
    b"\x85": lambda m: (m.pop(),),
    b"\x86": lambda m: tuple(m.pop_several(2)),
    b"\x87": lambda m: tuple(m.pop_several(3)),
    b"}": lambda m: Table(),
    b"\x8f": lambda m: call("builtins.set", []),
    b"\x91": lambda m: call("builtins.frozenset", m.pop_marked()),
    b"2": lambda m: m.top(),  # DUP
    b"g": lambda m: m.fetch([_memo_index(m)])[0],
    b"h": lambda m: m.fetch([m.number(1)])[0],
    b"c": _name_in_lines,  # GLOBAL
    b"\x93": _name_on_stack,  # STACK_GLOBAL
    b"R": lambda m: _call(m, new=False),  # REDUCE
    b"\x81": lambda m: _call(m, new=True),  # NEWOBJ
    b"\x92": lambda m: call("copyreg.__newobj_ex__", *m.pop_several(3)),
    b"i": lambda m: _old_style_instance([_name_in_lines(m), *m.pop_marked()]),  # INST
    b"o": lambda m: _old_style_instance(m.pop_marked()),  # OBJ
    b"P": lambda m: m.hooks.persistent(_text(m.line())),
    b"Q": lambda m: m.hooks.persistent(m.pop()),
}


def _push_result_of(value: Callable[[Machine], Any]) -> Callable[[Machine], None]:
    return lambda machine: machine.stack.append(value(machine))


_EFFECTS: dict[bytes, Callable[[Machine], object]] = {
    **{opcode: _push_result_of(value) for opcode, value in _VALUES.items()},
    b"(": lambda m: m.marks.append(len(m.stack)),
    b"0": Machine.discard,  # POP
    b"1": Machine.pop_marked,
    b"a": lambda m: m.append([m.pop()]),
    b"e": lambda m: m.append(m.pop_marked()),
    b"d": _marked_table,
    b"s": lambda m: m.assign(m.pop_several(2)),
    b"u": lambda m: m.assign(m.pop_marked()),
    b"\x90": _add_to_set,
    b"b": Machine.build,
    b"p": lambda m: m.remember(_memo_index(m)),
    b"q": lambda m: m.remember(m.number(1)),
    b"r": lambda m: m.remember(m.number(4)),
    b"\x94": lambda m: m.remember(len(m.sparse_memo or m.memo)),  # MEMOIZE
    b"\x80": _check_protocol,
    b"\x95": lambda m: m.skip(8),  # FRAME, which only helps a reader that buffers
    **dict.fromkeys([b"\x82", b"\x83", b"\x84"], _refuse_extension),
    **dict.fromkeys([b"\x97", b"\x98"], _refuse_out_of_band),
}
OPERATIONS = {opcode[0]: operation for opcode, operation in _EFFECTS.items()}
