"""Read saved counts: a table in text, a pickled or JSON mapping, or a vocabulary's own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.containers.arrays import unwrap_scalars
from vocabbridge.containers.document import Document
from vocabbridge.conversion.loading import read_bundle
from vocabbridge.format_kit.text_columns import find_columns, lines_of
from vocabbridge.model.bundle import choose
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.tokens import Token, checked_tokens
from vocabbridge.pickles.views import as_list, as_table, table_of_pairs

_AS_TEXT = "if it is text whose words are to be counted, add --from text."


def is_table(lines: Sequence[str]) -> bool:
    """Whether a file's first lines are counts, and not text whose words are to be counted."""
    # Sentences can end in a number or a label too, but most have more words than a row has.
    filled = [fields for fields in map(str.split, lines) if fields]
    if 2 * sum(len(fields) > 3 for fields in filled) > len(filled):
        return False
    try:
        columns = find_columns(lines, [], asked=False)
    except VocabError:
        return True  # A table with a broken row, which reading it will name.
    return columns is not None and 2 * sum(" " in t for t in columns.tokens) < len(columns.tokens)


def saved_counts(document: Document, name: str | None, notes: list[Note]) -> Mapping[Token, float]:
    pairs = _rows(document.root, notes) if document.container == "text" else _items(document.root)
    if pairs is None:
        kept = choose(read_bundle(document), name).counts
        if not kept:
            raise VocabError("it holds a vocabulary without counts.", _AS_TEXT)
        return kept
    words, numbers = pairs
    if len(numbers) > 1 and sorted(numbers) == list(range(len(numbers))):
        raise VocabError(
            "its numbers run from 0 without a gap, so they are ids and not counts.",
            "it is a vocabulary already: use 'vocabbridge convert'.",
        )
    # Tables of several shards are often joined, so a repeated word's counts are added.
    counts: dict[Token, float] = dict.fromkeys(words, 0)
    for word, number in zip(words, numbers):
        counts[word] += number
    return counts


def _rows(text: str, notes: list[Note]) -> tuple[Sequence[Token], Sequence[float]] | None:
    try:
        columns = find_columns(lines_of(text), notes, asked=True)
    except VocabError as error:
        error.hint = f"mend or remove that line or, {_AS_TEXT}"
        raise
    if columns is None:
        raise VocabError("its lines are not each a word and a count.", _AS_TEXT)
    return (columns.tokens, columns.numbers[0]) if len(columns.numbers) == 1 else None


def _items(root: Any) -> tuple[Sequence[Token], Sequence[float]] | None:
    """The items of a Counter, a dict or `most_common()`, if that is all that a file holds."""
    table = as_table(root) or table_of_pairs(as_list(root) or ())
    numbers = unwrap_scalars(table.values) if table else ()
    if table is None or not numbers or not set(map(type, numbers)) <= {int, float}:
        return None
    return checked_tokens(unwrap_scalars(table.keys)), numbers
