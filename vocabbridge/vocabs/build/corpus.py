"""Get word counts from a file: count its text as it streams by, or read counts that were saved."""

from __future__ import annotations

import codecs
import io
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO, Any, Literal, NamedTuple

from vocabbridge.containers.arrays import unwrap_scalars
from vocabbridge.containers.compression import chunks_of, compression_of, stream_of
from vocabbridge.containers.document import Document
from vocabbridge.containers.lines import Lines
from vocabbridge.containers.opening import has_signature, read_document
from vocabbridge.containers.pandas_records import series_table
from vocabbridge.containers.pickles.views import as_list, as_table, table_of_pairs
from vocabbridge.core import thresholds
from vocabbridge.core.bundle import choose, notes_about
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.notes import Note, left_out
from vocabbridge.core.span import CHUNK_BYTES, OpenFile, Span
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.vocabs.build.datasets import (
    Dataset,
    columns_error,
    find_dataset,
    text_cells,
)
from vocabbridge.vocabs.guessing.table_shapes import are_consecutive
from vocabbridge.vocabs.guessing.text.layout import find_layout
from vocabbridge.vocabs.guessing.text.misreadings import LABEL_TITLE, in_corpus, refuse_conflict
from vocabbridge.vocabs.guessing.text.table import read_table
from vocabbridge.vocabs.kit.id_tables import as_ids
from vocabbridge.vocabs.kit.rules import NO_RULE, Rule
from vocabbridge.vocabs.kit.special_tokens import is_conventional
from vocabbridge.vocabs.kit.text_columns import WHOLE_LINES, below
from vocabbridge.vocabs.load import read_bundle

CorpusKind = Literal["text", "counts"]
Progress = Callable[[int, int], None]

_SAMPLE_BYTES = 2**16
_MOST_LABELS = 20
# Few words are longer, and a sentence in a script without spaces usually is.
_LONGEST_USUAL_WORD = 15
_AS_TEXT = "if it is text whose words are to be counted, add --from text."
_CONVERT = "it is a vocabulary already: use 'vocabbridge convert'."


class Counted(NamedTuple):
    counts: Mapping[Token, float]
    kind: CorpusKind
    notes: list[Note]


class Counting(NamedTuple):
    """What the user says of the files that are counted."""

    kind: CorpusKind | None = None
    name: str | None = None
    encoding: str | None = None
    rule: Rule = NO_RULE
    text_columns: Sequence[str] = ()
    lower: bool = False
    # Gives the tokens of some text, lower-cased if need be, where those are not its words.
    split: Callable[[str], list[str]] | None = None


def read_counts(
    file: IO[bytes], counting: Counting, progress: Progress, path: str = "-"
) -> Counted:
    """The counts in an open file or pipe. Without a `kind`, its start decides what it holds."""
    kind, rule, columns = counting.kind, counting.rule, counting.text_columns
    if (kind == "text" or columns) and (kind == "counts" or rule.columns is not None):
        raise ArgumentError(
            "--from counts and --columns do not go with --from text or --text-column."
        )
    chunks = _chunks(file, progress)
    head = next(chunks, b"")
    is_open = kind is None and rule.columns is None
    lines = _first_lines(head, counting) if is_open or columns else None
    if columns and lines is None:
        raise VocabError("it is a binary file, and --text-column is for text.")
    dataset = find_dataset(lines, columns, _suffix(path)) if lines else None
    if dataset and columns:
        try:
            return _count_columns(chain([head], chunks), dataset, counting)
        except VocabError:
            # A tab-separated file that is no valid CSV has its quotes as part of its text.
            if dataset.separator == "\t" and dataset.has_quoting and file.seekable():
                with suppress(VocabError):
                    literal = dataset._replace(has_quoting=False)
                    return _count_columns(_chunks(file, progress), literal, counting)
            raise
    if columns:
        next(_whole_lines(chain([head], chunks), counting), None)  # Reports another encoding.
        raise VocabError("it has no rows.")
    if kind == "text" or (lines is not None and _is_text(lines, dataset, counting)):
        if dataset:
            raise columns_error(dataset)
        # A tokenizer says that it is text.
        notes = [] if counting.split or not lines else in_corpus("\n".join(lines))
        return Counted(_count_lines(chain([head], chunks), counting), "text", notes)
    notes = [Note("read-as-counts", "it was read as counts.", "info")] if is_open else []
    try:
        content = Span.of(b"".join([head, *chunks]))
        document = read_document(content, counting.encoding, as_text=rule.states_layout)
    except VocabError as error:
        if is_open and not has_signature(Span.of(head), head):
            error.hint = f"{error.hint} Or, {_AS_TEXT}" if error.hint else _AS_TEXT
        raise
    counts = _saved_counts(document, counting.name, rule, notes, is_asked=kind is not None)
    return Counted(_lowered(counts) if counting.lower else counts, "counts", notes)


