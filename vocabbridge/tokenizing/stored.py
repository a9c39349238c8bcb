"""A tokenizer among a vocabulary's settings. Readers import this, and it imports no tokenizer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from vocabbridge.model.settings import SPLITTING
from vocabbridge.model.vocab import Vocab, relabelled


def stored_tokenizer(vocab: Vocab) -> dict[str, Any]:
    stored = SPLITTING.of(vocab)
    return stored if isinstance(stored, dict) else {}


def with_steps(vocab: Vocab, steps: Iterable[Mapping[str, Any]], **flags: bool) -> Vocab:
    """A copy that splits text by these steps. docs/own-format.md lists the flags."""
    return with_stored(vocab, {"steps": list(map(dict, steps)), **flags})


def with_stored(vocab: Vocab, tokenizer: Mapping[str, Any]) -> Vocab:
    return relabelled(vocab, settings={**vocab.settings, SPLITTING.key: dict(tokenizer)})
