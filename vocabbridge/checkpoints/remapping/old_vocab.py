"""The vocabularies that a checkpoint stores: which one is the old, and what takes its place."""

from __future__ import annotations

import json
from typing import NamedTuple

from vocabbridge.checkpoints.layer_names import side_of
from vocabbridge.checkpoints.remapping.rewrite_vocab import own_nodes, replace_vocabs
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.containers.document import Document
from vocabbridge.core import settings
from vocabbridge.core.bundle import LONE_NAME, Bundle, choose, listed
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, id_table, replace
from vocabbridge.vocabs.formats import native
from vocabbridge.vocabs.search import Findings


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


def stored_vocabs(findings: Findings, old: Old) -> list[Vocab]:
    """Each copy of the old vocabulary in the checkpoint."""
    named = (findings.bundle[name] for name in old.stored_as)
    return list({id(vocab.tokens): vocab for vocab in named}.values())


def own_tensors(weights: list[Weight], findings: Findings, vocab: Vocab) -> dict[Weight, int]:
    """A stored vocabulary's vectors, and the flags that OpenNMT-py 1 keeps beside it in a Field."""
    inside = set(map(id, own_nodes(findings, vocab)))
    sides = {side_of(n) for n, each in findings.bundle.items() if each.tokens is vocab.tokens}
    flags = [w for w in weights if w.part == "vocabulary" and w.key.endswith("_mask")]
    return {
        weight: 0
        for weight in weights
        if weight.shape[:1] == (len(vocab),)
        if id(weight.node) in inside or (weight in flags and side_of(weight.name) in sides)
    }


def completed(old: Vocab, new: Vocab) -> Vocab:
    """The new vocabulary with what a plain list of tokens cannot say, taken from the old one."""
    specials = {role: token for role, token in old.specials.items() if token in new}
    return replace(
        new,
        unk_id=_carried_unknown_id(old, new) if new.unk_id is None else new.unk_id,
        specials={**specials, **new.specials},
        settings=settings.carried_over(old, new),
    )


def setting_notes(old: Vocab, new: Vocab) -> list[Note]:
    fact = "is kept, and takes in other words in the new order. Give the new vocabulary its own."
    keys = settings.recounted(old, new)
    return [Note("inherited-setting", f"the old vocabulary's {key} {fact}") for key in keys]


def _carried_unknown_id(old: Vocab, new: Vocab) -> int | None:
    if old.unk_id is None or old.unk_id < 0:
        return old.unk_id
    if old.unk_id >= len(old):  # Its row comes after the tokens, and stays there.
        return old.unk_id - len(old) + len(new)
    return id_table(new).get(old.tokens[old.unk_id])


def replace_stored(document: Document, findings: Findings, old: Old, new: Vocab) -> list[Note]:
    if not old.stored_as:
        fact = f"the stored vocabularies ({listed(findings.bundle)}) are not the old one"
        unchanged = Note("vocab-unchanged", f"{fact}, and stay. --name says which to replace.")
        return [unchanged] if findings.bundle else []
    notes = replace_vocabs(findings, stored_vocabs(findings, old), new)
    if document.metadata and native.METADATA_KEY in document.metadata:
        text = json.dumps(findings.searched.root, separators=(",", ":"))
        document.metadata[native.METADATA_KEY] = text
    return notes
