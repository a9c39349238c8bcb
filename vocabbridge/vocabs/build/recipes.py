"""How each framework turned counts into ids, as data."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.resizing import FAIRSEQ_FILLER, OPENNMT_FILLER
from vocabbridge.core.settings import BPE_SEPARATOR
from vocabbridge.core.wording import short_repr
from vocabbridge.vocabs.kit import opennmt_sides

# In a `role_order`, the place of every role that it does not name.
OTHERS = "*"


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
        {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"},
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
