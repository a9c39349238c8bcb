"""Which old row each id of the new vocabulary takes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import counted, examples, short_repr

NEW_WORD = -1


class Matching(NamedTuple):
    old: Vocab
    new: Vocab
    # For each new id, the old id whose row it takes, or NEW_WORD.
    sources: list[int]
    notes: list[Note]


def match_tokens(old: Vocab, new: Vocab) -> Matching:
    sources = [NEW_WORD] * len(new)
    old_ids, new_ids = id_table(old), id_table(new)
    # Of two equal tokens, the row that was trained is the one in the token-to-id table.
    for token, index in new_ids.items():
        if token in old_ids and (sources[index] == NEW_WORD or new.tokens[index] == token):
            sources[index] = old_ids[token]
    if set(sources) <= {NEW_WORD}:
        raise VocabError(
            "the new vocabulary has no token in common with the old one.",
            "check that it is the right file, and that it was read in the right format.",
        )
    _match_unused_slots(old, new, sources)
    notes = list(_match_specials(old, new, sources))
    return Matching(old, new, sources, [*notes, *_differences(old, new, sources)])


def _unused_slots(vocab: Vocab) -> Iterator[tuple[int, Token]]:
    """The ids that no token encodes to: gaps, and the other of two duplicates."""
    used = set(id_table(vocab).values())
    return ((index, token) for index, token in enumerate(vocab.tokens) if index not in used)


def _match_unused_slots(old: Vocab, new: Vocab, sources: list[int]) -> None:
    """An unused id takes an unused row. With a copy of a used row, the model would predict it."""
    spare: dict[Token, list[int]] = defaultdict(list)
    for index, token in reversed(list(_unused_slots(old))):
        spare[token].append(index)
    for index, token in _unused_slots(new):
        sources[index] = spare[token].pop() if spare[token] else id_table(old).get(token, NEW_WORD)


def special_ids(vocab: Vocab) -> dict[str, int]:
    ids = {role: vocab[token] for role, token in vocab.specials.items()}
    if vocab.unk_id is not None and 0 <= vocab.unk_id < len(vocab):
        ids["unk"] = vocab.unk_id
    return ids


def _match_specials(old: Vocab, new: Vocab, sources: list[int]) -> Iterator[Note]:
    """A special token that is spelled differently takes the row of the one with its role."""
    new_ids = special_ids(new)
    for role, old_id in special_ids(old).items():
        token = old.tokens[old_id]
        new_id = new_ids.get(role, id_table(new).get(token))
        if new_id is None:
            fact = f"the new vocabulary lacks the {role} token {short_repr(token)}."
            yield Note("special-dropped", fact)
            continue
        if sources[new_id] == NEW_WORD:
            sources[new_id] = old_id
            fact = f"{short_repr(new.tokens[new_id])} takes the row of {short_repr(token)}"
            yield Note("special-renamed", f"{fact}, as the {role} token.", "info")
        elif sources[new_id] != old_id:
            fact = (
                f"the {role} token {short_repr(new.tokens[new_id])} keeps its row {sources[new_id]}"
            )
            yield Note("special-changed", f"{fact}, though row {old_id} had that role.")
        if new_id != old_id:
            fact = f"the {role} token {short_repr(token)} moved from id {old_id} to {new_id}"
            yield Note("special-moved", f"{fact}: change any code that has the old id in it.")


def _differences(old: Vocab, new: Vocab, sources: list[int]) -> Iterator[Note]:
    kept = set(sources)
    dropped = [token for token, index in id_table(old).items() if index not in kept]
    if dropped:
        fact = f"the rows of {counted(len(dropped), 'old token')} are dropped"
        yield Note("dropped-tokens", f"{fact}: {examples(dropped)}.")
    if unnamed := [i for i, token in enumerate(old.tokens) if token is None and i not in kept]:
        fact = f"the rows of old ids that have no token ({examples(unnamed)}) are dropped"
        yield Note("dropped-rows", f"{fact}. If one was for padding, a word now has its id.")
    added = [token for token, source in zip(new.tokens, sources) if source == NEW_WORD]
    if added:
        fact = f"{counted(len(added), 'new token')} had no row, and will need training"
        yield Note("added-tokens", f"{fact}: {examples(added)}.", "info")
