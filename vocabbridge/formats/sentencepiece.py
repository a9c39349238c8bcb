"""SentencePiece's `.vocab`: a piece and its score per line, in id order."""

from __future__ import annotations

import re

from vocabbridge import format_kit as kit
from vocabbridge.format_kit import Bundle, Format, Note, ReadContext, Vocab
from vocabbridge.model.settings import (
    SENTENCEPIECE,
    TOKENIZER,
)

# A score is a log probability or a negated rank, so it is never above zero as a count is.
_ROW = re.compile(r"(?s)(.*)\t(0|-[0-9.e+-]+|-inf)")


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    if "\t-" not in text and context.requested_format != FORMAT.name:
        return None
    rows = [_ROW.fullmatch(line.rstrip(" ")) for line in kit.lines_of(text) if line]
    if not all(rows):
        return None
    settings = {SENTENCEPIECE.key: True, TOKENIZER.key: "sentencepiece"}
    message = "the scores are left out: splitting text into these pieces needs the .model file."
    notes = [Note("dropped-scores", message, "info")]
    vocab = Vocab((row[1] for row in rows if row), settings=settings)
    return kit.lone(kit.with_guesses(vocab, notes), FORMAT.name, notes)


FORMAT = Format("sentencepiece", "SentencePiece's .vocab", read_text=_read_text)
