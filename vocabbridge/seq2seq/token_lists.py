"""A model's vocabularies for the targets that keep only a list of tokens, with the same ids."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vocabbridge.checkpoints.migration.contract import StepNote
from vocabbridge.core.bundle import Bundle, change_each, distinct
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import DECODER_START_TOKEN, FEATURES
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, has_counts, reserved_ids, vector_shape
from vocabbridge.core.wording import counted, examples, printable, short_repr
from vocabbridge.seq2seq.model import Model
from vocabbridge.vocabs.kit import refusals
from vocabbridge.vocabs.kit.format import Format
from vocabbridge.vocabs.kit.oddities import duplicates, synonyms
from vocabbridge.vocabs.kit.special_tokens import unknown_token
from vocabbridge.vocabs.round_trip import to_checked_records

_UNKNOWN = "<unk>"


def reasons_token_lists_cannot_hold(model: Model) -> Iterator[str]:
    """Why the targets that keep only a list of tokens cannot have these vocabularies."""
    for name, vocab in distinct(model.vocabs):
        sharing = refusals.without(refusals.SYNONYMS.summary, _rowless_synonyms)
        reasons = [rule.broken_by(vocab) for rule in (refusals.NOT_TEXT, refusals.GAPS, sharing)]
        if _UNKNOWN in vocab and unknown_token(vocab) != _UNKNOWN:
            reasons.append(f"its unknown id, {vocab.unk_id}, is not that of {_UNKNOWN!r}.")
        yield from (f"for the {printable(name)} vocabulary, {why}" for why in reasons if why)


def about_renamed_specials(model: Model) -> Iterator[Note]:
    for name, vocab in distinct(model.vocabs):
        renamed, reserved = _new_names(vocab), reserved_ids(vocab)
        if tokens := [token for token in reserved if token in vocab and vocab[token] in renamed]:
            old_id = vocab[tokens[0]]
            message = (
                f"text that spells out {examples(tokens)} had other ids than the special tokens, "
                f"such as {old_id} for {reserved[tokens[0]]}. A list has a name only once, so in "
                f"input and output id {old_id} becomes {short_repr(renamed[old_id])}. Other text "
                "is not affected, and --to onnx keeps both."
            )
            yield Note("vocab-changed", message, "error", name)


def listed_vocabs(model: Model) -> Bundle:
    """Only the tokens, each of them once. What changes is added to the model's notes."""
    vocabs, notes = model.vocabs, model.notes
    if any(has_counts(vocab) or vector_shape(vocab) for vocab in vocabs.values()):
        message = "the vocabularies' counts and vectors were left out: the model does not use them."
        notes.append(StepNote(*Note("drop-counts", message, "info")))
    made = change_each(vocabs, lambda name, vocab: without_duplicates(name, vocab, notes))
    kept = (FEATURES.key, DECODER_START_TOKEN.key)
    return Bundle(made, settings={k: v for k, v in vocabs.settings.items() if k in kept})


def in_format(model: Model, vocabs: Bundle, format: Format) -> dict[str, Any]:
    """As the records that a checkpoint of that format holds."""
    records, notes = to_checked_records(vocabs, format, format.writers[0], strict=False)
    # This one is about training in eole, and the folder is for predicting.
    notes = [n._replace(level="info") if n.code == "end-id-from-source" else n for n in notes]
    message = "the vocabularies went into the target's layout, with each token at its id."
    model.notes += [StepNote(*Note("rewrite-vocabularies", message, "info")), *notes]
    return dict(records)


def without_duplicates(name: str, vocab: Vocab, notes: list[Note]) -> Vocab:
    """pyonmttok would drop each repeat, and shift every later id."""
    if renamed := _new_names(vocab):
        message = (
            f"it has {counted(len(duplicates(vocab)), 'duplicate token')}, and the target would "
            "drop the repeats and shift later ids. The row that was trained keeps the name; "
            f"renamed: {examples(renamed.values(), most=10)}."
        )
        notes.append(Note("renamed-duplicates", message, vocab=name))
    tokens = [renamed.get(index, token) for index, token in enumerate(vocab)]
    return Vocab(tokens, unk_id=vocab.unk_id)


def _new_names(vocab: Vocab) -> dict[int, Token]:
    """A name for each row that repeats a token: the one that the table has for it, or a new one."""
    # The table's id is the one that was trained, except for a special token with a reserved id.
    reserved = reserved_ids(vocab)
    keepers = {token: reserved.get(token, vocab[token]) for token in duplicates(vocab)}
    if not keepers:
        return {}
    known = {vocab[token]: token for token in synonyms(vocab) if token not in keepers}
    return {
        index: known.get(index) or _spare_name(f"{token!s}<duplicate-{index}>", vocab)
        for index, token in enumerate(vocab)
        if keepers.get(token, index) != index
    }


def _rowless_synonyms(vocab: Vocab) -> list[Token]:
    given = set(_new_names(vocab).values())
    return [token for token in synonyms(vocab) if token not in given]


def _spare_name(name: str, vocab: Vocab) -> str:
    while name in vocab:
        name += "_"
    return name
