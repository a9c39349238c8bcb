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


class _Deflated(Source):
    """A compressed member. It may be streamed at any size, but not read whole past the limit."""

    def read(self, start: int, size: int) -> bytes:
        check_unpacked_size(size, self.packed_size or 0)
        try:
            return super().read(start, size)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise VocabError("a compressed member of its zip archive is damaged.") from error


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

    def count_as_read(self, name: str) -> None:
        """Members that are read whole share one limit. Weights, which are not, stay out of it."""
        info = self.info(name)
        self._unpacked += info.file_size
        self._packed = min(self._packed + info.compress_size, self.stored_size)
        check_unpacked_size(self._unpacked, self._packed)

    def span(self, name: str) -> Span:
        info = self.info(name)
        if info.compress_type == zipfile.ZIP_DEFLATED:
            try:
                member = self._archive.open(info)
            except _DAMAGE as error:
                raise VocabError(f"its member {shown(name)} cannot be read: {error}.") from error
            packed_size = min(info.compress_size, self.stored_size)
            return Span(_Deflated(member, packed_size=packed_size), 0, info.file_size)
        if info.compress_type != zipfile.ZIP_STORED:  # zipfile unpacks the others without bound.
            raise VocabError(
                f"its member {shown(name)} is compressed in a way that torch and numpy never use.",
                "unpack the archive, and give the vocabulary or checkpoint file inside.",
            )
        header = self._span.part(info.header_offset, _LOCAL_HEADER.size).read()
        signature, name_size, extra_size = _LOCAL_HEADER.unpack(header)
        if signature != b"PK\x03\x04":
            raise VocabError(f"its member {shown(name)} is damaged.")
        start = info.header_offset + _LOCAL_HEADER.size + name_size + extra_size
        return self._span.part(start, info.file_size)

    def checked_bytes(self, name: str) -> bytes:
        """A member whole. A flipped bit in a token would otherwise pass for another word."""
        self.count_as_read(name)
        data = self.span(name).read()
        # torch can be told to leave the checksum at zero.
        if self.info(name).CRC not in (0, zlib.crc32(data)):
            raise VocabError(f"its member {shown(name)} is damaged: the checksum is wrong.")
        return data

    def info(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._archive.getinfo(name)
        except KeyError:
            raise VocabError(f"its zip archive lacks the member {shown(name)}.") from None
