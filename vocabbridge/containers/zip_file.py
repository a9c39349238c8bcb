"""Zip archives, read and written member by member. Nothing is extracted.

A member's data is handed over only once all of it has matched its CRC-32.
"""

from __future__ import annotations

import struct
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any

from vocabbridge.containers.compression import check_unpacked_size
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import CHUNK_BYTES, ByteSource, Span, SpanFile, UnreadableError
from vocabbridge.core.wording import short_repr

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

# A piece stays in the processor's cache from its read to its write.
PIECE_BYTES = 2**19
_MOST_PIECES_AHEAD = 8
_FEWEST_BYTES_FOR_A_THREAD = 4 * PIECE_BYTES


class Summing:
    """A span's pieces. By the time that the last one comes, `checksum` is that of them all."""

    def __init__(
        self, span: Span, step: int = PIECE_BYTES, target: memoryview | None = None
    ) -> None:
        self._target = target
        self._span = span
        self._step = step
        self.checksum = 0
        self.is_whole = not span.size

    def _read_pieces(self) -> Iterator[Any]:
        """Given a `target`, the pieces are its parts, which are filled in turn."""
        if self._target is None:
            yield from self._span.chunks(self._step)
            return
        for start in range(0, self._span.size, self._step):
            piece = self._target[start : start + self._step]
            self._span.part(start, len(piece)).read_into(piece)
            yield piece

    def _add(self, piece: bytes) -> None:
        self.checksum = zlib.crc32(piece, self.checksum)

    def _submit(self, piece: bytes, worker: ThreadPoolExecutor) -> Future[None]:
        try:
            return worker.submit(self._add, piece)
        except RuntimeError as error:  # There is no room for the thread's stack.
            raise MemoryError from error

    def __iter__(self) -> Iterator[bytes]:
        if self._span.size < _FEWEST_BYTES_FOR_A_THREAD or _is_memory_limited():
            return self._sum_in_this_thread()
        return self._sum_in_another_thread()

    def _sum_in_this_thread(self) -> Iterator[bytes]:
        left = self._span.size
        for piece in self._read_pieces():
            left -= len(piece)
            self._add(piece)
            self.is_whole = not left
            yield piece

    def _sum_in_another_thread(self) -> Iterator[bytes]:
        from concurrent.futures import ThreadPoolExecutor  # A plain `load` has no need of it.

        left = self._span.size
        waiting: deque[Future[None]] = deque()
        # The sum takes as long as a copy does, so another core computes it meanwhile.
        with ThreadPoolExecutor(1) as worker:
            for piece in self._read_pieces():
                left -= len(piece)
                while len(waiting) > (_MOST_PIECES_AHEAD if left else 0):
                    waiting.popleft().result()
                if left:
                    waiting.append(self._submit(piece, worker))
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


class _CheckedMember(ByteSource):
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
            checksum = zlib.crc32(data, _checksum_of(self.data.part(0, start)))
            self._compare(_checksum_of(self.data.part(start + size), checksum))
        return data

    def read_into(self, start: int, target: memoryview) -> None:
        if self._has_matched or len(target) < self.data.size:
            self.check()
            self.data.part(start, len(target)).read_into(target)
            return
        summing = Summing(self.data, CHUNK_BYTES, target)
        deque(summing, 0)
        self._compare(summing.checksum)

    def chunks(self, start: int, size: int, step: int) -> Iterator[bytes]:
        if self._has_matched or size < self.data.size:
            self.check()
            yield from self.data.part(start, size).chunks(step)
            return
        summing = Summing(self.data, min(step, PIECE_BYTES))
        for piece in summing:
            if summing.is_whole:  # Before the last piece, since the caller may stop at it.
                self._compare(summing.checksum)
            yield piece

    def check(self) -> None:
        if not self._has_matched:
            self._compare(_checksum_of(self.data))

    def _compare(self, checksum: int) -> None:
        if checksum != self.checksum:
            raise UnreadableError(
                f"the zip member {short_repr(self._name)} is damaged: its checksum is wrong.",
                "copy or download the file again.",
            )
        self._has_matched = True


def _checksum_of(span: Span, checksum: int = 0) -> int:
    for piece in span.chunks(PIECE_BYTES):
        checksum = zlib.crc32(piece, checksum)
    return checksum


def _stated_checksum(span: Span) -> int | None:
    """The CRC-32 that a span's bytes will have matched once they are read, if it has one."""
    source = span.source
    return (
        source.checksum
        if isinstance(source, _CheckedMember) and span.size == source.data.size
        else None
    )


