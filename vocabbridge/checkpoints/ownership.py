"""Which of a checkpoint's vocabularies a tensor's name assigns it to."""

from __future__ import annotations

from collections.abc import Iterable

from vocabbridge.checkpoints.layer_names import Side, feature_number, role_of, side_of
from vocabbridge.checkpoints.weights import Weight


def owner_of(weight: Weight, names: Iterable[str]) -> str | None:
    """The name of the vocabulary that a weight belongs to, or None if the names do not tell."""
    names = list(names)
    side = side_of_weight(weight)
    if number := feature_number(weight):
        # Features are listed in the order of their tables, after the words that they go with.
        features = [name for name in names if not _is_words(name) and side_of(name) != "target"]
        return features[number - 1] if side == "source" and number <= len(features) else None
    owners = [name for name in names if _is_words(name) and side_of(name) == side]
    return owners[0] if len(owners) == 1 else None


def side_of_weight(weight: Weight) -> Side | None:
    return "target" if role_of(weight) == "output" else side_of(weight.name)


def _is_words(name: str) -> bool:
    return side_of(name) is not None and "feat" not in name.lower()
