"""Read saved counts: a table in text, a pickled or JSON mapping, or a vocabulary's own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.containers.arrays import unwrap_scalars
from vocabbridge.containers.document import Document
from vocabbridge.containers.pandas_records import series_table
from vocabbridge.containers.pickles.views import as_list, as_table, table_of_pairs
from vocabbridge.core import thresholds
from vocabbridge.core.bundle import choose, notes_about
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note, left_out
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.vocabs.guessing.table_shapes import are_consecutive
from vocabbridge.vocabs.guessing.text.layout import find_layout
from vocabbridge.vocabs.guessing.text.misreadings import refuse_conflict
from vocabbridge.vocabs.guessing.text.table import read_table
from vocabbridge.vocabs.kit.id_tables import as_ids
from vocabbridge.vocabs.kit.rules import Rule
from vocabbridge.vocabs.kit.text_columns import WHOLE_LINES, below
from vocabbridge.vocabs.load import read_bundle

AS_TEXT = "if it is text whose words are to be counted, add --from text."
_CONVERT = "it is a vocabulary already: use 'vocabbridge convert'."


def is_table(text: str) -> bool:
    """Whether a file's first lines are counts, and not text whose words are to be counted."""
    layout = find_layout(text, None, is_asked=False)
    if layout is None:
        return False
    if layout.is_named and "count" in layout.names:
        return True
    # Sentences can end in a number or a label too, but most have several words.
    data = list(filter(None, map(layout.data, layout.dialect.rows(text))))
    words = [place for place, name in enumerate(layout.names) if name in ("token", "text")]
    return 2 * sum(any(" " in row[p].strip() for p in words) for row in data) < len(data)


def saved_counts(
    document: Document, name: str | None, rule: Rule, notes: list[Note], *, is_asked: bool
) -> Mapping[Token, float]:
    """`is_asked` says that the user has called them counts."""
    if document.container == "text":
        pairs = _rows(below(document.root, rule.skip_lines), rule, notes)
    elif (items := _items(document.root)) is not None:
        pairs = items
    else:
        bundle = read_bundle(document)
        vocab = choose(bundle, name)
        if not vocab.counts:
            raise VocabError("it holds a vocabulary without counts.", AS_TEXT)
        notes += left_out(notes_about(bundle, vocab))
        return vocab.counts
    words, numbers = pairs
    _refuse_ids(numbers, is_asked=is_asked or "count" in (rule.columns or ()))
    # Tables of several shards are often joined, so a repeated word's counts are added.
    counts: dict[Token, float] = dict.fromkeys(words, 0)
    for word, number in zip(words, numbers):
        counts[word] += number
    return counts


def _refuse_ids(numbers: Sequence[Any], *, is_asked: bool) -> None:
    if len(numbers) < 2 or as_ids(numbers) is None or not are_consecutive(numbers):
        return
    first = min(numbers)
    if first == 0 or (len(numbers) >= thresholds.LEAST_SIZE_BEYOND_CHANCE and not is_asked):
        raise VocabError(
            f"its numbers run from {first} without a gap, so they are ids and not counts.",
            _CONVERT if first == 0 else f"{_CONVERT} If they are counts, add --from counts.",
        )


def _rows(text: str, rule: Rule, notes: list[Note]) -> tuple[Sequence[Token], Sequence[float]]:
    refuse_conflict(text)
    try:
        table = read_table(text, notes, rule, lone_number="count")
    except VocabError as error:
        if error.hint:
            error.hint = error.hint.replace(WHOLE_LINES, "count its words with --from text")
        raise
    if table is None:
        raise VocabError("its lines are not each a word and a count.", AS_TEXT)
    if table.counts is None:
        raise VocabError(
            "it has ids and not counts." if table.ids else "it has no column of counts.",
            _CONVERT if table.ids else "name the columns, as in --columns=token,count.",
        )
    return table.tokens, [count or 0 for count in table.counts]


def _items(root: Any) -> tuple[Sequence[Token], Sequence[float]] | None:
    """The items of a Counter, a dict, a Series or `most_common()`, if a file holds only that."""
    table = as_table(root) or series_table(root) or table_of_pairs(as_list(root) or ())
    numbers = unwrap_scalars(table.values) if table else ()
    if table is None or not numbers or not set(map(type, numbers)) <= {int, float}:
        return None
    return checked_tokens(unwrap_scalars(table.keys)), numbers
