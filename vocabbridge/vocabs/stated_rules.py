"""Holds what was read to the rule that the user stated, and says where one may be needed."""

from __future__ import annotations

from collections.abc import Collection

from vocabbridge.core.bundle import Bundle, distinct, first_names
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, relabelled
from vocabbridge.vocabs.kit.oddities import oddities
from vocabbridge.vocabs.kit.rules import Rule
from vocabbridge.vocabs.kit.special_tokens import suggested_role, unknown_token

# What reading says about the unknown id, and a stated one settles.
_ABOUT_THE_UNKNOWN = frozenset(
    {
        "ambiguous-unknown",
        "guessed-unknown",
        "odd-unknown",
        "unknown-not-read",
        "unknown-out-of-range",
        "unused-unknown-token",
    }
)
_ORDER_OPTIONS = "--first-id, --prepend and --append"


def with_rule(bundle: Bundle, rule: Rule, by_position: Collection[str]) -> Bundle:
    """The readers have applied the rule's order to the vocabularies named in `by_position`."""
    vocabs, notes = dict(bundle), bundle.notes
    if rule.states_ids:
        if not by_position:
            raise ArgumentError(
                f"it has ids of its own, and {_ORDER_OPTIONS} are for a file that gives only an"
                " order.",
                "leave them out; in Python, vocab.extended(tokens) adds tokens at the end.",
            )
        message = f"it has ids of its own, so {_ORDER_OPTIONS} are not applied to it."
        others = [name for name, _ in distinct(bundle) if name not in by_position]
        notes += [Note("rule-not-applied", message, vocab=name) for name in others]
    if rule.unk_id is not None:
        guessed = {note.vocab for note in notes if note.code == "guessed-unknown"}
        notes = [note for note in notes if note.code not in _ABOUT_THE_UNKNOWN]
        for name, vocab in distinct(bundle):
            own: list[Note] = []
            vocabs[name] = _with_unknown(vocab, rule.unk_id, own, is_guessed=name in guessed)
            notes += [note._replace(vocab=name) for note in own]
        vocabs = {name: vocabs[first] for name, first in first_names(bundle).items()}
    return Bundle(vocabs, format=bundle.format, notes=notes, settings=bundle.settings)


def _with_unknown(vocab: Vocab, unk_id: int, notes: list[Note], *, is_guessed: bool) -> Vocab:
    if vocab.unk_id not in (None, unk_id) and not is_guessed:
        message = f"the file gives an unknown word id {vocab.unk_id}; as asked, it gets {unk_id}."
        notes.append(Note("unknown-overridden", message))
    changed = relabelled(vocab, unk_id=unk_id)
    token = unknown_token(changed)
    specials = {role: t for role, t in vocab.specials.items() if role != "unk" or t == token}
    if suggested_role(token) == "unk":
        specials = {"unk": token, **specials}
    notes += [note for note in oddities(changed) if note.code == "unknown-out-of-range"]
    return relabelled(changed, specials=specials)


def open_questions(bundle: Bundle, rule: Rule, by_position: Collection[str]) -> list[Note]:
    """For `inspect`: what the file leaves to the old program, with the options that state it."""
    notes = []
    for name, vocab in distinct(bundle):
        if name in by_position and not rule.states_ids:
            message = (
                "it gives an order and no ids, so each token's position, from 0, is its id. If the"
                f" old program began at another id or added tokens, say so with {_ORDER_OPTIONS}."
            )
            notes.append(Note("ids-from-position", message, "info", name))
        if vocab.unk_id is None:
            message = (
                "it has no id for unknown words. If the old program gave them one, say so with"
                " --unk-id."
            )
            notes.append(Note("no-unknown-id", message, "info", name))
    return notes
