"""Finds a table's layout in its first lines: by the user's word, by a header, or by content."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple, Optional

from vocabbridge.core import thresholds
from vocabbridge.vocabs.guessing.text.misreadings import TOKEN_TITLES, mostly
from vocabbridge.vocabs.kit.name_patterns import COUNTS_NAME
from vocabbridge.vocabs.kit.reading import MOST_FIELDS
from vocabbridge.vocabs.kit.special_tokens import is_conventional
from vocabbridge.vocabs.kit.text_columns import (
    NUMBER,
    SPACES,
    Dialect,
    each_line,
    has_csv_quoting,
)

# Any number of columns
_OF_TABLES = ("\t", SPACES, ", ", ",", "; ", ";", " | ", " ||| ")
# A token and one number
_OF_PAIRS = (" : ", ": ", ":", " = ", " -> ", " => ", "\u3000")
# Tags such as Person=3 have these, so they separate only under a header or beside ids in order.
_DOUBTFUL = ("|", "=")
_CUT_BESIDE_A_SEPARATOR = re.compile(r"(?s).*([,;:]| [=|]| [-=]>| \|\|\|)|([:=|]|[-=]>|\|\|\|) .*")

# Of each kind of title, the surest come first.
_ID_TITLES = (
    re.compile(r"(?i)((token|word|vocab|char|label)[_ ]?)?ids?"),
    re.compile(r"(?i)(token|word|vocab|char|label)[_ ]?(idx|index)"),
    re.compile(r"(?i)idx|ix|index|indices"),
    re.compile(r"(?i)\w*[_ ](ids?|idx|ix|index|indices)"),
)
_COUNT_TITLES = (
    re.compile(r"(?i)((token|word)[_ ]?)?counts?|cnt|n"),
    re.compile(r"(?i)freq(uency)?"),
    re.compile(rf"(?i)[\w ]*({COUNTS_NAME.pattern.removeprefix('(?i)')})[\w ]*"),
)
# What pandas calls its index, before and after it has read the file again
INDEX_TITLE = re.compile(r"|Unnamed: 0(\.[0-9]+)?")
_MISSING = re.compile(r"(?i) *(|nan?|n/a|#n/a|none|null|-) *")

_Grid = list[Optional[list[str]]]


class Layout(NamedTuple):
    dialect: Dialect
    # token, id, count or -; `number` for one of no known meaning, and `text` for a possible token
    names: tuple[str, ...]
    # The rows above the table, of which the last is the header if there are titles.
    start: int = 0
    titles: tuple[str, ...] = ()

    @property
    def is_named(self) -> bool:
        """Whether a header says what a column holds."""
        return _known_titles(self.titles) > 0

    def fitted(self, row: list[str]) -> list[str] | None:
        before = self.names.index("token")
        # A spreadsheet may leave out the empty cells at the end of a row.
        if self.dialect.separator != SPACES and set(self.names[len(row) :]) == {"-"}:
            row = row + [""] * (len(self.names) - len(row))
        return self.dialect.fitted(row, before, len(self.names) - before - 1)

    def accepts(self, name: str, cell: str) -> bool:
        """Whether a row may have this cell. The column that gives the order must be whole."""
        if name in ("token", "text", "-") or self.dialect.number.fullmatch(cell):
            return True
        if name == "count":
            return "id" in self.names and _MISSING.fullmatch(cell) is not None
        return name == "number" and ("id" in self.names or "count" in self.names)

    def data(self, row: list[str]) -> list[str] | None:
        """A row's cells, if it is one of the table's."""
        cells = self.fitted(row)
        return cells if cells and all(map(self.accepts, self.names, cells)) else None


class _Fit(NamedTuple):
    layout: Layout
    rows: int

    def rank(self) -> tuple[bool, int, bool]:
        return self.layout.is_named, self.rows, bool({"id", "count"} & set(self.layout.names))


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip(" \t,;")


def find_layout(
    text: str, stated: tuple[str, ...] | None, *, is_asked: bool, is_literal: bool = False
) -> Layout | None:
    """`is_asked` says that it is a table, and `is_literal` that quotes are part of its tokens."""
    filled = (line for line in each_line(text) if not is_blank([line]))
    sample = list(islice(filled, thresholds.COLUMN_SAMPLE))
    fits: list[_Fit] = []
    for separator in (*_OF_TABLES, *_OF_PAIRS, *_DOUBTFUL):
        lines = sum(separator in line for line in sample)
        if lines and (len(separator) == 1 or 2 * lines >= len(sample)):
            dialect = Dialect(separator, not is_literal and has_csv_quoting(text, separator))
            # A CSV writer that puts a space after its separator does so on every line.
            is_uneven = lines < thresholds.MOST_SHARE_WITHOUT_A_PATTERN * len(sample)
            if dialect.has_quoting and len(separator) > 1 and is_uneven:
                continue
            fits += _fits(dialect, _first_rows(dialect, text), stated, is_asked=is_asked)
    return max(fits, key=_Fit.rank).layout if fits else None


def _fits(
    dialect: Dialect, rows: list[list[str]], stated: tuple[str, ...] | None, *, is_asked: bool
) -> list[_Fit]:
    """The widest layouts that fit. A narrower one would hide a broken row inside a token."""
    fits: list[_Fit] = []
    for grid in _grids(dialect, rows):
        layout = _layout_of(dialect, rows, grid, stated)
        if layout is None or (fits and len(layout.names) < len(fits[0].layout.names)):
            continue
        data = [cells for row in _body(rows, layout) if (cells := layout.data(row))]
        if _is_table(layout, data, rows, is_asked=is_asked, is_stated=stated is not None):
            fits.append(_Fit(layout, len(data)))
    return fits


def _first_rows(dialect: Dialect, text: str) -> list[list[str]]:
    rows, filled = [], 0
    for row in dialect.rows(text):
        rows.append(row)
        filled += not is_blank(row)
        if filled == thresholds.COLUMN_SAMPLE:
            break
    return rows


def _body(rows: list[list[str]], layout: Layout) -> list[list[str]]:
    return [row for row in rows[layout.start :] if not is_blank(row)]


def _grids(dialect: Dialect, rows: list[list[str]]) -> Iterator[_Grid]:
    """The rows at each width that they may have, the widest first. None is a row of another."""
    split = [None if is_blank(row) else dialect.cells(row) for row in rows]
    widths = Counter(len(cells) for cells in split if cells and len(cells) > 1)
    if not widths:
        return
    usual = widths.most_common(1)[0][0]
    if usual > MOST_FIELDS:  # Running text, with few line breaks or none
        return
    if dialect.separator not in _OF_PAIRS:
        yield [cells if cells and len(cells) == usual else None for cells in split]
    # Tokens themselves often hold these separators.
    if dialect.separator in (SPACES, *_OF_PAIRS):
        for width in (3, 2) if dialect.separator == SPACES and usual > 2 else (2,):
            for before in range(width):
                after = width - before - 1
                yield [None if is_blank(r) else dialect.fitted(r, before, after) for r in rows]


def _layout_of(
    dialect: Dialect, rows: list[list[str]], grid: _Grid, stated: tuple[str, ...] | None
) -> Layout | None:
    start = _below_header(dialect, rows, grid)
    titles = tuple(cell.strip() for cell in grid[start - 1] or ()) if start else ()
    columns = list(zip(*filter(None, grid[start:])))
    if all(map(is_blank, columns)):
        return None
    if stated is None:
        names = _names(dialect, columns, titles or ("",) * len(columns))
    elif len(stated) <= len(columns) and all(map(is_blank, columns[len(stated) :])):
        names = stated + ("-",) * (len(columns) - len(stated))
    else:
        return None
    if not titles and stated is None:
        return Layout(dialect, names)
    layout = Layout(dialect, tuple("-" if n == "text" else n for n in names), start, titles)
    if names.count("text") and not _best_title(titles, TOKEN_TITLES, [names.index("token")]):
        return layout._replace(names=names)
    return layout


def _below_header(dialect: Dialect, rows: list[list[str]], grid: _Grid) -> int:
    """The place of the first row below the header, or 0."""
    filled = [place for place, row in enumerate(rows) if not is_blank(row)]
    top = {p: cells for p in filled[: thresholds.MOST_TITLE_LINES + 1] if (cells := grid[p])}
    has_index = _holds_numbers(dialect, [cells[0] for cells in filter(None, grid)][1:])
    headers = [
        place
        for place, cells in top.items()
        if _is_full(cells) and _could_be_titles(dialect, cells, has_index=has_index)
    ]
    if not headers:
        return 0
    known = max(headers, key=lambda place: _known_titles(top[place]))
    columns = zip(*filter(None, grid[known + 1 :]))
    if not any(_holds_numbers(dialect, cells) for cells in columns):
        # Any row of words could be a header, so only the first is, and only by its names.
        return known + 1 if known == headers[0] and _known_titles(top[known]) else 0
    if _known_titles(top[known]):
        return known + 1
    first = next((p for p, cells in top.items() if p not in headers and _is_full(cells)), -1)
    above = [place for place in headers if place < first]
    if not above or any(map(is_conventional, top[above[-1]])):
        return 0
    pairs = zip(top[above[-1]], top[first])
    titles = [title.strip() for title, cell in pairs if dialect.number.fullmatch(cell)]
    return above[-1] + 1 if all(title[:1].isalnum() for title in titles if title) else 0


def _could_be_titles(dialect: Dialect, cells: list[str], *, has_index: bool) -> bool:
    """Names, or the numbers that pandas gives to columns, where these could be no row's."""
    numerals = [cell for cell in cells if dialect.number.fullmatch(cell)]
    if not numerals:
        return dialect.separator != SPACES or all(cell.strip() for cell in cells[1:])
    is_over_index = cells[0] in ("", "index") and (has_index or len(cells) > 2)
    return is_over_index and numerals == list(map(str, range(len(numerals))))


