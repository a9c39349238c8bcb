"""How each framework turned counts into ids: its rule as data, and the code that follows a rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from enum import Enum, auto
from itertools import chain, count, islice
from typing import Any, NamedTuple, TypeVar

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.resizing import FAIRSEQ_FILLER, OPENNMT_FILLER
from vocabbridge.core.settings import BPE_SEPARATOR
from vocabbridge.core.vocab import FAIRSEQ_SPECIALS
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.kit import opennmt_sides

# In a `role_order`, the place of every role that it does not name.
OTHERS = "*"
T = TypeVar("T", bound=Hashable)


class Order(Enum):
    """The order of the words. All but the last put higher counts first, and differ in the ties."""

    TIES_ASCENDING = auto()
    TIES_DESCENDING = auto()
    TIES_AS_SEEN = auto()
    AS_GIVEN = auto()


class SizeLimit(Enum):
    """What the size limit counts."""

    WORDS = auto()
    WORDS_AND_SPECIALS = auto()
    ABSENT = auto()


class InData(Enum):
    """What becomes of a special token that is also among the counted words."""

    LEAVES_THE_WORDS = auto()
    WASTES_A_PLACE = auto()  # It is taken out of the words only after the limit has counted it.
    KEEPS_ITS_RANK = auto()  # It is listed with the specials only if the limit cuts it.
    BECOMES_A_WORD = auto()  # The limit can cut it like any other.
    IS_LISTED_AGAIN = auto()


class Repeat(Enum):
    """What becomes of a special token that is given twice, or of a filler that is taken."""

    KEPT = auto()
    MERGED = auto()
    REFUSED = auto()
    SKIPPED = auto()  # The next filler is tried instead.


class Unknown(Enum):
    """Where an unknown word goes, if the caller has not named the `unk` role."""

    CONVENTIONAL_SPECIAL = auto()
    LITERAL_SPECIAL = auto()  # `<unk>`, and only as a special.
    LITERAL_OR_PAST_THE_END = auto()
    FIRST_ID = auto()
    NOWHERE = auto()


class Recipe(NamedTuple):
    name: str
    specials: Mapping[str, str]
    role_order: tuple[str, ...] = ("unk", "pad", "bos", "eos", OTHERS)
    sorts_other_roles: bool = False
    specials_first: bool = True
    specials_can_move: bool = False
    repeated_special: Repeat = Repeat.REFUSED
    refuses_repeats_with_reserved: bool = False
    special_in_data: InData = InData.LEAVES_THE_WORDS
    unknown: Unknown = Unknown.CONVENTIONAL_SPECIAL
    # The unknown token is listed apart, so an empty one is none, and one that is also another
    # role's token is listed twice, at the cost of the last word.
    unk_stands_apart: bool = False

    order: Order = Order.TIES_ASCENDING
    limit: SizeLimit = SizeLimit.WORDS
    default_limit: int | None = None
    unlimited_below: int | None = None
    needs_room_for_a_word: bool = False
    least_min_freq: int | None = None
    needs_positive_min_freq: bool = False
    has_rare_words: bool = False

    multiple: int = 1
    filler: str = FAIRSEQ_FILLER
    repeated_filler: Repeat = Repeat.SKIPPED
    repeats_lose_their_first_id: bool = False
    settings: Mapping[str, Any] = {}


_RECIPES = (
    Recipe(
        "torchtext-classic",
        {"unk": "<unk>", "pad": "<pad>"},
        specials_can_move=True,
        repeated_special=Repeat.KEPT,
        unknown=Unknown.LITERAL_SPECIAL,
        unlimited_below=0,
        least_min_freq=1,
    ),
    Recipe(
        "torchtext",
        {},
        role_order=(OTHERS,),
        specials_can_move=True,
        special_in_data=InData.WASTES_A_PLACE,
        unknown=Unknown.NOWHERE,
        limit=SizeLimit.WORDS_AND_SPECIALS,
        needs_room_for_a_word=True,
    ),
    Recipe(
        "gluonnlp",
        {"unk": "<unk>", "pad": "<pad>", "bos": "<bos>", "eos": "<eos>"},
        role_order=("unk", OTHERS, "pad", "bos", "eos"),
        repeated_special=Repeat.MERGED,
        refuses_repeats_with_reserved=True,
        unk_stands_apart=True,
        unlimited_below=1,
        least_min_freq=1,
        needs_positive_min_freq=True,
    ),
    Recipe(
        "gluonnlp-1",
        {"unk": "<unk>"},
        role_order=("unk", OTHERS),
        sorts_other_roles=True,
        specials_first=False,
        special_in_data=InData.KEEPS_ITS_RANK,
        order=Order.TIES_DESCENDING,
        needs_positive_min_freq=True,
    ),
    Recipe(
        "mxnet",
        {"unk": "<unk>"},
        role_order=("unk", OTHERS),
        unknown=Unknown.FIRST_ID,
        unlimited_below=0,
        least_min_freq=1,
        needs_positive_min_freq=True,
    ),
    Recipe(
        "opennmt-3",
        opennmt_sides.SPECIALS,
        repeated_special=Repeat.MERGED,
        special_in_data=InData.BECOMES_A_WORD,
        unknown=Unknown.LITERAL_OR_PAST_THE_END,
        order=Order.TIES_AS_SEEN,
        limit=SizeLimit.WORDS_AND_SPECIALS,
        default_limit=32768,
        unlimited_below=1,
        multiple=8,
        filler=OPENNMT_FILLER,
        repeated_filler=Repeat.MERGED,
    ),
    Recipe(
        "fairseq",
        FAIRSEQ_SPECIALS,
        role_order=("bos", "pad", "eos", "unk", OTHERS),
        repeated_special=Repeat.MERGED,
        limit=SizeLimit.WORDS_AND_SPECIALS,
        unlimited_below=1,
        multiple=8,
    ),
    Recipe(
        "cotk",
        {"pad": "<pad>", "unk": "<unk>", "bos": "<go>", "eos": "<eos>"},
        role_order=(OTHERS,),
        limit=SizeLimit.ABSENT,
        least_min_freq=1,
        has_rare_words=True,
    ),
    Recipe(
        "mlbench",
        {"pad": "<pad>", "unk": "<unk>", "bos": "<s>", "eos": "<\\s>"},
        role_order=("pad", "unk", "bos", "eos", OTHERS),
        special_in_data=InData.IS_LISTED_AGAIN,
        order=Order.AS_GIVEN,
        limit=SizeLimit.ABSENT,
        repeated_filler=Repeat.KEPT,
        repeats_lose_their_first_id=True,
        settings={BPE_SEPARATOR.key: "@@"},
    ),
)
RECIPES = {recipe.name: recipe for recipe in _RECIPES}


def recipe_named(name: str) -> Recipe:
    if not isinstance(name, str) or name not in RECIPES:
        raise ArgumentError(
            f"there is no rule for building like {short_repr(name)}.",
            f"choose from {', '.join(RECIPES)}.",
        )
    return RECIPES[name]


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
