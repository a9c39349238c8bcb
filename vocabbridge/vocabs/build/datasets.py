"""Labelled data, of which only some columns are text: CSV, TSV, JSON, CoNLL and fastText's."""

from __future__ import annotations

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from vocabbridge.core import limits, thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note, with_readings
from vocabbridge.core.shell import shell_line
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.kit.text_columns import NUMBER

_SEPARATORS = ("\t", ",", ";", " ||| ", "|")
_TITLE = re.compile(r"[^\W\d][\w:/#()-]*( [\w:/#()-]+){0,2}")
_USUAL_TITLE = re.compile(
    r"(?i)(\w+[_ ])?(text|sentence|review|tweet|comment|content|title|question|answer|message"
    r"|phrase|premise|hypothesis|src|source|tgt|trg|target|label|class|category|sentiment|tag|id"
    r"|index)s?_?[0-9]?"
)
# Such as NNP, B-per and O, or what CoNLL-U has in its last column
_TAG = re.compile(r"[BIESLU]-\S+|[A-Z][-A-Z$0-9|_]*|_|\w+=\S+")
# A document's start, and CoNLL-U's rows for a contraction or for a word that is not in the text
_NO_WORD = re.compile(r"-DOCSTART-|[0-9]+[-.][0-9]+\t.*(\t.*){8}")
_FASTTEXT = "__label__"
# The labels that start a line: fastText's, a digit as in SST, or TREC's pair of classes
_LEADING_LABELS = re.compile(rf"\s*((?:{_FASTTEXT}\S+ +(?:, +)?)+|[-+]?[0-9] |[A-Z]+:[a-z]+ )(.*)")
_JSON_LIST_START = re.compile(r'\s*\[\s*(?=\{\s*")')
_END = "\x1a"
_MOST_LISTED = 12


class Dataset(NamedTuple):
    """A layout, and the first rows by it. `separator` is None for spaces."""

    kind: Literal["table", "CoNLL file", "labelled text file", "JSON Lines file", "JSON list"]
    separator: str | None
    rows: list[Any]
    has_quoting: bool = False

    @property
    def is_json(self) -> bool:
        return self.kind in ("JSON Lines file", "JSON list")


def find_dataset(lines: list[str], titles: Sequence[str], suffix: str) -> Dataset | None:
    """The layout of a file's first lines, or None for plain text.

    `titles` are the columns that were asked for, and `suffix` is that of the file's name.
    """
    filled = [line for line in lines if line.strip()][: thresholds.COLUMN_SAMPLE]
    if not filled:
        return None
    if json_dataset := _as_json(filled, is_asked=bool(titles)):
        return json_dataset
    if conll := _as_conll(filled, has_blanks=len(filled) < len(lines)):
        return conll
    labelled = _as_labelled_text(filled)
    if labelled and labelled.rows[0][0].startswith(_FASTTEXT):  # Its text may have any commas.
        return labelled
    tables = [_as_table(lines, separator) for separator in _SEPARATORS]
    for table in tables:
        if _is_table(table, is_asked=bool(titles) or suffix in (".csv", ".tsv")):
            return table
    if labelled:
        return labelled
    # A table of one column, or one whose first rows are few or uneven
    named = [table for table in tables if _header_row(table.rows, titles) is not None]
    if named:
        return max(named, key=lambda table: (_usual_width(table.rows), table.separator == ","))
    is_titled = suffix == ".csv" and _USUAL_TITLE.fullmatch(filled[0].strip('"'))
    return tables[1] if titles or is_titled else None


def _as_json(lines: list[str], *, is_asked: bool) -> Dataset | None:
    """A record on each line, or one list of records."""
    if not lines[0].lstrip().startswith(("{", "[")):
        return None
    records: list[Any] = []
    with suppress(ValueError, RecursionError):
        records = [json.loads(line) for line in lines[:2]]
    if len(records) > 1:
        return Dataset("JSON Lines file", None, records)
    kind: Literal["JSON Lines file", "JSON list"] = "JSON Lines file"
    text = "\n".join(lines)
    if start := _JSON_LIST_START.match(text):
        with suppress(ValueError, RecursionError):
            kind, records = "JSON list", [json.JSONDecoder().raw_decode(text, start.end())[0]]
    # Saved counts and vocabularies have these shapes too, so only a sentence shows a dataset.
    if records and (is_asked or (start and _has_sentence(records[0]))):
        return Dataset(kind, None, records)
    return None