def is_corpus(path: str, encoding: str | None) -> bool:
    """Whether a file starts as sentences or labelled data do, which no vocabulary does."""
    with suppress(VocabError, OSError), open(path, "rb") as file:
        head = next(_chunks(file, lambda done, total: None), b"")
        counting = Counting(encoding=encoding)
        lines = _first_lines(head, counting) or []
        dataset = find_dataset(lines, (), _suffix(path))
        if filled := list(filter(str.strip, lines)):
            has_sentences = 2 * sum(len(line.split()) > 1 for line in filled) > len(filled)
            return (has_sentences or dataset is not None) and _is_text(lines, dataset, counting)
    return False


def _suffix(path: str) -> str:
    return os.path.splitext(re.sub(r"\.(gz|bz2|xz)$", "", path.lower()))[1]


def _chunks(file: IO[bytes], progress: Progress) -> Iterator[bytes]:
    status = os.fstat(file.fileno())
    if not stat.S_ISREG(status.st_mode):
        head = file.read(CHUNK_BYTES)
        if compression := compression_of(head):
            raise VocabError(
                f"it is a pipe of {compression} data.", "unpack it in the pipe, or name the file."
            )
        yield from chain([head], iter(partial(file.read, CHUNK_BYTES), b""))
        return
    yield from chunks_of(Span(_Reported(file, status.st_size, progress), 0, status.st_size))


class _Reported(OpenFile):
    def __init__(self, file: IO[bytes], size: int, progress: Progress) -> None:
        super().__init__(file, on_disk=True)
        self._size = size
        self._progress = progress

    def read(self, start: int, size: int) -> bytes:
        self._progress(start + size, self._size)
        return super().read(start, size)


def _first_lines(head: bytes, counting: Counting) -> list[str] | None:
    """The first lines below those that are skipped, or None for a binary file."""
    if has_signature(Span.of(head), head):
        return None
    end = head.find(b"\n", _SAMPLE_BYTES) + 1 or _SAMPLE_BYTES
    start = io.BytesIO(head[:end])
    lines: list[str] = []
    try:
        for group in Lines(start, "", counting.encoding, holds_tokens=True).groups(limit=None):
            lines += group
    except VocabError:
        # Text in another encoding is still text, and counting it will say so at once.
        is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if not lines and not is_utf16 and not head.isascii():
            return None
    is_cut = len(lines) > 1 and end == _SAMPLE_BYTES < len(head)
    return [line.lstrip("\ufeff") for line in lines[counting.rule.skip_lines : len(lines) - is_cut]]


def _is_text(lines: list[str], dataset: Dataset | None, counting: Counting) -> bool:
    """Whether these lines start neither a table of counts, nor a pickle, JSON or the like."""
    if dataset and dataset.kind != "table":
        return True
    sample = "\n".join(lines)[: 2 * _SAMPLE_BYTES] + "\n"
    try:
        if read_document(Span.of(sample.encode(errors="replace"))).container != "text":
            return False
    except VocabError:
        return False
    return counting.split is not None or not _is_table_of_counts(sample)


