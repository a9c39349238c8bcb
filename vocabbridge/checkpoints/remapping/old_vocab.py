"""The vocabularies that a checkpoint stores: which one is the old, and what takes its place."""

from __future__ import annotations

from typing import NamedTuple

from vocabbridge.checkpoints.layer_names import side_of
from vocabbridge.checkpoints.remapping.rewrite_vocab import own_nodes, replace_vocabs
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.core import settings
from vocabbridge.core.bundle import LONE_NAME, Bundle, choose
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.shell import shell_line
from vocabbridge.core.vocab import Vocab, id_table, replace
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.publishing import has_most_of
from vocabbridge.vocabs.search import Findings


class OldVocab(NamedTuple):
    vocab: Vocab
    # Every vocabulary that the model is known to use. Each side that moves has `vocab` itself.
    known: dict[str, Vocab]
    # The names under which the checkpoint stores it.
    stored_as: list[str]


def pick_vocab(bundle: Bundle, name: str | None) -> Vocab:
    """The named vocabulary. One that is alone, or shared by all sides, needs no name."""
    first = next(iter(bundle.values()), None)
    if first is not None and all(vocab == first for vocab in bundle.values()):
        return bundle.get(name or "", first)
    return choose(bundle, name)


def find_old(stored: Bundle, given: Bundle | None, name: str | None) -> OldVocab:
    if given is None and not stored:
        raise VocabError("it holds no vocabulary.", "give the one it was trained on with --old.")
    if given is None:
        old = pick_vocab(stored, name) if name is None else choose(stored, name)
    else:
        old = pick_vocab(given, name)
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
    return OldVocab(old, known, stored_as)


def stored_vocabs(findings: Findings, old: OldVocab) -> list[Vocab]:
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


def complete_new_vocab(old: Vocab, new: Vocab) -> Vocab:
    """The new vocabulary with what a plain list of tokens cannot say, taken from the old one."""
    specials = {role: token for role, token in old.specials.items() if token in new}
    return replace(
        new,
        unk_id=_carried_unknown_id(old, new) if new.unk_id is None else new.unk_id,
        specials={**specials, **new.specials},
        settings={**settings.carried_over(old, new), **_recounted(old, new)},
    )


def _recounted(old: Vocab, new: Vocab) -> dict[str, int]:
    """Settings such as `num_words`, where the words that they counted still come first."""
    counts = {}
    for key in settings.recounted(old, new):
        kept = {token for token in old.tokens[: old.settings[key]] if token in new or token is None}
        size = sum(token in kept for token in new.tokens[: old.settings[key]])
        if set(new.tokens[:size]) == kept:
            counts[key] = size
    return counts


def setting_notes(old: Vocab, new: Vocab) -> list[Note]:
    fact = "would count other words in the new order. Give the new vocabulary one of its own."
    keys = [key for key in settings.recounted(old, new) if key not in _recounted(old, new)]
    return [Note("inherited-setting", f"the old vocabulary's {k} {fact}", "error") for k in keys]


def _carried_unknown_id(old: Vocab, new: Vocab) -> int | None:
    if old.unk_id is None or old.unk_id < 0:
        return old.unk_id
    if old.unk_id >= len(old):  # Its row comes after the tokens, and stays there.
        return old.unk_id - len(old) + len(new)
    return id_table(new).get(old.tokens[old.unk_id])


def replace_stored(findings: Findings, old: OldVocab, new: Vocab) -> list[Note]:
    if old.stored_as:
        return replace_vocabs(findings, stored_vocabs(findings, old), new)
    notes = []
    for name, vocab in findings.bundle.items():
        sides = {side_of(each) for each, known in old.known.items() if known is old.vocab}
        is_other_side = None not in sides and side_of(name) not in (*sides, None)
        if not is_other_side and _is_alike(vocab, old.vocab):
            fact = (
                "it is stored in the checkpoint and is like the old vocabulary, but would keep its"
                f" old ids. To replace it, add --name {printable(shell_line(name))}."
            )
            notes.append(Note("vocab-unchanged", fact, "error", name))
    return notes


def _is_alike(stored: Vocab, old: Vocab) -> bool:
    """Whether it may be for the same rows. A vocabulary of labels, say, is not."""
    words = [token for token in stored.tokens if isinstance(token, str)]
    return len(stored) == len(old) or has_most_of(words, old)
