"""Splits a text file into lines, and finds columns of numbers beside its tokens."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from vocabbridge.model import limits, thresholds
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.wording import counted, shown

_NUMBER = re.compile(
    rf"[-+]?[0-9]{{1,{thresholds.MOST_DIGITS}}}(\.[0-9]{{0,{thresholds.MOST_DECIMALS}}})?"
    rf"([eE][-+]?[0-9]{{1,{thresholds.MOST_EXPONENT_DIGITS}}})?"
)
_SEPARATORS = "\t ,;:"
# How many numbers stand before and after the token, the fuller layouts first.
_LAYOUTS = ((0, 2), (1, 1), (2, 0), (0, 1), (1, 0))
_Row = tuple[str, Sequence[str]]


class Columns(NamedTuple):
    tokens: list[str]
    numbers: list[list[float]]
    # The names of the number columns, where the file has a header.
    titles: Sequence[str]


def lines_of(text: str) -> list[str]:
    """The lines, less the blank ones at the end. Only LF ends one: U+2028 can be a token."""
    limits.TOKENS.check(text.count("\n"), "it has too many lines")
    body = text.rstrip("\n")
    return body.split("\n") if body else []


def _cells(line: str, separator: str, before: int, after: int) -> list[str]:
    if separator in ",;":
        try:
            cells = next(csv.reader([line], delimiter=separator))
        except csv.Error:
            return []
        # Some programs end every row with the separator.
        return cells[:-1] if cells[before + 1 + after :] == [""] else cells
    if separator == ":":
        return _colon_cells(line, before) if before + after == 1 else []
    if separator == "\t":
        *leading, rest = line.split("\t", before)
        return [*leading, *(rest.rstrip("\t") if after else rest).rsplit("\t", after)]
    # Spaces and tabs in any number, as in a file aligned by hand. A token may hold spaces too.
    left: list[str] = []
    right: list[str] = []
    rest = line
    for _ in range(before):
        cell, _, rest = rest.lstrip(" \t").replace("\t", " ", 1).partition(" ")
        left.append(cell)
    for _ in range(after):
        head, space, cell = rest.rstrip(" \t").replace("\t", " ").rpartition(" ")
        if not space:
            return []
        rest = rest[: len(head)]
        right.insert(0, cell)
    return [*left, rest.strip(" \t") or rest, *right]


def _colon_cells(line: str, before: int) -> list[str]:
    """`token:3` or `3:token`. With a space after the colon it is YAML, which may quote a token."""
    left, colon, right = line.partition(":") if before else line.rpartition(":")
    token = right.removeprefix(" ") if before else left
    if right.startswith(" ") and is_quoted(token):
        token = _unquoted(token)
    if not colon:
        return []
    return [left, token] if before else [token, right]


def is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"


def _unquoted(text: str) -> str:
    if text[0] == "'":
        return text[1:-1].replace("''", "'")
    try:
        # YAML's escapes are JSON's, and \x85 for \u0085.
        return str(json.loads(re.sub(r"\\(.)", _json_escape, text), strict=False))
    except ValueError:
        return text


def _json_escape(match: re.Match[str]) -> str:
    return r"\u00" if match[1] == "x" else match[0]


def _splitter(separator: str, before: int, after: int) -> Callable[[str], _Row | None]:
    def split(line: str) -> _Row | None:
        cells = _cells(line, separator, before, after)
        if len(cells) != before + 1 + after or (before and not after and not cells[before]):
            return None
        token = cells.pop(before)
        return token, [cell.strip(" ") for cell in cells]

    return split


def _is_data(row: _Row | None) -> bool:
    return row is not None and all(map(_NUMBER.fullmatch, row[1]))


def mostly(answers: Sequence[bool]) -> bool:
    if len(answers) < thresholds.LEAST_LINES_FOR_A_PATTERN:
        return False
    return sum(answers) > thresholds.MOST_SHARE_WITHOUT_A_PATTERN * len(answers)


def _best_splitter(sample: Sequence[str], asked: bool) -> Callable[[str], _Row | None] | None:
    best, most = None, thresholds.MOST_SHARE_OF_CHANCE_ROWS * len(sample)
    for separator in _SEPARATORS:
        for before, after in _LAYOUTS:
            split = _splitter(separator, before, after)
            tokens = [row[0] for row in map(split, sample) if row and _is_data(row)]
            # Labels such as "class 1" and numbers such as "1,000" are tokens, not columns.
            is_varied = asked or len(set(tokens)) > len(tokens) * thresholds.MOST_VARIETY_OF_LABELS
            has_words = separator in "\t " or not all(map(_NUMBER.fullmatch, tokens))
            # In "the, 5" the comma separates, and the space only follows it.
            is_cut_late = separator == " " and mostly([t[-1:] in (",", ";", ":") for t in tokens])
            if len(tokens) > most and is_varied and has_words and not is_cut_late:
                best, most = split, len(tokens)
    return best


def find_columns(lines: Sequence[str], notes: list[Note], *, asked: bool) -> Columns | None:
    """The columns, or None for a token per line. A line that breaks their pattern is an error."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t,;")]
    split = _best_splitter([line for _, line in filled[: thresholds.COLUMN_SAMPLE]], asked)
    if split is None:
        return None
    rows = [split(line) for _, line in filled]
    titles: Sequence[str] = ()
    blank = len(lines) - len(filled)
    if not _is_data(rows[0]) and _is_header(filled[0][1], rows[0]):
        notes.append(header_note(filled[0][1]))
        titles, rows, filled = rows[0][1] if rows[0] else (), rows[1:], filled[1:]
    for (number, line), row in zip(filled, rows):
        if not _is_data(row):
            raise VocabError(
                f"most of its lines have a token and a number, but line {number} is {shown(line)}.",
                "mend or remove that line, or take each whole line as a token with --from lines.",
            )
    if blank:
        message = f"{counted(blank, 'blank line')} between its rows took no id."
        notes.append(Note("blank-lines", message, "info"))
    cells = zip(*(row[1] for row in rows if row))
    return Columns([row[0] for row in rows if row], [list(map(_value, c)) for c in cells], titles)


def _is_header(line: str, row: _Row | None) -> bool:
    """The columns' names, which pandas leaves blank for its index, or one number: a size."""
    if row is None:
        return line.isdigit()
    names = row[1][1:] if line[0] in ",\t" and not row[1][0] else row[1]
    return line.isdigit() or all(name[:1].isalpha() for name in names)


def header_note(line: str) -> Note:
    return Note("header", f"its first line, {shown(line)}, is taken as a header.")


def _value(cell: str) -> float:
    return int(cell) if cell.lstrip("+-").isdigit() else float(cell)


def looks_like_a_table(lines: Sequence[str]) -> bool:
    """Whether the lines after the first have cells, of which some are numbers and some not."""
    rows = [re.split("[\t,;]|: ", line) for line in lines[1 : thresholds.COLUMN_SAMPLE]]
    kinds = [{bool(_NUMBER.fullmatch(cell.strip('" '))) for cell in row} for row in rows]
    return mostly([len(found) == 2 for found in kinds])


def looks_like_vectors(lines: Sequence[str]) -> bool:
    """Whether the last line ends in several fractions, as a line of word vectors does."""
    cells, width = lines[-1].split(), thresholds.LEAST_VECTOR_WIDTH
    return len(cells) > width and all(_NUMBER.fullmatch(c) and "." in c for c in cells[-width:])
