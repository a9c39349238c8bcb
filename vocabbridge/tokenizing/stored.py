"""A tokenizer among a vocabulary's settings. Readers import this, and it imports no tokenizer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from vocabbridge.core.notes import Note
from vocabbridge.core.settings import SPLITTING
from vocabbridge.core.vocab import Vocab, relabelled

# The version of BERT's tokenizer that a BERTVocab was used with.
GLUONNLP = "gluonnlp"
# scikit-learn's own. Any other analyzer is a function.
ANALYZERS = ("word", "char", "char_wb")


def stored_tokenizer(vocab: Vocab) -> dict[str, Any]:
    stored = SPLITTING.of(vocab)
    return stored if isinstance(stored, dict) else {}


def stored_steps(vocab: Vocab) -> list[dict[str, Any]]:
    steps = stored_tokenizer(vocab).get("steps")
    return [step for step in steps if isinstance(step, dict)] if isinstance(steps, list) else []


def with_steps(vocab: Vocab, steps: Iterable[Mapping[str, Any]], **flags: bool) -> Vocab:
    """A copy that splits text by these steps. docs/own-format.md lists the flags."""
    return with_stored(vocab, {"steps": list(map(dict, steps)), **flags})


def with_stored(vocab: Vocab, tokenizer: Mapping[str, Any]) -> Vocab:
    return relabelled(vocab, settings={**vocab.settings, SPLITTING.key: dict(tokenizer)})


def is_uncased(vocab: Vocab) -> bool:
    """Whether no token has a capital letter, other than those in brackets."""
    words = "".join(t for t in vocab.tokens if isinstance(t, str) and t[:1] not in "[<")
    return words == words.lower()


def lower_casing_note(vocab: Vocab) -> Note:
    if is_uncased(vocab):
        guess = "no word has a capital, so BERT's tokenizer is taken to lower-case text."
    else:
        guess = "some words have capitals, so BERT's tokenizer is taken to keep case."
    way = "--lower or --no-lower overrides it (in Python, with_tokenizer('bert', lower=...))."
    return Note("guessed-case", f"{guess} {way}", "info")
