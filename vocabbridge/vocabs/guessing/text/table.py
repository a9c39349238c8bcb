"""A text table's tokens, ids and counts, and the vocabulary that they make."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from vocabbridge.core import thresholds
from vocabbridge.core.arguments import DeferredCounts, NumberedTokens
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import prefetched
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.guessing.text import misreadings
from vocabbridge.vocabs.guessing.text.layout import INDEX_TITLE, Layout, find_layout, is_blank
from vocabbridge.vocabs.guessing.text.rows import Cells, read_rows
from vocabbridge.vocabs.kit.format import single_bundle
from vocabbridge.vocabs.kit.id_tables import (
    IdTable,
    as_ids,
    in_id_order,
    note_negative,
    reconcile,
    without_negative,
)
from vocabbridge.vocabs.kit.reading import NoVocabularyError, ReadContext
from vocabbridge.vocabs.kit.rules import NO_RULE, Rule
from vocabbridge.vocabs.kit.special_tokens import is_conventional, with_guesses
from vocabbridge.vocabs.kit.text_columns import NUMBER, SPACES, check_lines, each_line

_NAME_THEM = "name each column token, id, count or -, as in --columns={}."
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
_SPECIALS_OF_ITS_OWN = ("<s>", "</s>", "<S>", "</S>", "<pad>", "<PAD>", "<unk>", "<UNK>", "[UNK]")


class TextTable(NamedTuple):
    tokens: list[str]
    ids: Sequence[int] | None
    # A missing count is None.
    counts: Sequence[Any] | None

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
    layout = _layout(text, rule, is_asked=lone_number is not None, is_literal=is_literal)
    if layout is None:
        return None
    if lone_number is None and rule.columns is None and not layout.is_named:
        misreadings.refuse_vectors(text)
    if "text" in layout.names:
        raise _unnamed(text, layout, "nothing shows which is the token")
    notes += _header_notes(text, layout)
    cells = read_rows(text, layout, rule.skip_lines, notes)
    is_stated = is_literal or rule.columns is not None
    if not layout.start and not rule.skip_lines:
        layout = _without_default_header(cells, layout, notes, is_stated=is_stated)
    ids, counts = _meanings(text, cells, layout, lone_number, notes)
    if rule.columns is None:
        notes += _dropped_columns(layout, {ids, counts})
    table = TextTable(
        cells.tokens,
        None if ids is None else _whole(cells.tokens, cells.numbers[ids]),
        None if counts is None else cells.numbers[counts],
    )
    if (
        not is_stated
        and not any(map(misreadings.is_title, layout.titles))
        and "id" not in layout.names
    ):
        notes += _guess_notes(table, lone_number)
    notes += misreadings.in_table(cells.tokens, cells.joined, layout.dialect)
    return table if is_literal else _without_total(table, notes)


def _layout(text: str, rule: Rule, *, is_asked: bool, is_literal: bool) -> Layout | None:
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


def _unnamed(text: str, layout: Layout, doubt: str) -> VocabError:
    rows = islice(layout.dialect.rows(text), layout.start, None)
    row = next((row for row in rows if layout.data(row)), list(layout.titles))
    line = layout.dialect.separator.join(row)
    numbers = iter(("id", "count"))
    names = [next(numbers, "-") if n == "number" else n.replace("text", "-") for n in layout.names]
    hint = _NAME_THEM.format(",".join(names))
    return NoVocabularyError(f"it has columns, as in {short_repr(line)}, and {doubt}.", hint)


def _header_notes(text: str, layout: Layout) -> list[Note]:
    rows = [row for row in islice(layout.dialect.rows(text), layout.start) if not is_blank(row)]
    if not rows:
        return []
    *above, header = map(layout.dialect.separator.join, rows)
    message = f"the line {short_repr(header)} is taken as a header"
    if above:
        message += f", and {examples(above)} above it as a title"
    is_by_pandas = layout.titles[:2] == ("", "0")
    is_sure = (layout.is_named or is_by_pandas) and not any(
        layout.data(row) for row in rows[:-1] if row[0] != "#" and not is_blank(row[1:])
    )
    return [Note("header", message + ".", "info" if is_sure else "warning")]


def _without_default_header(
    cells: Cells, layout: Layout, notes: list[Note], *, is_stated: bool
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
    # Stated counts may be in any order.
    may_tell = not is_stated or "id" in layout.names
    is_sure = may_tell and any(map(_first_is_out_of_place, cells.numbers.values()))
    if not is_sure:
        # Digits come in a run, and Keras starts with the empty token.
        if token.isalpha() or NUMBER.fullmatch(cells.tokens[1]) or cells.tokens[1] == "[UNK]":
            return layout
        if layout.dialect.separator not in ("\t", ",", ";"):
            return layout
        if is_stated:
            notes.append(misreadings.possible_header(line))
            return layout
    message = f"the line {line} is taken as the header that pandas writes."
    if not is_sure:
        message += " If it is a row, name the columns with --columns."
    notes.append(Note("header", message, "info" if is_sure else "warning"))
    for column in (cells.tokens, *cells.numbers.values()):
        del column[0]
    return layout._replace(start=1)


def _first_is_out_of_place(numbers: list[Any]) -> bool:
    """Whether it repeats one of the ids below it, or is too low to head the counts."""
    first, rest = numbers[0], numbers[1:]
    if None in rest:
        return False
    if _are_ids(rest):
        return first in rest
    return first < rest[0] and _descends(rest) and rest[-1] < rest[0]


def _meanings(
    text: str, cells: Cells, layout: Layout, lone_number: str | None, notes: list[Note]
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
            raise _unnamed(text, layout, "nothing shows which of them is the id")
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


def _whole(tokens: list[str], ids: list[Any]) -> list[int]:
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


def _guess_notes(table: TextTable, lone_number: str | None) -> list[Note]:
    """Where the content decided, and could have been meant the other way."""
    ids = table.ids
    is_in_order = ids is not None and _rises(ids)
    if not is_in_order and len(table.tokens) > 1 and all(map(NUMBER.fullmatch, table.tokens)):
        message = "every column holds numbers, and none is named as the tokens. To be sure, "
        return [Note("guessed-ids", message + _NAME_THEM.format("id,token"))]
    if ids is None or is_in_order or lone_number or table.counts is not None:
        return []
    is_sparse = min(ids) > 0 and max(ids) - min(ids) >= len(ids)
    if is_sparse and len(ids) < thresholds.LEAST_LONG_LIST:
        message = "its numbers are taken as ids, with gaps. If they are counts, add --from counts."
        return [Note("guessed-ids", message)]
    return []


def _without_total(table: TextTable, notes: list[Note]) -> TextTable:
    tokens, ids, counts = table
    summed = ids if counts is None else counts
    if summed is None or len(tokens) <= thresholds.LEAST_ORDERED_RUN + 1:
        return table
    if not _TOTAL.fullmatch(tokens[-1]) or None in summed or summed[-1] != sum(summed[:-1]):
        return table
    message = f"its last row, {short_repr(tokens[-1])}, is the sum of the others, and is left out."
    notes.append(Note("total-row", message))
    return TextTable(tokens[:-1], ids and ids[:-1], counts and counts[:-1])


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
        notes += misreadings.duplicate_notes(vocab)
        if asked is None and counts is not None and not rule.states_ids:
            notes += _line_order_notes(vocab)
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


def _line_order_notes(vocab: Vocab) -> list[Note]:
    """Programs put their specials in front of a file of counts, unless it starts with them."""
    if is_conventional(vocab.tokens[0]):
        return []
    message = (
        "a file of tokens and counts does not say which ids it means, so the first line is id 0."
        " If the old program put tokens in front, name them with --prepend."
    )
    if not any(special in vocab for special in _SPECIALS_OF_ITS_OWN):
        message += (
            " --from fairseq, --from opennmt-text and --from pointer-generator each give that"
            " program's ids."
        )
    return [Note("ids-from-line-order", message)]
