"""The words of a fastText model or a word2vec file, in row order. `load_vectors` reads the rows."""

from __future__ import annotations

from typing import Any

from vocabbridge.core.notes import with_readings
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, Note, ReadContext, Vocab


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    container = context.document.container
    if container not in (FASTTEXT.name, WORD2VEC.name):
        return None
    words, counts = view.fields["words"], view.fields.get("counts")
    vocab = Vocab(context.by_position(words), counts=dict(zip(words, counts)) if counts else None)
    notes = _notes(view.fields, vocab, f"--from {container}", bool(context.requested_format))
    # Neither program has an unknown id, but one that added tokens to the rows may have.
    guess = kit.with_guesses if context.rule.states_ids else kit.with_guessed_roles
    # fastText's .vec is word2vec's text layout.
    name = FASTTEXT.name if context.requested_format == FASTTEXT.name else container
    return kit.single_bundle(guess(vocab, notes), name, notes)


def _notes(fields: dict[str, Any], vocab: Vocab, as_stored: str, is_asked: bool) -> list[Note]:
    """Naming the format, with `as_stored`, says that each row is an id and each word as stored."""
    from vocabbridge.containers.word_lists import is_in_another_encoding

    words, notes = fields["words"], []
    if labels := fields.get("labels"):
        message = (
            f"it ends with {kit.counted(labels, 'label')}. The classifier numbers those from 0:"
            f" subtract the id of {kit.short_repr(words[-labels])}."
        )
        notes.append(Note("labels-after-words", message, "info"))
    if fields.get("promised", len(words)) != len(words):
        message = f"its header promises {fields['promised']:,} rows, and it has {len(words):,}."
        notes.append(Note("vector-count", message, "error"))
    if undecodable := [word for word in words if isinstance(word, bytes)]:
        fact = (
            f"{kit.counted(len(undecodable), 'word')} ({kit.examples(undecodable)}) cannot be"
            " decoded. For another encoding, add --encoding."
        )
        if is_asked or not is_in_another_encoding(len(undecodable), words):
            notes.append(Note("undecodable-tokens", fact, "info"))
        else:
            message = with_readings(fact, {as_stored: "each keeps its row, as bytes"})
            notes.append(Note("undecodable-tokens", message, "error"))
    if repeated := kit.duplicates(vocab):
        fact = (
            f"it has several rows for {kit.examples(repeated)}. gensim drops all but the first,"
            " which moves the later ids: for those, remove the rows."
        )
        message = with_readings(fact, {as_stored: "each row keeps its id, and the first is used"})
        notes.append(
            Note(
                "ambiguous-duplicates",
                fact if is_asked else message,
                "info" if is_asked else "error",
            )
        )
    return notes


FASTTEXT = Format("fasttext", "The words of a fastText model", _read)
WORD2VEC = Format("word2vec", "The words of a word2vec .bin, or of a .vec with its header", _read)
