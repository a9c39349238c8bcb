"""Read vectors from text: a token and its numbers on each line, as GloVe and fastText wrote."""

from __future__ import annotations

import io
import re
from collections.abc import Container, Iterator
from itertools import chain, compress, islice, takewhile
from typing import IO, TYPE_CHECKING, Any

from vocabbridge.containers.streams import ENCODING_HINT, decoding
from vocabbridge.containers.word_lists import checked_width, is_number
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.stored_names import public
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.vocabs.vectors.kept_rows import Duplicates, RowChooser, VectorTable
from vocabbridge.vocabs.vectors.saved_tables import SavedTable

if TYPE_CHECKING:
    from numpy.typing import NDArray

_HEADER = re.compile(r"([0-9]{1,18})[ \t]+([0-9]{1,18})")

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_BLOCK_CHARACTERS = 2**16
_NUMBERS_PER_BATCH = 200_000


@public
class NotANumberError(VocabError):
    """A text file of vectors has something else where a number should be."""


def read_text_vectors(
    stream: IO[bytes],
    *,
    only: Container[Any] | None = None,
    duplicates: Duplicates = "first",
    encoding: str | None = None,
    dim: int | None = None,
    separator: str = " ",
    max_rows: int | None = None,
    may_be_saved_table: bool = False,
) -> VectorTable:
    """The rows of `only` as float32. The others are checked for width, and never converted.

    The old libraries knew no header of names and no quoting, which `may_be_saved_table` allows.
    """
    encoding = encoding or "utf-8"
    notes: list[Note] = []
    # Real files have a few words that were cut inside a character, which must not stop the rest.
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text, decoding(encoding):
        lines = _numbered_lines(text)
        declared_rows, declared_width, start = _read_header(list(islice(lines, 2)))
        saved = None
        if may_be_saved_table and start and declared_rows is None:
            saved = SavedTable([line for _, line in start], notes)
            separator, start = saved.separator, start[1:] if saved.has_header else start
        if separator == " " and start and "\t" in start[0][1]:
            separator = "\t"
        rows = _Rows(
            declared_width if dim is None else dim, separator, width_is_certain=dim is not None
        )
        chooser = RowChooser(only, duplicates)
        for number, line in islice(chain(start, lines), max_rows):
            if saved and (saved.is_irregular or line[0] == '"') and (cut := saved.cut(line)):
                token, values = cut[0], rows.numbers(number, cut[1])
            else:
                token, values = rows.split(number, line)
            if not token.isascii() and _ESCAPED_BYTE.search(token):
                chooser.skip_undecodable(token.encode(encoding, "surrogateescape"))
            elif chooser.takes(token):
                rows.keep(number, values)
    table = chooser.table(rows.array())
    table.notes.extend(notes + saved.doubts() if saved else notes)
    if declared_rows not in (None, rows.seen) and rows.seen != max_rows:
        message = f"its header promises {declared_rows:,} rows, and it has {rows.seen:,}."
        table.notes.append(Note("vector-count", message))
    return table


def _numbered_lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Splitting a block is much faster than reading line by line."""
    done = 0
    while block := text.read(_BLOCK_CHARACTERS):
        rest = text.readline(limits.ROW_LENGTH.most + 1)
        if not done:
            block = block.removeprefix("\ufeff")
        lines = (block + rest).removesuffix("\n").split("\n")
        limits.ROW_LENGTH.check(len(lines[-1]), f"line {done + len(lines):,} is too long")
        lines = [line.rstrip(" \t") for line in lines]
        yield from compress(enumerate(lines, done + 1), lines)
        done += len(lines)


def _read_header(
    start: list[tuple[int, str]],
) -> tuple[int | None, int | None, list[tuple[int, str]]]:
    """The row count and width that word2vec's first line declares, and the lines that are rows."""
    header = _HEADER.fullmatch(start[0][1]) if start else None
    if header is None:
        return None, None, start
    count, width = map(int, header.groups())
    if width != 1 and len(start) > 1 and len(start[1][1].split()) == 2:
        return None, None, start  # A numeral with a vector of one whole number.
    return count, width, start[1:]


