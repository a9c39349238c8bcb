"""Data with a CRC-32. No part of it is handed over as good until the whole has matched."""

from __future__ import annotations

import sys
import zlib
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vocabbridge.core.span import Bytes, Span, UnreadableError
from vocabbridge.core.wording import short_repr

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

# A piece stays in the processor's cache from its read to its write.
PIECE_BYTES = 2**19
_MOST_PIECES_AHEAD = 8
_FEWEST_BYTES_FOR_A_THREAD = 4 * PIECE_BYTES


class Summing:
    """A span's pieces. By the time that the last one comes, `checksum` is that of them all."""

    def __init__(self, span: Span, step: int = PIECE_BYTES) -> None:
        self._span = span
        self._step = step
        self.checksum = 0
        self.is_whole = not span.size

    def _add(self, piece: bytes) -> None:
        self.checksum = zlib.crc32(piece, self.checksum)

    def _add_beside(self, piece: bytes, beside: ThreadPoolExecutor) -> Future[None]:
        try:
            return beside.submit(self._add, piece)
        except RuntimeError as error:  # There is no room for the thread's stack.
            raise MemoryError from error

    def __iter__(self) -> Iterator[bytes]:
        if self._span.size < _FEWEST_BYTES_FOR_A_THREAD or _is_memory_limited():
            return self._summed_here()
        return self._summed_beside()

    def _summed_here(self) -> Iterator[bytes]:
        left = self._span.size
        for piece in self._span.chunks(self._step):
            left -= len(piece)
            self._add(piece)
            self.is_whole = not left
            yield piece

    def _summed_beside(self) -> Iterator[bytes]:
        from concurrent.futures import ThreadPoolExecutor  # A plain `load` has no need of it.

        left = self._span.size
        waiting: deque[Future[None]] = deque()
        # The sum takes as long as a copy does, so another core computes it meanwhile.
        with ThreadPoolExecutor(1) as beside:
            for piece in self._span.chunks(self._step):
                left -= len(piece)
                while len(waiting) > (_MOST_PIECES_AHEAD if left else 0):
                    waiting.popleft().result()
                if left:
                    waiting.append(self._add_beside(piece, beside))
                else:
                    self._add(piece)
                    self.is_whole = True
                yield piece


def _is_memory_limited() -> bool:
    """At such a limit a thread can die as it starts, and Python then waits for it forever."""
    if sys.platform == "win32":
        return False
    import resource

    limits = (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    return any(resource.getrlimit(limit)[0] != resource.RLIM_INFINITY for limit in limits)


class Checked(Bytes):
    """A member of a zip archive. Its first use reads all of it, in the same pass if it can."""

    def __init__(self, name: str, data: Span, checksum: int) -> None:
        self.on_disk = data.source.on_disk
        self.packed_size = data.source.packed_size
        self._name = name
        self.data = data
        self.checksum = checksum
        self._has_matched = False

    def read(self, start: int, size: int) -> bytes:
        data = self.data.part(start, size).read()
        if not self._has_matched:
            checksum = zlib.crc32(data, _summed(self.data.part(0, start)))
            self._compare(_summed(self.data.part(start + size), checksum))
        return data

    def chunks(self, start: int, size: int, step: int) -> Iterator[bytes]:
        if self._has_matched or size < self.data.size:
            self.check()
            yield from self.data.part(start, size).chunks(step)
            return
        summing = Summing(self.data, min(step, PIECE_BYTES))
        for piece in summing:
            if summing.is_whole:  # Before the last piece, since nobody need ask for what follows.
                self._compare(summing.checksum)
            yield piece

    def check(self) -> None:
        if not self._has_matched:
            self._compare(_summed(self.data))

    def _compare(self, checksum: int) -> None:
        if checksum != self.checksum:
            raise UnreadableError(
                f"the zip member {short_repr(self._name)} is damaged: its checksum is wrong.",
                "copy or download the file again.",
            )
        self._has_matched = True


def _summed(span: Span, checksum: int = 0) -> int:
    for piece in span.chunks(PIECE_BYTES):
        checksum = zlib.crc32(piece, checksum)
    return checksum


def stated_checksum(span: Span) -> int | None:
    """The CRC-32 that a span's bytes will have matched once they are read, if it has one."""
    source = span.source
    return (
        source.checksum if isinstance(source, Checked) and span.size == source.data.size else None
    )


def unchecked(span: Span) -> Span:
    """The same bytes for a look at a header, which should not cost a read of all that follows."""
    source = span.source
    return source.data.part(span.start, span.size) if isinstance(source, Checked) else span
