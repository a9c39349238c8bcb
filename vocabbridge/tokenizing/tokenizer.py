"""A vocabulary's tokenizer: its steps, and the rules of its lookup."""

from __future__ import annotations

from typing import NamedTuple

from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing import from_settings, missing
from vocabbridge.tokenizing.steps import Step, stored_tokenizer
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
    skips_unknown = vocab.unk_id is None and ignores
    # Keras dropped rare words for as long as it put the unknown token last.
    is_last = vocab.unk_id is not None and limit is not None and vocab.unk_id >= limit
    return Lookup(limit, skips_unknown, skips_unknown or bool(stored.get("skips_rare", is_last)))


def shortcomings(vocab: Vocab) -> list[Note]:
    """A warning for each step that the file lacks, found without running any."""
    steps = tokenizer_of(vocab).steps
    return [missing.note_on(step) for step in steps if step["kind"] == missing.KIND.name]


def splits_alike(old: Vocab, new: Vocab) -> bool:
    """Whether nothing is lost with `old`'s stored tokenizer, beyond its other settings."""
    if stored_tokenizer(old).get("implied"):
        return True
    return lookup_of(old) == lookup_of(new) and _for_a_line(old) == _for_a_line(new)


def _for_a_line(vocab: Vocab) -> list[Step]:
    """Its steps, less the differences that make none to a line of text."""
    steps = [step for step in tokenizer_of(vocab).steps if step != from_settings.WITHOUT_LINE_END]
    if steps[:2] == [from_settings.LOWER, from_settings.WHITESPACE]:
        steps[:2] = reversed(steps[:2])
    return steps


def summary(vocab: Vocab) -> str | None:
    """Its steps in a few words, for `inspect`. Whitespace goes without saying."""
    try:
        steps = tokenizer_of(vocab).steps
    except VocabError as error:
        return error.message
    if all(step["kind"] in ("whitespace", "lower") for step in steps):
        return None
    return printable(", then ".join(map(_in_words, steps)))


def _in_words(step: Step) -> str:
    if step["kind"] == missing.KIND.name:
        return f"{step['what']} (not in the file)"
    kind = kind_of(step)
    arguments = [step[key] for key in kind.keys if kind.spec and isinstance(step[key], str)]
    return ":".join([kind.name, *arguments])
