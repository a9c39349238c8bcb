"""Plain pickles, and joblib's, which keep each array's data inside the pickle or beside it."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import IO, Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.compression import unpack
from vocabbridge.containers.document import Container, Document
from vocabbridge.containers.pickles.machine import Hooks
from vocabbridge.containers.pickles.reader import Unpickler
from vocabbridge.containers.pickles.records import Record
from vocabbridge.containers.pickles.views import attributes, class_name
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Tensor, checked_sizes

SIGNATURES = tuple(bytes([0x80, protocol]) for protocol in range(2, 10))
# Protocols 0 and 1 have no signature, but begin with a container or a class, and then remember it.
_REMEMBER = rb"(p[0-9]\r?\n|q[\x00\x01])"
_START = lazy_pattern(
    rb"ccopy_reg\r?\n|\(*(\([dl]|[]}]|[ci][\w.]+\r?\n[\w.]+\r?\n)%b|\(+[SVXU].*\n?%b"
    % (_REMEMBER, _REMEMBER)
)
_WINDOWS_TEXT_MODE = lazy_pattern(rb"[^\n\x00-\x08\x80]*\r\n")
_HEAD_BYTES = 512
_LINE_END_SAMPLE_BYTES = 2**16


def _starts_a_pickle(head: bytes) -> bool:
    return head.startswith(SIGNATURES) or bool(_START.match(head))


def read_if_pickle(span: Span, encoding: str) -> Document | None:
    head = span.head(_HEAD_BYTES)
    if not _starts_a_pickle(head):
        return _read_if_whole_pickle(span, encoding) if head[:1] in b"(]}" else None
    unpickler = Unpickler(span.stored_size)
    if _WINDOWS_TEXT_MODE.match(head):
        # Python 2 on Windows wrote protocol 0 to files opened as text.
        span = Span.of(span.read().replace(b"\r\n", b"\n"))
    try:
        return _Pickles(span, encoding, unpickler).read()
    except VocabError as error:
        start = span.head(_LINE_END_SAMPLE_BYTES)
        if head.startswith(SIGNATURES) and start.count(b"\r\n") == start.count(b"\n") > 0:
            error.hint = "its line ends were made CRLF, as in text mode; copy it again as binary."
        raise


def _read_if_whole_pickle(span: Span, encoding: str) -> Document | None:
    """A pickle with an unusual start, told from text by being valid to its last byte."""
    if span.part(span.size - 1).read() != b".":
        return None
    try:
        root, end = Unpickler(span.stored_size).read(span.buffer(), 0, Hooks(encoding))
    except VocabError:
        return None
    return Document("pickle", root) if end == span.size else None


class _Pickles:
    def __init__(self, span: Span, encoding: str, unpickler: Unpickler) -> None:
        self._unpickler = unpickler
        self._span = span
        self._data = span.buffer()
        self._encoding = encoding
        self._is_joblib = False

    def read(self) -> Document:
        hooks = Hooks(self._encoding, large_bytes=self._span.part, built=self._take_joblib_array)
        # Programs often dump a token-to-id table and then its reverse into one file.
        roots: list[Any] = []
        position = 0
        while not roots or _starts_a_pickle(self._data[position : position + _HEAD_BYTES]):
            root, position = self._unpickler.read(self._data, position, hooks)
            roots.append(root)
        container: Container = "joblib" if self._is_joblib else "pickle"
        return Document(container, roots[0] if len(roots) == 1 else tuple(roots))

    def _take_joblib_array(self, record: Record, position: int) -> int:
        """Read the data after one of joblib's wrappers, and make the wrapper a pickled array."""
        kind = class_name(record)
        if kind in SIDE_FILE_WRAPPERS:
            self._is_joblib = True
        if kind != "NumpyArrayWrapper":
            return position
        self._is_joblib = True
        wrapper = attributes(record)
        shape = checked_sizes(wrapper.get("shape"))
        dtype = numpy_records.dtype_of(wrapper.get("dtype"))
        if dtype is None:
            raise VocabError("one of its joblib arrays has a damaged type.")
        if dtype.holds_objects:
            array, position = self._unpickler.read(self._data, position, Hooks(self._encoding))
        else:
            if wrapper.get("numpy_array_alignment_bytes") is not None:
                position += 1 + self._span.part(position, 1).read()[0]
            data = self._span.part(position, math.prod(shape) * dtype.size)
            position += data.size
            is_fortran = wrapper.get("order") == "F"
            array = numpy_records.array_record(shape, wrapper["dtype"], is_fortran, data)
        numpy_records.become_array(record, array)
        return position


def write(root: object, file: IO[bytes]) -> None:
    """Write records as a plain pickle. A `Tensor` among them becomes a numpy array."""
    from vocabbridge.containers.pickles.writer import (
        pickle_records,
    )  # A plain `load` writes nothing.

    file.write(pickle_records(root, _plain_substitute))


def _plain_substitute(node: object) -> object:
    if type(node) is Span:
        return node.read()
    if type(node) is Tensor:
        return numpy_records.to_records(node)
    raise VocabError(f"a {type(node).__name__} cannot be written to a plain pickle.")


# joblib up to 0.9 kept each array beside its pickle, as NAME_01.npy or NAME_01.npy.z.
SIDE_FILE_WRAPPERS = ("NDArrayWrapper", "ZNDArrayWrapper")
_SIDE_FILE_ENDING = lazy_pattern(r"_[0-9]{2,9}\.npy(\.z)?\Z")


def read_side_files(
    root: object, path: str, encoding: str, open_span: Callable[[str], Span]
) -> None:
    """Make each wrapper the array that it stands for. One whose file is missing stays as it is."""
    from vocabbridge.containers.output import protect_side_file  # A plain `load` writes nothing.

    for wrapper in [node for node, _ in walk(root) if class_name(node) in SIDE_FILE_WRAPPERS]:
        stated = attributes(wrapper).get("filename")
        # Only the number is the file's choice, so that it cannot have any other file read.
        ending = _SIDE_FILE_ENDING.search(stated) if isinstance(stated, str) else None
        if ending and os.path.isfile(path + ending[0]):
            protect_side_file(path + ending[0])
            with prefix_errors(path + ending[0]):
                span = open_span(path + ending[0])
                array = (
                    _inflate_array(wrapper, span)
                    if ending[1]
                    else numpy_records.read_npy(span, encoding)
                )
                numpy_records.become_array(wrapper, array)


def _inflate_array(wrapper: Record, span: Span) -> Record:
    """The wrapper has the array's pickled state, less the data."""
    state = attributes(wrapper).get("state")
    if type(state) is not tuple or len(state) != 4:
        raise VocabError("its description in the pickle is damaged.")
    _, shape, dtype, is_fortran = state
    return numpy_records.array_record(shape, dtype, is_fortran, unpack(span, "zlib"))