_LOCAL_HEADER = struct.Struct("<4s22xHH")
_DIRECTORY_ENTRY = b"PK\x01\x02"
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x01, 0x800
_PACKED_PIECE_BYTES = 2**16
# zipfile reports damage through all of these.
_DAMAGE = (zipfile.BadZipFile, RuntimeError, ValueError, OSError, OverflowError, struct.error)


class _Inflating:
    """One pass through a compressed member."""

    def __init__(self, packed: Span) -> None:
        self._packed = packed
        self._inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        self.position = 0

    def read(self, size: int) -> bytes:
        parts, end = [], self.position + size
        while self.position < end:
            piece = self._inflater.unconsumed_tail
            if not piece:
                piece = self._packed.head(_PACKED_PIECE_BYTES)
                self._packed = self._packed.part(len(piece))
            parts.append(self._inflater.decompress(piece, end - self.position))
            if not parts[-1] and (self._inflater.eof or not piece):
                raise EOFError
            self.position += len(parts[-1])
        return b"".join(parts)


class _Deflated(ByteSource):
    """A compressed member. It may be streamed at any size, but not read whole past the limit."""

    def __init__(self, packed: Span) -> None:
        self.packed_size = packed.stored_size
        self._packed = packed
        # Where the last read stopped. A reader removes it while in use, so threads need no lock.
        self._paused: dict[str, _Inflating] = {}

    def read(self, start: int, size: int) -> bytes:
        check_unpacked_size(size, self._packed.stored_size)
        inflating = self._paused.pop("pass", None)
        if inflating is None or inflating.position > start:
            inflating = _Inflating(self._packed)
        try:
            while inflating.position < start:
                inflating.read(min(CHUNK_BYTES, start - inflating.position))
            data = inflating.read(size)
        except (zlib.error, EOFError) as error:
            raise UnreadableError("a compressed member of the zip archive is damaged.") from error
        self._paused["pass"] = inflating
        return data


