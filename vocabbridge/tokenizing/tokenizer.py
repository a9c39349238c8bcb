"""A vocabulary's tokenizer: its steps, and the rules of its lookup."""

from __future__ import annotations

from typing import NamedTuple

from vocabbridge.model import settings
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.vocab import Vocab
from vocabbridge.tokenizing import from_settings, missing
from vocabbridge.tokenizing.kind import Step
from vocabbridge.tokenizing.stored import stored_tokenizer
from vocabbridge.tokenizing.table import kind_of


class Tokenizer(NamedTuple):
    steps: list[Step]
    lookup: Lookup


class Lookup(NamedTuple):
    """What becomes of a token that has no id, or a rare one: one whose id is `limit` or more."""

    limit: int | None
    skips_unknown: bool
    skips_rare: bool


def tokenizer_of(vocab: Vocab) -> Tokenizer:
    steps = stored_tokenizer(vocab).get("steps")
    if steps is None:
        steps = from_settings.derived_steps(vocab)
    if not isinstance(steps, list):
        raise VocabError("its tokenizer is damaged.", "name another with --tokenizer.")
    for step in steps:
        kind_of(step)
    return Tokenizer(steps, lookup_of(vocab))


def lookup_of(vocab: Vocab) -> Lookup:
    stored, limit = stored_tokenizer(vocab), settings.NUM_WORDS.of(vocab)
    limit = limit if type(limit) is int and limit > 0 else None
    ignores = from_settings.is_keras(vocab) or from_settings.is_scikit_learn(vocab)
    skips_unknown = vocab.unk_id is None and bool(stored.get("skips_unknown", ignores))
    # Keras dropped rare words for as long as it put the unknown token last.
    is_last = vocab.unk_id is not None and limit is not None and vocab.unk_id >= limit
    return Lookup(limit, skips_unknown, skips_unknown or bool(stored.get("skips_rare", is_last)))


def shortcomings(vocab: Vocab) -> list[Note]:
    """A warning for each step that the file lacks, found without running any."""
    steps = tokenizer_of(vocab).steps
    return [missing.note_on(step) for step in steps if step["kind"] == missing.KIND.name]
