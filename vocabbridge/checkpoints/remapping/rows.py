"""A tensor with its rows in the new order. They are read only as the result is written."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from vocabbridge.checkpoints.remapping.matching import NEW_WORD, Matching
from vocabbridge.checkpoints.size_causes import padded_size, padding_multiple
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import CHUNK_BYTES
from vocabbridge.core.tensor import Storage, Tensor, computed_span

if TYPE_CHECKING:
    from numpy.typing import NDArray

Start = Literal["mean", "unk", "zeros", "vectors"]
STARTS: tuple[Start, ...] = get_args(Start)

_FAIRSEQ_START = ("<s>", "<pad>", "</s>", "<unk>")
# A smaller tensor is read whole, which is faster than row by row.
_STREAMED_FROM_BYTES = 64 * 2**20


class RowMover:
    """Moves tensors to the new vocabulary. Those that were tied share their result."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._storages: dict[tuple[object, ...], Storage] = {}

    def new_length(self, rows: int) -> int:
        return len(self._matching.new) + len(self._extra_sources(rows))

    def move(
        self, tensor: Tensor, axis: int, start: Start, given: Mapping[int, NDArray[Any]]
    ) -> Tensor:
        """`given` has rows by their new id. Other new words get the `start` row."""
        # With the token axis first, a weight and its transpose are one and the same.
        table = tensor.swapped(axis)
        shape = (self.new_length(table.shape[0]), *table.shape[1:])
        key = (table.storage, table.offset, table.shape, table.strides)
        if key not in self._storages:
            sources = self._matching.sources + self._extra_sources(table.shape[0])
            fill = self._start_row(table, start) if NEW_WORD in sources else b""
            own = {index: _in_dtype(row, table.dtype) for index, row in given.items()}
            rows = _Gatherer(table, sources, fill, own)
            span = computed_span(table.dtype, shape, rows.read)
            self._storages[key] = Storage(table.dtype, span)
        return Tensor(self._storages[key], shape).swapped(axis)

    def _extra_sources(self, rows: int) -> list[int]:
        """Rows past the old tokens stay past the new ones, and padding pads the new size."""
        old, new = self._matching.old, self._matching.new
        extra = rows - len(old)
        # fairseq pads its dictionary instead. Its further rows are mBART's languages, or a mask.
        may_be_padded = old.unk_id != len(old) and old.tokens[:4] != _FAIRSEQ_START
        if may_be_padded and (multiple := padding_multiple(rows, len(old))):
            extra = padded_size(len(new), multiple) - len(new)
        return [min(len(old) + index, rows - 1) for index in range(extra)]

    def _start_row(self, table: Tensor, start: Start) -> bytes:
        old = self._matching.old
        if start == "zeros":
            return bytes(table.rows(0, 1).nbytes)
        if start in ("mean", "vectors"):
            return _mean_row(table.rows(0, len(old)))
        if old.unk_id is None or not 0 <= old.unk_id < table.shape[0]:
            raise VocabError(
                "the old vocabulary has no row for unknown words to start the new ones from.",
                "use --init mean or --init zeros.",
            )
        return b"".join(table.rows(old.unk_id, old.unk_id + 1).chunks())


class _Gatherer:
    def __init__(
        self, table: Tensor, sources: list[int], fill: bytes, own: dict[int, bytes]
    ) -> None:
        self._own = own
        self._table = table
        self._sources = sources
        self._fill = fill
        self._row_bytes = table.rows(0, 1).nbytes
        self._whole: bytes | None = None

    def read(self, start: int, stop: int) -> bytes:
        rows = [
            self._own.get(index, self._fill) if source == NEW_WORD else self._row(source)
            for index, source in enumerate(self._sources[start:stop], start)
        ]
        if stop == len(self._sources):
            self._whole = None  # Only the tensor that is being written takes memory.
        return b"".join(rows)

    def _row(self, index: int) -> bytes:
        if self._whole is None:
            if _is_streamed(self._table):
                return b"".join(self._table.rows(index, index + 1).chunks())
            self._whole = b"".join(self._table.chunks())
        return self._whole[index * self._row_bytes : (index + 1) * self._row_bytes]


def _is_streamed(table: Tensor) -> bool:
    on_disk = table.storage.span.source.on_disk
    return on_disk and table.contiguous and table.nbytes >= _STREAMED_FROM_BYTES


def _mean_row(table: Tensor) -> bytes:
    import numpy

    if table.dtype.startswith(("float8", "complex32")):
        raise VocabError(
            f"the mean of {table.dtype} rows cannot be computed.", "use --init unk or --init zeros."
        )
    count = table.shape[0]
    step = max(1, CHUNK_BYTES * count // max(1, table.nbytes)) if table.contiguous else count
    wide = numpy.complex128 if table.dtype.startswith("complex") else numpy.float64
    total, finite = numpy.zeros(table.shape[1:], wide), numpy.zeros(table.shape[1:])
    for start in range(0, count, step):
        block = table.rows(start, min(start + step, count)).array()
        # A token is often forbidden by a bias of minus infinity, which must not forbid new ones.
        is_finite = numpy.isfinite(block)
        total += block.sum(axis=0, dtype=wide, where=is_finite)
        finite += is_finite.sum(axis=0)
    return _in_dtype(numpy.atleast_1d(total / numpy.maximum(finite, 1)), table.dtype)


def _in_dtype(values: NDArray[Any], dtype: str) -> bytes:
    """Rounded to the nearest, as little-endian bytes."""
    import numpy

    if dtype == "bfloat16":
        bits = values.astype("float32").view("uint32")
        return bytes(((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16).astype("<u2").tobytes())
    if not dtype.startswith(("float", "complex")):
        values = numpy.rint(values)
    return values.astype(numpy.dtype(dtype).newbyteorder("<")).tobytes()
