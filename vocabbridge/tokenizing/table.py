"""The kinds of step. Those that are read from a file are tried in this order."""

from __future__ import annotations

from typing import Any

from vocabbridge.core.errors import VocabError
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
from vocabbridge.tokenizing.steps import StepKind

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
    words.REPLACE,
    words.LOWER,
    words.ACCENTS,
    words.STOP_WORDS,
    words.NGRAMS,
    missing.KIND,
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
