"""Tells by shape alone whether a value is a table of ids, a list of tokens, or something else."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from vocabbridge.containers.arrays import as_sequence, unwrap_scalar
from vocabbridge.format_kit.id_tables import IdTable, as_ids, as_tokens
from vocabbridge.format_kit.special_tokens import is_conventional, suggested_role
from vocabbridge.model.tokens import Token
from vocabbridge.pickles.records import Table
from vocabbridge.pickles.views import as_table, class_name, table_of_pairs

# Ids start at 0, or after the few that a program reserves.
_RESERVED_IDS = 4
# From this size, a table of ids is no settings dict that happens to hold 0, 1 and 2.
TOO_LARGE_FOR_CHANCE = 10
# So many different numbers, close together, are no chance run of counts.
_MANY = 50
_SAMPLE = 1000


class Shape(NamedTuple):
    """`numbered` maps tokens to integers, be they ids or counts; `indexed` maps ids to tokens."""

    kind: Literal["numbered", "indexed", "list"]
    table: IdTable
    node: Any
    # Where each entry holds its token's count too.
    counts: Table | None = None

    @property
    def size(self) -> int:
        return len(self.table.tokens)


def shape_of(node: Any) -> Shape | None:
    node = unwrap_scalar(node)
    table = as_table(node)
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
    forward = "numbered", table.keys, table.values
    backward = "indexed", table.values, table.keys
    # JSON spells its keys as text, so where both sides are numerals, the keys are the ids.
    for from_text, directions in ((False, (forward, backward)), (True, (backward, forward))):
        for kind, words, numbers in directions:
            # One entry settles most cases, and spares a pass over a large table.
            ids = as_ids(numbers[:1], from_text=from_text) and as_ids(numbers, from_text=from_text)
            tokens = as_tokens(words) if ids else None
            if ids and tokens is not None:
                return Shape(kind, IdTable(tokens, ids), node)  # type: ignore[arg-type]
    return None


def is_counter(node: Any) -> bool:
    return class_name(node) in ("Counter", "FreqDist")


def density(numbers: Sequence[int]) -> float:
    """The share of the ids from the lowest to the highest that are used."""
    return len(set(numbers)) / (max(numbers) - min(numbers) + 1)


def are_consecutive(numbers: Sequence[int]) -> bool:
    """Whether they are what counting gives, from a low number and in any order."""
    lowest = min(numbers)
    is_full = max(numbers) - lowest + 1 == len(numbers) == len(set(numbers))
    return is_full and 0 <= lowest <= _RESERVED_IDS


def look_like_ids(numbers: Sequence[int]) -> bool:
    """Ids differ, start low and lie close together. Counts repeat, and thin out upward."""
    if len(set(numbers)) == len(numbers):
        return _look_like_distinct_ids(numbers)
    uses = Counter(numbers)
    lowest = min(index for index in uses if index >= 0) if max(uses) >= 0 else -1
    # Synonyms share a few ids, and unknown words that were looked up share one.
    shared = sum(times > 1 for times in uses.values())
    is_mostly_single = shared <= max(1, len(uses) // 10) or len(numbers) <= 2 * len(uses)
    starts_low = lowest == 0 or (len(uses) >= _MANY and lowest <= _RESERVED_IDS)
    return len(uses) > 1 and is_mostly_single and starts_low and density(numbers) >= 0.9


def _look_like_distinct_ids(numbers: Sequence[int]) -> bool:
    size, lowest = len(numbers), min(numbers)
    share = size / (max(numbers) - lowest + 1)
    if share < 0.5:  # A few ids may lie far off, such as -100 for padding.
        core = sorted(n for n in numbers if n >= 0)[: size - size // 10]
        share = len(core) / (core[-1] - core[0] + 1) if core else 0
    # So many counts, this close together, would have met somewhere.
    if size * share >= TOO_LARGE_FOR_CHANCE:
        return True
    if lowest <= 0:
        return share >= 1 / 6
    is_descending = size > 2 and list(numbers) == sorted(numbers, reverse=True)
    return share >= 0.5 and lowest <= _RESERVED_IDS and not (is_descending and lowest > 1)


def has_words(tokens: Sequence[Token]) -> bool:
    return any(isinstance(token, (str, bytes)) for token in tokens)


def are_sentences(tokens: Sequence[Token]) -> bool:
    sample = tokens[:_SAMPLE]
    long = sum(isinstance(token, str) and token.strip().count(" ") >= 3 for token in sample)
    return long > len(sample) / 2


def repeat_like_text(tokens: Sequence[Token]) -> bool:
    """A vocabulary may list a few specials twice. Running text repeats far more."""
    sample = [token for token in tokens[: 20 * _SAMPLE] if token is not None]
    different = len(set(sample))
    # One filler, over and over, can round the size up.
    while different >= TOO_LARGE_FOR_CHANCE and sample[-1] == sample[-2]:
        sample.pop()
    return len(sample) - different > max(_RESERVED_IDS, len(sample) // 10)


def has_special_at_an_end(tokens: Sequence[Token]) -> bool:
    roles = set(map(suggested_role, (*tokens[:_RESERVED_IDS], *tokens[-_RESERVED_IDS:])))
    is_sentence = (suggested_role(tokens[0]), suggested_role(tokens[-1])) == ("bos", "eos")
    return bool(roles - ({None, "bos", "eos"} if is_sentence else {None}))


def agreement(forward: IdTable, backward: IdTable) -> float:
    """The share of the smaller table on which the two give the same token the same id."""
    small, large = sorted((forward, backward), key=lambda table: len(table.ids))
    sample = set(zip(small.tokens[:_SAMPLE], small.ids[:_SAMPLE]))
    common = sample.intersection(zip(large.tokens, large.ids))
    if not common:
        return 0
    # Different vocabularies start with the same specials.
    first = zip(small.tokens[:TOO_LARGE_FOR_CHANCE], small.ids)
    words = sample - {entry for entry in first if is_conventional(entry[0])} or sample
    return len(common & words) / len(words)


def overlap(tokens: Sequence[Token], others: Sequence[Token]) -> float:
    """The share of `tokens` that are among `others`."""
    sample = set(tokens[:_SAMPLE])
    return len(sample.intersection(others)) / len(sample)
