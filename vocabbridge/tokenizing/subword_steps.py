"""What several subword steps share: a cache of words, and OpenNMT-py's placeholders."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from itertools import chain

from vocabbridge.tokenizing.pipeline import Pipeline, added_token
from vocabbridge.tokenizing.steps import Split, Step, rejoined

SplitText = Callable[[str], list[str]]

_MOST_CACHED_WORDS = 200_000
# Text without spaces has long words that never come again, and would only fill the cache.
_LONGEST_MEAN_WORD = 32

NEWLINE = "｟newline｠"
_END = "</s>"
# What OpenNMT-py 3 keeps from its subword models, and the token that each becomes.
_PLACEHOLDERS = {_END: _END, "｟_mask_before_｠": "<blank>"}


def with_word_cache(words_of: SplitText, split_word: SplitText) -> SplitText:
    """Splits each distinct word once. No piece may depend on anything outside its word."""
    cached = functools.lru_cache(_MOST_CACHED_WORDS)(split_word)

    def split(text: str) -> list[str]:
        words = words_of(text)
        is_usual = len(text) <= _LONGEST_MEAN_WORD * len(words)
        return [*chain.from_iterable(map(cached if is_usual else split_word, words))]

    return split


def as_transform(step: Step, split: SplitText) -> Split:
    """A model's step, with the rules of OpenNMT-py if it stands for one of its transforms."""
    if step.get("spaces_only"):
        split = _around_placeholders(split)
    tags = step.get("tags")
    if not isinstance(tags, list):
        return rejoined(split)
    longest_first = sorted(filter(None, map(str, tags)), key=len, reverse=True)

    def split_after_tag(text: str) -> list[str]:
        tag = next((tag for tag in longest_first if f"{text} ".startswith(f"{tag} ")), "")
        return [*tag.split(), *split(text[len(tag) :].lstrip() if tag else text)]

    return rejoined(split_after_tag)


def keep_end_token_whole(step: Step, pipeline: Pipeline) -> None:
    """An added token cuts the text as OpenNMT-py 3 does, before any normalizer sees it."""
    if step.get("spaces_only") and _END in pipeline.vocab:
        added = added_token(_END, pipeline.vocab[_END])
        pipeline.rest["added_tokens"] = [*pipeline.rest.get("added_tokens", ()), added]


def _around_placeholders(split: SplitText) -> SplitText:
    cut = re.compile(f"({'|'.join(_PLACEHOLDERS)})").split

    def split_between(text: str) -> list[str]:
        first, *others = cut(text)
        tokens = split(first)
        for placeholder, part in zip(others[::2], others[1::2]):
            tokens += [_PLACEHOLDERS[placeholder], *split(part)]
        return tokens

    return split_between
