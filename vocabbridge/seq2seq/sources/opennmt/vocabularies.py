"""A checkpoint's vocabularies: read from any layout, and given to a target with the same ids."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.bundle import Bundle, distinct, first_names
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import COPY_ATTENTION, DECODER_START_TOKEN, FEATURES
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, has_counts, vector_shape
from vocabbridge.core.wording import counted, examples, printable, short_repr
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.vocabs.formats.opennmt_3 import EOLE, OPENNMT_3
from vocabbridge.vocabs.formats.opennmt_fields import FIELDS
from vocabbridge.vocabs.kit import refusals
from vocabbridge.vocabs.kit.format import Format
from vocabbridge.vocabs.kit.oddities import duplicates, synonyms
from vocabbridge.vocabs.kit.opennmt_sides import SIDES, SPECIALS, feature_names
from vocabbridge.vocabs.kit.special_tokens import unknown_token
from vocabbridge.vocabs.round_trip import to_checked_records
from vocabbridge.vocabs.search import find_vocabs

_UNKNOWN = SPECIALS["unk"]


def read(document: Document) -> Bundle:
    findings = find_vocabs(document._replace(root=entries(document.root)["vocab"]))
    if findings.passed_over:
        raise findings.passed_over[0]
    found = findings.bundle
    used = [name for name in (*SIDES, *feature_names(found, "src")) if name in found]
    notes = [note for note in found.notes if note.level == "warning"]
    if others := [name for name in found if name not in used]:
        message = f"vocabularies that no layer uses were left out: {examples(others, most=10)}."
        notes.append(Note("dropped-vocabularies", message))
    return Bundle({name: found[name] for name in used}, notes=notes, settings=found.settings)


def reasons_token_lists_cannot_hold(checkpoint: Checkpoint) -> Iterator[str]:
    """Why the targets that keep only a list of tokens cannot have these vocabularies."""
    for name, vocab in distinct(checkpoint.vocabs):
        sharing = refusals.without(refusals.SYNONYMS.summary, _rowless_synonyms)
        reasons = [rule.broken_by(vocab) for rule in (refusals.NOT_TEXT, refusals.GAPS, sharing)]
        if _UNKNOWN in vocab and unknown_token(vocab) != _UNKNOWN:
            reasons.append(f"its unknown id, {vocab.unk_id}, is not that of {_UNKNOWN!r}.")
        yield from (f"for the {printable(name)} vocabulary, {why}" for why in reasons if why)


def for_version_2(checkpoint: Checkpoint, *, copies: bool) -> dict[str, Any]:
    vocabs = checkpoint.vocabs
    settings = {**vocabs.settings, COPY_ATTENTION.key: copies}
    return _described(checkpoint, Bundle(vocabs, settings=settings), FIELDS)


def for_version_3(checkpoint: Checkpoint) -> dict[str, Any]:
    return _described(checkpoint, _as_lists(checkpoint), OPENNMT_3)


def for_eole(checkpoint: Checkpoint) -> dict[str, Any]:
    return _described(checkpoint, _as_lists(checkpoint), EOLE)


def _described(checkpoint: Checkpoint, bundle: Bundle, format: Format) -> dict[str, Any]:
    described, notes = to_checked_records(bundle, format, format.writers[0], strict=False)
    # This one is about training in eole, and the folder is for predicting.
    notes = [n._replace(level="info") if n.code == "end-id-from-source" else n for n in notes]
    message = "the vocabularies went into the target's layout, with each token at its id."
    checkpoint.notes += [Note("rewrite-vocabularies", message, "info"), *notes]
    return dict(described)


def _as_lists(checkpoint: Checkpoint) -> Bundle:
    """Only the tokens, each of them once. `advice.py` speaks of what Fields did to the text."""
    vocabs, notes = checkpoint.vocabs, checkpoint.notes
    if any(has_counts(vocab) or vector_shape(vocab) for vocab in vocabs.values()):
        message = "the vocabularies' counts and vectors were left out: the model does not use them."
        notes.append(Note("drop-counts", message, "info"))
    made = {name: without_duplicates(name, vocab, notes) for name, vocab in distinct(vocabs)}
    kept = {
        k: v for k, v in vocabs.settings.items() if k in (FEATURES.key, DECODER_START_TOKEN.key)
    }
    return Bundle({name: made[first] for name, first in first_names(vocabs).items()}, settings=kept)


def without_duplicates(name: str, vocab: Vocab, notes: list[Note]) -> Vocab:
    """pyonmttok would drop each repeat, and shift every later id."""
    repeated, renamed = duplicates(vocab), _new_names(vocab)
    if renamed:
        message = (
            f"it has {counted(len(repeated), 'duplicate token')}, and the target would drop the "
            "repeats and shift later ids. The row that was trained keeps the name; renamed: "
            f"{examples(renamed.values(), most=10)}."
        )
        notes.append(Note("renamed-duplicates", message, vocab=name))
    if _UNKNOWN in repeated and vocab[_UNKNOWN] in renamed:
        message = (
            f"unknown words had id {vocab.unk_id} and keep it, with the name {_UNKNOWN!r}. Text "
            f"that spelled out {_UNKNOWN!r} had id {vocab[_UNKNOWN]}, whose name in input and "
            f"output is now {short_repr(renamed[vocab[_UNKNOWN]])}."
        )
        notes.append(Note("renamed-unknown", message, vocab=name))
    tokens = [renamed.get(index, token) for index, token in enumerate(vocab)]
    return Vocab(tokens, unk_id=vocab.unk_id)


def _new_names(vocab: Vocab) -> dict[int, Token]:
    """A name for each row that repeats a token: the one that the table has for it, or a new one."""
    # The table's id is the one that was trained. Unknown words need `<unk>` to stay at theirs.
    keepers = {t: vocab.unk_id if t == _UNKNOWN else vocab[t] for t in duplicates(vocab)}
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
