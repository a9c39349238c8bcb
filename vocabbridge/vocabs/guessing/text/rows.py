"""Reads every row of a table whose layout is known."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from vocabbridge.core import thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.guessing.text.layout import Layout, is_blank
from vocabbridge.vocabs.kit.text_columns import (
    GROUPED,
    SHOWN_NUMBER,
    SPACES,
    WHOLE_LINES,
    Dialect,
    without_yaml_quotes,
)

# Few enough that their lists are freed before the garbage collector is due.
_ROWS_PER_BLOCK = 250


class Cells(NamedTuple):
    tokens: list[str]
    # By the column's place. A missing number is None.
    numbers: dict[int, list[Any]]
    # The tokens that had the separator in them, outside quotes.
    joined: list[str]


def read_rows(text: str, layout: Layout, skipped: int, notes: list[Note]) -> Cells:
    """`skipped` is the number of the file's lines above `text`."""
    reader = _Reader(text, layout, skipped)
    rows = islice(layout.dialect.rows(text), layout.start, None)
    while block := list(islice(rows, _ROWS_PER_BLOCK)):
        reader.add(block)
    if reader.blank:
        message = f"{counted(reader.blank, 'blank line')} between its rows took no id."
        notes.append(Note("blank-lines", message, "info"))
    tokens, numbers, joined = reader.cells
    if not any(tokens) and layout.is_named:
        raise VocabError("its column of tokens is empty.")
    for place in reader.with_text:
        is_spare = layout.is_named and layout.names[place] == "number"
        numbers[place] = _converted(numbers[place], [] if is_spare else notes)
    if layout.dialect.separator == ": ":
        tokens = without_yaml_quotes(tokens)
    return Cells(tokens, numbers, joined)


class _Reader:
    def __init__(self, text: str, layout: Layout, skipped: int) -> None:
        self._text, self._layout, self._skipped = text, layout, skipped
        self._token = layout.names.index("token")
        self._done = layout.start
        self._is_mixed = layout.dialect == Dialect(SPACES) and "\t" in text
        numbers = [p for p, name in enumerate(layout.names) if name in ("id", "count", "number")]
        self.cells = Cells([], {place: [] for place in numbers}, [])
        # The columns in which some numbers are still text
        self.with_text: set[int] = set()
        self.blank = 0

    def add(self, block: list[list[str]]) -> None:
        columns = self._regular_columns(block) or list(zip(*self._fitted(block)))
        self._done += len(block)
        if not columns:
            return
        self.cells.tokens.extend(columns[self._token])
        for place, numbers in self.cells.numbers.items():
            if _are_digits(columns[place]):
                numbers.extend(map(int, columns[place]))
            else:
                numbers.extend(columns[place])
                self.with_text.add(place)

    def _regular_columns(self, block: list[list[str]]) -> list[tuple[str, ...]] | None:
        """The columns of rows that need no closer look, as nearly all do not."""
        if self._is_mixed or set(map(len, block)) != {len(self._layout.names)}:
            return None
        columns = list(zip(*block))
        is_number = self._layout.dialect.number.fullmatch
        numbers = (columns[place] for place in self.cells.numbers)
        are_numbers = all(_are_digits(cells) or all(map(is_number, cells)) for cells in numbers)
        return columns if are_numbers and all(columns[self._token]) else None

    def _fitted(self, block: list[list[str]]) -> Iterator[list[str]]:
        for place, row in enumerate(block, self._done):
            if is_blank(row):
                self.blank += 1
                continue
            cells = self._layout.data(row)
            if cells is None:
                raise self._misfit(place)
            if cells[self._token] not in row or self._is_mixed:
                self.cells.joined.append(cells[self._token])
            yield cells

    def _misfit(self, place: int) -> VocabError:
        layout = self._layout
        rows = layout.dialect.rows(self._text)
        number = self._skipped + 1 + lines_in(islice(rows, place))
        line = layout.dialect.separator.join(next(rows))
        what = "a token and a number" if self.cells.numbers else f"{len(layout.names)} cells"
        hint = "mend or remove that line"
        rows = layout.dialect.rows(self._text)
        top = list(islice(rows, 2 * thresholds.MOST_TITLE_LINES))
        first = next((at for at, row in enumerate(top) if layout.data(row)), 0)
        if first > place and not layout.titles:
            above = self._skipped + lines_in(iter(top[:first]))
            hint = f"if the table starts below it, add --skip-lines {above}; or mend that line"
        return VocabError(
            f"most of its lines have {what}, but line {number:,} is {short_repr(line)}.",
            f"{hint}, or {WHOLE_LINES}.",
        )


def lines_in(rows: Iterator[list[str]]) -> int:
    """A quoted cell may hold line breaks."""
    return sum(1 + "".join(row).count("\n") for row in rows)


def _are_digits(cells: Sequence[str]) -> bool:
    digits = "".join(cells)
    if not (digits.isascii() and digits.encode().isdigit() and all(cells)):
        return False
    return max(map(len, cells)) <= thresholds.MOST_DIGITS


def _converted(column: list[Any], notes: list[Note]) -> list[Any]:
    """Numbers for its text. Those of a column that are all whole, such as 3.0, become integers."""
    if _has_thousands(column, notes):
        column = [re.sub("[^0-9]", "", c) if _is_grouped(c) else c for c in column]
    values = [_value(cell) if type(cell) is str else cell for cell in column]
    if all(value.is_integer() for value in values if type(value) is float):
        return [int(value) if type(value) is float else value for value in values]
    return values


def _is_grouped(cell: object) -> bool:
    return isinstance(cell, str) and GROUPED.fullmatch(cell) is not None


def _has_thousands(column: list[Any], notes: list[Note]) -> bool:
    """Whether 3,500 and 3.500 are thousands. A column of fractions has other lengths too."""
    marked = []
    for cell in column:
        if type(cell) is str and ("." in cell or "," in cell):
            if not _is_grouped(cell):
                return False
            marked.append(cell)
    if not marked or "," in marked[0] or any(cell.count(".") > 1 for cell in marked):
        return bool(marked)
    is_beside_whole = len(marked) < len(column)
    taken = "thousands, not a fraction" if is_beside_whole else "a fraction, not thousands"
    notes.append(Note("guessed-thousands", f"the dot in {examples(marked)} is taken for {taken}."))
    return is_beside_whole


def _value(cell: str) -> float | None:
    if not SHOWN_NUMBER.fullmatch(cell):
        return None
    plain = re.sub("[' \xa0\u202f]", "", cell).replace(",", ".") if not cell.isdigit() else cell
    if plain.count(".") > 1:
        return int(plain.replace(".", ""))
    return int(plain) if plain.lstrip("+-").isdigit() else float(plain)
