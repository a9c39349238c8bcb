"""A text table's rows, which of its numbers are ids and counts, and the vocabulary they make."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from vocabbridge.core import thresholds
from vocabbridge.core.arguments import DeferredCounts, NumberedTokens
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note, with_readings
from vocabbridge.core.tokens import prefetched
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.guessing.text import misreadings
from vocabbridge.vocabs.guessing.text.layout import INDEX_TITLE, Layout, find_layout, is_blank
from vocabbridge.vocabs.kit.format import single_bundle
from vocabbridge.vocabs.kit.id_tables import (
    IdTable,
    as_ids,
    in_id_order,
    note_negative,
    reconcile,
    without_negative,
)
from vocabbridge.vocabs.kit.oddities import duplicates
from vocabbridge.vocabs.kit.reading import NoVocabularyError, ReadContext, wrong_content_error
from vocabbridge.vocabs.kit.rules import NO_RULE, Rule
from vocabbridge.vocabs.kit.special_tokens import is_conventional, with_guesses
from vocabbridge.vocabs.kit.text_columns import (
    GROUPED,
    NUMBER,
    SHOWN_NUMBER,
    SPACES,
    WHOLE_LINES,
    Dialect,
    check_lines,
    each_line,
    without_yaml_quotes,
)

_NAME_THEM = "name each column token, id, count or -, as in --columns={}."
_TEXT_TITLE = re.compile(r"(?i)(text|sentence|review|tweet|comment|content|message)s?")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
_SPECIALS_OF_ITS_OWN = ("<s>", "</s>", "<S>", "</S>", "<pad>", "<PAD>", "<unk>", "<UNK>", "[UNK]")
# Few enough that their lists are freed before the garbage collector is due.
_ROWS_PER_BLOCK = 250


class _Cells(NamedTuple):
    tokens: list[str]
    # By the column's place. A missing number is None.
    numbers: dict[int, list[Any]]
    # The tokens that had the separator in them, outside quotes.
    joined: list[str]


class TextTable(NamedTuple):
    tokens: list[str]
    ids: Sequence[int] | None
    # A missing count is None.
    counts: Sequence[Any] | None
    layout: Layout

    def counted_tokens(self) -> DeferredCounts | None:
        tokens, counts = self.tokens, self.counts
        if counts is None:
            return None
        return DeferredCounts(lambda: (p for p in zip(tokens, counts) if p[1] is not None))


def read_table(
    text: str,
    notes: list[Note],
    rule: Rule = NO_RULE,
    *,
    lone_number: str | None = None,
    is_literal: bool = False,
) -> TextTable | None:
    """The table, or None for text that has no columns. `text` starts below `rule.skip_lines`.

    `lone_number` says that it is a table, and whether one unnamed number is its `id` or `count`.
    With `is_literal`, a file as a framework writes it has no header and no quoting.
    """
    check_lines(text)
    if rule.columns == ("token",):
        return None
    layout = _find_layout(text, rule, is_asked=lone_number is not None, is_literal=is_literal)
    if layout is None:
        return None
    if lone_number is None and rule.columns is None and not layout.is_named:
        misreadings.refuse_vectors(text)
    if lone_number is None and rule.columns is None and _is_labelled_text(text, layout):
        hint = f"if it is a vocabulary after all, {_NAME_THEM.format(_example_names(layout))}"
        raise wrong_content_error("text", "it holds running text with labels, not tokens.", hint)
    if "text" in layout.names:
        raise _unnamed_columns_error(text, layout, "nothing shows which is the token")
    # A framework reads its own files, which have tabs or spaces, as they stand.
    is_literal = is_literal and layout.dialect.separator in ("\t", SPACES) and not layout.start
    notes += _header_notes(text, layout, rule.skip_lines)
    cells = _read_rows(text, layout, rule.skip_lines, notes, is_literal=is_literal)
    if not layout.start and not rule.skip_lines:
        layout = _without_default_header(cells, layout, rule, notes, is_literal=is_literal)
    ids, counts = _id_and_count_columns(text, cells, layout, lone_number, notes)
    table = TextTable(
        cells.tokens if is_literal else misreadings.without_editing_marks(cells.tokens),
        None if ids is None else _whole_ids(cells.tokens, cells.numbers[ids]),
        None if counts is None else cells.numbers[counts],
        layout,
    )
    if rule.columns is None:
        notes += _dropped_columns(layout, {ids, counts})
    if rule.columns is None and not is_literal:
        as_written = _columns_flag(layout, {ids: "id", counts: "count"})
        if not any(map(misreadings.is_title, layout.titles)) and "id" not in layout.names:
            notes += _guess_notes(table, lone_number, as_written)
        if ids is not None and layout.titles and layout.titles[ids].lower() == "rank":
            suffix = " --from counts" if table.counts else ""
            by_lines = _columns_flag(layout, {counts: "count"}) + suffix
            readings = {as_written: "they are the ids", by_lines: "the order of the lines, from 0"}
            fact = "it has ranks, and no column of ids."
            notes.append(Note("guessed-ids", with_readings(fact, readings), "error"))
        is_csv = layout.dialect.has_quoting or layout.is_named
        notes += misreadings.in_table(
            table.tokens, cells.joined, layout.dialect, as_written, is_csv=is_csv
        )
    return table if is_literal else _without_total(table, notes)


def _is_labelled_text(text: str, layout: Layout) -> bool:
    """Whether its titles or its sentences show a dataset.

    Sentences with only their ids may be a model's classes.
    """
    rows = islice(layout.dialect.rows(text), layout.start, layout.start + thresholds.COLUMN_SAMPLE)
    columns = list(zip(*filter(None, map(layout.fitted, rows))))
    # A table that names its tokens may have a column of examples or definitions.
    names_tokens = any(p.fullmatch(t) for p in misreadings.TOKEN_TITLES[:-1] for t in layout.titles)
    if names_tokens:
        return False
    has_labels = any(map(misreadings.LABEL_TITLE.fullmatch, layout.titles))
    if has_labels and any(map(_TEXT_TITLE.fullmatch, layout.titles)):
        return True
    if not any(map(table_shapes.are_sentences, columns)):
        return False
    others = [cells for cells in columns if not table_shapes.are_sentences(cells)]
    has_ids = len(others) == 1 and all(map(str.isdecimal, others[0]))
    return not (len(columns) == 2 and has_ids and len(set(others[0])) == len(others[0]))


def _columns_flag(layout: Layout, numbers: dict[int | None, str]) -> str:
    """The flag that states a layout, given the names of the columns of numbers that are read."""
    token = layout.names.index("token")
    names = ("token" if p == token else numbers.get(p, "-") for p in range(len(layout.names)))
    return f"--columns={','.join(names)}"


def _find_layout(text: str, rule: Rule, *, is_asked: bool, is_literal: bool) -> Layout | None:
    layout = find_layout(text, rule.columns, is_asked=is_asked)
    is_bare = layout and not layout.start and layout.dialect.separator in ("\t", SPACES)
    if is_literal and is_bare and rule.columns is None:
        layout = find_layout(text, None, is_asked=is_asked, is_literal=True) or layout
    if layout is None and rule.columns is not None:
        line = text.rstrip("\n").rpartition("\n")[2]
        raise VocabError(
            f"its rows, such as {short_repr(line)}, are not the {len(rule.columns)} columns"
            f" {','.join(rule.columns)}.",
            "name every column in order, with - for each that is to be ignored.",
        )
    if layout is None or layout.start:
        return layout
    # word2vec's habit of giving the size first
    first = next(each_line(text))
    return layout._replace(start=1) if first.isdigit() and not layout.data([first]) else layout


def _unnamed_columns_error(text: str, layout: Layout, doubt: str) -> VocabError:
    rows = islice(layout.dialect.rows(text), layout.start, None)
    row = next((row for row in rows if layout.data(row)), list(layout.titles))
    line = layout.dialect.separator.join(row)
    hint = _NAME_THEM.format(_example_names(layout))
    return NoVocabularyError(f"it has columns, as in {short_repr(line)}, and {doubt}.", hint)


def _example_names(layout: Layout) -> str:
    numbers = (name for name in ("id", "count") if name not in layout.names)
    names = (next(numbers, "-") if n == "number" else n.replace("text", "-") for n in layout.names)
    return ",".join(names)


def _header_notes(text: str, layout: Layout, skipped: int) -> list[Note]:
    top = list(islice(layout.dialect.rows(text), layout.start))
    rows = [row for row in top if not is_blank(row)]
    if not rows:
        return []
    *above, header = map(layout.dialect.separator.join, rows)
    if any(layout.data(row) for row in rows[:-1] if row[0] != "#" and not is_blank(row[1:])):
        fact = (
            f"above the header {short_repr(header)} it has {examples(above)}. If those are rows,"
            " move the header to the top."
        )
        readings = {f"--skip-lines {skipped + _count_lines(iter(top[:-1]))}": "they are a title"}
        return [Note("possible-header", with_readings(fact, readings), "error")]
    message = f"the line {short_repr(header)} is taken as a header"
    if above:
        message += f", and {examples(above)} above it as a title"
    return [Note("header", message + ".", "info")]


def _without_default_header(
    cells: _Cells, layout: Layout, rule: Rule, notes: list[Note], *, is_literal: bool
) -> Layout:
    """pandas numbers the columns that have no name, and such a header reads as a row."""
    first = {place: str(column[0]) for place, column in cells.numbers.items()}
    token = first[layout.names.index("token")] = cells.tokens[0]
    row = [first[place] for place in sorted(first)]
    has_index = row[0] in ("", "index") or misreadings.is_title(row[0])
    numerals = row[1:] if has_index else row
    if len(cells.tokens) < 3 or not numerals or numerals != list(map(str, range(len(numerals)))):
        return layout
    line = short_repr(layout.dialect.separator.join(row))
    is_out_of_place = any(map(_first_is_out_of_place, cells.numbers.values()))
    # The counts of a framework's file may be in any order.
    if is_out_of_place and not is_literal:
        notes.append(Note("header", f"the line {line} is the header that pandas writes.", "info"))
        for column in (cells.tokens, *cells.numbers.values()):
            del column[0]
        return layout._replace(start=1)
    # Digits come in a run, and Keras starts with the empty token.
    is_a_row = token.isalpha() or NUMBER.fullmatch(cells.tokens[1]) or cells.tokens[1] == "[UNK]"
    is_like_pandas = layout.dialect.separator in ("\t", ",", ";") and not is_a_row
    if is_like_pandas and rule.columns is None and (is_out_of_place or not is_literal):
        names = ["id" if _are_ids(column) else "count" for column in cells.numbers.values()]
        places = dict(zip(names, cells.numbers))
        as_written = _columns_flag(layout, {place: name for name, place in places.items()})
        notes.append(misreadings.possible_header(line, 1, as_written))
    return layout


def _first_is_out_of_place(numbers: list[Any]) -> bool:
    """Whether it repeats one of the ids below it, or is too low to head the counts."""
    first, rest = numbers[0], numbers[1:]
    if None in rest:
        return False
    if _are_ids(rest):
        return first in rest
    return first < rest[0] and _descends(rest) and rest[-1] < rest[0]


def _id_and_count_columns(
    text: str, cells: _Cells, layout: Layout, lone_number: str | None, notes: list[Note]
) -> tuple[int | None, int | None]:
    """The places of the ids and of the counts."""
    names, numbers = layout.names, cells.numbers
    ids = names.index("id") if "id" in names else None
    counts = names.index("count") if "count" in names else None
    unnamed = [place for place in numbers if names[place] == "number"]
    index = [p for p in unnamed if layout.titles and INDEX_TITLE.fullmatch(layout.titles[p])]
    others = [place for place in unnamed if place not in index]
    if ids is None and len(numbers) == 1 and unnamed and lone_number:
        is_id = lone_number == "id" and as_ids(numbers[unnamed[0]])
        return (unnamed[0], None) if is_id else (None, unnamed[0])
    if ids is None:
        # pandas writes its index whether or not that means anything.
        likely = [p for p in others if _are_ids(numbers[p])] or [
            p for p in index[-1:] if _are_ids(numbers[p])
        ]
        if len(likely) > 1:
            likely = _likeliest_ids([numbers[place] for place in likely], likely)
        is_open = len(others) > 1 and not layout.is_named
        if len(likely) > 1 or (is_open and (not likely or len(others) > 2)):
            raise _unnamed_columns_error(text, layout, "nothing shows which of them is the id")
        ids = likely[0] if likely else None
    rest = [place for place in others if place != ids]
    if counts is None and len(rest) == 1:
        counts = rest[0]
        if layout.is_named and not layout.titles[counts].isdigit():
            message = f"the column {short_repr(layout.titles[counts])} is taken as the counts."
            notes.append(Note("guessed-counts", message, "info"))
    return ids, counts


def _likeliest_ids(columns: list[list[Any]], places: list[int]) -> list[int]:
    """Of several that could be ids, the one in order, unless another could be nothing else."""
    if all(column == columns[0] for column in columns):
        return places[:1]
    rising = [place for place, column in zip(places, columns) if _rises(column)]
    others = [column for place, column in zip(places, columns) if place not in rising]
    return rising if rising and not any(0 in column for column in others) else places


def _rises(numbers: Sequence[Any]) -> bool:
    return all(map(operator.lt, numbers, islice(numbers, 1, None)))


def _descends(numbers: Sequence[Any]) -> bool:
    return all(map(operator.ge, numbers, islice(numbers, 1, None)))


def _are_ids(numbers: Sequence[Any]) -> bool:
    if set(map(type, numbers)) != {int}:
        return False
    if list(numbers[:2]) == [0, 1] and _rises(numbers):
        return True
    # Files of counts are sorted, the highest first.
    if len(numbers) > 1 and _descends(numbers):
        return all(map(operator.eq, reversed(numbers), count()))
    return table_shapes.look_like_ids(numbers)


def _whole_ids(tokens: list[str], ids: list[Any]) -> list[int]:
    if set(map(type, ids)) != {int}:
        token, index = next(pair for pair in zip(tokens, ids) if pair[1] % 1)
        raise VocabError(f"it gives {short_repr(token)} the id {index}, which is no whole number.")
    return ids


def _dropped_columns(layout: Layout, kept: set[int | None]) -> list[Note]:
    kept = {*kept, layout.names.index("token")}
    titles = layout.titles or ("",) * len(layout.names)
    dropped = [t for p, t in enumerate(titles) if p not in kept and not INDEX_TITLE.fullmatch(t)]
    message = f"it has {counted(len(dropped), 'other column')} ({examples(dropped)}), not read."
    return [Note("dropped-columns", message, "info")] if dropped else []


def _guess_notes(table: TextTable, lone_number: str | None, as_written: str) -> list[Note]:
    """Where the content decided, and could have been meant the other way."""
    ids = table.ids
    is_in_order = ids is not None and _rises(ids)
    if not is_in_order and len(table.tokens) > 1 and all(map(NUMBER.fullmatch, table.tokens)):
        fact = "every column holds numbers, and none is named as the tokens."
        names = as_written.removeprefix("--columns=").split(",")
        suffix = " --from counts" if ids is None and table.counts else ""
        readings = {as_written + suffix: f"the tokens are in column {names.index('token') + 1}"}
        if len(names) == 2:
            numbers = _to_numbers(table.tokens, has_thousands=False)
            other, suffix = ("id", "") if _are_ids(numbers) else ("count", " --from counts")
            swapped = (other if name == "token" else "token" for name in names)
            readings[f"--columns={','.join(swapped)}{suffix}"] = "they are in the other"
        return [Note("guessed-ids", with_readings(fact, readings), "error")]
    if ids is None or is_in_order or lone_number or table.counts is not None:
        return []
    is_sparse = min(ids) > 0 and max(ids) - min(ids) >= len(ids)
    if is_sparse and len(ids) < thresholds.LEAST_LONG_LIST:
        readings = {"--from dict": "they are ids", "--from counts": "they are counts"}
        fact = "its numbers could be counts, or ids with gaps."
        return [Note("guessed-ids", with_readings(fact, readings), "error")]
    return []


def _without_total(table: TextTable, notes: list[Note]) -> TextTable:
    tokens, ids, counts, layout = table
    summed = ids if counts is None else counts
    if summed is None or len(tokens) <= thresholds.LEAST_ORDERED_RUN + 1:
        return table
    if not _TOTAL.fullmatch(tokens[-1]) or None in summed or summed[-1] != sum(summed[:-1]):
        return table
    message = f"its last row, {short_repr(tokens[-1])}, is the sum of the others, and is left out."
    notes.append(Note("total-row", message, "info"))
    return TextTable(tokens[:-1], ids and ids[:-1], counts and counts[:-1], layout)


def read_vocab(text: str, context: ReadContext) -> Bundle | None:
    """The vocabulary of a table, for the formats `dict` and `counts`."""
    asked, rule = context.requested_format, context.rule
    notes: list[Note] = []
    lone_number = None if asked is None else {"dict": "id"}.get(asked, "count")
    table = read_table(text, notes, rule, lone_number=lone_number, is_literal=asked == "counts")
    if table is None:
        return None
    counts = table.counted_tokens()
    if table.ids is None:
        vocab = Vocab(context.by_position(table.tokens), counts=counts)
        is_open = asked is None and counts is not None and not rule.states_ids
        is_open = is_open and not any(note.code == "guessed-ids" for note in notes)
        # Programs put their specials in front of a file of counts, unless it starts with them.
        if is_open and not is_conventional(vocab.tokens[0]):
            notes.append(_line_order_note(vocab, table.layout))
        else:
            readings = {"--from counts": "each encodes to its first id"}
            notes += misreadings.duplicate_notes(vocab, None if asked else readings)
        name = "lines" if counts is None else "counts"
    else:
        vocab = _by_id(IdTable(table.tokens, table.ids), counts, notes)
        name = "dict" if counts is None else "counts"
    return single_bundle(with_guesses(vocab, notes), asked or name, notes)


def _by_id(table: IdTable, counts: DeferredCounts | None, notes: list[Note]) -> Vocab:
    table, negative = without_negative(table)
    unk_id = note_negative(negative, notes)
    is_in_order = all(map(operator.eq, table.ids, count()))
    listed = tuple(table.tokens if is_in_order else in_id_order(table))
    ids = dict(zip(prefetched(table.tokens), table.ids))
    if len(ids) == len(table.ids) == len(listed) - listed.count(None):
        return Vocab(NumberedTokens(listed, ids), counts=counts, unk_id=unk_id)
    return reconcile(listed, table, notes).vocab(counts=counts, unk_id=unk_id)


def _line_order_note(vocab: Vocab, layout: Layout) -> Note:
    fact = (
        "it has tokens and counts, and programs give such a file different ids. For a program of"
        " your own, --prepend names the tokens that it put in front."
    )
    readings = {"--from counts": "the order of the lines, from 0"}
    if not duplicates(vocab) and not any(token in vocab for token in _SPECIALS_OF_ITS_OWN):
        readings["--from fairseq"] = "fairseq's dict.txt"
        readings["--from opennmt-text"] = "OpenNMT-py 3"
        readings["--from opennmt-2-source"] = "OpenNMT-py 2, for a source"
        readings["--from opennmt-2-target"] = "OpenNMT-py 2, for a target or a shared one"
        if layout.dialect.separator == SPACES and not layout.start and layout.names[0] == "token":
            readings["--from pointer-generator"] = "the pointer-generator summariser"
    return Note("ids-from-line-order", with_readings(fact, readings), "error")


def _read_rows(
    text: str, layout: Layout, skipped: int, notes: list[Note], *, is_literal: bool
) -> _Cells:
    """`skipped` is the number of the file's lines above `text`."""
    reader = _RowReader(text, layout, skipped)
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
        column = numbers[place]
        has_thousands = _has_thousands(column)
        is_spare = layout.is_named and layout.names[place] == "number"
        if has_thousands is None and not is_literal and not is_spare:
            fact = (
                f"the dot in {short_repr(next(filter(_is_grouped, column)))} may mark thousands or"
                " a fraction. Save the table with plain numbers."
            )
            kept = {p: "id" for p in numbers if p != place and _are_ids(numbers[p])}
            readings = {_columns_flag(layout, dict(islice(kept.items(), 1))): "leave them out"}
            notes.append(Note("guessed-thousands", with_readings(fact, readings), "error"))
        numbers[place] = _to_numbers(column, has_thousands=bool(has_thousands))
    if layout.dialect.separator == ": ":
        tokens = without_yaml_quotes(tokens)
    return _Cells(tokens, numbers, joined)