def _has_sentence(record: Any) -> bool:
    texts = (value for value in _fields(record).values() if type(value) is str)
    return any(text.count(" ") >= thresholds.LEAST_SPACES_IN_A_SENTENCE for text in texts)


def _as_labelled_text(lines: list[str]) -> Dataset | None:
    """A label and a sentence on each line, with only a space between them."""
    rows = [row for row in map(_split_labels, lines) if len(row) == 2]
    if len(rows) < thresholds.MOST_SHARE_WITHOUT_A_PATTERN * len(lines):
        return None
    labels, texts = zip(*rows)
    is_labelled = labels[0].startswith(_FASTTEXT) or (
        len(rows) >= thresholds.LEAST_SIZE_BEYOND_CHANCE
        # A file that is sorted by label starts with only one.
        and (len(set(labels)) > 1 or len(set(texts)) >= thresholds.LEAST_LONG_LIST)
        # A table of counts has one word after the number, and a row of ids has no letters.
        and 2 * sum(re.search(r"[^\W\d].* ", text) is not None for text in texts) > len(texts)
    )
    return Dataset("labelled text file", None, rows) if is_labelled else None


def _split_labels(line: str) -> list[str]:
    found = _LEADING_LABELS.fullmatch(line + " ")
    return [found[1].rstrip(", "), found[2].strip()] if found else [line]


def _fields(record: Any, prefix: str = "") -> dict[str, Any]:
    """A JSON record's values by title. One inside another has a title such as translation.en."""
    if type(record) is list:
        return {str(number): value for number, value in enumerate(record, 1)}
    fields: dict[str, Any] = {}
    for key, value in record.items() if type(record) is dict else ():
        is_nested = type(value) is dict and prefix.count(".") < limits.FIELD_NESTING.most
        fields.update(_fields(value, f"{prefix}{key}.") if is_nested else {prefix + key: value})
    return fields


def _as_conll(lines: list[str], *, has_blanks: bool) -> Dataset | None:
    """A word to a line with its tags, and a blank line after each sentence."""
    separator = "\t" if 2 * sum("\t" in line for line in lines) > len(lines) else None
    body = [line for line in lines if not _is_comment(line, separator) and not _NO_WORD.match(line)]
    rows = [line.split(separator) for line in body]
    width = _usual_width(rows)
    if width < 2 or len(rows) < thresholds.LEAST_LINES_FOR_A_PATTERN:
        return None
    if not _nearly_all(len(row) == width and " " not in "".join(row) for row in rows):
        return None
    if not any(_are_tags(cells) for cells in list(zip(*(r for r in rows if len(r) == width)))[1:]):
        return None
    # Sentences can be of one length and end alike, but a word and its tags have few capitals.
    is_text = separator is None and not has_blanks and all(line.isupper() for line in body)
    return None if is_text else Dataset("CoNLL file", separator, rows)


def _are_tags(cells: Sequence[str]) -> bool:
    """Punctuation is often its own tag."""
    tags = [_TAG.fullmatch(cell) is not None for cell in cells if re.search(r"\w", cell)]
    return 2 * len(tags) > len(cells) and _nearly_all(tags)


def _is_comment(line: str, separator: str | None) -> bool:
    if separator:
        return line.startswith("#") and separator not in line
    return re.match(r"# (\w+ ?[=:]|.*[a-z]{2} [a-z]{2})", line) is not None


def _as_table(lines: list[str], separator: str) -> Dataset:
    rows = _quoted_rows(lines, separator) if len(separator) == 1 else []
    if rows and not (separator == "\t" and any(map(_has_swallowed_rows, rows))):
        return Dataset("table", separator, rows, has_quoting=True)
    rows = [line.split(separator) for line in lines if line.strip()]
    return Dataset("table", separator, rows[: thresholds.COLUMN_SAMPLE])


