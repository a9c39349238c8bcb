"""A token to a line, perhaps saved as a table of one column."""

from __future__ import annotations

from collections.abc import Sequence

from vocabbridge.core import thresholds
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import WORDPIECE_PREFIX
from vocabbridge.core.subwords import has_continuations
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.tokenizing.steps import lower_casing_note
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.guessing.text import misreadings
from vocabbridge.vocabs.kit.format import single_bundle
from vocabbridge.vocabs.kit.id_tables import IdTable, reconcile
from vocabbridge.vocabs.kit.reading import ReadContext, wrong_content_error
from vocabbridge.vocabs.kit.special_tokens import is_conventional, with_guesses
from vocabbridge.vocabs.kit.text_columns import Dialect, has_csv_quoting, lines_of


def read_lines(text: str, context: ReadContext) -> Bundle:
    """With `--from lines`, each line is a token as it stands."""
    notes: list[Note] = []
    rule = context.rule
    if context.requested_format is not None:
        lines = lines_of(text)
    else:
        lines = _tokens(text, notes, is_top_stated=rule.skip_lines > 0)
        if rule.columns is None:
            _refuse_running_text(text, lines)
    notes += _blank_notes(lines, rule.skip_lines) + misreadings.space_notes(lines)
    if context.requested_format is None and "[UNK]" in lines and has_continuations(lines):
        return word_pieces(context.by_position(lines), notes)
    vocab = Vocab(context.by_position(lines))
    notes += misreadings.duplicate_notes(vocab)
    return single_bundle(with_guesses(vocab, notes), "lines", notes)


def word_pieces(tokens: Sequence[Token], notes: list[Note]) -> Bundle:
    """BERT's vocab.txt. Of two duplicates, every Hugging Face reader takes the last."""
    numbering = reconcile(tokens, IdTable(tokens, range(len(tokens))), notes)
    settings = {WORDPIECE_PREFIX.key: "##"} if has_continuations(tokens) else {}
    vocab = numbering.vocab(settings=settings)
    if settings:
        notes.append(lower_casing_note(vocab))
    return single_bundle(with_guesses(vocab, notes), "huggingface", notes)


def _tokens(text: str, notes: list[Note], *, is_top_stated: bool) -> list[str]:
    lines = lines_of(text)
    # Keras's list starts with the empty token, which may be all that a CSV writer has to quote.
    starts_empty = text.count('"') == 2 and ('""', "[UNK]") in zip(lines[:2], lines[1:3])
    is_csv = starts_empty or has_csv_quoting(text, "")
    if is_csv:
        # The writer's separator is in no bare cell, so splitting at it changes nothing.
        lines = [",".join(row) for row in Dialect(",", has_quoting=True).rows(text)]
        message = "its quotes are taken as CSV's, and removed. To keep them, add --from lines."
        notes.append(Note("quotes-removed", message, "info"))
    if not is_top_stated and _has_header(lines, is_csv=is_csv):
        message = (
            f"its first line, {short_repr(lines[0])}, is taken as a header. If it is a token, add"
            " --from lines."
        )
        notes.append(Note("header", message))
        lines, is_top_stated = lines[1:], True
    notes += misreadings.in_lines(lines, is_top_stated=is_top_stated)
    return lines


def _has_header(lines: list[str], *, is_csv: bool) -> bool:
    """A size, or a column's name with something to show that it is no word of the list."""
    below = len(lines) - 1
    if not below or lines[1].isdigit():
        return False
    if lines[0] == str(below):
        return below >= thresholds.LEAST_LINES_BELOW_A_SIZE
    if lines[0] != "0" and not misreadings.is_title(lines[0]):
        return False
    is_start = is_conventional(lines[1]) and below >= thresholds.LEAST_LINES_FOR_A_PATTERN
    return is_csv or is_start or lines.count(lines[0]) > 1


def _refuse_running_text(text: str, lines: list[str]) -> None:
    misreadings.refuse_vectors(text)
    is_one_long_line = len(lines) == 1 and len(lines[0]) > thresholds.LONGEST_LONE_TOKEN
    if is_one_long_line or table_shapes.are_sentences(lines):
        raise wrong_content_error(
            "text",
            "it holds running text, not a token per line.",
            f"'vocabbridge build' makes a vocabulary from text; {misreadings.AS_LINES}",
        )


def _blank_notes(lines: list[str], skipped: int) -> list[Note]:
    if "" not in lines:
        return []
    blank = [number for number, line in enumerate(lines, skipped + 1) if not line]
    message = (
        f"each blank line (line {examples(blank)}) holds an id, as the empty token. If one is"
        " a slip, every later id is off: remove it."
    )
    return [Note("blank-lines", message)]
