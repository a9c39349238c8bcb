"""Bytes that stay in their file until they are asked for."""

from __future__ import annotations

import io
import mmap
import os
import threading
import weakref
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from vocabbridge.model.errors import VocabError

CHUNK_BYTES = 4 * 2**20


class Source:
    """An open, seekable file that many spans and threads share. It closes with its last span."""

    def __init__(
        self, file: IO[bytes], *, on_disk: bool = False, packed_size: int | None = None
    ) -> None:
        self.file = file
        self.on_disk = on_disk
        # How many compressed bytes it came from, if any.
        self.packed_size = packed_size
        self._lock = threading.Lock()
        self._opened_as = self._size_and_time()
        weakref.finalize(self, file.close)

    def _size_and_time(self) -> tuple[int, int] | None:
        if not self.on_disk:
            return None
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns

    def read(self, start: int, size: int) -> bytes:
        try:
            with self._lock:
                self.file.seek(start)
                data = self.file.read(size)
        except OSError as error:  # Or it would be blamed on the file that is being written.
            raise VocabError(f"its data cannot be read: {error}.") from error
        if self._size_and_time() != self._opened_as:
            raise VocabError("the file was changed while it was in use.", "load it again.")
        if len(data) != size:
            raise VocabError("the file is cut off: it ends inside its data.")
        return data


class Span(NamedTuple):
    """A range of bytes in a source."""

    source: Source
    start: int
    size: int

    @classmethod
    def of(cls, data: bytes) -> Span:
        return cls(Source(io.BytesIO(data)), 0, len(data))

    @property
    def stored_size(self) -> int:
        """The room that it takes in the user's file, where it may be compressed."""
        return min(self.size, self.source.packed_size or self.size)

    def part(self, start: int, size: int | None = None) -> Span:
        """A range within this one. Declared lengths come through here before any is believed."""
        size = self.size - start if size is None else size
        if start < 0 or size < 0 or start + size > self.size:
            raise VocabError("the file is cut off or damaged: it declares more data than it holds.")
        return Span(self.source, self.start + start, size)

    def head(self, size: int) -> bytes:
        return self.source.read(self.start, min(size, self.size))

    def read(self) -> bytes:
        return self.source.read(self.start, self.size)

    def chunks(self) -> Iterator[bytes]:
        for offset in range(0, self.size, CHUNK_BYTES):
            yield self.source.read(self.start + offset, min(CHUNK_BYTES, self.size - offset))

    def buffer(self) -> bytes | mmap.mmap:
        """The bytes for a parser. A whole file is mapped, so the parts it skips are never read."""
        if self.source.on_disk and self.start == 0 and self.size:
            return mmap.mmap(self.source.file.fileno(), self.size, access=mmap.ACCESS_READ)
        return self.read()


class SpanFile(io.RawIOBase):
    """A span as a file object, for the libraries that want one."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._span.size)[whence]
        if position < 0:
            raise OSError("a position before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        rest = self._span.part(min(self._position, self._span.size))
        data = rest.read() if size < 0 else rest.head(size)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
