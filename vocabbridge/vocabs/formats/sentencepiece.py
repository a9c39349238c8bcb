"""SentencePiece's `.model`, and its `.vocab`: a piece and its score per line, in id order."""

from __future__ import annotations

from vocabbridge.containers import sentencepiece_file
from vocabbridge.containers.sentencepiece_file import PieceType
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.settings import (
    SENTENCEPIECE,
    TOKENIZER,
)
from vocabbridge.tokenizing.steps import with_steps
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab

# A score is a log probability or a negated rank, so it is never above zero as a count is. A piece
# is written as it is, even one that holds a line feed.
_ROW = lazy_pattern(r"(?s)(.*?)\t(?:0|-[0-9.e+-]+|-inf) *(?:\n|\Z)")
_SETTINGS = {SENTENCEPIECE.key: True, TOKENIZER.key: "sentencepiece"}


def _pieces(text: str) -> list[str] | None:
    pieces, position, text = [], 0, text.rstrip("\n")
    while position < len(text):
        row = _ROW.match(text, position)
        if row is None or "\n" in row[1].strip("\n"):
            return None
        # Before any other piece, a line feed is a blank row.
        pieces.append(row[1].lstrip("\n") or row[1])
        position = row.end()
    return pieces


def _read_text(text: str, context: ReadContext) -> Bundle | None:
    if "\t-" not in text and context.requested_format != FORMAT.name:
        return None
    pieces = _pieces(text)
    if pieces is None:
        return None
    message = "the scores are left out: splitting text into these pieces needs the .model file."
    notes = [Note("dropped-scores", message, "info")]
    return kit.single_bundle(
        kit.with_guesses(Vocab(pieces, settings=_SETTINGS), notes), FORMAT.name, notes
    )


def _read_model(view: NodeView, context: ReadContext) -> Bundle | None:
    if context.document.container != "sentencepiece":
        return None
    from vocabbridge.tokenizing.sentencepiece_model import step_for

    content = view.fields["model"]
    model = sentencepiece_file.parse(content)
    unknown = [i for i, piece in enumerate(model.pieces) if piece.type == PieceType.UNKNOWN]
    if len(unknown) != 1:
        raise kit.VocabError("its SentencePiece model is damaged: it needs one unknown piece.")
    controls = [piece.text for piece in model.pieces if piece.type == PieceType.CONTROL]
    roles = {role: token for role, token in model.specials.items() if token in controls}
    vocab = Vocab(
        [piece.text for piece in model.pieces],
        unk_id=unknown[0],
        specials={"unk": model.pieces[unknown[0]].text, **roles},
        settings=_SETTINGS,
    )
    notes: list[Note] = []
    # The model states no role for BERT's [CLS] and its like.
    vocab = kit.with_guessed_roles(vocab, notes)
    return kit.single_bundle(with_steps(vocab, [step_for(content)]), MODEL.name, notes)


FORMAT = Format("sentencepiece", "SentencePiece's .vocab", read_text=_read_text)
MODEL = Format("sentencepiece-model", "SentencePiece's .model", _read_model)