def _is_full(cells: list[str]) -> bool:
    """A title above a spreadsheet's table has empty cells after it."""
    return any(cell.strip() for cell in cells[1:])


def _known_titles(titles: Sequence[str]) -> int:
    patterns = (*TOKEN_TITLES, *_ID_TITLES, *_COUNT_TITLES)
    return sum(any(pattern.fullmatch(title.strip()) for pattern in patterns) for title in titles)


def _best_title(
    titles: Sequence[str], patterns: Sequence[re.Pattern[str]], among: Sequence[int]
) -> list[int]:
    for pattern in patterns:
        if found := [place for place in among if pattern.fullmatch(titles[place])]:
            return found
    return []


def _names(
    dialect: Dialect, columns: list[tuple[str, ...]], titles: Sequence[str]
) -> tuple[str, ...]:
    used = [place for place, cells in enumerate(columns) if not is_blank(cells)]
    texts = [place for place in used if not _holds_numbers(dialect, columns[place])]
    token = _token_column(columns, titles, used, texts)
    names = ["-"] * len(columns)
    for place in used:
        names[place] = "text" if place in texts else "number"
    others = [place for place in used if place != token]
    ids = _best_title(titles, _ID_TITLES, others)
    if len(ids) == 1:
        names[ids[0]] = "id"
    for place in _best_title(titles, _COUNT_TITLES, [p for p in others if p not in ids])[:1]:
        names[place] = "count"
    names[token] = "token"
    return tuple(names)


