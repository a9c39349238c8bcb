"""Get word counts from a file: count its text as it streams by, or read counts that were saved."""

from __future__ import annotations

import codecs
import io
import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import IO, Literal, NamedTuple

from vocabbridge.building.saved_counts import is_table, saved_counts
from vocabbridge.containers.compression import compression_of
from vocabbridge.containers.opening import checked_encoding, read_document
from vocabbridge.containers.streams import ENCODING_HINT, chunks_of, decoding, stream_of
from vocabbridge.model import limits
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.span import CHUNK_BYTES, Source, Span
from vocabbridge.model.tokens import Token

CorpusKind = Literal["text", "counts"]
Progress = Callable[[int, int], None]

_SAMPLE_BYTES = 2**16
_BLOCK_CHARACTERS = 2**17


class Counted(NamedTuple):
    counts: Mapping[Token, float]
    kind: CorpusKind
    notes: list[Note]


def read_counts(
    file: IO[bytes],
    *,
    kind: CorpusKind | None,
    name: str | None,
    encoding: str | None,
    progress: Progress,
    split: Callable[[str], list[str]] | None = None,
) -> Counted:
    """The counts in an open file or pipe. Without `kind`, its start decides what it holds.

    `split` gives the tokens of a line of text, where those are not its words.
    """
    encoding = checked_encoding(encoding)
    chunks = _chunks(file, progress)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if kind == "text" or (kind is None and _is_running_text(head, encoding)):
        with io.TextIOWrapper(stream_of(chunks), encoding) as text, decoding(encoding):
            return Counted(_count_tokens(text, split) if split else count_words(text), "text", [])
    notes = [] if kind else [Note("read-as-counts", "it was read as counts.", "info")]
    document = read_document(Span.of(b"".join(chunks)), encoding)
    return Counted(saved_counts(document, name, notes), "counts", notes)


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


class _Reported(Source):
    def __init__(self, file: IO[bytes], size: int, progress: Progress) -> None:
        super().__init__(file, on_disk=True)
        self._size = size
        self._progress = progress

    def read(self, start: int, size: int) -> bytes:
        self._progress(start + size, self._size)
        return super().read(start, size)


def _is_running_text(head: bytes, encoding: str) -> bool:
    """Whether a file starts as neither a table nor a pickle, JSON or any other container."""
    try:
        sample = codecs.getincrementaldecoder(encoding)().decode(head[:_SAMPLE_BYTES])
        document = read_document(Span.of((sample or "\n").encode(encoding)), encoding)
    except (UnicodeError, VocabError):
        return False
    if document.container != "text":
        return False
    lines = document.root.split("\n")
    return not is_table(lines[:-1] if len(head) > _SAMPLE_BYTES else lines)


def _count_tokens(text: IO[str], split: Callable[[str], list[str]]) -> Counter[Token]:
    counts: Counter[Token] = Counter()
    for number, line in enumerate(text):
        line = line.removeprefix("\ufeff") if number == 0 else line
        counts.update(split(line.removesuffix("\n")))
    return counts


def count_words(text: IO[str]) -> Counter[Token]:
    """Read by blocks, since a corpus such as text8 is one line."""
    counts: Counter[Token] = Counter()
    unfinished = text.read(1).removeprefix("\ufeff")
    while block := text.read(_BLOCK_CHARACTERS):
        if block.count("\0") > len(block) // 4:
            raise VocabError("it is full of NUL characters, as UTF-16 is.", ENCODING_HINT)
        words = (unfinished + block).split()
        unfinished = "" if block[-1].isspace() else words.pop()
        limits.WORD_LENGTH.check(
            len(unfinished), f"it has a word of {len(unfinished):,} characters"
        )
        counts.update(words)
    counts.update(unfinished.split())
    return counts
