"""A large file as a stream of its unpacked bytes, so that memory does not follow its size."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

from vocabbridge.containers.compression import SIGNATURE_BYTES, compression_of, unpacked_chunks
from vocabbridge.core.span import Span

_BUFFER_BYTES = 2**20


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
    return unpacked_chunks(span, compression_of(span.head(SIGNATURE_BYTES)))


def stream_of(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), _BUFFER_BYTES)