def _is_table_of_counts(text: str) -> bool:
    layout = find_layout(text, None, is_asked=False)
    if layout is None:
        return False
    data = list(filter(None, map(layout.data, layout.dialect.rows(text))))
    # Sentences can end in a number or a label too, but most have several words.
    words = [place for place, name in enumerate(layout.names) if name in ("token", "text")]
    are_words = 2 * sum(any(" " in row[p].strip() for p in words) for row in data) < len(data)
    if layout.is_named and "count" in layout.names:
        return "text" not in layout.names or are_words
    if "text" in layout.names or any(map(LABEL_TITLE.search, layout.titles)):
        return False
    # Text without spaces has labels such as 0 and -1, and a word that was counted has neither.
    token = layout.names.index("token")
    numbers = [
        row[1 - token].strip() for row in data if len(row) == 2 and not is_conventional(row[token])
    ]
    nothing = [number in ("0", "-1") for number in numbers]
    are_labels = nothing != sorted(nothing) and _MOST_LABELS * sum(nothing) > len(nothing)
    # It may have ratings such as 1 to 5 instead, which the counts of so many long words exceed.
    are_long = 2 * sum(len(row[token]) > _LONGEST_USUAL_WORD for row in data) > len(data)
    are_ratings = are_long and 0 < len(set(numbers)) <= min(_MOST_LABELS, len(numbers) // 2)
    return are_words and not are_labels and not (are_ratings and max(map(len, numbers)) <= 2)


def _count_lines(chunks: Iterator[bytes], counting: Counting) -> Mapping[Token, float]:
    skip_lines = counting.rule.skip_lines
    if counting.split is not None:
        return Counter(chain.from_iterable(map(counting.split, _whole_lines(chunks, counting))))
    counts: Counter[Token] = Counter()
    for block in Lines(stream_of(chunks), "", counting.encoding, "--encoding").blocks():
        if skip_lines:
            *skipped, block = block.split("\n", skip_lines)
            skip_lines -= len(skipped)
        if not skip_lines:
            counts.update(block.split())
    return _lowered(counts) if counting.lower else counts


def _count_columns(chunks: Iterator[bytes], dataset: Dataset, counting: Counting) -> Counted:
    notes: list[Note] = []
    cells = text_cells(
        dataset,
        _whole_lines(chunks, counting),
        counting.text_columns,
        notes,
        skipped=counting.rule.skip_lines,
        has_only_text=counting.kind == "text",
    )
    split, lower = counting.split or str.split, counting.lower
    # As in torchtext, a list of tokens is lower-cased and not split again.
    tokens = (split(c) if isinstance(c, str) else map(str.lower, c) if lower else c for c in cells)
    counts: Mapping[Token, float] = Counter(chain.from_iterable(tokens))
    return Counted(_lowered(counts) if lower and not counting.split else counts, "text", notes)


def _whole_lines(chunks: Iterator[bytes], counting: Counting) -> Iterator[str]:
    groups = Lines(stream_of(chunks), "", counting.encoding, "--encoding").groups(limit=None)
    return islice(chain.from_iterable(groups), counting.rule.skip_lines, None)


def _lowered(counts: Mapping[Token, float]) -> dict[Token, float]:
    lowered: dict[Token, float] = {}
    for word, count in counts.items():
        key = word.lower() if isinstance(word, str) else word
        lowered[key] = lowered.get(key, 0) + count
    return lowered


def _saved_counts(
    document: Document, name: str | None, rule: Rule, notes: list[Note], *, is_asked: bool
) -> Mapping[Token, float]:
    """`is_asked` says that the user has called them counts."""
    if document.container == "text":
        pairs = _table_counts(below(document.root, rule.skip_lines), rule, notes)
    elif (items := _mapping_counts(document.root)) is not None:
        pairs = items
    else:
        bundle = read_bundle(document)
        vocab = choose(bundle, name)
        if not vocab.counts:
            raise VocabError("it holds a vocabulary without counts.", _AS_TEXT)
        notes += left_out(notes_about(bundle, vocab))
        return vocab.counts
    words, numbers = pairs
    _refuse_ids(numbers, is_asked=is_asked or "count" in (rule.columns or ()))
    # Tables of several shards are often joined, so a repeated word's counts are added.
    counts: dict[Token, float] = dict.fromkeys(words, 0)
    for word, number in zip(words, numbers):
        counts[word] += number
    return counts


def _refuse_ids(numbers: Sequence[Any], *, is_asked: bool) -> None:
    if len(numbers) < 2 or as_ids(numbers) is None or not are_consecutive(numbers):
        return
    first = min(numbers)
    if first == 0 or (len(numbers) >= thresholds.LEAST_SIZE_BEYOND_CHANCE and not is_asked):
        raise VocabError(
            f"its numbers run from {first} without a gap, so they are ids and not counts.",
            _CONVERT if first == 0 else f"{_CONVERT} If they are counts, add --from counts.",
        )


def _table_counts(
    text: str, rule: Rule, notes: list[Note]
) -> tuple[Sequence[Token], Sequence[float]]:
    refuse_conflict(text)
    try:
        table = read_table(text, notes, rule, lone_number="count")
    except VocabError as error:
        if error.hint:
            error.hint = error.hint.replace(WHOLE_LINES, "count its words with --from text")
        raise
    if table is None:
        raise VocabError("its lines are not each a word and a count.", _AS_TEXT)
    if table.counts is None:
        raise VocabError(
            "it has ids and not counts." if table.ids else "it has no column of counts.",
            _CONVERT if table.ids else "name the columns, as in --columns=token,count.",
        )
    return table.tokens, [count or 0 for count in table.counts]


def _mapping_counts(root: Any) -> tuple[Sequence[Token], Sequence[float]] | None:
    """The items of a Counter, a dict, a Series or `most_common()`, if a file holds only that."""
    table = as_table(root) or series_table(root) or table_of_pairs(as_list(root) or ())
    numbers = unwrap_scalars(table.values) if table else ()
    if table is None or not numbers or not set(map(type, numbers)) <= {int, float}:
        return None
    return checked_tokens(unwrap_scalars(table.keys)), numbers
