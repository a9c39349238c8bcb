"""Bring the sequences of a batch to one length, as a field's settings ask."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


def markers(field: Any) -> tuple[list[Any], list[Any]]:
    """What goes before and after each sequence: one token or none."""
    start, end = ([] if token is None else [token] for token in (field.init_token, field.eos_token))
    return start, end


def marked(field: Any, rows: Sequence[Any], start: list[Any], end: list[Any]) -> tuple[Any, int]:
    """The rows, cut to the field's length and put between the markers, and the width to fill."""
    extra = len(start) + len(end)
    room = max(map(len, rows)) if field.fix_length is None else field.fix_length - extra
    kept = slice(-room, None) if field.truncate_first else slice(room)
    return [[*start, *row[kept], *end] for row in rows], room + extra


def filled(field: Any, rows: list[list[Any]], width: int, filler: Any) -> list[list[Any]]:
    if field.pad_first:
        return [[filler] * (width - len(row)) + row for row in rows]
    return [row + [filler] * (width - len(row)) for row in rows]


def pad_nested(outer: Any, sentences: Sequence[Any]) -> tuple[Any, list[int], Any]:
    """Sentences of words of letters, the length of each sentence, and that of each word."""
    inner = outer.nesting_field
    word_width = inner.fix_length
    if word_width is None:
        longest = max(len(word) for sentence in sentences for word in sentence)
        word_width = longest + sum(map(len, markers(inner)))
    # A sentence's marker is a word of one letter.
    start, end = ([marker] if marker else [] for marker in markers(outer))
    rows, width = marked(outer, sentences, start, end)
    with changed(inner, fix_length=word_width, include_lengths=True):
        results = [inner.pad(row) for row in rows]
    return (
        filled(outer, [words for words, _ in results], width, [outer.pad_token] * word_width),
        list(map(len, rows)),
        filled(outer, [lengths for _, lengths in results], width, 0),
    )


@contextmanager
def changed(field: Any, **settings: Any) -> Iterator[None]:
    """Give a field other settings for a while, so that a subclass's methods see them too."""
    before = {name: getattr(field, name) for name in settings}
    vars(field).update(settings)
    try:
        yield
    finally:
        vars(field).update(before)