class _Rows:
    """Splits lines into token and numbers, and converts the kept ones a batch at a time."""

    def __init__(self, width: int | None, separator: str, *, width_is_certain: bool) -> None:
        self.seen = 0
        self._width = -1 if width is None else checked_width(width)
        self._width_source = "dim is" if width_is_certain else "the header says"
        self._width_is_certain = width_is_certain
        self._separator = separator
        self._pending: dict[int, str] = {}
        self._batches: list[NDArray[Any]] = []

    def split(self, number: int, line: str) -> tuple[str, str]:
        self.seen += 1
        if self._separator != " ":
            token, _, values = line.partition(self._separator)
            line = f"{token} {values.replace(self._separator, ' ')}".rstrip(" ")
        if line.count(" ") == self._width:
            token, _, values = line.partition(" ")
            return token, values
        return self._split_irregular(number, line)

    def numbers(self, number: int, cells: str) -> str:
        """The vector of a row whose word has been cut off."""
        rest, values = self.split(number, f"word{self._separator}{cells}")
        if rest != "word":
            raise NotANumberError(
                f"line {number:,} has {short_repr(rest.partition(' ')[2])} where a number"
                " should be."
            )
        return values

    def _split_irregular(self, number: int, line: str) -> tuple[str, str]:
        """The first row, a token with spaces, extra spaces, or a mistake."""
        fields = line.split(" ")
        filled = [place for place in range(1, len(fields)) if fields[place]]
        numbers = len(list(takewhile(is_number, (fields[place] for place in reversed(filled)))))
        if self._width < 0:
            if not numbers:
                raise VocabError(
                    f"line {number:,} is not a word followed by numbers: {short_repr(line)}.",
                    f"a vector file separates them with spaces or tabs; {ENCODING_HINT}",
                )
            self._width = checked_width(numbers)
            self._width_source = f"line {number:,} has"
        if numbers < self._width or (numbers > self._width and self._is_spare(fields, filled)):
            raise self._ragged(number, numbers)
        places = filled[-self._width :]
        token = " ".join(fields[: places[0]])
        return token.rstrip(" ") or token, " ".join(fields[place] for place in places)

    def _is_spare(self, fields: list[str], filled: list[int]) -> bool:
        """Whether the field before the vector is one number too many, not the end of a token."""
        before = fields[filled[-self._width - 1]]
        # 'nan' and 'inf' are words too.
        return not self._width_is_certain and is_number(before) and not before[-1].isalpha()

    def _ragged(self, number: int, numbers: int) -> VocabError:
        hint = "mend or remove that line; a download that was cut short ends in such a row."
        if numbers > self._width:
            hint = f"if its word really ends in a number, pass dim={self._width} to load_vectors."
        return VocabError(
            f"line {number:,} ends in {counted(numbers, 'number')}, "
            f"but {self._width_source} {self._width:,}.",
            hint,
        )

    def keep(self, number: int, values: str) -> None:
        self._pending[number] = values
        if len(self._pending) * self._width >= _NUMBERS_PER_BATCH:
            self._convert_pending()

    def _convert_pending(self) -> None:
        try:
            self._batches.append(_converted(list(self._pending.values())))
        except ValueError:
            self._batches.extend(map(_converted_row, self._pending, self._pending.values()))
        self._pending.clear()

    def array(self) -> NDArray[Any]:
        import numpy

        if self._width < 0:
            raise VocabError("it holds no vectors.")
        if self._pending:
            self._convert_pending()
        return numpy.concatenate([numpy.empty((0, self._width), "float32"), *self._batches])


def _converted(rows: list[str]) -> NDArray[Any]:
    import numpy

    return numpy.loadtxt(rows, "float32", comments=None, delimiter=" ", ndmin=2)


def _converted_row(number: int, values: str) -> NDArray[Any]:
    fields = values.split(" ")
    if "" in fields:
        found = counted(len(fields) - fields.count(""), "number")
        raise VocabError(f"line {number:,} has {found}, where a vector has {len(fields):,}.")
    for field in fields:
        if not is_number(field):
            raise NotANumberError(
                f"line {number:,} has {short_repr(field)} where a number should be."
            )
    return _converted([values])
