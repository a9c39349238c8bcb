"""Writes a zip archive whose members torch can map into memory: stored, and aligned.

`zipfile` would compute each checksum again, which takes as long as copying the data.
"""

from __future__ import annotations

import io
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from vocabbridge.model.span import CHUNK_BYTES, Span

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


def _checksum(data: Span) -> int:
    crc = 0
    for chunk in data.chunks():
        crc = zlib.crc32(chunk, crc)
    return crc


def _kernel_can_copy(data: Span, file: IO[bytes]) -> bool:
    """Linux copies from file to file in half the time of a read and a write."""
    is_worthwhile = data.source.on_disk and data.size >= CHUNK_BYTES
    return sys.platform == "linux" and is_worthwhile and isinstance(file, io.BufferedWriter)


def _copy_in_kernel(data: Span, file: IO[bytes]) -> Iterator[int]:
    file.flush()
    source = data.source.file.fileno()
    while data.size:
        try:
            sent = os.sendfile(file.fileno(), source, data.start, min(data.size, CHUNK_BYTES))
        except OSError:
            sent = 0
        # Some file systems refuse. If there is a real fault, the plain way names it.
        sent = sent or os.write(file.fileno(), data.head(CHUNK_BYTES))
        data = data.part(sent)
        yield sent
    data.read()  # Reading, even nothing, notices a file that has changed.


class ZipWriter:
    """It never seeks, so the file may be a pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0
        self._directory: list[bytes] = []

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._position += len(data)

    def add(self, name: str, data: Span, checksum: int | None = None) -> Iterator[int]:
        """Write a member, and yield the size of each piece. A missing CRC-32 is computed."""
        encoded, offset, size = name.encode("ascii"), self._position, data.size
        is_large = size >= _ZIP64_FROM
        self._write_header(encoded, is_large)
        crc = checksum or 0
        if _kernel_can_copy(data, self._file):
            with ThreadPoolExecutor(1) as beside:
                computing = beside.submit(_checksum, data) if checksum is None else None
                yield from _copy_in_kernel(data, self._file)
                crc = computing.result() if computing else crc
        else:
            for chunk in data.chunks():
                yield self._file.write(chunk)
                crc = zlib.crc32(chunk, crc) if checksum is None else crc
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
