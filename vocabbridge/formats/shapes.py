"""Tells by shape alone whether a value is a table of ids, a list of tokens, or something else."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from vocabbridge.containers.arrays import as_sequence, plain
from vocabbridge.formats.id_tables import IdTable, as_ids, as_tokens
from vocabbridge.formats.roles import is_conventional
from vocabbridge.model.tokens import Token
from vocabbridge.pickles.views import as_table, class_name, table_of_pairs

# Ids start at 0, or after the few that a program reserves.
_RESERVED_IDS = 4
# So many different numbers, close together, are no chance run of counts.
_MANY = 50
_SAMPLE = 1000


class Shape(NamedTuple):
    """`numbered` maps tokens to integers, be they ids or counts; `indexed` maps ids to tokens."""

    kind: Literal["numbered", "indexed", "list"]
    table: IdTable
    node: Any

    @property
    def size(self) -> int:
        return len(self.table.tokens)


def shape_of(node: Any) -> Shape | None:
    node = plain(node)
    table = as_table(node)
    is_dict = table is not None
    if table is None:
        items = as_sequence(node)
        if not items:
            return None
        table = table_of_pairs(list(items)) if type(items[0]) in (list, tuple) else None
        if table is None:
            tokens = as_tokens(items)
            return (
                None if tokens is None else Shape("list", IdTable(tokens, range(len(tokens))), node)
            )
    if not table.keys:
        return None
    for from_text in (False, True):
        for kind, words, numbers in (
            ("numbered", table.keys, table.values),
            ("indexed", table.values, table.keys),
        ):
            # One entry settles most cases, and spares a pass over a large table.
            ids = as_ids(numbers[:1], from_text=from_text) and as_ids(numbers, from_text=from_text)
            tokens = as_tokens(words) if ids else None
            if ids and tokens is not None:
                return Shape(kind, IdTable(tokens, ids, is_dict), node)  # type: ignore[arg-type]
    return None


def is_counter(node: Any) -> bool:
    return class_name(node) in ("Counter", "FreqDist")


def density(numbers: Sequence[int]) -> float:
    """The share of the ids from the lowest to the highest that are used."""
    return len(set(numbers)) / (max(numbers) - min(numbers) + 1)


def look_like_ids(numbers: Sequence[int]) -> bool:
    """Ids differ, start low and lie close together. Counts repeat, and thin out upward."""
    uses = Counter(numbers)
    lowest, is_dense = min(uses), density(numbers) >= 0.5
    if len(uses) == len(numbers):
        if lowest <= 0 or len(uses) >= _MANY:
            return lowest <= 0 or is_dense
        is_descending = len(numbers) > 2 and list(numbers) == sorted(numbers, reverse=True)
        return is_dense and lowest <= _RESERVED_IDS and not (is_descending and lowest > 1)
    # Synonyms share a few ids, and unknown words that were looked up share one.
    shared = sum(times > 1 for times in uses.values())
    is_mostly_single = shared <= max(1, len(uses) // 10) or len(numbers) <= 2 * len(uses)
    starts_low = lowest == 0 or (len(uses) >= _MANY and lowest <= _RESERVED_IDS)
    return len(uses) > 1 and is_mostly_single and starts_low and density(numbers) >= 0.9


def has_words(tokens: Sequence[Token]) -> bool:
    return any(isinstance(token, (str, bytes)) for token in tokens)


def are_sentences(tokens: Sequence[Token]) -> bool:
    sample = tokens[:_SAMPLE]
    long = sum(isinstance(token, str) and token.strip().count(" ") >= 3 for token in sample)
    return long > len(sample) / 2


def repeat_like_text(tokens: Sequence[Token]) -> bool:
    """A vocabulary may list a few specials twice. Running text repeats far more."""
    sample = [token for token in tokens[: 20 * _SAMPLE] if token is not None]
    return len(sample) - len(set(sample)) > max(_RESERVED_IDS, len(sample) // 10)


def has_special_at_an_end(tokens: Sequence[Token]) -> bool:
    return any(map(is_conventional, (*tokens[:_RESERVED_IDS], *tokens[-_RESERVED_IDS:])))


def agreement(forward: IdTable, backward: IdTable) -> float:
    """The share of the smaller table on which the two give the same token the same id."""
    small, large = sorted((forward, backward), key=lambda table: len(table.ids))
    sample = set(zip(small.tokens[:_SAMPLE], small.ids[:_SAMPLE]))
    return len(sample.intersection(zip(large.tokens, large.ids))) / len(sample)


def overlap(tokens: Sequence[Token], others: Sequence[Token]) -> float:
    """The share of `tokens` that are among `others`."""
    sample = set(tokens[:_SAMPLE])
    return len(sample.intersection(others)) / len(sample)