class _RowReader:
    def __init__(self, text: str, layout: Layout, skipped: int) -> None:
        self._text, self._layout, self._skipped = text, layout, skipped
        self._token = layout.names.index("token")
        self._done = layout.start
        self._is_mixed = layout.dialect == Dialect(SPACES) and "\t" in text
        numbers = [p for p, name in enumerate(layout.names) if name in ("id", "count", "number")]
        self.cells = _Cells([], {place: [] for place in numbers}, [])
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
        number = self._skipped + 1 + _count_lines(islice(rows, place))
        line = layout.dialect.separator.join(next(rows))
        what = "a token and a number" if self.cells.numbers else f"{len(layout.names)} cells"
        hint = "fix or remove that line"
        rows = layout.dialect.rows(self._text)
        top = list(islice(rows, 2 * thresholds.MOST_TITLE_LINES))
        first = next((at for at, row in enumerate(top) if layout.data(row)), 0)
        if first > place and not layout.titles:
            above = self._skipped + _count_lines(iter(top[:first]))
            hint = f"if the table starts below it, add --skip-lines {above}; or fix that line"
        return VocabError(
            f"most of its lines have {what}, but line {number:,} is {short_repr(line)}.",
            f"{hint}, or {WHOLE_LINES}.",
        )


def _count_lines(rows: Iterator[list[str]]) -> int:
    """A quoted cell may hold line breaks."""
    return sum(1 + "".join(row).count("\n") for row in rows)


