"""MXNet's arrays: one as a pickle holds it, or many in a .params file."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

from vocabbridge.containers.numpy_records import span_of
from vocabbridge.containers.pickles.records import Record, Table, call
from vocabbridge.containers.pickles.views import attributes, class_path
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import ITEM_SIZES, Storage, Tensor, checked_sizes, computed_span

PARAMS_MAGIC = struct.pack("<QQ", 0x112, 0)

_NO_STORAGE_TYPE, _CURRENT, _NUMPY_MODE = 0xF993FAC8, 0xF993FAC9, 0xF993FACA
_DTYPES = (
    *("float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"),
    *("int16", "uint16", "uint32", "uint64", "bfloat16"),
)
_DENSE, _ROW_SPARSE, _CSR = range(3)
_CPU = (1, 0)
_NDARRAY = "mxnet.ndarray.ndarray.NDArray"
_MOST_AXES = 32


class ArrayStorage(Storage):
    """An array's data beside its record, which is written back as it was if it is unchanged."""

    __slots__ = ("record", "shape")
    record: Span
    shape: tuple[int, ...]


class _Cursor:
    def __init__(self, span: Span) -> None:
        self._span = span
        self._position = 0

    def array(self) -> Tensor:
        start = self._position
        values = _read_array(self)
        storage = ArrayStorage(values.dtype, values.storage.span)
        storage.record, storage.shape = self._span.part(start, self._position - start), values.shape
        return Tensor(storage, values.shape)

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
    """A sparse array seen as dense, as the embeddings of `sparse_grad` models are saved so."""
    descriptors = [(cursor.dtype(), cursor.shape()) for _ in range(layout)]
    stored = math.prod(descriptors[-1][1])
    values = cursor.tensor(dtype, (stored, *shape[1:]) if layout == _ROW_SPARSE else (stored,))
    indices = [cursor.tensor(*descriptor) for descriptor in descriptors]
    if not shape or (layout == _CSR and len(shape) != 2):
        raise VocabError("one of its sparse MXNet arrays has a damaged shape.")
    dense_bytes = math.prod(shape) * ITEM_SIZES[dtype]

    def dense_rows(start: int, stop: int) -> bytes:
        limits.UNPACKED_SIZE.check(
            dense_bytes,
            f"a sparse array unpacks to {dense_bytes:,} bytes",
            scaled_limit=values.nbytes * limits.UNPACKED_PER_PACKED_BYTE,
        )
        return _dense_rows(values, indices, shape, range(start, stop))

    return Tensor(Storage(dtype, computed_span(dtype, shape, dense_rows)), shape)


def _dense_rows(values: Tensor, indices: list[Tensor], shape: Sequence[int], rows: range) -> bytes:
    import numpy

    positions = [index.bits().astype("int64").ravel() for index in indices]
    if len(positions) == _CSR:  # The first holds where each row's entries begin.
        entries = numpy.arange(len(positions[1]))
        positions[0] = numpy.searchsorted(positions[0], entries, side="right") - 1
    in_range = all(((axis >= 0) & (axis < size)).all() for axis, size in zip(positions, shape))
    if not in_range or (numpy.diff(positions[0]) < 0).any():
        raise VocabError("one of its sparse MXNet arrays has damaged indices.")
    first, last = map(int, numpy.searchsorted(positions[0], [rows.start, rows.stop]))
    present = values.rows(first, last).bits()
    block = numpy.zeros((len(rows), *shape[1:]), present.dtype.newbyteorder("<"))
    positions[0] -= rows.start
    block[tuple(axis[first:last] for axis in positions)] = present
    return block.tobytes()


def read_params(span: Span) -> Table:
    """The arrays by name. Those of a saved list are named by position."""
    cursor = _Cursor(span.part(len(PARAMS_MAGIC)))
    tensors = [cursor.array() for _ in range(cursor.number("Q"))]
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
    return None if handle is None else _Cursor(handle).array()


def in_numpy_mode(tensor: Tensor) -> bool:
    """Whether an array was saved under `npx.set_np()`. MXNet loads it only in the same mode."""
    storage = tensor.storage
    magic = struct.pack("<I", _NUMPY_MODE)
    return isinstance(storage, ArrayStorage) and storage.record.head(len(magic)) == magic


def _array_chunks(tensor: Tensor, numpy_mode: bool) -> Iterator[bytes]:
    storage = tensor.storage
    if isinstance(storage, ArrayStorage) and tensor.shape == storage.shape and tensor.contiguous:
        yield from storage.record.chunks()
        return
    if tensor.dtype not in _DTYPES:
        raise VocabError(f"MXNet has no {tensor.dtype} type.")
    # Only numpy mode has scalars.
    magic, rank = _NUMPY_MODE if numpy_mode or not tensor.shape else _CURRENT, len(tensor.shape)
    yield struct.pack(
        f"<Iii{rank}qiii", magic, _DENSE, rank, *tensor.shape, *_CPU, _DTYPES.index(tensor.dtype)
    )
    yield from tensor.chunks()


def to_records(tensor: Tensor) -> Record:
    """The record of a pickled NDArray."""
    if in_numpy_mode(tensor):
        tensor = Tensor(Storage(tensor.dtype, tensor.storage.span), tensor.shape)
    handle = call("__builtin__.bytearray", b"".join(_array_chunks(tensor, numpy_mode=False)))
    return call(_NDARRAY, None, state={"handle": handle})


def write_params(
    names: Sequence[str],
    tensors: Sequence[Tensor],
    file: IO[bytes],
    progress: Callable[[int, int], None] | None = None,
    *,
    numpy_mode: bool = False,
) -> None:
    """Write a .params file. Without names, it is a saved list."""
    total = sum(tensor.nbytes for tensor in tensors)
    done = file.write(PARAMS_MAGIC + struct.pack("<Q", len(tensors)))
    for chunk in (chunk for tensor in tensors for chunk in _array_chunks(tensor, numpy_mode)):
        done += file.write(chunk)
        if progress:
            progress(min(done, total), total)
    file.write(struct.pack("<Q", len(names)))
    for name in names:
        data = name.encode("utf-8", "surrogateescape")
        file.write(struct.pack("<Q", len(data)) + data)
