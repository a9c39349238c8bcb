""".npy and .npz files. An array of objects is a pickle inside one, and goes to our reader."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickling import unpickle
from vocabbridge.model.errors import VocabError
from vocabbridge.model.span import Span
from vocabbridge.model.wording import examples
from vocabbridge.pickles.machine import Hooks
from vocabbridge.pickles.records import Table

if TYPE_CHECKING:
    from vocabbridge.containers.zip_reading import Members

MAGIC = b"\x93NUMPY"
# The header is a Python literal. Patterns read it without handing a file's text to a compiler.
_DTYPE = re.compile(rb"'descr': *'([ -&(-~]{1,40})'")
_SHAPE = re.compile(rb"'shape': *\(([0-9L, ]{0,700})\)")
_FORTRAN = re.compile(rb"'fortran_order': *True")


def read(span: Span, encoding: str) -> Any:
    """The array, as the record that numpy would have pickled."""
    length_size = 2 if span.part(len(MAGIC), 1).read() == b"\x01" else 4
    length = int.from_bytes(span.part(len(MAGIC) + 2, length_size).read(), "little")
    header_start = len(MAGIC) + 2 + length_size
    header = span.part(header_start, length).read()
    data = span.part(header_start + length)
    dtype, shape = _DTYPE.search(header), _SHAPE.search(header)
    if dtype is None or shape is None:
        raise VocabError("it holds a numpy array with named fields or a damaged header.")
    if b"O" in dtype[1]:
        return unpickle(data.read(), 0, Hooks(encoding))[0]
    sizes = tuple(map(int, re.findall(rb"[0-9]+", shape[1])))
    is_fortran = bool(_FORTRAN.search(header))
    return numpy_records.array_record(
        sizes, numpy_records.dtype_record(dtype[1].decode()), is_fortran, data
    )


def read_npz(members: Members, encoding: str) -> Document:
    arrays = Table()
    for name in members.names:
        span = members.span(name)
        if span.head(len(MAGIC)) != MAGIC:
            raise VocabError(
                f"it is a zip archive of other files ({examples(members.names)}).",
                "unpack it, and give the vocabulary or checkpoint file inside.",
            )
        arrays.keys.append(name.removesuffix(".npy"))
        arrays.values.append(read(span, encoding))
    return Document("npz", arrays)
