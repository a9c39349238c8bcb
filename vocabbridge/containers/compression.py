"""gzip, bz2, xz and joblib's zlib around any other container, unpacked whole or as a stream."""

from __future__ import annotations

import importlib
import io
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import CHUNK_BYTES, OpenFile, Span, SpanFile

# Up to 0.9, joblib put the unpacked size first, padded with spaces to 19 or 20 characters.
_JOBLIB_0_9 = rb"ZF0x[0-9a-fL ]{12,18}"
_LONGEST_JOBLIB_HEADER = 22
# Each signature is long or odd enough that no line of text begins with it.
_SIGNATURES = {
    "gzip": rb"\x1f\x8b\x08",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "lzma": rb"\]\x00\x00",
    "zlib": rb"x[\x01\x9c\xda]|x\^[^\n]{0,12}[\x00-\x08\x0e-\x1f\x80-\xff]|" + _JOBLIB_0_9,
}
_MODULES = {"gzip": "gzip", "bz2": "bz2", "xz": "lzma", "lzma": "lzma"}
SIGNATURE_BYTES = 16
UNPACK_HINT = "if you trust the file, give it uncompressed."
_BUFFER_BYTES = 2**20
_IN_MEMORY_BYTES = 64 * 2**20


def compression_of(head: bytes) -> str | None:
    if head.startswith(b"x^") and _is_only_text(head[:SIGNATURE_BYTES]):
        return None
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head)), None)


def _is_only_text(head: bytes) -> bool:
    """A formula can start as zlib's data does."""
    try:
        zlib.decompressobj().decompress(head)
    except zlib.error:
        return "\ufffd" not in head.decode(errors="replace")[:-1]
    return False


def check_unpacked_size(unpacked: int, packed: int) -> None:
    limits.UNPACKED_SIZE.check(
        unpacked,
        f"{packed:,} compressed bytes unpack to {unpacked:,} or more",
        scaled_limit=packed * limits.UNPACKED_PER_PACKED_BYTE,
        hint=UNPACK_HINT,
    )


def unpacked_chunks(span: Span, compression: str | None) -> Iterator[bytes]:
    """The content piece by piece, within the limit on unpacked size."""
    if compression is None:
        yield from span.chunks()
        return
    total = 0
    for chunk in _decompress_chunks(span, compression):
        total += len(chunk)
        check_unpacked_size(total, span.size)
        yield chunk


def _decompress_chunks(span: Span, compression: str) -> Iterator[bytes]:
    try:
        if compression == "zlib":
            yield from _zlib_chunks(span)
            return
        with importlib.import_module(_MODULES[compression]).open(SpanFile(span)) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk
    except VocabError:
        raise
    except MemoryError:  # A chunk is small, so it is the dictionary that the header asks for.
        raise VocabError(f"its {compression} header is damaged, or asks for too much.") from None
    except Exception as error:  # Each decompressor has its own error types.
        raise VocabError(f"its {compression} data is cut off or damaged: {error}.") from error


def _zlib_chunks(span: Span) -> Iterator[bytes]:
    if header := re.match(_JOBLIB_0_9, span.head(_LONGEST_JOBLIB_HEADER)):
        span = span.part(header.end())
    inflater = zlib.decompressobj()
    for packed in span.chunks():
        while chunk := inflater.decompress(packed, CHUNK_BYTES):
            yield chunk
            packed = inflater.unconsumed_tail
    if not inflater.eof:
        raise EOFError("it ends early")


def unpack(span: Span, compression: str) -> Span:
    """The whole content: in memory, or in a nameless temporary file once it is large."""
    content: IO[bytes] = io.BytesIO()
    on_disk = False
    try:
        for chunk in unpacked_chunks(span, compression):
            if not on_disk and content.tell() > _IN_MEMORY_BYTES:
                content, on_disk = _move_to_disk(content), True
            content.write(chunk)
        content.flush()
    except BaseException:
        content.close()
        raise
    return Span(OpenFile(content, on_disk=on_disk, packed_size=span.size), 0, content.tell())


def _move_to_disk(content: IO[bytes]) -> IO[bytes]:
    import shutil
    import tempfile

    file = tempfile.TemporaryFile()  # noqa: SIM115 - the OpenFile closes it.
    content.seek(0)
    shutil.copyfileobj(content, file)
    return file


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size


def chunks_of(span: Span) -> Iterator[bytes]:
    """The content piece by piece, compressed or not, so that memory does not follow its size."""
    return unpacked_chunks(span, compression_of(span.head(SIGNATURE_BYTES)))


def stream_of(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), _BUFFER_BYTES)
