"""Which old row each new id takes, what new words start from, and the tensor in the new order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from vocabbridge.checkpoints.layer_names import is_bias, role_of
from vocabbridge.checkpoints.remapping.choose_tensors import TokenAxes, is_copy
from vocabbridge.checkpoints.size_causes import padded_size, padding_multiple
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.span import CHUNK_BYTES
from vocabbridge.core.tensor import ITEM_SIZES, Storage, Tensor, computed_span
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import FAIRSEQ_SPECIALS, Vocab, id_table
from vocabbridge.core.wording import counted, examples, short_repr

if TYPE_CHECKING:
    from numpy.typing import NDArray

RowStart = Literal["mean", "unk", "zeros", "vectors"]
STARTS: tuple[RowStart, ...] = get_args(RowStart)

_FAIRSEQ_START = tuple(FAIRSEQ_SPECIALS.values())
# One read from the file costs about as much as copying this many bytes.
_LEAST_BYTES_PER_READ = 2048
NEW_WORD = -1


class Matching(NamedTuple):
    old: Vocab
    new: Vocab
    # For each new id, the old id whose row it takes, or NEW_WORD.
    sources: list[int]
    notes: list[Note]


def match_tokens(old: Vocab, new: Vocab) -> Matching:
    sources = [NEW_WORD] * len(new)
    old_ids, new_ids = id_table(old), id_table(new)
    # Of two equal tokens, the row that was trained is the one in the token-to-id table.
    for token, index in new_ids.items():
        if token in old_ids and (sources[index] == NEW_WORD or new.tokens[index] == token):
            sources[index] = old_ids[token]
    if set(sources) <= {NEW_WORD}:
        raise VocabError(
            "the new vocabulary has no token in common with the old one.",
            "check that it is the right file, and that it was read in the right format.",
        )
    _match_unused_slots(old, new, sources)
    notes = list(_match_specials(old, new, sources))
    return Matching(old, new, sources, [*notes, *_differences(old, new, sources)])


def _unused_slots(vocab: Vocab) -> Iterator[tuple[int, Token]]:
    """The ids that no token encodes to: gaps, and the other of two duplicates."""
    used = set(id_table(vocab).values())
    return ((index, token) for index, token in enumerate(vocab.tokens) if index not in used)


def _match_unused_slots(old: Vocab, new: Vocab, sources: list[int]) -> None:
    """An unused id takes an unused row. With a copy of a used row, the model would predict it."""
    spare: dict[Token, list[int]] = defaultdict(list)
    for index, token in reversed(list(_unused_slots(old))):
        spare[token].append(index)
    for index, token in _unused_slots(new):
        sources[index] = spare[token].pop() if spare[token] else id_table(old).get(token, NEW_WORD)


def special_ids(vocab: Vocab) -> dict[str, int]:
    ids = {role: vocab[token] for role, token in vocab.specials.items()}
    if vocab.unk_id is not None and 0 <= vocab.unk_id < len(vocab):
        ids["unk"] = vocab.unk_id
    return ids


def _match_specials(old: Vocab, new: Vocab, sources: list[int]) -> Iterator[Note]:
    """A special token that is spelled differently takes the row of the one with its role."""
    new_ids = special_ids(new)
    for role, old_id in special_ids(old).items():
        token = old.tokens[old_id]
        new_id = new_ids.get(role, id_table(new).get(token))
        if new_id is None:
            fact = f"the new vocabulary lacks the {role} token {short_repr(token)}."
            yield Note("special-dropped", fact)
            continue
        if sources[new_id] == NEW_WORD:
            sources[new_id] = old_id
            fact = f"{short_repr(new.tokens[new_id])} takes the row of {short_repr(token)}"
            yield Note("special-renamed", f"{fact}, as the {role} token.", "info")
        elif sources[new_id] != old_id:
            fact = (
                f"the {role} token {short_repr(new.tokens[new_id])} keeps its row {sources[new_id]}"
            )
            yield Note("special-changed", f"{fact}, though row {old_id} had that role.")
        if new_id != old_id:
            fact = f"the {role} token {short_repr(token)} moved from id {old_id} to {new_id}"
            yield Note("special-moved", f"{fact}: change any code that has the old id in it.")


def _differences(old: Vocab, new: Vocab, sources: list[int]) -> Iterator[Note]:
    kept = set(sources)
    dropped = [token for token, index in id_table(old).items() if index not in kept]
    if dropped:
        fact = f"the rows of {counted(len(dropped), 'old token')} are dropped"
        yield Note("dropped-tokens", f"{fact}: {examples(dropped)}.")
    if unnamed := [i for i, token in enumerate(old.tokens) if token is None and i not in kept]:
        fact = f"the rows of old ids that have no token ({examples(unnamed)}) are dropped"
        yield Note("dropped-rows", f"{fact}. If one was for padding, a word now has its id.")
    added = [token for token, source in zip(new.tokens, sources) if source == NEW_WORD]
    if added:
        fact = f"{counted(len(added), 'new token')} had no row, and will need training"
        yield Note("added-tokens", f"{fact}: {examples(added)}.", "info")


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
