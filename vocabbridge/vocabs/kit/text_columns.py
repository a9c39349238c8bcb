"""Splits text into lines, and the lines of a table into cells. Nothing here guesses."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from vocabbridge.core import limits, thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern

_DIGITS = f"[0-9]{{1,{thresholds.MOST_DIGITS}}}"
_DECIMALS = f"[0-9]{{0,{thresholds.MOST_DECIMALS}}}"
_EXPONENT = f"([eE][-+]?[0-9]{{1,{thresholds.MOST_EXPONENT_DIGITS}}})?"
NUMBER = lazy_pattern(rf" *[-+]?{_DIGITS}(\.{_DECIMALS})?{_EXPONENT} *")
# As a spreadsheet shows a number: with its thousands set apart, or with a decimal comma.
GROUPED = lazy_pattern(r" *[1-9][0-9]{0,2}([,.' \xa0\u202f][0-9]{3}){1,5} *")
SHOWN_NUMBER = lazy_pattern(
    rf"{NUMBER.pattern}|{GROUPED.pattern}| *-?{_DIGITS},[0-9]{_DECIMALS}{_EXPONENT} *"
)
SPACES = " "
WHOLE_LINES = "take each whole line as a token with --from lines"
_BLOCK_CHARACTERS = 2**16


def lines_of(text: str) -> list[str]:
    """The lines, less the blank ones at the end. Only LF ends one: U+2028 can be a token."""
    check_lines(text)
    body = text.rstrip("\n")
    return body.split("\n") if body else []


def check_lines(text: str) -> None:
    limits.TOKENS.check(text.count("\n"), "it has too many lines")


def below(text: str, lines: int) -> str:
    """The text after its first lines."""
    parts = text.split("\n", lines)
    if lines and (len(parts) <= lines or not parts[-1].strip()):
        raise VocabError(f"nothing is left of it after --skip-lines {lines}.")
    return parts[-1]


def each_line(text: str) -> Iterator[str]:
    """`lines_of`, without holding them all."""
    return chain.from_iterable(_blocks_of_lines(text))


def _blocks_of_lines(text: str) -> Iterator[list[str]]:
    start = 0
    while (end := text.find("\n", start + _BLOCK_CHARACTERS)) >= 0:
        yield text[start:end].split("\n")
        start = end + 1
    yield lines_of(text[start:])


class Dialect(NamedTuple):
    """How cells are set apart. `SPACES` means spaces and tabs in any number."""

    separator: str
    has_quoting: bool = False

    def rows(self, text: str) -> Iterator[list[str]]:
        if not self.has_quoting:
            return map(str.split, each_line(text), repeat(self.separator))
        return _csv_rows(text, self.separator)

    def cells(self, row: list[str]) -> list[str]:
        """A row's cells, before it is known which is the token."""
        if self.separator != SPACES or self.has_quoting:
            return row
        return re.findall("[^ \t]+", " ".join(row))

    def fitted(self, row: list[str], before: int, after: int) -> list[str] | None:
        """A row as so many cells around its token, which has any separators that are left over."""
        if self.separator == SPACES and not self.has_quoting:
            return _aligned(" ".join(row), before, after)
        end = len(row)
        while after and end > before + 1 + after and not row[end - 1].strip():
            end -= 1
        spare = end - (before + 1 + after)
        if spare < 0 or (spare and self.has_quoting):
            return None
        token = self.separator.join(row[before : end - after])
        return [*row[:before], token, *row[end - after : end]]

    @property
    def number(self) -> re.Pattern[str]:
        return NUMBER if self.separator == SPACES else SHOWN_NUMBER


def _csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    import csv

    lines = map(operator.add, each_line(_without_end_spaces(text)), repeat("\n"))
    reader = csv.reader(lines, delimiter=separator[0], skipinitialspace=len(separator) > 1)
    try:
        yield from reader
    except csv.Error as error:
        raise VocabError(
            f"it has quoted cells, and line {reader.line_num:,} is not valid CSV ({error}).",
            f"fix or remove that line, or {WHOLE_LINES}.",
        ) from None


def _without_end_spaces(text: str) -> str:
    """An editor may leave spaces after the quote that closes each line."""
    if " \n" not in text or '"\n' in text:
        return text
    return re.sub('" +(?=\n|\\Z)', '"', text)


def _aligned(line: str, before: int, after: int) -> list[str] | None:
    left: list[str] = []
    right: list[str] = []
    rest = line
    for _ in range(before):
        cell, _, rest = rest.lstrip(" \t").replace("\t", " ", 1).partition(" ")
        left.append(cell)
    for _ in range(after):
        head, space, cell = rest.rstrip(" \t").replace("\t", " ").rpartition(" ")
        if not space:
            return None
        rest = rest[: len(head)]
        right.insert(0, cell)
    if not rest and not after:
        return None
    return [*left, rest.strip(" \t") or rest, *right]


def has_csv_quoting(text: str, separator: str) -> bool:
    """Whether its double quotes are a CSV writer's. With no separator, it has one column."""
    mark = separator[:1]
    if '"' not in text or separator not in ("", "\t", " ", ",", ";", "|", ", ", "; "):
        return False
    opening = f'"(?<![^{separator}\n]")'
    # A cell may hold a line break, but what runs on through other rows is two tokens with a quote.
    broken = f'[^"{mark}]*(?:""[^"{mark}]*)*' if mark else r"\s+"
    cell = rf'{opening}([^"\n]*(?:""[^"\n]*)*|{broken})"(?![^{mark}\n])'
    text = _without_end_spaces(text)
    rest, quoted = re.subn(cell, "", text)
    if mark in (",", ";"):
        return quoted > 0 and not re.search(opening, rest)
    if '"' in rest:
        return False
    # Most such files are not CSV, so a writer must have had a reason, or have quoted every row.
    if quoted >= max(text.strip("\n").count("\n"), thresholds.LEAST_LINES_FOR_A_PATTERN):
        return True
    return any(re.search(f'[",;\n{mark}]', match[1]) for match in re.finditer(cell, text))


def without_yaml_quotes(tokens: Sequence[str]) -> list[str]:
    """YAML quotes a token that starts with a quote, so one that is left open shows other text."""
    if any(len(t) < 2 or t[-1] != t[0] for t in tokens if t.startswith(("'", '"'))):
        return list(tokens)
    return [_unquoted(token) if token.startswith(("'", '"')) else token for token in tokens]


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
