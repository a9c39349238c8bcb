"""The order of examples: repeatable shuffles, splits, and a key to sort pairs by.

The functions have torchtext's names, since programs that override `Dataset.split` import them.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class RandomShuffler:
    """Shuffles from its own copy of `random`'s state, and leaves the global one where it was."""

    def __init__(self, random_state: Any = None) -> None:
        self._random_state = random.getstate() if random_state is None else random_state

    @property
    def random_state(self) -> Any:
        return self._random_state

    @random_state.setter
    def random_state(self, state: Any) -> None:
        self._random_state = state

    def __call__(self, data: Sequence[T]) -> list[T]:
        generator = random.Random(0)
        generator.setstate(self._random_state)
        # `shuffle` would give another order than torchtext's.
        shuffled = generator.sample(data, len(data))
        self._random_state = generator.getstate()
        return shuffled

    @contextmanager
    def use_internal_state(self) -> Iterator[None]:
        """Make the `random` module draw from this state for a while."""
        outside = random.getstate()
        random.setstate(self._random_state)
        try:
            yield
        finally:
            self._random_state = random.getstate()
            random.setstate(outside)


def check_split_ratio(split_ratio: object) -> list[float]:
    """The shares of the training, test and validation parts, in that order."""
    if isinstance(split_ratio, float):
        if not 0 < split_ratio < 1:
            raise AssertionError(f"a split ratio is between 0 and 1, and {split_ratio} is not.")
        return [split_ratio, 1 - split_ratio, 0]
    if not isinstance(split_ratio, list):
        raise ValueError(f"a split ratio is a float or a list, not a {type(split_ratio).__name__}.")
    if len(split_ratio) not in (2, 3):
        raise AssertionError(f"a list of split ratios has 2 or 3 items, unlike {split_ratio}.")
    return [share / sum(split_ratio) for share in [*split_ratio, 0][:3]]


def rationed_split(
    examples: Sequence[T], train_ratio: float, test_ratio: float, val_ratio: float, rnd: Any
) -> tuple[list[T], list[T], list[T]]:
    """The three parts, in the order of their ratios. The last takes what rounding leaves."""
    total = len(examples)
    drawn = [examples[index] for index in rnd(range(total))]
    train_end = round(train_ratio * total)
    test_end = train_end + round(test_ratio * total) if val_ratio else total
    return drawn[:train_end], drawn[train_end:test_end], drawn[test_end:]


def stratify(examples: Sequence[T], strata_field: str) -> list[list[T]]:
    """The examples grouped by one attribute."""
    labels = [getattr(example, strata_field) for example in examples]
    # In a set's order, as torchtext had them. For text labels that follows PYTHONHASHSEED.
    groups: dict[Any, list[T]] = {label: [] for label in set(labels)}
    for label, example in zip(labels, examples):
        groups[label].append(example)
    return list(groups.values())


def interleave_keys(a: int, b: int) -> int:
    """One sort key from two lengths, made of their bits in turn, so that near pairs sort near."""
    return int("".join(map(str.__add__, f"{a:016b}", f"{b:016b}")), 2)
