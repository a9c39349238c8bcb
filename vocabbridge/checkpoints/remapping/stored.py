"""The vocabularies that a checkpoint stores: which one is the old, and what takes its place."""

from __future__ import annotations

import json
from typing import NamedTuple

from vocabbridge.checkpoints.roles import side_of
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.containers.document import Document
from vocabbridge.formats import native
from vocabbridge.formats.replacing import replace_vocab
from vocabbridge.formats.search import Findings, find_vocabs
from vocabbridge.model.bundle import LONE_NAME, Bundle, choose, listed
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.vocab import Vocab, replace


class Old(NamedTuple):
    vocab: Vocab
    # Every vocabulary that the model is known to use. Each side that moves has `vocab` itself.
    known: dict[str, Vocab]
    # The names under which the checkpoint stores it.
    stored_as: list[str]


def pick(bundle: Bundle, name: str | None) -> Vocab:
    """The named vocabulary. One that is alone, or shared by all sides, needs no name."""
    first = next(iter(bundle.values()), None)
    if first is not None and all(vocab == first for vocab in bundle.values()):
        return bundle.get(name or "", first)
    return choose(bundle, name)


def find_old(stored: Bundle, given: Bundle | None, name: str | None) -> Old:
    if given is None and not stored:
        raise VocabError("it holds no vocabulary.", "give the one it was trained on with --old.")
    if given is None:
        old = pick(stored, name) if name is None else choose(stored, name)
    else:
        old = pick(given, name)
    if name is not None and name in stored:
        stored_as = [each for each, vocab in stored.items() if vocab.tokens is stored[name].tokens]
    else:
        stored_as = [each for each, vocab in stored.items() if vocab.tokens == old.tokens]
    if stored_as and stored[stored_as[0]].tokens == old.tokens:
        # A token list cannot say which of two duplicates was trained, and the stored table can.
        old = stored[stored_as[0]]
    others = given if given is not None and len(given) > 1 and not stored else stored
    known = {**others, **dict.fromkeys(stored_as, old)}
    if not any(vocab is old for vocab in known.values()):
        known[name or f"old {LONE_NAME}"] = old
    return Old(old, known, stored_as)


def token_masks(weights: list[Weight], old: Old) -> dict[Weight, int]:
    """OpenNMT-py 1 keeps flags for each source token in its Field."""
    sides = {side_of(name) for name in old.stored_as}
    return {
        weight: 0
        for weight in weights
        if weight.part == "vocabulary" and weight.shape == (len(old.vocab),)
        if side_of(weight.name) in sides
    }


def completed(old: Vocab, new: Vocab) -> Vocab:
    """The new vocabulary with what a plain list of tokens cannot say, taken from the old one."""
    specials = {role: token for role, token in old.specials.items() if token in new}
    has_unknown = old.unk_id is not None and 0 <= old.unk_id < len(old)
    unknown = old.tokens[old.unk_id or 0] if has_unknown else None
    unk_id = new[unknown] if new.unk_id is None and unknown in new else new.unk_id
    return replace(
        new,
        unk_id=unk_id,
        specials={**specials, **new.specials},
        settings={**new.settings, **old.settings},
    )


def replace_stored(document: Document, findings: Findings, old: Old, new: Vocab) -> list[Note]:
    if not old.stored_as:
        fact = f"the stored vocabularies ({listed(findings.bundle)}) are not the old one"
        unchanged = Note("vocab-unchanged", f"{fact}, and stay. --name says which to replace.")
        return [unchanged] if findings.bundle else []
    replaced = {id(findings.bundle[name].tokens): name for name in old.stored_as}
    notes: list[Note] = []
    for name in replaced.values():
        # Each replacement is verified against the findings, which the one before has outdated.
        current = find_vocabs(findings.searched) if len(replaced) > 1 else findings
        notes += replace_vocab(current, current.bundle[name], new)
    if document.metadata and native.METADATA_KEY in document.metadata:
        text = json.dumps(findings.searched.root, separators=(",", ":"))
        document.metadata[native.METADATA_KEY] = text
    return notes
