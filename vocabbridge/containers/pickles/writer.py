"""Writes records as a pickle, which the standard pickler cannot do without importing each class.

It writes protocol 2: every old framework reads that, and torch's `weights_only` reads no other.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from vocabbridge.containers.pickles.records import (
    LegacyText,
    Name,
    Persistent,
    PickleError,
    Record,
    Table,
    call,
)
from vocabbridge.core.errors import VocabError

_BATCH = 1000
_SHORT_TUPLES = {1: b"\x85", 2: b"\x86", 3: b"\x87"}
_CONSTANTS = {None: b"N", True: b"\x88", False: b"\x89"}
_UINT32 = struct.Struct("<I").pack


def write_pickle(root: object, substitute: Callable[[Any], Any] | None = None) -> bytes:
    """The pickle of records and plain data. `substitute` describes any other object as those."""
    writer = _Writer(substitute)
    try:
        writer.write(root)
    except RecursionError:
        raise PickleError("the data is nested too deeply to write") from None
    return b"\x80\x02" + writer.out + b"."


def pickle_records(root: object, substitute: Callable[[Any], Any]) -> bytes:
    """`write_pickle`, with our error."""
    try:
        return write_pickle(root, substitute)
    except PickleError as error:
        raise VocabError(f"it cannot be written as a pickle: {error}.") from None


def _opcode_with_index(short: bytes, long: bytes, index: int) -> bytes:
    return short + bytes((index,)) if index < 256 else long + _UINT32(index)


def _integer(number: int) -> bytes:
    if 0 <= number < 256:
        return b"K" + bytes((number,))
    if 0 <= number < 65536:
        return b"M" + number.to_bytes(2, "little")
    if -(2**31) <= number < 2**31:
        return b"J" + number.to_bytes(4, "little", signed=True)
    digits = number.to_bytes(number.bit_length() // 8 + 1, "little", signed=True)
    return _opcode_with_index(b"\x8a", b"\x8b", len(digits)) + digits


class _Writer:
    def __init__(self, substitute: Callable[[Any], Any] | None) -> None:
        self.substitute = substitute
        self.out = bytearray()
        # Text and names are remembered by value, so that equal input gives equal bytes.
        self.memo: dict[object, int] = {}
        # An id stays unique only while its object lives.
        self.alive: list[object] = []
        self.substitutes: dict[int, object] = {}

    def write(self, node: Any) -> None:
        kind = type(node)
        if kind is str or kind is LegacyText:
            self._text(node)
        elif kind is int:
            self.out += _integer(node)
        elif node is None or kind is bool:
            self.out += _CONSTANTS[node]
        elif kind is float:
            self.out += b"G" + struct.pack(">d", node)
        elif kind is bytes:
            self._record(call("_codecs.encode", node.decode("latin-1"), "latin1"))
        elif kind is Name:
            self._name(node)
        elif not self._fetch_if_remembered(id(node)):
            self._compound(node)

    def _compound(self, node: Any) -> None:
        self.alive.append(node)
        if type(node) is tuple:
            self._tuple(node)
        elif type(node) is list:
            self.out += b"]"
            self._remember(id(node))
            self._batches(node, 1, b"e")
        elif type(node) is Table or isinstance(node, dict):
            self.out += b"}"
            self._remember(id(node))
            self._assignments(Table(node, node.values()) if isinstance(node, dict) else node)
        elif type(node) is Record:
            self._record(node)
        elif type(node) is Persistent:
            self.write(node.key)
            self.out += b"Q"
        elif self.substitute is None:
            raise PickleError(f"a {type(node).__name__} cannot be written")
        else:
            if id(node) not in self.substitutes:
                self.substitutes[id(node)] = self.substitute(node)
            self.write(self.substitutes[id(node)])

    def _remember(self, key: object) -> None:
        self.out += _opcode_with_index(b"q", b"r", len(self.memo))
        self.memo[key] = len(self.memo)

    def _fetch_if_remembered(self, key: object) -> bool:
        index = self.memo.get(key)
        if index is not None:
            self.out += _opcode_with_index(b"h", b"j", index)
        return index is not None

    def _text(self, text: str) -> None:
        if not self._fetch_if_remembered(text):
            data = text.encode("utf-8", "surrogatepass")
            if len(data) >= 2**32:
                raise PickleError("protocol 2 cannot hold a string of 4 GB")
            self.out += b"X" + _UINT32(len(data)) + data
            self._remember(text)

    def _name(self, name: Name) -> None:
        owner, _, attribute = name.name.rpartition(".")
        if owner:  # Protocol 2 has no nested names.
            self._record(call("builtins.getattr", Name(name.module, owner), attribute))
        elif not name.path.isprintable():  # A line break would end the name, and begin opcodes.
            raise PickleError("a class name holds a control character")
        elif not self._fetch_if_remembered((name.module, name.name)):
            self.out += f"c{name.module}\n{name.name}\n".encode()
            self._remember((name.module, name.name))

    def _tuple(self, items: tuple[Any, ...]) -> None:
        if not items:
            self.out += b")"
            return
        self.out += b"" if len(items) in _SHORT_TUPLES else b"("
        self._each(items)
        self.out += _SHORT_TUPLES.get(len(items), b"t")
        self._remember_unless_written(items)

    def _record(self, record: Record) -> None:
        self.alive.append(record)
        self._each((record.callee, record.args))
        self.out += b"\x81" if record.new else b"R"
        if not self._remember_unless_written(record):
            return
        self._batches(record.items or (), 1, b"e")
        self._assignments(record.table or Table())
        if record.state is not None:
            self.write(record.state)
            self.out += b"b"

    def _remember_unless_written(self, node: object) -> bool:
        """Remember a node, unless a cycle through its own parts has written it already."""
        if id(node) in self.memo:
            self.out += b"0"
            return not self._fetch_if_remembered(id(node))
        self._remember(id(node))
        return True

    def _assignments(self, table: Table) -> None:
        flat = table.keys + table.values
        flat[::2], flat[1::2] = table.keys, table.values
        self._batches(flat, 2, b"u")

    def _batches(self, items: Sequence[Any], width: int, opcode: bytes) -> None:
        for start in range(0, len(items), _BATCH * width):
            self.out += b"("
            self._each(items[start : start + _BATCH * width])
            self.out += opcode

    def _each(self, nodes: Iterable[Any]) -> None:
        for node in nodes:
            self.write(node)
