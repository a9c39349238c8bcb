"""A token to a line, perhaps saved as a table of one column."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from vocabbridge.core import thresholds
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import Note, with_readings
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
from vocabbridge.vocabs.kit.reading import ReadContext
from vocabbridge.vocabs.kit.special_tokens import is_conventional, with_guesses
from vocabbridge.vocabs.kit.text_columns import Dialect, has_csv_quoting, lines_of


def read_lines(text: str, context: ReadContext) -> Bundle:
    """With `--from lines`, each line is a token as it stands."""
    notes: list[Note] = []
    if context.requested_format is not None:
        vocab = Vocab(context.by_position(lines_of(text)))
        notes += misreadings.duplicate_notes(vocab, None)
        return single_bundle(with_guesses(vocab, notes), "lines", notes)
    skipped = context.rule.skip_lines
    is_csv = _is_csv(text)
    lines = _cells(text, notes) if is_csv else lines_of(text)
    # Among characters, the last token may be the space. Among words it is a blank line.
    ends_blank = not is_csv and not lines[-1].strip(" \t")
    if ends_blank and sum(len(line.strip()) > 1 for line in lines) > len(lines) // 3:
        while not lines[-1].strip(" \t"):
            lines.pop()
    lines = misreadings.without_editing_marks(lines)
    if len(lines) > 2 * thresholds.LEAST_LINES_FOR_A_PATTERN and not any(lines[1::2]):
        lines = lines[::2]  # Each line's end was doubled.
    if not skipped and _has_header(lines, is_csv=is_csv):
        message = f"its first line, {short_repr(lines[0])}, is taken as a header."
        notes.append(Note("header", message, "info"))
        lines, skipped = lines[1:], 1
    top = f" --skip-lines {skipped}" if skipped else ""
    if context.rule.columns is None:
        _refuse_running_text(text, lines)
        as_written = f"--columns=token{top}" if is_csv else f"--from lines{top}"
        notes += misreadings.in_lines(lines, as_written, is_top_stated=skipped > 0)
    if "[UNK]" in lines and has_continuations(lines):
        return word_pieces(context.by_position(lines), notes)
    vocab = Vocab(context.by_position(lines))
    readings = None
    if context.rule.columns is None:
        notes += [] if is_csv else _blank_notes(lines, skipped, as_written)
        readings = {as_written: "each encodes to its first id"}
        if not is_csv:
            readings[f"--from huggingface{top}"] = "to its last, as in a dict made from the lines"
    notes += misreadings.duplicate_notes(vocab, readings)
    return single_bundle(with_guesses(vocab, notes), "lines", notes)


def word_pieces(tokens: Sequence[Token], notes: list[Note]) -> Bundle:
    """BERT's vocab.txt. Of two duplicates, every Hugging Face reader takes the last."""
    numbering = reconcile(tokens, IdTable(tokens, range(len(tokens))), notes)
    settings = {WORDPIECE_PREFIX.key: "##"} if has_continuations(tokens) else {}
    vocab = numbering.vocab(settings=settings)
    if settings:
        notes.append(lower_casing_note(vocab))
    return single_bundle(with_guesses(vocab, notes), "huggingface", notes)


def _is_csv(text: str) -> bool:
    # Keras's list starts with the empty token, which may be all that a CSV writer has to quote.
    top = text.split("\n", 3)[:3]
    starts_empty = ('""', "[UNK]") in zip(top, top[1:]) and text.count('"') == 2
    return starts_empty or has_csv_quoting(text, "")


def _cells(text: str, notes: list[Note]) -> list[str]:
    message = "its quotes are taken as CSV's, and removed. To keep them, add --from lines."
    notes.append(Note("quotes-removed", message, "info"))
    # The writer's separator is in no bare cell, so splitting at it changes nothing. It quotes the
    # empty token, so a blank line is no token.
    return [",".join(row) for row in Dialect(",", has_quoting=True).rows(text) if row]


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
        raise misreadings.running_text_error()


def _blank_notes(lines: list[str], skipped: int, as_written: str) -> list[Note]:
    start = 2 if lines[:2] == ["", "[UNK]"] else 0  # Keras pads with the empty token.
    if all(islice(lines, start, None)):
        return []
    blank = [n for n, line in enumerate(lines[start:], skipped + start + 1) if not line]
    fact = (
        f"it has a blank line (line {examples(blank)}). If the old program skipped it, remove it."
    )
    readings = {as_written: "each blank line holds an id"}
    if blank[-1] == skipped + len(blank):
        readings[f"--skip-lines {blank[-1]}"] = "the list starts below"
    return [Note("blank-lines", with_readings(fact, readings), "error")]
