"""Bytes that stay in their file until they are asked for."""

from __future__ import annotations

import io
import mmap
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import IO, Any, NamedTuple

from vocabbridge.core.errors import VocabError
from vocabbridge.core.stored_names import public

CHUNK_BYTES = 4 * 2**20


@public
class UnreadableError(VocabError):
    """An input's data fails as it is used, which may be while another file is being written."""


class ByteSource:
    """Where spans read from. Threads and forked processes share one, so a read has no position."""

    # Whether a small part can be read from anywhere at little cost, and the whole is not in memory.
    on_disk = False
    # How many compressed bytes it came from, if any.
    packed_size: int | None = None

    def read(self, start: int, size: int) -> bytes:
        raise NotImplementedError

    def chunks(self, start: int, size: int, step: int) -> Iterator[bytes]:
        for offset in range(0, size, step):
            yield self.read(start + offset, min(step, size - offset))

    def read_into(self, start: int, target: memoryview) -> None:
        for offset in range(0, len(target), CHUNK_BYTES):
            part = target[offset : offset + CHUNK_BYTES]
            part[:] = self.read(start + offset, len(part))

    def buffer(self, start: int, size: int) -> bytes | mmap.mmap:
        return self.read(start, size)


class OpenFile(ByteSource):
    """An open, seekable file. It closes with its last span."""

    def __init__(
        self, file: IO[bytes], *, on_disk: bool = False, packed_size: int | None = None
    ) -> None:
        self.on_disk = on_disk
        self.packed_size = packed_size
        # A fork copies a lock even while another thread holds it, so only Windows has one.
        self._lock = nullcontext() if hasattr(os, "pread") else threading.Lock()
        self._maps: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()
        self._use(file)
        if on_disk:
            _OPEN_FILES.add(self)

    def _use(self, file: IO[bytes]) -> None:
        self.file = file
        self._opened_as = self._size_and_time()
        weakref.finalize(self, file.close)

    def _size_and_time(self) -> tuple[int, int] | None:
        if not self.on_disk:
            return None
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns

    def read(self, start: int, size: int) -> bytes:
        try:
            data = self._read_at(start, size)
        except OSError as error:
            raise UnreadableError(f"its data cannot be read: {error}.") from error
        if self._size_and_time() != self._opened_as:
            raise UnreadableError("the file was changed while it was in use.", "load it again.")
        if len(data) != size:
            raise UnreadableError("the file is cut off: it ends inside its data.")
        return data

    def read_into(self, start: int, target: memoryview) -> None:
        """With no copy, where the system allows. What that leaves is read, or fails, as usual."""
        filled = 0
        if self.on_disk and hasattr(os, "preadv"):
            with suppress(OSError):
                filled = os.preadv(self.file.fileno(), [target[:_MOST_READ_BYTES]], start)
            self.read(start, 0)  # This checks that the file has not changed.
        super().read_into(start + filled, target[filled:])

    def _read_at(self, start: int, size: int) -> bytes:
        if isinstance(self.file, io.BytesIO):
            return self.file.getvalue()[start : start + size]
        parts = []
        with self._lock:
            descriptor = self.file.fileno()
            while size and (part := _pread(descriptor, min(size, _MOST_READ_BYTES), start)):
                parts.append(part)
                start, size = start + len(part), size - len(part)
        return b"".join(parts)

    def buffer(self, start: int, size: int) -> bytes | mmap.mmap:
        if not self.on_disk or start or not size:
            return self.read(start, size)
        with self._lock:  # On Windows this moves the file's position.
            mapped = mmap.mmap(self.file.fileno(), size, access=mmap.ACCESS_READ)
        self._maps.add(mapped)
        return mapped

    def switch_to_copy(self) -> None:
        """Close the file, and go on reading from a nameless copy of it."""
        import tempfile

        original = self.file
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - it closes with this source.
        copy.writelines(self.chunks(0, os.fstat(original.fileno()).st_size, CHUNK_BYTES))
        copy.flush()
        with self._lock:
            self._use(copy)
        for mapped in self._maps:
            mapped.close()
        original.close()


_OPEN_FILES: weakref.WeakSet[OpenFile] = weakref.WeakSet()
# Linux reads a little under 2 GiB at once, and macOS refuses to be asked for more.
_MOST_READ_BYTES = 2**31 - 2**16


def _seek_and_read(descriptor: int, size: int, start: int) -> bytes:
    """`os.pread` for Windows. A file object's buffer would not notice that `mmap` has seeked."""
    os.lseek(descriptor, start, os.SEEK_SET)
    return os.read(descriptor, size)


_pread = getattr(os, "pread", _seek_and_read)


def let_go_of(path: str | os.PathLike[str]) -> None:
    """Stop holding a file open, or those in a folder, so that Windows lets it be replaced."""
    inside = [os.path.join(top, name) for top, _, names in os.walk(path) for name in names]
    files = [os.stat(name) for name in [path, *inside] if os.path.isfile(name)]
    for source in [source for source in _OPEN_FILES if not source.file.closed]:
        if any(os.path.samestat(os.fstat(source.file.fileno()), file) for file in files):
            source.switch_to_copy()


class Span(NamedTuple):
    """A range of bytes in a source."""

    source: ByteSource
    start: int
    size: int

    @classmethod
    def of(cls, data: bytes) -> Span:
        return cls(OpenFile(io.BytesIO(data)), 0, len(data))

    @property
    def stored_size(self) -> int:
        """The room that it takes in the user's file, where it may be compressed."""
        return min(self.size, self.source.packed_size or self.size)

    def part(self, start: int, size: int | None = None) -> Span:
        """A range within this one. Every length that a file declares is checked here."""
        size = self.size - start if size is None else size
        if start < 0 or size < 0 or start + size > self.size:
            raise VocabError("the file is cut off or damaged: it declares more data than it holds.")
        return Span(self.source, self.start + start, size)

    def head(self, size: int) -> bytes:
        return self.source.read(self.start, min(size, self.size))

    def read(self) -> bytes:
        return self.source.read(self.start, self.size)

    def chunks(self, step: int = CHUNK_BYTES) -> Iterator[bytes]:
        return self.source.chunks(self.start, self.size, step)

    def read_into(self, target: memoryview) -> None:
        """Fill `target`, which has this span's size."""
        self.source.read_into(self.start, target)

    def buffer(self) -> bytes | mmap.mmap:
        """The bytes for a parser. A whole file is mapped, so the parts it skips are never read."""
        return self.source.buffer(self.start, self.size)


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
