"""MXNet's arrays: one as a pickle holds it, or many in a .params file."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

from vocabbridge.containers.numpy_records import span_of
from vocabbridge.model.errors import VocabError
from vocabbridge.model.span import Span
from vocabbridge.model.tensor import ITEM_SIZES, Storage, Tensor, checked_sizes
from vocabbridge.pickles.records import Record, Table, call
from vocabbridge.pickles.views import attributes, class_path

PARAMS_MAGIC = struct.pack("<QQ", 0x112, 0)

_NO_STORAGE_TYPE, _CURRENT, _NUMPY_MODE = 0xF993FAC8, 0xF993FAC9, 0xF993FACA
_DTYPES = ("float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool")
_DENSE, _ROW_SPARSE, _CSR = range(3)
_CPU = (1, 0)
_NDARRAY = "mxnet.ndarray.ndarray.NDArray"
_MOST_AXES = 32


class _Cursor:
    def __init__(self, span: Span) -> None:
        self._span = span
        self._position = 0

    def take(self, size: int) -> Span:
        part = self._span.part(self._position, size)
        self._position += size
        return part

    def number(self, code: str) -> int:
        value: int = struct.unpack(f"<{code}", self.take(struct.calcsize(f"<{code}")).read())[0]
        return value

    def shape(self, rank: int | None = None, code: str = "q") -> tuple[int, ...]:
        rank = self.number("i") if rank is None else rank
        if not 0 <= rank <= _MOST_AXES:
            raise VocabError("one of its MXNet arrays has a damaged shape.")
        return checked_sizes([self.number(code) for _ in range(rank)])

    def dtype(self) -> str:
        code = self.number("i")
        if not 0 <= code < len(_DTYPES):
            raise VocabError(f"one of its MXNet arrays has the unknown element type {code}.")
        return _DTYPES[code]

    def tensor(self, dtype: str, shape: tuple[int, ...]) -> Tensor:
        return Tensor(Storage(dtype, self.take(math.prod(shape) * ITEM_SIZES[dtype])), shape)


def _read_array(cursor: _Cursor) -> Tensor:
    magic = cursor.number("I")
    layout = cursor.number("i") if magic in (_CURRENT, _NUMPY_MODE) else _DENSE
    if layout not in (_DENSE, _ROW_SPARSE, _CSR):
        raise VocabError("one of its MXNet arrays has an unknown storage type.")
    if layout != _DENSE:
        cursor.shape()  # This can be stale, so the indices give the number of values.
    has_magic = magic in (_NO_STORAGE_TYPE, _CURRENT, _NUMPY_MODE)
    shape = cursor.shape() if has_magic else cursor.shape(rank=magic, code="I")
    if not shape and magic != _NUMPY_MODE:  # An array that was never filled ends here.
        return cursor.tensor("float32", (0,))
    cursor.take(8)  # The device, which is only a label.
    dtype = cursor.dtype()
    return (
        cursor.tensor(dtype, shape)
        if layout == _DENSE
        else _read_sparse(cursor, layout, dtype, shape)
    )


def _read_sparse(cursor: _Cursor, layout: int, dtype: str, shape: tuple[int, ...]) -> Tensor:
    """A sparse array made dense, as the embeddings of `sparse_grad` models are saved so."""
    import numpy

    descriptors = [(cursor.dtype(), cursor.shape()) for _ in range(layout)]
    stored = math.prod(descriptors[-1][1])
    values = cursor.tensor(dtype, (stored, *shape[1:]) if layout == _ROW_SPARSE else (stored,))
    indices = [cursor.tensor(*descriptor).array() for descriptor in descriptors]
    # A view of one zero, so that the limits on a tensor's size apply before any memory is taken.
    zero = Storage(dtype, Span.of(bytes(ITEM_SIZES[dtype])))
    dense = Tensor(zero, shape, [0] * len(shape)).array().copy()
    try:
        if layout == _CSR:
            entry = numpy.arange(stored)
            indices[0] = numpy.searchsorted(indices[0], entry, side="right") - 1
        dense[tuple(indices)] = values.array()
    except (IndexError, ValueError, TypeError):
        raise VocabError("one of its sparse MXNet arrays has damaged indices.") from None
    return Tensor.from_array(dense)


def read_params(span: Span) -> Table:
    """The arrays by name. Those of a saved list are named by position."""
    cursor = _Cursor(span.part(len(PARAMS_MAGIC)))
    tensors = [_read_array(cursor) for _ in range(cursor.number("Q"))]
    names = [cursor.take(cursor.number("Q")).read() for _ in range(cursor.number("Q"))]
    if not names:
        return Table(range(len(tensors)), tensors)
    if len(names) != len(tensors):
        raise VocabError("its numbers of MXNet arrays and of their names differ.")
    return Table((name.decode("utf-8", "surrogateescape") for name in names), tensors)


def as_tensor(node: Any) -> Tensor | None:
    if class_path(node) not in (_NDARRAY, "mxnet.numpy.ndarray", "mxnet.ndarray.NDArray"):
        return None
    handle = span_of(attributes(node).get("handle"))
    return None if handle is None else _read_array(_Cursor(handle))


def _array_chunks(tensor: Tensor) -> Iterator[bytes]:
    if tensor.dtype not in _DTYPES:
        raise VocabError(f"MXNet has no {tensor.dtype} type.")
    # Outside numpy mode MXNet refuses that mode's magic, but only that mode has scalars.
    magic, rank = _CURRENT if tensor.shape else _NUMPY_MODE, len(tensor.shape)
    yield struct.pack(
        f"<Iii{rank}qiii", magic, _DENSE, rank, *tensor.shape, *_CPU, _DTYPES.index(tensor.dtype)
    )
    yield from tensor.chunks()


def describe(tensor: Tensor) -> Record:
    """The record of a pickled NDArray."""
    handle = call("__builtin__.bytearray", b"".join(_array_chunks(tensor)))
    return call(_NDARRAY, None, state={"handle": handle})


def write_params(
    names: Sequence[str],
    tensors: Sequence[Tensor],
    file: IO[bytes],
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Write a .params file. Without names, it is a saved list."""
    total = sum(tensor.nbytes for tensor in tensors)
    done = file.write(PARAMS_MAGIC + struct.pack("<Q", len(tensors)))
    for chunk in (chunk for tensor in tensors for chunk in _array_chunks(tensor)):
        done += file.write(chunk)
        if progress:
            progress(min(done, total), total)
    file.write(struct.pack("<Q", len(names)))
    for name in names:
        data = name.encode("utf-8", "surrogateescape")
        file.write(struct.pack("<Q", len(data)) + data)
