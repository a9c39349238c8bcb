"""Runs of words or of characters as tokens, in the order that scikit-learn gives them."""

from __future__ import annotations

from collections.abc import Sequence

from vocabbridge.tokenizing.kind import Kind, Split, Step, each
from vocabbridge.tokenizing.pipeline import Pipeline


def _runs(items: Sequence[str], sizes: Sequence[int], between: str) -> list[str]:
    return [
        between.join(items[start : start + size])
        for size in sizes
        for start in range(len(items) - size + 1)
    ]


def _runs_in_word(word: str, sizes: Sequence[int]) -> list[str]:
    """A word has a space on each side, and stands whole, once, for the sizes that it is within."""
    padded = f" {word} "
    shorter = [size for size in sizes if size < len(padded)]
    whole = [padded] if len(shorter) < len(sizes) else []
    return _runs(padded, shorter, "") + whole


def _splitter(step: Step, *_: object) -> Split:
    sizes = [size for size in step["sizes"] if type(size) is int and size > 0]
    if step.get("of") == "characters":
        return each(lambda text: _runs(text, sizes, ""))
    if step.get("of") == "characters of words":
        return each(lambda word: _runs_in_word(word, sizes))
    return lambda words: _runs(words, sizes, " ")


def _describe(step: Step, pipeline: Pipeline) -> None:
    pipeline.differs(
        "tokenizer.json cannot make n-grams, which overlap, so text never gets their ids. Look"
        " them up with token_to_id, or use encode_text."
    )


KIND = Kind("ngrams", _splitter, _describe, {"sizes": list})
