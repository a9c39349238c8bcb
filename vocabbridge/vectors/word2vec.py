"""Read word2vec's binary layout: a header, then each token, a space and its float32 numbers."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from vocabbridge.model import limits
from vocabbridge.model.errors import VocabError
from vocabbridge.vectors.glove import is_number
from vocabbridge.vectors.kept_rows import RowChooser, VectorTable, checked_width

_HEADER = re.compile(rb"([0-9]{1,18}) ([0-9]{1,18}) ?\r?\n")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\udc80-\udcff]")
_LONGEST_TOKEN = 10_000
_READ_BYTES = 2**20


def is_binary(head: bytes) -> bool:
    """Whether what follows a header is raw numbers. The text layout has the same header."""
    header = _HEADER.match(head)
    if header is None:
        return False
    body = head[header.end() :].decode("utf-8", "surrogateescape")
    fields = body.lstrip("\r\n").partition("\n")[0].split()
    width = int(header[2])
    is_text_row = len(fields) > width and all(map(is_number, fields[-width:]))
    return not is_text_row and _CONTROL.search(body[:_LONGEST_TOKEN]) is not None


def read_binary_vectors(
    stream: io.BufferedReader, chooser: RowChooser, encoding: str
) -> VectorTable:
    import numpy

    count, width = map(int, stream.readline().split())
    limits.TOKENS.check(count, f"its header promises {count:,} rows")
    kept = bytearray()
    for word, numbers in _records(stream, count, 4 * checked_width(width)):
        try:
            token = word.decode(encoding)
        except UnicodeError:
            chooser.skip_undecodable(word)
            continue
        if chooser.takes(token):
            kept += numbers
    return chooser.table(numpy.frombuffer(kept, "<f4").reshape(-1, width))


def _records(stream: io.BufferedReader, count: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    buffer, start = b"", 0
    for row in range(count):
        if len(buffer) - start <= _LONGEST_TOKEN + size:
            buffer, start = buffer[start:] + stream.read(_READ_BYTES + size), 0
        space = buffer.find(b" ", start, start + _LONGEST_TOKEN)
        end = space + 1 + size
        if space < 0 or end > len(buffer):
            raise VocabError(
                f"it is cut off or damaged at row {row + 1:,} of the {count:,} in its header.",
                "copy or download it again.",
            )
        # The original tool ends each record with a newline, and gensim does not.
        yield buffer[start:space].lstrip(b"\n"), buffer[space + 1 : end]
        start = end
    if (buffer[start:] + stream.read(_LONGEST_TOKEN)).strip():
        raise VocabError(
            f"it goes on after the {count:,} rows in its header, so the header is wrong or the "
            "numbers are not float32."
        )