def _are_digits(cells: Sequence[str]) -> bool:
    digits = "".join(cells)
    if not (digits.isascii() and digits.encode().isdigit() and all(cells)):
        return False
    return max(map(len, cells)) <= thresholds.MOST_DIGITS


def _to_numbers(column: list[Any], *, has_thousands: bool) -> list[Any]:
    """Numbers for its text. Those of a column that are all whole, such as 3.0, become integers."""
    if has_thousands:
        column = [re.sub("[^0-9]", "", c) if _is_grouped(c) else c for c in column]
    values = [_to_number(cell) if type(cell) is str else cell for cell in column]
    if all(value.is_integer() for value in values if type(value) is float):
        return [int(value) if type(value) is float else value for value in values]
    return values


def _is_grouped(cell: object) -> bool:
    return isinstance(cell, str) and GROUPED.fullmatch(cell) is not None


def _has_thousands(column: list[Any]) -> bool | None:
    """Whether 3,500 and 3.500 are thousands, or None if they may as well be fractions."""
    marked = [cell for cell in column if type(cell) is str and ("." in cell or "," in cell)]
    if not marked or not all(map(_is_grouped, marked)):  # Fractions have other lengths too.
        return False
    if "," in marked[0] or any(cell.count(".") > 1 for cell in marked):
        return True
    if len(marked) == len(column):
        return None
    # Beside 12, a fraction would be written 3.5, or else 12 as 12.000. Falling counts can object.
    as_thousands, as_fractions = (
        [n for n in _to_numbers(column, has_thousands=choice) if n is not None]
        for choice in (True, False)
    )
    return _descends(as_thousands) or not _descends(as_fractions)


def _to_number(cell: str) -> float | None:
    if not SHOWN_NUMBER.fullmatch(cell):
        return None
    plain = re.sub("[' \xa0\u202f]", "", cell).replace(",", ".") if not cell.isdigit() else cell
    if plain.count(".") > 1:
        return int(plain.replace(".", ""))
    return int(plain) if plain.lstrip("+-").isdigit() else float(plain)
