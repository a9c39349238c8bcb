"""Leads the search of OpenNMT-py or eole along given ids, to learn their log-probabilities.

Their own scoring gives only a sum, and takes another way through the decoder than a search does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

_UNWANTED = -1e4


def forced_log_probs(translator: Any, ids: list[int], search: Callable[[], object]) -> list[float]:
    """`search` runs `translator` at beam 1, for at least as many steps as there are ids."""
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
