"""Tells by shape alone whether a value is a table of ids, a list of tokens, or something else."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from vocabbridge.containers.arrays import as_sequence, unwrap_scalar
from vocabbridge.containers.pandas_records import series_table
from vocabbridge.containers.pickles.records import Table
from vocabbridge.containers.pickles.views import as_table, class_name, table_of_pairs
from vocabbridge.core import thresholds
from vocabbridge.core.tokens import Token
from vocabbridge.vocabs.kit.id_tables import IdTable, as_ids, as_tokens
from vocabbridge.vocabs.kit.special_tokens import is_conventional, suggested_role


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
    table = as_table(node) or series_table(node)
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
                return Shape(kind, IdTable(tokens, _as_range(ids)), node)  # type: ignore[arg-type]
    return None


def _as_range(ids: Sequence[int]) -> Sequence[int]:
    """Most tables count up from 0, and knowing it spares several passes over a large one."""
    counting = range(len(ids))
    return counting if ids[-1] == counting[-1] and ids == list(counting) else ids


def is_counter(node: Any) -> bool:
    return class_name(node) in ("Counter", "FreqDist")


def density(numbers: Sequence[int]) -> float:
    """The share of the ids from the lowest to the highest that are used."""
    return len(set(numbers)) / (max(numbers) - min(numbers) + 1)


def are_consecutive(numbers: Sequence[int]) -> bool:
    """Whether they are what counting gives, from a low number and in any order."""
    lowest = min(numbers)
    is_full = max(numbers) - lowest + 1 == len(numbers) == len(set(numbers))
    return is_full and 0 <= lowest <= thresholds.HIGHEST_FIRST_ID


def look_like_ids(numbers: Sequence[int]) -> bool:
    """Ids differ, start low and lie close together. Counts repeat, and thin out upward."""
    if numbers == range(len(numbers)):
        return True
    if len(set(numbers)) == len(numbers):
        return _look_like_distinct_ids(numbers)
    uses = Counter(numbers)
    lowest = min(index for index in uses if index >= 0) if max(uses) >= 0 else -1
    # Synonyms share a few ids, and unknown words that were looked up share one.
    shared = sum(times > 1 for times in uses.values())
    few_are_shared = shared <= max(1, len(uses) // thresholds.IDS_PER_SHARED_ID)
    few_share_each = len(numbers) <= thresholds.MOST_TOKENS_PER_ID * len(uses)
    if len(uses) == 1 or not (few_are_shared or few_share_each):
        return False
    are_many = len(uses) >= thresholds.LEAST_SHARED_IDS_FROM_ONE
    starts_low = lowest == 0 or (are_many and lowest <= thresholds.HIGHEST_FIRST_ID)
    return starts_low and density(numbers) >= thresholds.LEAST_DENSITY_WITH_SHARED_IDS


def _look_like_distinct_ids(numbers: Sequence[int]) -> bool:
    size, lowest = len(numbers), min(numbers)
    share = size / (max(numbers) - lowest + 1)
    if share < thresholds.DENSITY_WITH_FAR_IDS:
        core = sorted(n for n in numbers if n >= 0)[: size - size // thresholds.ENTRIES_PER_FAR_ID]
        share = len(core) / (core[-1] - core[0] + 1) if core else 0
    if size * share >= thresholds.CLOSE_NUMBERS_OF_IDS:
        return True
    if lowest <= 0:
        return share >= thresholds.LEAST_DENSITY_FROM_ZERO
    is_descending = list(numbers) == sorted(numbers, reverse=True)
    if (
        is_descending
        and size >= thresholds.LEAST_ORDERED_RUN
        and lowest > thresholds.USUAL_FIRST_ID
    ):
        return False
    return share >= thresholds.LEAST_DENSITY_FROM_ONE and lowest <= thresholds.HIGHEST_FIRST_ID


def has_words(tokens: Sequence[Token]) -> bool:
    return any(isinstance(token, (str, bytes)) for token in tokens)


def are_sentences(tokens: Sequence[Token]) -> bool:
    sample = tokens[: thresholds.SENTENCE_SAMPLE]
    spaces = (token.strip().count(" ") for token in sample if isinstance(token, str))
    long = sum(number >= thresholds.LEAST_SPACES_IN_A_SENTENCE for number in spaces)
    return long > len(sample) * thresholds.MOST_SHARE_OF_SENTENCES


def repeat_like_text(tokens: Sequence[Token]) -> bool:
    """A vocabulary may list a few specials twice. Running text repeats far more."""
    sample = [token for token in tokens[: thresholds.REPEAT_SAMPLE] if token is not None]
    different = len(set(sample))
    # One filler, over and over, can round the size up.
    while different >= thresholds.LEAST_SIZE_BEYOND_CHANCE and sample[-1] == sample[-2]:
        sample.pop()
    allowed = max(thresholds.MOST_REPEATED_SPECIALS, len(sample) // thresholds.TOKENS_PER_REPEAT)
    return len(sample) - different > allowed


def has_special_at_an_end(tokens: Sequence[Token]) -> bool:
    reach = thresholds.SPECIALS_AT_AN_END
    roles = set(map(suggested_role, (*tokens[:reach], *tokens[-reach:])))
    is_sentence = (suggested_role(tokens[0]), suggested_role(tokens[-1])) == ("bos", "eos")
    return bool(roles - ({None, "bos", "eos"} if is_sentence else {None}))


def agreement(forward: IdTable, backward: IdTable) -> float:
    """The share of the smaller table on which the two give the same token the same id."""
    small, large = sorted((forward, backward), key=lambda table: len(table.ids))
    sample = set(zip(small.tokens[: thresholds.COMPARED_ENTRIES], small.ids))
    common = sample.intersection(zip(large.tokens, large.ids))
    if not common:
        return 0
    # Different vocabularies start with the same specials.
    first = zip(small.tokens[: thresholds.NEAR_AN_END], small.ids)
    words = sample - {entry for entry in first if is_conventional(entry[0])} or sample
    return len(common & words) / len(words)


def overlap(tokens: Sequence[Token], others: Sequence[Token]) -> float:
    """The share of `tokens` that are among `others`."""
    sample = set(tokens[: thresholds.COMPARED_ENTRIES])
    return len(sample.intersection(others)) / len(sample)
