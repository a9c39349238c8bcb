"""Read vectors from text: as GloVe and fastText wrote it, or as pandas, R or a spreadsheet did."""

from __future__ import annotations

import csv
import re
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

from vocabbridge.containers.word_lists import TextRows, is_number, numbered_lines
from vocabbridge.core import limits, thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.stored_names import public
from vocabbridge.core.wording import counted, short_repr
from vocabbridge.vocabs.guessing.text.misreadings import is_title
from vocabbridge.vocabs.vectors.kept_rows import Duplicates, RowChooser, VectorTable

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The numbers of some lines, and those lines
_Block = tuple[Sequence[int], list[str]]

_HEADER = re.compile(r"([0-9]{1,18})[ \t]+([0-9]{1,18})")
_ENDS_IN_DECIMAL_COMMAS = re.compile(r" -?[0-9]+,[0-9]+ -?[0-9]+,[0-9]+$").search
_ENDS_IN_A_NUMBER = re.compile(r'(?i)[ \t,;]"?[-+]?([0-9.][-+0-9.e]{0,40}|nan|inf)"?\s*$').search
_LONGEST_NUMBER = 50
# Few enough that the arrays made of them stay in the processor's cache
_NUMBERS_PER_BATCH = 10_000


@public
class NotANumberError(VocabError):
    """A text file of vectors has something else where a number should be."""


class BareQuoteError(Exception):
    """A word has a quote that no CSV writer leaves, so those removed before it were no CSV's."""


def read_text_vectors(
    stream: Any,
    *,
    only: Container[Any] | None = None,
    duplicates: Duplicates = "first",
    encoding: str | None = None,
    dim: int | None = None,
    separator: str = " ",
    max_rows: int | None = None,
    layouts: Literal["plain", "tables", "quoted"] = "plain",
) -> VectorTable:
    """The rows of `only` as float32. The others are checked for width, and never converted.

    The old libraries knew only `plain` layouts. `tables` also allows a header of names, an index
    and commas, and `quoted` also CSV's quotes between spaces or tabs.
    """
    encoding, notes = encoding or "utf-8", []
    blocks = numbered_lines(stream, encoding)
    start, blocks = _first_rows(blocks if layouts == "plain" else _with_whole_words(blocks))
    promised, width = _read_header([line for _, line in start])
    saved = None
    if promised is not None:
        start = start[1:]
    elif layouts != "plain" and start:
        saved = _SavedTable([line for _, line in start], may_quote=layouts == "quoted")
        separator = saved.separator
        if saved.has_header:
            notes.append(Note("header", f"the line {short_repr(start[0][1])} is a header.", "info"))
            start = start[1:]
    if separator == " " and start and "\t" in start[0][1]:
        separator = "\t"
    rows = TextRows(width if dim is None else dim, encoding, separator, is_stated=dim is not None)
    chooser, vectors = RowChooser(only, duplicates), _Vectors()
    for numbers, lines in chain((([number], [line]) for number, line in start), blocks):
        if max_rows is not None and rows.count + len(lines) > max_rows:
            filled = [place for place, line in enumerate(lines) if line.strip(" \t")]
            lines = lines[: (*filled, len(lines))[min(max_rows - rows.count, len(filled))]]
        numbers, words, texts = (
            saved.split(rows, numbers, lines) if saved else rows.split(numbers, lines)
        )
        vectors.add(numbers, texts, chooser.choose(words), rows.width)
        if rows.count == max_rows:
            break
    table = chooser.table(vectors.array(rows.width))
    table.notes.extend(notes)
    if promised not in (None, rows.count) and rows.count != max_rows:
        message = f"its header promises {promised:,} rows, and it has {rows.count:,}."
        table.notes.append(Note("vector-count", message, "error"))
    return table


def _first_rows(blocks: Iterator[_Block]) -> tuple[list[tuple[int, str]], Iterator[_Block]]:
    """The first two lines that are not blank, with their numbers, and the rest."""
    start = []
    for numbers, lines in blocks:
        for end, line in enumerate(lines, 1):
            if line.strip(" \t"):
                start.append((numbers[end - 1], line.rstrip(" \t")))
            if len(start) == 2:
                return start, chain([(numbers[end:], lines[end:])], blocks)
    return start, blocks


def _read_header(start: list[str]) -> tuple[int, int] | tuple[None, None]:
    """The number of rows and the width, if word2vec's first line declares them."""
    header = _HEADER.fullmatch(start[0]) if start else None
    if header is None:
        return None, None
    count, width = map(int, header.groups())
    if width != 1 and len(start) > 1 and len(start[1].split()) == 2:
        return None, None  # A numeral with a vector of one whole number.
    return count, width


