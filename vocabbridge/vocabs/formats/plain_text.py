"""Text files: a token per line, alone or with columns for its count, its id or both."""

from __future__ import annotations

from vocabbridge.vocabs.kit import (
    Bundle,
    Format,
    Note,
    ReadContext,
    Vocab,
    Writer,
    of_one,
    refusals,
)


def _read_columns(text: str, context: ReadContext) -> Bundle | None:
    from vocabbridge.vocabs.guessing.text import misreadings, table  # Only text pays for these.

    if context.requested_format is None:
        misreadings.refuse_other_text(text)
    return table.read_vocab(text, context)


def _read_lines(text: str, context: ReadContext) -> Bundle | None:
    from vocabbridge.vocabs.guessing.text.lines import read_lines

    return read_lines(text, context)


def _to_lines(vocab: Vocab, notes: list[Note]) -> str:
    return "".join(f"{token!s}\n" for token in vocab.tokens)


def _to_counts(vocab: Vocab, notes: list[Note]) -> str:
    counts = vocab.counts or {}
    if not counts:
        notes.append(Note("no-counts", "it has no counts, so each is written as 0.", "info"))
    return "".join(f"{token!s}\t{counts.get(token, 0)}\n" for token in vocab.tokens)


_IN_TEXT = (
    refusals.NOT_TEXT,
    refusals.GAPS,
    refusals.SYNONYMS,
    refusals.LATER_DUPLICATES,
    refusals.LINE_BREAKS,
    refusals.without(
        "a first token that starts with a BOM",
        lambda vocab: [t for t in vocab.tokens[:1] if isinstance(t, str) and t[:1] == "\ufeff"],
    ),
)
_EMPTY_LAST = refusals.without(
    "an empty last token", lambda v: [t for t in v.tokens[-1:] if t == ""]
)
_TABS = refusals.without_text("tabs in tokens", lambda token: "\t" in token)

COUNTS = Format(
    "counts",
    "Text: a token and its count per line",
    read_text=_read_columns,
    writers=(Writer("text", of_one(_to_counts), (*_IN_TEXT, _TABS)),),
    is_plain=True,
    takes_columns=True,
)
LINES = Format(
    "lines",
    "Text: a token per line",
    read_text=_read_lines,
    writers=(Writer("text", of_one(_to_lines), (*_IN_TEXT, _EMPTY_LAST)),),
    is_plain=True,
)
