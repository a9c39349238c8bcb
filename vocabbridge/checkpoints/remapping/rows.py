"""A tensor with its rows in the new order, and the rows that new words start from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from vocabbridge.checkpoints.layer_names import is_bias, role_of
from vocabbridge.checkpoints.remapping.choose_tensors import TokenAxes, is_copy
from vocabbridge.checkpoints.remapping.matching import NEW_WORD, Matching
from vocabbridge.checkpoints.size_causes import padded_size, padding_multiple
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.span import CHUNK_BYTES
from vocabbridge.core.tensor import ITEM_SIZES, Storage, Tensor, computed_span
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples

if TYPE_CHECKING:
    from numpy.typing import NDArray

RowStart = Literal["mean", "unk", "zeros", "vectors"]
STARTS: tuple[RowStart, ...] = get_args(RowStart)

_FAIRSEQ_START = ("<s>", "<pad>", "</s>", "<unk>")
# One read from the file costs about as much as copying this many bytes.
_LEAST_BYTES_PER_READ = 2048


class RowMover:
    """Moves tensors to the new vocabulary. Those that were tied share their result.

    Rows are read only as the result is written.
    """

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._storages: dict[tuple[object, ...], Storage] = {}

    def new_length(self, rows: int) -> int:
        return len(self._matching.new) + len(self._extra_sources(rows))

    def move(
        self, tensor: Tensor, axis: int, start: RowStart, given: Mapping[int, NDArray[Any]]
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

    def _start_row(self, table: Tensor, start: RowStart) -> bytes:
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
    """Reads runs of consecutive rows from the file or, if they are short, the whole table."""

    def __init__(
        self, table: Tensor, sources: list[int], fill: bytes, own: dict[int, bytes]
    ) -> None:
        import numpy

        self._own = own
        self._table = table
        self._fill = fill
        self._row_bytes = table.rows(0, 1).nbytes
        self._sources = numpy.array(sources, "int64")
        previous, following = self._sources[:-1], self._sources[1:]
        self._starts_run = numpy.append(True, (following != previous + 1) | (previous == NEW_WORD))
        self._whole: NDArray[Any] | None = None
        runs = (self._starts_run & (self._sources != NEW_WORD)).sum()
        storage = table.storage
        is_plain = storage.span.source.on_disk and table.contiguous and not storage.big_endian
        self._is_streamed = is_plain and runs * _LEAST_BYTES_PER_READ <= table.nbytes

    def read(self, start: int, stop: int) -> bytes:
        return self._read_runs(start, stop) if self._is_streamed else self._take(start, stop)

    def _read_runs(self, start: int, stop: int) -> bytes:
        firsts = [start, *(self._starts_run[start + 1 : stop].nonzero()[0] + start + 1).tolist()]
        runs = zip(firsts, [*firsts[1:], stop], self._sources[firsts].tolist())
        span = self._table.storage.span.part(self._table.offset * ITEM_SIZES[self._table.dtype])
        return b"".join(
            self._own.get(first, self._fill)
            if source == NEW_WORD
            else span.part(source * self._row_bytes, (end - first) * self._row_bytes).read()
            for first, end, source in runs
        )

    def _take(self, start: int, stop: int) -> bytes:
        import numpy

        if self._whole is None:
            bits = self._table.bits()
            little_endian = numpy.ascontiguousarray(bits, bits.dtype.newbyteorder("<"))
            self._whole = little_endian.reshape(len(bits), -1).view("uint8")
        sources = self._sources[start:stop]
        rows = self._whole.take(sources, axis=0)
        for index in (sources == NEW_WORD).nonzero()[0].tolist():
            rows[index] = numpy.frombuffer(self._own.get(start + index, self._fill), "uint8")
        if stop == len(self._sources):
            self._whole = None  # Only the tensor that is being written takes memory.
        return bytes(rows.tobytes())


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


class VectorStarts:
    """`init="vectors"`: which tensors take the new words' rows from vectors, and those rows."""

    def __init__(self, matching: Matching, given: Vocab) -> None:
        vectors = given.vectors
        if vectors is None:
            raise VocabError(
                "the new vocabulary has no vectors to start its words from.",
                "give it some with 'vocabbridge convert --vectors' or Vocab.with_vectors.",
            )
        self._width = vectors.shape[1]
        tokens = enumerate(zip(matching.new.tokens, matching.sources))
        added = {i: token for i, (token, row) in tokens if row == NEW_WORD and token is not None}
        # By new id. Zeros are what a word gets that the file of vectors lacks.
        self.rows: dict[int, NDArray[Any]] = {
            index: vectors[given[token]]
            for index, token in added.items()
            if token in given and vectors[given[token]].any()
        }
        self._lacking = [token for index, token in added.items() if index not in self.rows]

    def fits(self, weight: Weight, axis: int) -> bool:
        return len(weight.shape) == 2 and weight.shape[1 - axis] == self._width

    def embeddings_among(self, chosen: TokenAxes) -> TokenAxes:
        """The embeddings and their copies. An output layer of its own is in another space."""
        matrices = [w for w in chosen if len(w.shape) == 2 and not is_bias(w)]
        embeddings = [w for w in matrices if role_of(w) == "embedding"] or matrices[:1]
        for weight in embeddings:
            if not self.fits(weight, chosen[weight]):
                raise VocabError(
                    f"the new vocabulary's vectors have {self._width:,} numbers each, which the "
                    f"rows of {weight} have not.",
                    "use vectors of the embedding's size, or --init mean.",
                )
        return {w: chosen[w] for w in matrices if any(is_copy(w, each) for each in embeddings)}

    def notes(self) -> list[Note]:
        if not self._lacking:
            return []
        fact = f"the mean row starts {counted(len(self._lacking), 'new token')} without a vector"
        return [Note("no-vector", f"{fact}: {examples(self._lacking)}.")]