def _with_whole_words(blocks: Iterator[_Block]) -> Iterator[_Block]:
    """Join the lines of a row whose quoted word holds a line break."""
    held: list[str] = []
    for numbers, lines in blocks:
        if not held and not any('"' in line for line in lines):
            yield numbers, lines
            continue
        rows = {}
        for number, line in zip(numbers, lines):
            is_open = line.count('"') % 2 != bool(held)
            if is_open and not _ENDS_IN_A_NUMBER(line[-_LONGEST_NUMBER:]):
                held.append(line)
            elif is_open and held:  # A row of its own, so the line above it is a broken one.
                rows[number - len(held)], rows[number], held = held[0], line, []
            else:
                rows[number - len(held)], held = "\n".join([*held, line]), []
        limits.ROW_LENGTH.check(sum(map(len, held)) + len(held), "a quote is never closed")
        yield list(rows), list(rows.values())
    if held:
        yield [numbers[-1] + 1 - len(held)], ["\n".join(held)]


class _SavedTable:
    """The layout that a file's first two rows show. GloVe's own is the plainest case of it."""

    def __init__(self, start: list[str], *, may_quote: bool) -> None:
        self.separator = _separator(start[-1])
        cells = [self._csv_cells(line) or line.split(self.separator) for line in start]
        self.has_header = len(start) > 1 and _is_header(cells[0], cells[1], self.separator)
        rows = cells[self.has_header :]
        if all(len(row) > 1 and is_number(row[0]) and "." in row[0] for row in rows):
            raise VocabError(
                "it holds numbers and no words, as the embedding projector's vectors.tsv does.",
                "put each row's word in front of it, as 'paste metadata.tsv vectors.tsv' does.",
            )
        is_set_apart = self.separator != " " or self.has_header
        self._has_index = is_set_apart and all(map(_starts_with_an_index, rows))
        self._has_decimal_comma = self.separator in "\t;" and "," in rows[-1][-1]
        self._is_irregular = self._has_index or self._has_decimal_comma or self.separator in ",;"
        self._quotes_all = self.separator in ",;" or all(
            line[0] == '"' and self._csv_cells(line) for line in start
        )
        self._may_quote, self._has_unquoted = may_quote, False

    def split(
        self, rows: TextRows, numbers: Sequence[int], lines: list[str]
    ) -> tuple[Sequence[int], Sequence[str | bytes], Sequence[str]]:
        """`rows.split`, for lines of this layout."""
        words: dict[int, str] = {}
        for place, line in enumerate(lines):
            is_cut = line.strip(" \t,;") if self._is_irregular else line.startswith('"')
            if is_cut and (cut := self._cut(line.rstrip(" \t"))):
                words[numbers[place]], lines[place] = cut[0], f"_{self.separator}{cut[1]}"
            elif self._is_irregular:
                lines[place] = ""
        numbers, found, texts = rows.split(numbers, lines)
        if not words:
            return numbers, found, texts
        for number, word in zip(numbers, found):
            if number in words and word != "_":
                raise _not_a_number(number, word[2:])
        found = [rows.token(words[n]) if n in words else word for n, word in zip(numbers, found)]
        return numbers, found, texts

    def _cut(self, line: str) -> tuple[str, str] | None:
        """The word and what follows its separator, or None for a line to be taken as it is."""
        if self._has_index:
            line = line.partition(self.separator)[2]
        cells = self._csv_cells(line) if line.startswith('"') or line.endswith('"') else None
        if cells and self._is_by_a_writer(cells[0]):
            word, rest = cells[0], self.separator.join(cells[1:])
            self._has_unquoted = True
        elif not self._is_irregular:
            if self._has_unquoted and self._may_quote:
                raise BareQuoteError
            self._may_quote = False
            return None
        elif line.startswith(self.separator * 2):
            word, rest = self.separator, line[2:]
        else:
            word, _, rest = line.partition(self.separator)
        return word, rest.replace(",", ".") if self._has_decimal_comma else rest

    def _csv_cells(self, line: str) -> list[str] | None:
        try:
            return next(csv.reader([line], delimiter=self.separator, strict=True))
        except csv.Error:
            return None

    def _is_by_a_writer(self, word: str) -> bool:
        # GloVe's own files have the bare quote among their first words.
        needs_quotes = not set(word).isdisjoint('"\n' + self.separator)
        is_quoted_by_excel = self.separator == "\t" and "," in word
        return self._quotes_all or (self._may_quote and (needs_quotes or is_quoted_by_excel))


def _separator(line: str) -> str:
    end = line[-_LONGEST_NUMBER * 2 :]
    if "\t" in line.rpartition('"')[2] or (line[-1] == '"' and "\t" in end):
        return "\t"
    if not _ENDS_IN_DECIMAL_COMMAS(end):
        for mark in ";,":
            if mark in end and is_number(end.rpartition(mark)[2].replace(",", ".").strip(' "')):
                return mark
    return " "


