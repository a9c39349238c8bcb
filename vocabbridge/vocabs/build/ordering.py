"""Put counted words and special tokens in a framework's order. Any hashable token will do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain, count, islice
from typing import Any, TypeVar

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.build.recipes import InData, Order, Recipe, Repeat, SizeLimit

T = TypeVar("T", bound=Hashable)


def ordered_tokens(
    counts: Mapping[T, float],
    recipe: Recipe,
    specials: Sequence[T],
    *,
    max_size: int | None = None,
    min_freq: float | None = 1,
    specials_first: bool | None = None,
) -> list[T]:
    """The tokens in id order, before padding. `specials` is the whole list, in its own order."""
    words = ranked_words(counts, recipe.order, _threshold(recipe, min_freq))
    in_data = recipe.special_in_data
    if in_data is InData.BECOMES_A_WORD:
        specials = _without(specials, words)
    if in_data is InData.LEAVES_THE_WORDS:
        words = _without(words, [token for token in specials if token in counts])
    words = words[: _room_for_words(recipe, max_size, specials, len(counts))]
    if in_data is InData.WASTES_A_PLACE:
        words = _without(words, specials)
    if in_data is InData.KEEPS_ITS_RANK:
        specials = _without(specials, words)
    first = recipe.specials_first if specials_first is None else specials_first
    return [*specials, *words] if first else [*words, *specials]


def ranked_words(counts: Mapping[T, float], order: Order, threshold: float | None) -> list[T]:
    """The words seen at least `threshold` times."""
    if order is Order.AS_GIVEN:
        return [word for word, n in counts.items() if threshold is None or n >= threshold]
    ties: defaultdict[float, list[Any]] = defaultdict(list)
    for word, n in counts.items():
        ties[n].append(word)
    kept = [ties[n] for n in sorted(ties, reverse=True) if threshold is None or n >= threshold]
    if order is not Order.TIES_AS_SEEN:
        # The frameworks compare all the words, so they refuse mixed kinds even without a tie.
        kinds: list[Any] = list(dict(zip(map(type, counts), counts)).values())
        for words in (kinds, *kept):
            _sort(words, descending=order is Order.TIES_DESCENDING)
    return list(chain.from_iterable(kept))


def _sort(words: list[Any], descending: bool) -> None:
    try:
        words.sort(reverse=descending)
    except TypeError as error:
        raise ArgumentError(
            f"the words cannot be put in order: {error}.", "make them all text, or all integers."
        ) from None


def _without(tokens: Sequence[T], unwanted: Sequence[T]) -> list[T]:
    excluded = set(tokens).intersection(unwanted) if len(tokens) < len(unwanted) else set(unwanted)
    return [token for token in tokens if token not in excluded] if excluded else list(tokens)


def _threshold(recipe: Recipe, min_freq: float | None) -> float | None:
    if min_freq is None:
        return recipe.least_min_freq
    if recipe.needs_positive_min_freq:
        if min_freq <= 0:
            raise ArgumentError(f"{recipe.name} needs a min_freq above 0, not {min_freq}.")
        return min_freq
    return min_freq if recipe.least_min_freq is None else max(min_freq, recipe.least_min_freq)


def _room_for_words(recipe: Recipe, max_size: int | None, specials: Sequence[T], seen: int) -> int:
    if max_size is not None and recipe.limit is SizeLimit.ABSENT:
        raise ArgumentError(
            f"{recipe.name} has no size limit.",
            "leave the size out. To cut the result, use its truncated(...) method.",
        )
    size = recipe.default_limit if max_size is None else max_size
    if size is None or (recipe.unlimited_below is not None and size < recipe.unlimited_below):
        room = seen
    else:
        room = size - len(specials) if recipe.limit is SizeLimit.WORDS_AND_SPECIALS else size
        if room < 1 and recipe.needs_room_for_a_word:
            raise ArgumentError(
                f"{recipe.name} counts the specials toward its size limit, and {size} leaves no "
                "room for a word."
            )
    # gluonnlp stops when its list has a given length, which a negative size never allows.
    if recipe.unk_stands_apart and (size or 0) >= 0:
        room -= len(specials) - len(set(specials))
    return max(room, 0)


def fillers(tokens: Sequence[Hashable], recipe: Recipe, multiple: int) -> list[str]:
    """The made-up words that a framework adds to reach a multiple."""
    needed = -len(tokens) % multiple
    taken = set(tokens) if needed and recipe.repeated_filler is not Repeat.KEPT else ()
    numbers = count() if recipe.repeated_filler is Repeat.SKIPPED else range(needed)
    names = (name for name in map(recipe.filler.format, numbers) if name not in taken)
    return list(islice(names, needed))


def swap_into_place(tokens: list[T], ids: dict[T, int], wanted: Mapping[T, int]) -> None:
    """Apply gluonnlp's `token_to_idx`: one swap for each entry, so that nothing else shifts."""
    if absent := [token for token in wanted if token not in ids]:
        raise ArgumentError(f"token_to_idx names tokens that get no id: {examples(absent)}.")
    if len(set(wanted.values())) != len(wanted):
        raise ArgumentError("token_to_idx gives one id to several tokens.")
    for token, new in wanted.items():
        if not 0 <= new < len(ids):
            raise ArgumentError(
                f"token_to_idx gives {short_repr(token)} the id {new}, outside 0 to {len(ids) - 1}."
            )
        old, displaced = ids[token], tokens[new]
        tokens[old], tokens[new] = displaced, token
        ids[token] = new
        ids[displaced] = old
