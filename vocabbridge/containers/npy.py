""".npy and .npz files. An array of objects is a pickle inside one, and goes to our reader."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.checksums import unchecked
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.machine import Hooks
from vocabbridge.containers.pickles.records import Table
from vocabbridge.containers.pickling import Unpickler
from vocabbridge.core.errors import VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.span import Span
from vocabbridge.core.wording import examples

if TYPE_CHECKING:
    from vocabbridge.containers.zip_reading import Members

MAGIC = b"\x93NUMPY"
# The header is a Python literal. Patterns read it without handing a file's text to a compiler.
_DTYPE = lazy_pattern(rb"'descr': *'([ -&(-~]{1,40})'")
_SHAPE = lazy_pattern(rb"'shape': *\(([0-9L, ]{0,700})\)")
_FORTRAN = lazy_pattern(rb"'fortran_order': *True")
_HEADER_BYTES = 10_000


def read(span: Span, encoding: str) -> Any:
    """The array, as the record that numpy would have pickled."""
    return _array(*_header_and_data(span), encoding, Unpickler(span.stored_size))


def _header_and_data(span: Span) -> tuple[bytes, Span]:
    length_size = 2 if span.part(len(MAGIC), 1).read() == b"\x01" else 4
    length = int.from_bytes(span.part(len(MAGIC) + 2, length_size).read(), "little")
    header_start = len(MAGIC) + 2 + length_size
    return span.part(header_start, length).head(_HEADER_BYTES), span.part(header_start + length)


def _array(header: bytes, data: Span, encoding: str, unpickler: Unpickler) -> Any:
    dtype, shape = _DTYPE.search(header), _SHAPE.search(header)
    if dtype is None or shape is None:
        raise VocabError("it holds a numpy array with named fields or a damaged header.")
    if b"O" in dtype[1]:
        return unpickler.read(data.read(), 0, Hooks(encoding))[0]
    is_fortran = bool(_FORTRAN.search(header))
    return numpy_records.array_record(
        _sizes(shape[1]), numpy_records.dtype_record(dtype[1].decode()), is_fortran, data
    )


def _is_whole_array_of_numbers(header: bytes, size: int) -> bool:
    text, shape = _DTYPE.search(header), _SHAPE.search(header)
    dtype = numpy_records.dtype_of(text[1].decode()) if text else None
    if dtype is None or dtype.name is None or shape is None:
        return False
    return size == dtype.size * math.prod(_sizes(shape[1]))


def _sizes(text: bytes) -> tuple[int, ...]:
    return tuple(map(int, re.findall(rb"[0-9]+", text)))


def is_npz(members: Members) -> bool:
    return all(name.endswith(".npy") or _is_array(members.span(name)) for name in members.names)


def _is_array(span: Span) -> bool:
    return unchecked(span).head(len(MAGIC)) == MAGIC


def read_npz(members: Members, encoding: str) -> Document:
    arrays, unpickler = Table(), Unpickler(members.stored_size)
    for name in members.names:
        span = members.span(name)
        if not _is_array(span):
            raise VocabError(
                f"it is a zip archive of other files ({examples(members.names)}).",
                "unpack it, and give the vocabulary or checkpoint file inside.",
            )
        header, data = _header_and_data(unchecked(span))
        if _is_whole_array_of_numbers(header, data.size):
            data = span.part(span.size - data.size)
        else:
            # Damage to a header could make it an array that nobody reads, so it is checked now.
            members.count_as_read(name)
            header, data = _header_and_data(span)
        arrays.keys.append(name.removesuffix(".npy"))
        arrays.values.append(_array(header, data, encoding, unpickler))
    return Document("npz", arrays)
