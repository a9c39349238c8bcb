"""A vocabulary's tokenizer: its steps, and the rules of its lookup."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import as_text
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import FAIRSEQ_SPECIALS, Vocab, id_table
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing import from_settings, missing
from vocabbridge.tokenizing.steps import Step, stored_steps, stored_tokenizer, with_steps
from vocabbridge.tokenizing.table import kind_of

if TYPE_CHECKING:
    from vocabbridge.tokenizing.evidence import FoundTokenizer

# The tokens with which the vocabularies of OpenNMT and fairseq begin.
_TRANSLATION_SPECIALS = (
    ("<unk>", "<blank>"),
    ("<blank>", "<unk>"),
    ("<blank>", "<s>", "</s>"),
    tuple(FAIRSEQ_SPECIALS.values()),
)


class Tokenizer(NamedTuple):
    steps: list[Step]
    lookup: Lookup


class Lookup(NamedTuple):
    """What becomes of a token that has no id, or a rare one: one whose id is `limit` or more."""

    limit: int | None
    skips_unknown: bool
    skips_rare: bool


def tokenizer_of(vocab: Vocab) -> Tokenizer:
    """What the file states. Where it names no tokenizer, this is for text that is split already."""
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


def tokenizer_to_export(vocab: Vocab, notes: list[Note]) -> Tokenizer:
    """The one that the file names, or else the one that its tokens show."""
    tokenizer = tokenizer_of(vocab)
    if not from_settings.names_no_tokenizer(vocab):
        return tokenizer
    if any(vocab.tokens[: len(first)] == first for first in _TRANSLATION_SPECIALS):
        message = "it takes text that is split already, as a translation model does."
        notes.append(Note("found-tokenizer", message, "info"))
        return tokenizer
    steps = found_tokenizer(vocab).steps_to_export(notes)
    return tokenizer._replace(steps=steps + from_settings.later_steps(vocab))


def taking_split_text(vocab: Vocab, notes: list[Note]) -> Vocab:
    """For a translation model that records no tokenizer: its text comes split already."""
    lacking = shortcomings(vocab)
    if stored_steps(vocab) or not (lacking or from_settings.names_no_tokenizer(vocab)):
        return vocab
    notes += lacking
    lower = [from_settings.LOWER] if settings.LOWER.of(vocab) else []
    return with_steps(vocab, [from_settings.WHITESPACE, *lower])


def found_tokenizer(vocab: Vocab) -> FoundTokenizer:
    from vocabbridge.tokenizing.evidence import FoundTokenizer

    return FoundTokenizer(vocab, text_table(vocab))


def text_table(vocab: Vocab) -> Mapping[Token, int]:
    """Token to id, where tokens that are numbers or bytes are reached by their text too."""
    table = id_table(vocab)
    if set(map(type, table)) <= {str}:
        return table
    others = {t: i for t, i in table.items() if t is not None and not isinstance(t, str)}
    return {**{as_text(token): index for token, index in others.items()}, **table}


def shortcomings(vocab: Vocab) -> list[Note]:
    """For text that is split already: a note on each step that the file lacks."""
    messages = (
        f"the input must have been through {step['what']} already. To give raw text, name the"
        f" tokenizer with --tokenizer {step['spec']}."
        for step in tokenizer_of(vocab).steps
        if step["kind"] == missing.KIND.name
    )
    return [Note("missing-tokenizer", printable(message), "info") for message in messages]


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


def summary(vocab: Vocab) -> str:
    """Its steps in a few words, for `inspect`."""
    try:
        if from_settings.names_no_tokenizer(vocab):
            return found_tokenizer(vocab).summary()
        steps = tokenizer_of(vocab).steps
    except VocabError as error:
        return error.message
    if not settings.SEQUENTIAL.of(vocab):
        return ", then ".join(["none: each text is one label", *map(_in_words, steps)])
    return ", then ".join(map(_in_words, steps)) or "none"


def _in_words(step: Step) -> str:
    if step["kind"] in (missing.KIND.name, missing.FUNCTION.name):
        return printable(f"{step['what']} (not in the file)")
    kind = kind_of(step)
    if kind.name == "replace":
        return kind.name
    arguments = [step[key] for key in kind.keys if kind.spec and isinstance(step[key], str)]
    if kind.name == "moses":
        arguments += ["no-escape"] * (not step.get("escape", True)) + ["a"] * bool(step.get("a"))
    return printable(":".join([kind.name, *arguments]))
