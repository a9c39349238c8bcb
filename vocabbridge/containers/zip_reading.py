"""A zip archive's members as spans. Nothing is extracted."""

from __future__ import annotations

import struct
import zipfile
import zlib

from vocabbridge.containers.compression import check_unpacked_size
from vocabbridge.model.errors import VocabError
from vocabbridge.model.span import Source, Span, SpanFile
from vocabbridge.model.wording import shown

_LOCAL_HEADER = struct.Struct("<4s22xHH")
# zipfile reports damage through all of these.
_DAMAGE = (zipfile.BadZipFile, RuntimeError, ValueError, OSError, OverflowError, struct.error)


class Members:
    def __init__(self, span: Span) -> None:
        self._span = span
        try:
            self._archive = zipfile.ZipFile(SpanFile(span))
        except _DAMAGE as error:
            raise VocabError(
                "it is a zip archive that is cut off or damaged.", "copy or download it again."
            ) from error
        self.names = self._archive.namelist()
        if len(set(self.names)) != len(self.names):
            raise VocabError("two members of its zip archive have one name.")
        # Overlapping members would multiply the limit, so it holds for the archive as a whole.
        check_unpacked_size(sum(info.file_size for info in self._archive.infolist()), span.size)

    def span(self, name: str) -> Span:
        info = self.info(name)
        if info.compress_type != zipfile.ZIP_STORED:
            try:
                return Span(Source(self._archive.open(info)), 0, info.file_size)
            except _DAMAGE as error:
                raise VocabError(f"its member {shown(name)} cannot be read: {error}.") from error
        header = self._span.part(info.header_offset, _LOCAL_HEADER.size).read()
        signature, name_size, extra_size = _LOCAL_HEADER.unpack(header)
        if signature != b"PK\x03\x04":
            raise VocabError(f"its member {shown(name)} is damaged.")
        start = info.header_offset + _LOCAL_HEADER.size + name_size + extra_size
        return self._span.part(start, info.file_size)

    def checked_bytes(self, name: str) -> bytes:
        """A member whole. A flipped bit in a token would otherwise pass for another word."""
        info = self.info(name)
        check_unpacked_size(info.file_size, info.compress_size)
        data = self.span(name).read()
        # torch can be told to leave the checksum at zero.
        if info.CRC not in (0, zlib.crc32(data)):
            raise VocabError(f"its member {shown(name)} is damaged: the checksum is wrong.")
        return data

    def info(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._archive.getinfo(name)
        except KeyError:
            raise VocabError(f"its zip archive lacks the member {shown(name)}.") from None
