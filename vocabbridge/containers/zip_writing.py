"""Writes a zip archive whose members torch can map into memory: stored, and aligned.

`zipfile` would sum each member a second time, after it was summed to check it as it was read.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import IO

from vocabbridge.containers.checksums import PIECE_BYTES, Summing, stated_checksum
from vocabbridge.core.span import Span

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
    """It never seeks, so the file may be a pipe."""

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
        crc = stated_checksum(data)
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
