"""What `verify` asks of a target's runner, and what the runners share.

`Line` and `Setup` are JSON data, since they cross between processes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

_UNWANTED = -1e4


class Line(NamedTuple):
    """A source sentence."""

    # Split already, and lower-cased if the program will not do that.
    words: list[str]
    # For each feature, its value for each word.
    features: list[list[str]]
    # The most tokens that its translation may have.
    longest: int
    # What a model's own tokenizer gets in place of the words, if that is to be tried.
    text: str | None

    def with_inline_features(self) -> list[str]:
        return ["￨".join(columns) for columns in zip(self.words, *self.features)]


class Setup(NamedTuple):
    path: str
    feature_names: list[str]
    # Only for a checkpoint, since OpenNMT-py 3 overrides the one that it has.
    self_attn_type: str | None
    # A finished line's log-probability is divided by its length to this power.
    length_power: float
    # The model's default, for a program whose folder cannot hold it.
    min_length: int
    threads: int | None
    # The ids after each source, for a program that adds them only to raw text.
    source_ending: list[int]


class Runner(Protocol):
    """A migrated model in its program, one sentence at a time. It is made from a `Setup`."""

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        """Of each id, given those before it. The last is the end, which `tokens` leaves out."""

    def best(self, line: Line, beam_size: int) -> list[str]:
        """The tokens that the program's own search finds."""


def forced_log_probs(translator: Any, ids: list[int], search: Callable[[], object]) -> list[float]:
    """Lead the search of OpenNMT-py or eole along `ids`, to learn their log-probabilities.

    Their own scoring gives only a sum, and takes another way through the decoder than a search.
    `search` runs `translator` at beam 1, for at least as many steps as there are ids.
    """
    from unittest.mock import patch

    found: list[float] = []
    real_step = translator._decode_and_generate

    def step(*arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        log_probs, *rest = real_step(*arguments, **keywords)
        wanted = ids[len(found)]
        found.append(log_probs.flatten()[wanted].item())
        only_that = log_probs.new_full(log_probs.shape, _UNWANTED)
        only_that[..., wanted] = 0
        return only_that, *rest

    with patch.object(translator, "_decode_and_generate", step):
        search()
    return found


def search_flags(length_power: float) -> list[str]:
    penalty = "avg" if length_power else "none"
    return ["-length_penalty", penalty, f"-alpha={length_power}", "-batch_size", "1"]


def tokens_of(text: str) -> list[str]:
    return text.split(" ") if text else []