def _quoted_rows(lines: list[str], separator: str) -> list[list[str]]:
    """The first rows, or none if it is no valid CSV."""
    rows: list[list[str]] = []
    try:
        with _long_cells():
            reader = csv.reader(_ended(lines), delimiter=separator, strict=separator == "\t")
            rows += islice(filter(_is_filled, reader), thresholds.COLUMN_SAMPLE)
    except csv.Error as error:
        if "unexpected end" not in str(error):  # The sample may stop inside a cell.
            return []
    return rows


def _is_table(table: Dataset, *, is_asked: bool) -> bool:
    rows, width = table.rows, _usual_width(table.rows)
    body = [row for row in rows if len(row) == width]
    columns = [cells for cells in zip(*body) if _is_filled(cells)]
    # Titles above the table are not rows.
    first = rows.index(body[0]) if body else 0
    below = rows[first if first <= min(thresholds.MOST_TITLE_LINES, len(body) // 2) else 0 :]
    if len(columns) < 2:
        return False
    if not _nearly_all(len(row) == width for row in below):
        # Text that was joined to its label without quotes has any number of cells.
        ends = ([row[end] if row[1:] else " " for row in rows[1:]] for end in (0, -1))
        return len(rows) >= thresholds.LEAST_SIZE_BEYOND_CHANCE and any(map(_are_labels, ends))
    if is_asked or (len(body) > 1 and _has_usual_titles(body[0])):
        return True
    if len(body) < thresholds.LEAST_LINES_FOR_A_PATTERN:
        is_label = _are_labels if table.separator == "\t" else _are_short_numbers
        return len(body) > 1 and any(map(is_label, columns))
    # In a sentence a space follows the mark, unless it stands inside a number.
    is_prose = re.compile(r"(?s).*\n .*|.*[0-9]\n[0-9]{3}\b.*").fullmatch
    in_prose = sum(is_prose(f"{row[0][-1:]}\n{row[1][:4]}") is not None for row in body)
    has_numbers = any(_nearly_all(map(_is_number, cells[1:])) for cells in columns)
    return table.separator == "\t" or 2 * in_prose < len(body) or has_numbers


def _are_labels(cells: Sequence[str]) -> bool:
    if not _nearly_all(re.fullmatch(r"[-+.\w]+", cell) is not None for cell in cells):
        return False
    is_few = len(set(cells)) <= len(cells) * thresholds.MOST_VARIETY_OF_LABELS
    return is_few or all(map(_is_number, cells))


def _are_short_numbers(cells: Sequence[str]) -> bool:
    return all(re.fullmatch("-?[0-9]{1,2}", cell) for cell in cells)


def _has_usual_titles(row: list[str]) -> bool:
    names = [cell.strip() for cell in row if cell.strip()]
    return all(map(_TITLE.fullmatch, names)) and any(map(_USUAL_TITLE.fullmatch, names))


def _is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def _is_filled(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells))


def _nearly_all(answers: Iterable[bool]) -> bool:
    counts = Counter(answers)
    return counts[True] >= thresholds.MOST_SHARE_WITHOUT_A_PATTERN * sum(counts.values()) > 0


def _usual_width(rows: list[list[str]]) -> int:
    """Of two widths that are as common, the later, since a title comes first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0] if rows else 0


def _header_row(rows: list[list[str]], columns: Sequence[str]) -> int | None:
    """The place of the row that has all the titles among `columns`, if there are any."""
    titles = {_folded(column) for column in columns if not column.isdecimal()}
    top = enumerate(rows[: thresholds.MOST_TITLE_LINES + 1] if titles else ())
    return next((place for place, row in top if titles <= set(map(_folded, row))), None)


def _folded(title: str) -> str:
    return title.strip().casefold()


def _starts_with_header(rows: list[list[str]]) -> bool | None:
    """None where the first row may be either."""
    first = [cell.strip() for cell in rows[0]]
    columns = list(zip(*(row for row in rows[1:] if len(row) == len(first))))
    if first[1:] == list(map(str, range(len(first) - 1))) and not first[0]:
        return True  # pandas' numbers, over its index
    if not columns or not all(_TITLE.fullmatch(title) for title in first if title):
        return False
    if any(title and _nearly_all(map(_is_number, cells)) for title, cells in zip(first, columns)):
        return True
    # A label that comes again is no title, unless files with headers were joined.
    if any(title in cells for title, cells in zip(first, columns) if title):
        return rows[0] in rows[1:] and _has_usual_titles(first)
    if _has_usual_titles(first):
        return True
    is_over_sentences = any(_nearly_all(" " in cell.strip() for cell in c) for c in columns)
    return None if is_over_sentences and not any(" " in title for title in first) else False


def columns_error(dataset: Dataset, fact: str | None = None) -> VocabError:
    """The refusal that lists the columns."""
    rows = dataset.rows
    if dataset.is_json:
        columns = _fields(rows[0])
    else:
        rows = [row for row in rows if len(row) == _usual_width(rows)] or [[]]
        has_header = dataset.kind == "table" and _starts_with_header(rows) is not False
        names = [title.strip() for title in rows[0]] if has_header else [""] * len(rows[0])
        titles = [
            name if _TITLE.fullmatch(name) else str(number) for number, name in enumerate(names, 1)
        ]
        columns = dict(zip(titles, rows[has_header]))
    readings = {
        shell_line("--text-column", title): f"such as {short_repr(value)}"
        for title, value in islice(columns.items(), _MOST_LISTED)
    }
    if fact is None:
        fact = f"it is a {dataset.kind} of {counted(len(columns), 'column')}, and not all are text."
        readings["--from text"] = "count whole lines, with any labels"
    return VocabError(with_readings(fact, readings))


def text_cells(
    dataset: Dataset,
    lines: Iterable[str],
    columns: Sequence[str],
    notes: list[Note],
    *,
    skipped: int,
    has_only_text: bool,
) -> Iterator[str | list[str]]:
    """Each row's text, or its tokens where the file has split it.

    `lines` start below the `skipped` ones. With `has_only_text`, no row is passed over.
    """
    if dataset.is_json:
        return _json_cells(dataset, _json_records(dataset, lines, skipped), columns)
    header = _header_row(dataset.rows, columns)
    places = _places(dataset, [] if header is None else dataset.rows[header], columns)
    if header is None and dataset.kind == "table" and not has_only_text:
        # The user who skips lines has skipped the header, unless one is plainly left.
        has_header = _starts_with_header(dataset.rows)
        if has_header is None and not skipped:
            readings = {"--skip-lines 1": "it is a header", "--from text": "it is text"}
            fact = f"its first row, {examples(dataset.rows[0])}, may be a header."
            raise VocabError(with_readings(fact, readings))
        if has_header:
            header = 0
            message = f"its first row, {examples(dataset.rows[0])}, is taken as a header."
            notes.append(Note("header", message, "info"))
    if dataset.kind == "CoNLL file":
        rows = _conll_rows(dataset, enumerate(lines, skipped + 1), has_only_text=has_only_text)
    else:
        rows = _table_rows(dataset, lines, skipped)
    return _cells(dataset, rows, places, header)


def _places(dataset: Dataset, titles: list[str], columns: Sequence[str]) -> list[int]:
    places = []
    for column in columns:
        exact = [place for place, title in enumerate(titles) if title == column]
        found = exact or [p for p, title in enumerate(titles) if _folded(title) == _folded(column)]
        if column.isdecimal():
            width = len(titles) or _usual_width(dataset.rows)
            found = [place for place in range(width) if str(place + 1) == column]
        if len(found) != 1:
            number = "several columns" if found else "no column"
            raise columns_error(dataset, f"it has {number} {short_repr(column)}.")
        places += found
    return places


def _cells(
    dataset: Dataset, rows: Iterator[tuple[int, list[str]]], places: list[int], header: int | None
) -> Iterator[str | list[str]]:
    titles = None if header is None else dataset.rows[header]
    width = len(titles) if titles else _usual_width(dataset.rows)
    is_split = dataset.kind == "CoNLL file"
    for number, row in islice(rows, 0 if header is None else header + 1, None):
        if len(row) != width and (len(row) < width or _is_filled(row[width:])):
            raise VocabError(
                f"its rows have {counted(width, 'cell')}, but line {number:,} has {len(row):,}:"
                f" {short_repr((dataset.separator or ' ').join(row))}.",
                "fix that row. For lines above the table, add --skip-lines N.",
            )
        if row != titles:  # Files that were joined repeat their header.
            for place in places:
                yield [row[place]] if is_split else row[place]


def _conll_rows(
    dataset: Dataset, lines: Iterable[tuple[int, str]], *, has_only_text: bool
) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        is_skipped = not line.strip() or (not has_only_text and _NO_WORD.match(line))
        if not is_skipped and not (line[0] == "#" and _is_comment(line, dataset.separator)):
            yield number, line.split(dataset.separator)


def _table_rows(
    dataset: Dataset, lines: Iterable[str], skipped: int
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line."""
    if not dataset.has_quoting:
        rows = (
            (number, line.split(dataset.separator) if dataset.separator else _split_labels(line))
            for number, line in enumerate(lines, skipped + 1)
        )
        yield from (pair for pair in rows if _is_filled(pair[1]))
        return
    is_tab = dataset.separator == "\t"
    ended = _ended(chain(lines, [_END]))
    reader = csv.reader(ended, delimiter=dataset.separator or ",", strict=is_tab)
    number, problem = skipped + 1, "a quote is never closed"
    try:
        with _long_cells():
            for row in reader:
                if row == [_END]:
                    return
                is_one_line = skipped + reader.line_num == number
                if not is_one_line and (_END in row[-1] or (is_tab and _has_swallowed_rows(row))):
                    break
                if row and (row[0].strip() or _is_filled(row)):
                    yield number, row
                number = skipped + reader.line_num + 1
    except csv.Error as error:
        problem = str(error)
    raise VocabError(f"the row at line {number:,} is not valid CSV: {problem}.", "fix that row.")


def _ended(lines: Iterable[str]) -> Iterator[str]:
    # csv would end a row at a stray CR, which is whitespace to every other reader of ours.
    return (line.replace("\r", " ") + "\n" for line in lines)


def _has_swallowed_rows(row: list[str]) -> bool:
    """A sentence may start with a quote that it never closes."""
    return any("\n" in cell and "\t" in cell.partition("\n")[2] for cell in row)


@contextmanager
def _long_cells() -> Iterator[None]:
    """A cell can be a whole document, and csv's own limit is 131,072 characters."""
    before = csv.field_size_limit(limits.ROW_LENGTH.most)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _json_records(
    dataset: Dataset, lines: Iterable[str], skipped: int
) -> Iterator[tuple[int, Any]]:
    """Each record, with the number of its line or its place in the list."""
    if dataset.kind == "JSON list":
        yield from enumerate(_parse_json("\n".join(lines), "it"), 1)
        return
    for number, line in enumerate(lines, skipped + 1):
        if line.strip():
            yield number, _parse_json(line, f"line {number:,}")


def _parse_json(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise VocabError(f"{where} is not JSON: {error}.", "fix that line.") from None


def _json_cells(
    dataset: Dataset, records: Iterable[tuple[int, Any]], columns: Sequence[str]
) -> Iterator[str | list[str]]:
    titles = list(_fields(dataset.rows[0]))
    keys = [titles[place] for place in _places(dataset, titles, columns)]
    unit = "record" if dataset.kind == "JSON list" else "line"
    for number, record in records:
        for key in keys:
            fields = record if type(record) is dict and key in record else _fields(record)
            value = fields.get(key, fields)
            if type(value) is str or (type(value) is list and set(map(type, value)) <= {str}):
                yield value
            elif type(value) in (int, float):
                yield [str(value)]
            elif value is not None:
                raise VocabError(
                    f"{unit} {number:,} has no text or list of tokens under {short_repr(key)}.",
                    f"fix or remove that {unit}.",
                )
