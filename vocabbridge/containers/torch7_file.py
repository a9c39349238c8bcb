"""What Lua Torch's `torch.save` wrote, as records. Tensors and functions are passed over."""

from __future__ import annotations

import re
import struct
from collections.abc import Generator
from typing import Any

from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.records import Name, Record, Table
from vocabbridge.containers.text import text_or_bytes
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span

_NIL, _NUMBER, _STRING, _TABLE, _OBJECT, _BOOLEAN, _FUNCTION = range(7)
# Functions that can be referred to again, as a table can.
_NUMBERED_FUNCTIONS = (7, 8)
_INT, _LONG, _DOUBLE = map(struct.Struct, ("<i", "<q", "<d"))
_ITEM_SIZES = {"Byte": 1, "Char": 1, "Short": 2, "Half": 2, "Int": 4, "Long": 8, "Double": 8}
_FLOAT_SIZE = 4
_ARRAY = re.compile(
    rf"torch\.(?:Cuda)?(?P<item>{'|'.join(_ITEM_SIZES)}|Float|)(?P<kind>Tensor|Storage)"
)
# Reads one value. It yields for each value inside that one, and is sent it.
_Reading = Generator[None, Any, Any]


def read(span: Span, encoding: str) -> Document:
    parser = _Parser(span, encoding)
    # A graph of layers nests deeper than Python's own stack goes.
    unfinished = [parser.value()]
    value, count = None, 0
    while unfinished:
        try:
            unfinished[-1].send(value)
        except StopIteration as finished:
            value = finished.value
            unfinished.pop()
            continue
        value, count = None, count + 1
        unfinished.append(parser.value())
        limits.TORCH7_NESTING.check(len(unfinished), "its tables are nested too deeply")
        limits.TORCH7_VALUES.check(count, "it holds too many values", scaled_limit=span.stored_size)
    return Document("torch7", value)


def _damaged() -> VocabError:
    return VocabError(
        "it is a Torch7 file that is cut off or damaged.", "copy or download it again."
    )


class _Parser:
    def __init__(self, span: Span, encoding: str) -> None:
        self._data = span.buffer()
        self._position = 0
        self._encoding = encoding
        self._numbered: dict[int, Any] = {}

    def _skip(self, size: int) -> int:
        """Pass so many bytes, and give where they start."""
        if not 0 <= size <= len(self._data) - self._position:
            raise _damaged()
        self._position += size
        return self._position - size

    def _number(self, kind: struct.Struct) -> Any:
        return kind.unpack_from(self._data, self._skip(kind.size))[0]

    def _bytes(self) -> bytes:
        start = self._skip(self._number(_INT))
        return bytes(self._data[start : self._position])

    def _count(self, kind: struct.Struct) -> int:
        count: int = self._number(kind)
        if not 0 <= count * _INT.size <= len(self._data) - self._position:
            raise _damaged()
        limits.TOKENS.check(count, f"a table has {count:,} entries")
        return count

    def value(self) -> _Reading:
        tag = self._number(_INT)
        if tag == _NIL:
            return None
        if tag == _NUMBER:
            number = self._number(_DOUBLE)
            return int(number) if number.is_integer() else number
        if tag == _STRING:
            return text_or_bytes(self._bytes(), self._encoding)
        if tag == _BOOLEAN:
            return self._number(_INT) == 1
        if tag == _FUNCTION:
            return (yield from self._function())
        if tag not in (_TABLE, _OBJECT, *_NUMBERED_FUNCTIONS):
            raise _damaged()
        number = self._number(_INT)
        if number in self._numbered:
            return self._numbered[number]
        if tag == _TABLE:
            table = self._numbered[number] = Table()
            yield from self._pairs(table, self._count(_INT))
            return table
        if tag == _OBJECT:
            return (yield from self._object(number))
        self._numbered[number] = None
        return (yield from self._function())

    def _function(self) -> _Reading:
        self._skip(self._number(_INT))  # Its bytecode
        yield  # Its upvalues

    def _pairs(self, table: Table, count: int) -> _Reading:
        for _ in range(count):
            key = yield
            value = yield
            table.keys.append(key)
            table.values.append(value)

    def _object(self, number: int) -> _Reading:
        spelled = self._bytes()
        if spelled.startswith(b"V "):  # The class's version, which the oldest files lack
            spelled = self._bytes()
        name = spelled.decode("latin-1")
        record = self._numbered[number] = Record(Name("torch7", name), new=True)
        if array := _ARRAY.fullmatch(name):
            if array["kind"] == "Storage":
                self._skip(self._number(_LONG) * _ITEM_SIZES.get(array["item"], _FLOAT_SIZE))
            else:
                # A size and a stride for each dimension, an offset, and the storage
                self._skip((2 * self._count(_INT) + 1) * _LONG.size)
                yield
        elif name == "tds.Hash":
            record.table = Table()
            yield from self._pairs(record.table, self._count(_LONG))
        elif name == "tds.Vec":
            record.table = Table()
            for index in range(1, self._count(_LONG) + 1):
                record.table.values.append((yield))
                record.table.keys.append(index)
        else:
            record.state = yield
        return record
