"""Vectors that pandas, R or a spreadsheet saved: a header, an index, commas and quoted words."""

from __future__ import annotations

import re

from vocabbridge.containers.word_lists import is_number
from vocabbridge.core import thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.guessing.text.misreadings import is_title

_QUOTED = r'"((?:[^"]|"")*)"'
_ENDS_IN_DECIMAL_COMMAS = re.compile(r" -?[0-9]+,[0-9]+ -?[0-9]+,[0-9]+$").search


class SavedTable:
    """What the first two lines of a text file show, and the words as later lines quote them."""

    def __init__(self, start: list[str], notes: list[Note]) -> None:
        last = start[-1]
        self.separator = _separator(last)
        first, row = (line.split(self.separator) for line in (start[0], last))
        self.has_header = len(start) > 1 and _is_header(first, row, self.separator)
        rows = [line.split(self.separator) for line in start[self.has_header :]]
        if all(len(cells) > 1 and _is_fraction(cells[0]) for cells in rows):
            raise VocabError(
                "it holds numbers and no words, as the embedding projector's vectors.tsv does.",
                "put each row's word in front of it, as 'paste metadata.tsv vectors.tsv' does.",
            )
        if self.has_header:
            notes.append(Note("header", f"the line {short_repr(start[0])} is a header.", "info"))
        is_set_apart = self.separator != " " or self.has_header
        self._has_index = is_set_apart and all(map(_starts_with_an_index, rows))
        self._has_decimal_comma = self.separator in "\t;" and "," in row[-1]
        # Any other file's line needs `cut` only where it starts with a quote.
        self.is_irregular = self._has_index or self._has_decimal_comma or self.separator in ",;"
        self._quoted = re.compile(_QUOTED + re.escape(self.separator)).match
        self._quotes_all = self.separator in ",;" or all(map(self._quoted, start))
        self._has_bare_quotes = False
        self._unquoted: list[str] = []

    def cut(self, line: str) -> tuple[str, str] | None:
        """The word and what follows its separator, or None for a line to be taken as it is."""
        if self._has_index:
            line = line.partition(self.separator)[2]
        match = self._quoted(line)
        if match and self._is_by_a_writer(match[1]):
            word, rest = match[1].replace('""', '"'), line[match.end() :]
            self._unquoted.append(word)
        elif not self.is_irregular:
            self._has_bare_quotes = True
            return None
        elif line.startswith(self.separator * 2):
            word, rest = self.separator, line[2:]
        else:
            word, _, rest = line.partition(self.separator)
        return word, rest.replace(",", ".") if self._has_decimal_comma else rest

    def _is_by_a_writer(self, inside: str) -> bool:
        # GloVe's own files have the bare quote among their first words.
        needs_quotes = '"' in inside or self.separator in inside
        is_quoted_by_excel = self.separator == "\t" and "," in inside
        return self._quotes_all or (
            not self._has_bare_quotes and (needs_quotes or is_quoted_by_excel)
        )

    def doubts(self) -> list[Note]:
        if not (self._unquoted and self._has_bare_quotes):
            return []
        message = (
            f"the quotes round {examples(self._unquoted)} were removed as CSV's, though later words"
            " have bare ones."
        )
        return [Note("quotes-removed", message)]


def _separator(line: str) -> str:
    if "\t" in line:
        return "\t"
    if not _ENDS_IN_DECIMAL_COMMAS(line):
        for mark in ";,":
            if mark in line and is_number(line.rpartition(mark)[2].replace(",", ".")):
                return mark
    return " "


def _is_header(first: list[str], row: list[str], separator: str) -> bool:
    """Names, or the numbers that pandas gives to columns without one."""
    if len(first) < 2 or not is_number(row[-1].replace(",", ".")) or len(first) < len(row) - 1:
        return False
    names = [cell.strip('"') for cell in first]
    numerals = [name for name in names if is_number(name.replace(",", "."))]
    if not numerals:
        return len(first) <= len(row)
    is_word = names[0] not in ("", "index", *numerals) and not is_title(names[0])
    if is_word and separator in " \t" and len(numerals) <= thresholds.LEAST_ORDERED_RUN:
        return False  # A short vector such as 0 1 counts up by chance.
    has_fractions = not all(cell.lstrip("-").isdigit() for cell in row[1:] if is_number(cell))
    counts_up = len(numerals) > 1 and numerals == list(map(str, range(len(numerals))))
    return counts_up and (has_fractions or not names[0] or "," in row[-1])


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and "." in cell


def _starts_with_an_index(cells: list[str]) -> bool:
    is_word = len(cells) > 2 and not is_number(cells[1].replace(",", ".").strip() or "0")
    return is_word and cells[0].strip('"').isdigit()
