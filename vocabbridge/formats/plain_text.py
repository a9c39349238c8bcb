"""Text files: a token per line, alone or with columns for its count, its id or both."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from vocabbridge.containers.text import is_surely_json
from vocabbridge.format_kit import (
    Bundle,
    Format,
    IdTable,
    Note,
    NoVocabularyError,
    ReadContext,
    Vocab,
    VocabError,
    Writer,
    as_ids,
    counted,
    duplicates,
    examples,
    find_columns,
    in_id_order,
    lines_of,
    lone,
    of_one,
    reconcile,
    refusals,
    shown,
    with_guesses,
)
from vocabbridge.format_kit.id_tables import note_negative, without_negative
from vocabbridge.format_kit.name_patterns import COUNTS_NAME, ID_NAME
from vocabbridge.format_kit.special_tokens import is_conventional
from vocabbridge.format_kit.text_columns import (
    Columns,
    header_note,
    is_quoted,
    looks_like_a_table,
    looks_like_vectors,
    mostly,
)
from vocabbridge.formats import huggingface
from vocabbridge.guessing import table_shapes
from vocabbridge.model import thresholds

_AS_LINES = "if each line is one token after all, add --from lines."
_SPECIALS_OF_ITS_OWN = ("<s>", "</s>", "<S>", "</S>", "<pad>", "<PAD>", "<unk>", "<UNK>", "[UNK]")
_TITLE = re.compile(r"(?i)(word|token|char|label)s?|vocab(ulary)?")


def read_ids(text: str, context: ReadContext) -> Bundle | None:
    """Columns whose one number the user has said to be the id."""
    return _read_columns(text, context) if context.requested_format == "dict" else None


def _read_columns(text: str, context: ReadContext) -> Bundle | None:
    lines = lines_of(text)
    notes: list[Note] = []
    if context.requested_format is None:
        _refuse_other_text(text, lines)
    columns = find_columns(lines, notes, asked=context.requested_format is not None)
    if columns is None:
        return None
    notes += _space_notes(columns.tokens)
    position = _id_column(columns, context.requested_format)
    others = [numbers for index, numbers in enumerate(columns.numbers) if index != position]
    counts = dict(zip(columns.tokens, others[0])) if others else None
    if position is None:
        vocab = Vocab(context.by_position(columns.tokens), counts=counts)
        _note_duplicates(vocab, notes)
        if context.requested_format is None and not context.rule.states_ids:
            notes += _line_order_notes(vocab)
    else:
        ids = as_ids(columns.numbers[position]) or ()
        table, negative = without_negative(IdTable(columns.tokens, ids))
        numbering = reconcile(in_id_order(table), table, notes)
        vocab = numbering.vocab(counts=counts, unk_id=note_negative(negative, notes))
    name = "dict" if counts is None else context.requested_format or "counts"
    return lone(with_guesses(vocab, notes), name, notes)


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


def _id_column(columns: Columns, asked: str | None) -> int | None:
    whole = [index for index, numbers in enumerate(columns.numbers) if as_ids(numbers)]
    titled = [i for i in whole if columns.titles and ID_NAME.fullmatch(columns.titles[i])]
    if len(columns.numbers) == 1:
        is_counts = asked == "counts" or any(map(COUNTS_NAME.search, columns.titles))
        is_ids = whole and (asked == "dict" or titled or _are_ids(columns.numbers[0]))
        return 0 if is_ids and not is_counts else None
    likely = titled or [index for index in whole if _are_ids(columns.numbers[index])]
    if len(likely) > 1:
        likely = [i for i in likely if columns.numbers[i] == sorted(set(columns.numbers[i]))]
    if len(likely) != 1:
        raise VocabError(
            "it has two columns of numbers, and nothing shows which of them is the id.",
            "add a first line that names the columns, such as: token id count",
        )
    return likely[0]


def _are_ids(numbers: Sequence[Any]) -> bool:
    # Files of counts are sorted, the highest first.
    is_descending = len(numbers) > 1 and list(numbers) == sorted(numbers, reverse=True)
    is_countdown = list(numbers) == list(reversed(range(len(numbers))))
    counts_up = list(numbers[:2]) == [0, 1] and list(numbers) == sorted(set(numbers))
    return counts_up or (
        (is_countdown or not is_descending) and table_shapes.look_like_ids(numbers)
    )


def _refuse_other_text(text: str, lines: Sequence[str]) -> None:
    if text.count("\0") > max(1, len(text) // thresholds.CHARACTERS_PER_NUL):
        raise VocabError(
            "it is no container that vocabbridge knows, and too full of NUL bytes to be text.",
            "if it is UTF-16, add --encoding utf-16-le or utf-16-be.",
        )
    if lines[0].startswith("#version: "):
        raise NoVocabularyError(
            "it holds BPE merges, not a vocabulary.", "look for the file beside it."
        )
    if re.match("```|// |# ", text) and is_surely_json(text.partition("\n")[2]):
        raise VocabError(f"it is JSON below the line {shown(lines[0])}.", "keep only the JSON.")
    if looks_like_vectors(lines):
        raise NoVocabularyError(
            "it holds word vectors, not a vocabulary.",
            "attach them to one with 'convert --vectors FILE', or read them with load_vectors.",
        )


def _read_lines(text: str, context: ReadContext) -> Bundle:
    lines = lines_of(text)
    is_one_long_line = len(lines) == 1 and len(lines[0]) > thresholds.LONGEST_LONE_TOKEN
    if context.requested_format is None and (is_one_long_line or table_shapes.are_sentences(lines)):
        raise NoVocabularyError(
            "it holds running text, not a token per line.",
            f"'vocabbridge build' makes a vocabulary from text; {_AS_LINES}",
        )
    if context.requested_format is None and looks_like_a_table(lines):
        raise NoVocabularyError(
            f"it has columns, as in {shown(lines[1])}, but not just a token, its id and its count.",
            f"keep only those, split by tabs or spaces; {_AS_LINES}",
        )
    if context.requested_format is None and huggingface.is_word_pieces(lines):
        return huggingface.read_vocab_txt(context.by_position(lines), _line_notes(lines))
    notes = _line_notes(lines)
    if context.requested_format is None:
        below = len(lines) - 1
        is_sized = below >= thresholds.LEAST_LINES_BELOW_A_SIZE and lines[0] == str(below)
        if is_sized and not lines[1].isdigit():
            notes.append(header_note(lines[0]))
            lines = lines[1:]
        notes += _doubts(lines)
    vocab = Vocab(context.by_position(lines))
    _note_duplicates(vocab, notes)
    return lone(with_guesses(vocab, notes), "lines", notes)


def _doubts(lines: Sequence[str]) -> list[Note]:
    """Signs that the program that wrote the lines did not read each as one token, from id 0."""
    sample = lines[: thresholds.LINE_SAMPLE]
    notes = []
    is_split = mostly(["\t" in line.strip() for line in sample]) or (
        len(lines) >= thresholds.LEAST_LINES_FOR_SPACED_PARTS
        and mostly([" " in line.strip() for line in sample])
    )
    if is_split or mostly(list(map(is_quoted, sample))):
        what = "has several parts" if is_split else "is in quotes"
        message = f"nearly every line {what}, as in {shown(lines[-1])}; each is one token as it is."
        notes.append(Note("whole-lines", message))
    if _TITLE.fullmatch(lines[0]):
        message = f"its first line, {shown(lines[0])}, has id 0. If that is a header, remove it."
        notes.append(Note("possible-header", message))
    return notes


def _line_notes(lines: Sequence[str]) -> list[Note]:
    notes = []
    if "" in lines:
        blank = [number for number, line in enumerate(lines, 1) if not line]
        message = (
            f"each blank line (line {examples(blank)}) holds an id, as the empty token. If one is"
            " a slip, every later id is off: remove it."
        )
        notes.append(Note("blank-lines", message))
    return notes + _space_notes(lines)


def _space_notes(tokens: Sequence[str]) -> list[Note]:
    # A lone space is an ordinary token among characters, unless it is what ends the file.
    ordinary = (" ", "\t") if tokens[-1].strip(" \t") else ()
    padded = [token for token in tokens if token != token.strip(" \t") and token not in ordinary]
    message = f"the spaces round {counted(len(padded), 'token')} ({examples(padded)}) are kept."
    return [Note("spaces-kept", message)] if padded else []


def _note_duplicates(vocab: Vocab, notes: list[Note]) -> None:
    if repeated := duplicates(vocab):
        message = f"it does not say which id {examples(repeated)} encodes to; the first is taken."
        notes.append(Note("ambiguous-duplicates", message))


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
)
LINES = Format(
    "lines",
    "Text: a token per line",
    read_text=_read_lines,
    writers=(Writer("text", of_one(_to_lines), (*_IN_TEXT, _EMPTY_LAST)),),
    is_plain=True,
)
