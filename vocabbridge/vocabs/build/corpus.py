"""Get word counts from a file: count its text as it streams by, or read counts that were saved."""

from __future__ import annotations

import codecs
import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import IO, Literal, NamedTuple

from vocabbridge.containers.compression import compression_of
from vocabbridge.containers.lines import Lines
from vocabbridge.containers.opening import checked_encoding, has_signature, read_document
from vocabbridge.containers.streams import chunks_of, stream_of
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.span import CHUNK_BYTES, OpenFile, Span
from vocabbridge.core.tokens import Token
from vocabbridge.vocabs.build.saved_counts import AS_TEXT, is_table, saved_counts
from vocabbridge.vocabs.guessing.text.misreadings import in_corpus
from vocabbridge.vocabs.kit.rules import Rule

CorpusKind = Literal["text", "counts"]
Progress = Callable[[int, int], None]

_SAMPLE_BYTES = 2**16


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
    rule: Rule,
    progress: Progress,
    split: Callable[[str], list[str]] | None = None,
) -> Counted:
    """The counts in an open file or pipe. Without `kind`, its start decides what it holds.

    `split` gives the tokens of a line of text, where those are not its words.
    """
    encoding = checked_encoding(encoding)
    chunks = _chunks(file, progress)
    head = next(chunks, b"")
    is_announced = kind is None and rule.columns is None
    if kind == "text" or (is_announced and _is_running_text(head, encoding, rule.skip_lines)):
        if rule.columns is not None:
            raise ArgumentError("--columns is for a table of counts, and not for --from text.")
        lines = Lines(stream_of(chain([head], chunks)), "", encoding, "--encoding")
        counted = count_words(lines, rule.skip_lines, split)
        sample = head[:_SAMPLE_BYTES].decode(encoding, "replace").replace("\r", "")
        return Counted(counted, "text", [] if kind else in_corpus(sample))
    notes = [Note("read-as-counts", "it was read as counts.", "info")] if is_announced else []
    try:
        content = Span.of(b"".join([head, *chunks]))
        document = read_document(content, encoding, as_text=rule.states_layout)
    except VocabError as error:
        if is_announced and not has_signature(Span.of(head), head):
            error.hint = f"{error.hint} Or, {AS_TEXT}" if error.hint else AS_TEXT
        raise
    counts = saved_counts(document, name, rule, notes, is_asked=kind is not None)
    return Counted(counts, "counts", notes)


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


def _is_running_text(head: bytes, encoding: str, skip_lines: int) -> bool:
    """Whether a file starts as neither a table nor a pickle, JSON or any other container."""
    if has_signature(Span.of(head), head):
        return False
    try:
        # Text in another encoding is still text, and counting it will say so at once.
        sample = codecs.getincrementaldecoder(encoding)("replace").decode(head[:_SAMPLE_BYTES])
        if "\0" in sample and "\ufffd" in sample:
            return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        sample = "".join(sample.split("\n", skip_lines)[skip_lines:]) or "\n"
        document = read_document(Span.of(sample.encode(errors="replace")))
    except (UnicodeError, VocabError):
        return False
    if document.container != "text":
        return False
    is_cut = len(head) > _SAMPLE_BYTES
    return not is_table(document.root.rpartition("\n")[0] if is_cut else document.root)


def count_words(
    lines: Lines, skip_lines: int = 0, split: Callable[[str], list[str]] | None = None
) -> Counter[Token]:
    if split is not None:
        each_line = chain.from_iterable(lines.groups(limit=None))
        return Counter(chain.from_iterable(map(split, islice(each_line, skip_lines, None))))
    counts: Counter[Token] = Counter()
    for block in lines.blocks():
        if skip_lines:
            *skipped, block = block.split("\n", skip_lines)
            skip_lines -= len(skipped)
        if not skip_lines:
            counts.update(block.split())
    return counts
