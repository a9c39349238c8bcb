"""A zip archive's members as spans. Nothing is extracted."""

from __future__ import annotations

import struct
import zipfile
import zlib

from vocabbridge.containers.checksums import Checked
from vocabbridge.containers.compression import check_unpacked_size
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import CHUNK_BYTES, Bytes, Span, SpanFile, UnreadableError
from vocabbridge.core.wording import short_repr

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


class _Deflated(Bytes):
    """A compressed member. It may be streamed at any size, but not read whole past the limit."""

    def __init__(self, packed: Span) -> None:
        self.packed_size = packed.stored_size
        self._packed = packed
        # The last pass, to go on from. A reader takes it out, so no two share it and none waits.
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
        self._stored = {info.filename: self._located(info) for info in self._archive.infolist()}

    def _located(self, info: zipfile.ZipInfo) -> Span:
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
        return Span(Checked(name, data, info.CRC), 0, data.size)

    def checked_bytes(self, name: str) -> bytes:
        """A member whole, within the limit that such members share."""
        self.count_as_read(name)
        return self.span(name).read()

    def info(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._archive.getinfo(name)
        except KeyError:
            raise VocabError(f"its zip archive lacks the member {short_repr(name)}.") from None
