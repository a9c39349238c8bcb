"""The words of fastText's and word2vec's files. These are streamed, and no vector is kept."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator

from vocabbridge.containers.document import Document
from vocabbridge.containers.streams import chunks_of, stream_of
from vocabbridge.containers.text import text_or_bytes
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span
from vocabbridge.core.wording import short_repr

FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
# The training options, then the numbers of entries, words and labels, and the corpus's length.
_FASTTEXT_HEADER = struct.Struct("<12id3iq")
# The magic number and a version before that, and a size after it, came in 2017.
_FASTTEXT_SIGNED_BYTES = 8
_COUNT_AND_KIND = struct.Struct("<qb")
_WORD2VEC_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?([0-9]{1,18}) ([0-9]{1,18}) ?\r?\n")
_NUMBER = re.compile(r"(?i)[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|nan|inf)")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\udc80-\udcff]")
# Text in another encoding fails to decode too, but has none of these.
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_LONGEST_TOKEN = 10_000
_READ_BYTES = 2**20


def read_if_word_list(span: Span, head: bytes, encoding: str) -> Document | None:
    """The root has `words`, and a model's `counts` and `labels` or a header's `promised` rows.

    `span` may be compressed, and `head` is the start of what it unpacks to.
    """
    if head.startswith(FASTTEXT_MAGIC) or _is_unsigned_fasttext(head):
        return _read_fasttext(stream_of(chunks_of(span)), encoding)
    header = _WORD2VEC_HEADER.match(head)
    if header is None:
        return None
    count, width = map(int, header.groups())
    stream = stream_of(chunks_of(span))
    start = stream.peek()
    if _has_text_vectors(start[header.end() :], width):
        words = _text_words(stream, checked_width(width))
    elif is_binary(start) and _CONTROL_BYTE.search(start, 0, _LONGEST_TOKEN):
        words = (word for word, _ in binary_rows(stream)[1])
    else:
        return None
    tokens = [text_or_bytes(word, encoding) for word in words]
    return Document("word2vec", {"words": tokens, "promised": count})


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def checked_width(width: int) -> int:
    if width < 1:
        raise VocabError("its vectors have no numbers.")
    limits.VECTOR_WIDTH.check(width, f"a vector has {width:,} numbers")
    return width


def _first_numbers(body: bytes, width: int) -> list[str]:
    """The vector in the first line, if that is a word and so many numbers."""
    fields = body.lstrip(b"\r\n").partition(b"\n")[0].decode("latin-1").split()
    numbers = fields[-width:]
    return numbers if len(fields) >= width and all(map(is_number, numbers)) else []


def _has_text_vectors(body: bytes, width: int) -> bool:
    # One number, or two whole ones, are a token's id and count, and the first line is such a row.
    numbers = _first_numbers(body, width)
    return len(numbers) > 2 or (len(numbers) == 2 and "." in "".join(numbers))


def is_binary(head: bytes) -> bool:
    """Whether what follows a header is raw numbers. The text layout has the same header."""
    header = _WORD2VEC_HEADER.match(head)
    if header is None:
        return False
    body = head[header.end() :]
    if _first_numbers(body, int(header[2])):
        return False
    return _CONTROL.search(body[:_LONGEST_TOKEN].decode("utf-8", "surrogateescape")) is not None


def _text_words(stream: io.BufferedReader, width: int) -> Iterator[bytes]:
    stream.readline()
    lines = iter(lambda: stream.readline(limits.ROW_LENGTH.most + 1), b"")
    for number, line in enumerate(lines, 2):
        limits.ROW_LENGTH.check(len(line), f"line {number:,} is too long")
        limits.TOKENS.check(number - 1, "it has too many rows")
        row = line.rstrip()
        if row.count(b" ") == width:
            yield row[: row.index(b" ")]
        elif row:
            yield _irregular_word(row, width, number)


def _irregular_word(row: bytes, width: int, number: int) -> bytes:
    """A word that has spaces or is one, or a row with tabs or extra spaces."""
    fields = row.rsplit(None, width)
    if len(fields) > width and _first_numbers(row, width):
        return fields[0]
    if len(fields) == width and row[:1].isspace():
        return row[:1]
    raise VocabError(
        f"line {number:,} is not a word and the {width:,} numbers that its header promises:"
        f" {short_repr(row.decode('utf-8', 'replace'))}.",
        "if the file is cut off, copy or download it again.",
    )


def binary_rows(stream: io.BufferedReader) -> tuple[int, Iterator[tuple[bytes, bytes]]]:
    """word2vec's width, and each word with its float32 numbers."""
    count, width = map(int, re.findall(rb"[0-9]+", stream.readline()))
    limits.TOKENS.check(count, f"its header promises {count:,} rows")
    rows = _rows(stream, count, b" ", 4 * checked_width(width), ends_file=True)
    # The original tool ends each row with a newline, and gensim does not.
    return width, ((word.lstrip(b"\n"), numbers) for word, numbers in rows)


def _rows(
    stream: io.BufferedReader, count: int, separator: bytes, size: int, *, ends_file: bool
) -> Iterator[tuple[bytes, bytes]]:
    """So many words, each with the `size` bytes after its separator."""
    buffer, start = b"", 0
    for row in range(count):
        if len(buffer) - start <= _LONGEST_TOKEN + size:
            buffer, start = buffer[start:] + stream.read(_READ_BYTES + size), 0
        word_end = buffer.find(separator, start, start + _LONGEST_TOKEN)
        end = word_end + 1 + size
        if word_end < 0 or end > len(buffer):
            raise VocabError(
                f"it is cut off or damaged at row {row + 1:,} of the {count:,} in its header.",
                "copy or download it again.",
            )
        yield buffer[start:word_end], buffer[word_end + 1 : end]
        start = end
    if ends_file and (buffer[start:] + stream.read(_LONGEST_TOKEN)).strip():
        raise VocabError(
            f"it goes on after the {count:,} rows in its header, so the header is wrong or the "
            "numbers are not float32."
        )


def _is_unsigned_fasttext(head: bytes) -> bool:
    if len(head) < _FASTTEXT_HEADER.size:
        return False
    *options, size, words, labels, _ = _FASTTEXT_HEADER.unpack_from(head)
    loss, model = options[6:8]
    return loss in (1, 2, 3) and model in (1, 2, 3) and size == words + labels and size > 0


def _read_fasttext(stream: io.BufferedReader, encoding: str) -> Document:
    margin = _FASTTEXT_SIGNED_BYTES if stream.peek().startswith(FASTTEXT_MAGIC) else 0
    header = stream.read(_FASTTEXT_HEADER.size + 2 * margin)
    damaged = VocabError("it is a fastText model that is cut off or damaged.")
    if len(header) < _FASTTEXT_HEADER.size + 2 * margin:
        raise damaged
    size, words, labels = _FASTTEXT_HEADER.unpack_from(header, margin)[-4:-1]
    if size != words + labels or min(words, labels) < 0:
        raise damaged
    limits.TOKENS.check(size, f"its header promises {size:,} words")
    tokens: list[str | bytes] = []
    counts = []
    for word, rest in _rows(stream, size, b"\0", _COUNT_AND_KIND.size, ends_file=False):
        count, kind = _COUNT_AND_KIND.unpack(rest)
        if kind != int(len(tokens) >= words):
            raise damaged
        tokens.append(text_or_bytes(word, encoding))
        counts.append(count)
    return Document("fasttext", {"words": tokens, "counts": counts, "labels": labels})