def _holds_numbers(dialect: Dialect, cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell.strip()]
    numbers = sum(dialect.number.fullmatch(cell) is not None for cell in present)
    return numbers > thresholds.MOST_SHARE_OF_CHANCE_ROWS * len(present)


def _token_column(
    columns: list[tuple[str, ...]], titles: Sequence[str], used: list[int], texts: list[int]
) -> int:
    # Content comes before titles: pandas has put the title `word` over the counts of words.
    varied = [place for place in texts if _is_varied(columns[place])]
    if titled := _best_title(titles, TOKEN_TITLES, varied or range(len(columns))):
        return titled[0]
    untitled = [p for p in used if not _best_title(titles, (*_ID_TITLES, *_COUNT_TITLES), [p])]
    return max(
        varied or texts or untitled or used,
        key=lambda place: sum(not NUMBER.fullmatch(cell) for cell in columns[place]),
    )


def _is_varied(cells: Sequence[str]) -> bool:
    return len(set(cells)) > len(cells) * thresholds.MOST_VARIETY_OF_LABELS


def _is_table(
    layout: Layout, data: list[list[str]], rows: list[list[str]], *, is_asked: bool, is_stated: bool
) -> bool:
    separator, names = layout.dialect.separator, layout.names
    tokens = [cells[names.index("token")] for cells in data]
    has_numbers = not {"id", "count", "number"}.isdisjoint(names)
    if separator == SPACES and _is_cut_wrongly(tokens):
        return False
    if separator != SPACES and _known_titles(layout.titles) > 1:
        return True
    if len(data) <= thresholds.MOST_SHARE_OF_CHANCE_ROWS * len(_body(rows, layout)):
        return False
    if is_stated:
        return True
    if not has_numbers:
        return layout.is_named and separator in ("\t", ",", ";") and "text" not in names
    if separator == SPACES and ("text" in names or ("-" in names and not layout.is_named)):
        return False
    if layout.is_named:
        return True
    # Labels such as "class 1" and numbers such as "1,000" are tokens, not columns.
    is_numeric = separator not in ("\t", SPACES) and all(map(NUMBER.fullmatch, tokens))
    if separator in _DOUBTFUL or (is_numeric and not layout.titles):
        return len(data) >= thresholds.LEAST_ORDERED_RUN and any(
            map(_counts_the_rows, zip(*data[1:]))
        )
    return is_asked or "text" in names or _is_varied(tokens)


def _is_cut_wrongly(tokens: list[str]) -> bool:
    """In "the, 5" the comma separates, and the space only follows it."""
    marks = ["\t" in t or _CUT_BESIDE_A_SEPARATOR.fullmatch(t) is not None for t in tokens]
    return mostly(marks) or (len(marks) > 1 and all(marks))


def _counts_the_rows(cells: Sequence[str]) -> bool:
    starts = range(thresholds.USUAL_FIRST_ID + 2)
    return any(all(map(str.__eq__, cells, map(str, count(start)))) for start in starts)
