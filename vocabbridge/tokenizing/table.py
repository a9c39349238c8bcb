"""The kinds of step. Those that are read from a file are tried in this order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing import (
    bert,
    bpe,
    languages,
    longest_match,
    missing,
    opennmt_tokenizer,
    opennmt_transforms,
    sentencepiece_model,
    tokenizer_json,
    words,
)
from vocabbridge.tokenizing.steps import Split, Step, StepKind

KINDS: tuple[StepKind, ...] = (
    words.WHITESPACE,
    words.CHARACTERS,
    words.BASIC_ENGLISH,
    bert.KIND,
    words.REGEX,
    languages.MOSES,
    languages.SPACY,
    languages.NLTK,
    languages.TOKTOK,
    languages.TWEET,
    languages.REVTOK,
    sentencepiece_model.KIND,
    tokenizer_json.KIND,
    bpe.SUBWORD_NMT,
    bpe.GPT2,
    bpe.THRESHOLD,
    opennmt_tokenizer.KIND,
    opennmt_transforms.AFFIX,
    longest_match.TFDS,
    longest_match.TENSOR2TENSOR,
    words.SPLIT,
    words.DELETE,
    words.REPLACE,
    words.SUBSTITUTE,
    words.LOWER,
    words.ACCENTS,
    words.STOP_WORDS,
    words.NGRAMS,
    missing.KIND,
    missing.FUNCTION,
)


def kind_of(step: Any) -> StepKind:
    """A step's kind. The step may come from any file, so it is checked here."""
    name = step.get("kind") if isinstance(step, dict) else None
    kind = next((kind for kind in KINDS if kind.name == name), None)
    if kind is None:
        raise VocabError(
            f"its tokenizer has a step of the kind {short_repr(name)}, which this release lacks.",
            "upgrade vocabbridge, or name another tokenizer with --tokenizer.",
        )
    for key, expected in kind.keys.items():
        if not isinstance(step.get(key), expected):
            raise VocabError(
                f"the {name!r} step of its tokenizer is damaged: it lacks a {key!r}.",
                "name another tokenizer with --tokenizer.",
            )
    return kind


def named_step(spec: str) -> Step | None:
    """The step for a SPEC such as `moses:en`, or None if no kind has that name."""
    name, colon, argument = spec.partition(":")
    kind = next((kind for kind in KINDS if kind.spec and kind.name == name), None)
    if kind is None:
        return None
    needs_argument = str(kind.spec).startswith(f"{name}:")
    if (needs_argument or colon) and not (argument and kind.from_spec):
        raise ArgumentError(f"the tokenizer {short_repr(spec)} is written as {kind.spec}.")
    return kind.from_spec(argument) if kind.from_spec else {"kind": name}


def splitter_for(steps: Sequence[Step], vocab: Vocab, notes: list[Note]) -> Split:
    """Runs the steps in turn. It refuses if one of them would not give the original's tokens."""
    splits = [kind_of(step).splitter(step, vocab, notes) for step in steps]
    refuse_differences(notes)
    if len(splits) == 1:
        return splits[0]

    def split_in_turn(parts: list[str]) -> list[str]:
        for split in splits:
            parts = split(parts)
        return parts

    return split_in_turn