def _is_header(names: list[str], row: list[str], separator: str) -> bool:
    """Names, or the numbers that pandas gives to columns without one."""
    if len(names) < 2 or not is_number(row[-1].replace(",", ".")) or len(names) < len(row) - 1:
        return False
    numerals = [name for name in names if is_number(name.replace(",", "."))]
    if not numerals:
        return len(names) <= len(row)
    is_word = names[0] not in ("", "index", *numerals) and not is_title(names[0])
    if is_word and separator in " \t" and len(numerals) <= thresholds.LEAST_ORDERED_RUN:
        return False  # A short vector such as 0 1 counts up by chance.
    has_fractions = not all(cell.lstrip("-").isdigit() for cell in row[1:] if is_number(cell))
    counts_up = len(numerals) > 1 and numerals == list(map(str, range(len(numerals))))
    return counts_up and (has_fractions or not names[0] or "," in row[-1])


def _starts_with_an_index(cells: list[str]) -> bool:
    is_word = len(cells) > 2 and not is_number(cells[1].replace(",", ".").strip() or "0")
    return is_word and cells[0].isdigit()


class _Vectors:
    """Converts the chosen rows, a batch at a time."""

    def __init__(self) -> None:
        self._numbers: list[int] = []
        self._texts: list[str] = []
        self._converted = bytearray()

    def add(
        self, numbers: Sequence[int], texts: Sequence[str], places: Sequence[int], width: int
    ) -> None:
        self._numbers += map(numbers.__getitem__, places)
        self._texts += map(texts.__getitem__, places)
        if len(self._texts) * width >= _NUMBERS_PER_BATCH:
            self._convert()

    def _convert(self) -> None:
        try:
            self._converted += _to_float32(self._texts).data
        except ValueError:
            for number, text in zip(self._numbers, self._texts):
                _check_numbers(number, text.split(" "))
            raise
        self._numbers, self._texts = [], []

    def array(self, width: int) -> NDArray[Any]:
        import numpy

        if width < 0:
            raise VocabError("it holds no vectors.")
        if self._texts:
            self._convert()
        return numpy.frombuffer(self._converted, "float32").reshape(-1, width)


def _check_numbers(number: int, fields: list[str]) -> None:
    if "" in fields:
        found = counted(len(fields) - fields.count(""), "number")
        raise VocabError(f"line {number:,} has {found}, where a vector has {len(fields):,}.")
    for field in fields:
        if not is_number(field):
            raise _not_a_number(number, field)


def _not_a_number(number: int, field: str | bytes) -> NotANumberError:
    return NotANumberError(f"line {number:,} has {short_repr(field)} where a number should be.")


def _to_float32(rows: list[str]) -> NDArray[Any]:
    """The numbers of some rows, exactly as `float` and a cast give them.

    Nearly all are a digit, a dot and decimals, and numpy converts those together in less than half
    of `loadtxt`'s time. `loadtxt` takes the others.
    """
    import numpy

    data = " ".join(["", *rows, "0" * 32]).encode("ascii", "replace")
    characters = numpy.frombuffer(data, "u1")
    spaces = numpy.flatnonzero(characters == ord(" "))
    is_negative = characters[1:].take(spaces[:-1]) == ord("-")
    starts = spaces[:-1] + 1 + is_negative
    decimals = spaces[1:] - starts - 2
    units = characters.take(starts) - numpy.uint8(ord("0"))
    is_plain = (units < 10) & (characters[1:].take(starts) == ord("."))
    is_plain &= (decimals > 0) & (decimals <= 24)
    values = units.astype("f8")
    # The eight characters from each place on, as one integer with the first in its lowest byte
    eights = numpy.ndarray(len(data) - 7, "<u8", data, 0, (1,))
    masks = numpy.array([256**size - 1 for size in range(9)], "u8")
    for done in range(0, min(int(decimals.max()), 24), 8):
        digits = eights[2 + done :][starts] ^ 0x3030303030303030
        digits &= masks.take(decimals - done, mode="clip")
        is_plain &= (digits + 0x7676767676767676) & 0x8080808080808080 == 0
        # Add neighbouring digits up in twos, then fours, then all eight.
        digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF
        digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF
        values += (digits * (10_000 << 32 | 1) >> 32).view("i8") * 10.0 ** -(done + 8)
    # A sum can be a few bits off, which matters only halfway between two float32 values.
    is_plain &= (values.view("u8") - (2**28 - 16)) & (2**29 - 1) > 32
    result: NDArray[Any] = values.astype("f4")
    result.view("u4")[:] |= is_negative.astype("u4") << 31
    others = numpy.flatnonzero(~is_plain)
    if len(others) > len(result) // 8:
        return _loadtxt(rows)
    if len(others):
        bounds = zip(spaces[others].tolist(), spaces[others + 1].tolist())
        result[others] = _loadtxt([b"".join(data[a:b] for a, b in bounds).decode()[1:] + " 0"])[:-1]
    return result


def _loadtxt(rows: list[str]) -> NDArray[Any]:
    import numpy

    if any("_" in row or "x" in row for row in rows):  # Before 1.23, numpy takes 1_0 and 0x10.
        raise ValueError
    return numpy.loadtxt(rows, "float32", comments=None, delimiter=" ", ndmin=2).ravel()