class Members:
    def __init__(self, span: Span) -> None:
        self._span = span
        self.stored_size = span.stored_size
        try:
            self._archive = zipfile.ZipFile(SpanFile(span))
        except _DAMAGE as error:
            raise VocabError(
                "it is a zip archive that is cut off or damaged.", "copy or download it again."
            ) from error
        self.names = self._archive.namelist()
        if len(set(self.names)) != len(self.names):
            raise VocabError("two members of its zip archive have one name.")
        self._unpacked = self._packed = 0
        # The directory has no checksum, so a member could be renamed or hidden in another's entry.
        self._stored = {info.filename: self._locate(info) for info in self._archive.infolist()}

    def _locate(self, info: zipfile.ZipInfo) -> Span:
        """A member's bytes as they are stored, once its own header agrees with the directory."""
        rest = self._span.part(info.header_offset)
        signature, name_size, extra_size = _LOCAL_HEADER.unpack(
            rest.part(0, _LOCAL_HEADER.size).read()
        )
        name = rest.part(_LOCAL_HEADER.size, name_size).read()
        codec = "utf-8" if info.flag_bits & _HAS_UTF8_NAME else "cp437"
        is_renamed = name.decode(codec, "replace") != info.orig_filename
        if (
            signature != b"PK\x03\x04"
            or is_renamed
            or _DIRECTORY_ENTRY in info.extra + info.comment
        ):
            raise VocabError(f"its member {short_repr(info.filename)} is damaged.")
        return rest.part(_LOCAL_HEADER.size + name_size + extra_size, info.compress_size)

    def count_as_read(self, name: str) -> None:
        """Members that are read whole share one limit. Weights, which are not, stay out of it."""
        info = self.info(name)
        self._unpacked += info.file_size
        self._packed = min(self._packed + info.compress_size, self.stored_size)
        check_unpacked_size(self._unpacked, self._packed)

    def span(self, name: str) -> Span:
        """A member's content. Reading any of it fails if the whole does not match its checksum."""
        info = self.info(name)
        data = self._stored[name]
        if info.flag_bits & _IS_ENCRYPTED:
            raise VocabError(
                f"its member {short_repr(name)} is encrypted.", "unpack the archive first."
            )
        if info.compress_type == zipfile.ZIP_DEFLATED:
            data = Span(_Deflated(data), 0, info.file_size)
        elif info.compress_type == zipfile.ZIP_STORED:
            data = data.part(0, info.file_size)
        else:
            raise VocabError(
                f"its member {short_repr(name)} is compressed in a way that torch and numpy"
                " never use.",
                "unpack the archive, and give the vocabulary or checkpoint file inside.",
            )
        if not info.CRC:  # torch can be told to leave it at zero.
            return data
        return Span(_CheckedMember(name, data, info.CRC), 0, data.size)

    def unchecked_span(self, name: str) -> Span:
        """The same bytes for a look at a header, which should not cost a read of all the rest."""
        span = self.span(name)
        return span.source.data if isinstance(span.source, _CheckedMember) else span

    def checked_bytes(self, name: str) -> bytes:
        """A member whole, within the limit that such members share."""
        self.count_as_read(name)
        return self.span(name).read()

    def info(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._archive.getinfo(name)
        except KeyError:
            raise VocabError(f"its zip archive lacks the member {short_repr(name)}.") from None


_ALIGNMENT = 64
# From this size or offset on, the real number is in a zip64 field.
_ZIP64_FROM = 2**31
_IN_ZIP64 = 0xFFFFFFFF
_MOST_SHORT_COUNT = 0xFFFF
_VERSION = 45
_CHECKSUM_FOLLOWS_DATA = 0x08
_STORED = 0
# Midnight on 1 January 1980, so that equal input gives equal bytes.
_TIME_AND_DATE = (0, 0x21)
_FIXED_FIELDS = struct.pack("<5H", _VERSION, _CHECKSUM_FOLLOWS_DATA, _STORED, *_TIME_AND_DATE)


def _extra_field(tag: bytes, content: bytes) -> bytes:
    return tag + struct.pack("<H", len(content)) + content


def _zip64_field(*numbers: int) -> bytes:
    return _extra_field(b"\x01\x00", struct.pack(f"<{len(numbers)}Q", *numbers))


class ZipWriter:
    """Writes members that torch can map into memory: stored, and aligned.

    It never seeks, so the file may be a pipe. `zipfile` would compute each checksum a second time,
    after it was checked as the data was read.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0
        self._directory: list[bytes] = []

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._position += len(data)

    def add(self, name: str, data: Span) -> Iterator[int]:
        """Write a member, and yield the size of each piece."""
        encoded, offset, size = name.encode("ascii"), self._position, data.size
        is_large = size >= _ZIP64_FROM
        self._write_header(encoded, is_large)
        crc = _stated_checksum(data)
        if crc is None:
            summing = Summing(data)
            yield from map(self._file.write, summing)
            crc = summing.checksum
        else:
            yield from map(self._file.write, data.chunks(PIECE_BYTES))
        self._position += size
        self._write(b"PK\x07\x08" + struct.pack("<IQQ" if is_large else "<III", crc, size, size))
        extra = b""
        if is_large or offset >= _ZIP64_FROM:
            extra, size, offset = _zip64_field(size, size, offset), _IN_ZIP64, _IN_ZIP64
        fields = struct.pack("<3I2H10xI", crc, size, size, len(encoded), len(extra), offset)
        made_by = struct.pack("<H", _VERSION)
        self._directory.append(b"PK\x01\x02" + made_by + _FIXED_FIELDS + fields + encoded + extra)

    def _write_header(self, name: bytes, is_large: bool) -> None:
        size, extra = (_IN_ZIP64, _zip64_field(0, 0)) if is_large else (0, b"")
        start = b"PK\x03\x04" + _FIXED_FIELDS + struct.pack("<3IH", 0, size, size, len(name))
        unpadded = len(start) + 2 + len(name) + len(extra) + len(_extra_field(b"FB", b""))
        extra += _extra_field(b"FB", b"Z" * (-(self._position + unpadded) % _ALIGNMENT))
        self._write(start + struct.pack("<H", len(extra)) + name + extra)

    def finish(self) -> None:
        count, start = len(self._directory), self._position
        self._write(b"".join(self._directory))
        size, end = self._position - start, self._position
        if end >= _ZIP64_FROM or count >= _MOST_SHORT_COUNT:
            record = struct.pack("<2H8x4Q", _VERSION, _VERSION, count, count, size, start)
            self._write(b"PK\x06\x06" + struct.pack("<Q", len(record)) + record)
            self._write(b"PK\x06\x07" + struct.pack("<4xQI", end, 1))
            count, size, start = _MOST_SHORT_COUNT, _IN_ZIP64, _IN_ZIP64
        self._write(b"PK\x05\x06" + struct.pack("<4x2H2I2x", count, count, size, start))
