"""The rows of GloVe's, word2vec's and fastText's files, for `load` and `load_vectors` alike.

They are streamed, and no number is converted here.
"""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat, takewhile
from typing import Any

from vocabbridge.containers.compression import chunks_of, stream_of
from vocabbridge.containers.document import Document
from vocabbridge.containers.lines import Lines
from vocabbridge.containers.text import text_or_bytes
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span
from vocabbridge.core.wording import counted, short_repr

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
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
# A word may end in a number such as 66 or 2.0, but not in one that is written as a vector's are.
_VECTOR_NUMBER = re.compile(r"-.*|.*\.[0-9]{2}.*")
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
        tokens = _text_words(stream, width, encoding)
    elif is_binary(start) and _CONTROL_BYTE.search(start, 0, _LONGEST_TOKEN):
        tokens = [text_or_bytes(word, encoding) for word, _ in binary_rows(stream)[1]]
    else:
        return None
    return Document("word2vec", {"words": tokens, "promised": count})


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def is_in_another_encoding(undecodable: int, decoded: Iterable[object]) -> bool:
    """Real files have a few words that were cut inside a character, among many whole ones."""
    return undecodable > sum(isinstance(word, str) and not word.isascii() for word in decoded)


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


def _text_words(stream: io.BufferedReader, width: int, encoding: str) -> list[str | bytes]:
    rows = TextRows(width, encoding)
    tokens: list[str | bytes] = []
    for numbers, lines in numbered_lines(stream, encoding):
        below_header = slice(numbers[0] == 1, None)
        tokens += rows.split(numbers[below_header], lines[below_header])[1]
    return tokens


def numbered_lines(stream: Any, encoding: str) -> Iterator[tuple[Sequence[int], list[str]]]:
    """A text file of vectors in blocks: the numbers of some lines, and those lines."""
    done = 0
    for lines in Lines(stream, "", encoding, "--encoding", holds_tokens=True).groups(
        limits.ROW_LENGTH
    ):
        yield range(done + 1, done + 1 + len(lines)), lines
        done += len(lines)


class TextRows:
    """The one parser of rows that are a word and its numbers.

    `width` is a header's, or with `is_stated` the caller's. Without one, the first row gives it.
    """

    def __init__(
        self, width: int | None, encoding: str, separator: str = " ", *, is_stated: bool = False
    ) -> None:
        self.width = -1 if width is None else checked_width(width)
        self.count = 0
        self._encoding, self._separator = encoding, separator
        self._is_stated, self._is_from_a_row = is_stated, width is None
        self._width_source = "dim is" if is_stated else "the header says"

    def split(
        self, numbers: Sequence[int], lines: Sequence[str]
    ) -> tuple[Sequence[int], Sequence[str | bytes], Sequence[str]]:
        """For the lines that are not blank: their numbers, their words, and their vectors' text.

        A vector's numbers have one space between them. A word that was cut inside a character, as
        a few in real files are, is given as bytes.
        """
        lines = [line.rstrip(" \t") for line in lines]
        if not all(lines):
            numbers = [number for number, line in zip(numbers, lines) if line]
            lines = list(filter(None, lines))
        if not lines:
            return (), (), ()
        self.count += len(lines)
        limits.TOKENS.check(self.count, "it has too many rows")
        if self._separator != " ":
            parts = map(str.partition, lines, repeat(self._separator))
            lines = [f"{word} {rest.replace(self._separator, ' ')}" for word, _, rest in parts]
        words, _, vectors = zip(
            *[
                line.partition(" ")
                if line.count(" ") == self.width
                else self._split_irregular(number, line)
                for number, line in zip(numbers, lines)
            ]
        )
        if _ESCAPED_BYTE.search("".join(words)):
            words = tuple(map(self.token, words))
        return numbers, words, vectors

    def token(self, word: str) -> str | bytes:
        is_cut = _ESCAPED_BYTE.search(word)
        return word.encode(self._encoding, "surrogateescape") if is_cut else word

    def _split_irregular(self, number: int, line: str) -> tuple[str, str, str]:
        """The first row, a word with spaces, tabs or extra spaces, or a mistake."""
        fields = line.replace("\t", " ").split(" ")
        filled = [place for place in range(1, len(fields)) if fields[place]]
        found = len(list(takewhile(is_number, (fields[place] for place in reversed(filled)))))
        if self.width < 0:
            if not found:
                raise VocabError(
                    f"line {number:,} is not a word followed by numbers: {short_repr(line)}.",
                    "a vector file separates them with spaces or tabs.",
                )
            self.width, self._width_source = checked_width(found), f"line {number:,} has"
        if found < self.width:
            hint = "fix or remove that line. If the file is cut off, copy or download it again."
            raise self._other_width(number, found, hint)
        if found > self.width and not self._may_end_a_word(fields[filled[-self.width - 1]]):
            hint = f"if its word really ends in a number, pass dim={self.width} to load_vectors."
            raise self._other_width(number, found, hint)
        places = filled[-self.width :]
        word = line[: len(" ".join(fields[: places[0]]))]
        return word.rstrip(" \t") or word, " ", " ".join(fields[place] for place in places)

    def _may_end_a_word(self, number: str) -> bool:
        if self._is_stated or number[-1].isalpha():  # 'nan' and 'inf' are words too.
            return True
        return not self._is_from_a_row and not _VECTOR_NUMBER.fullmatch(number)

    def _other_width(self, number: int, found: int, hint: str) -> VocabError:
        return VocabError(
            f"line {number:,} ends in {counted(found, 'number')}, "
            f"but {self._width_source} {self.width:,}.",
            hint,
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
