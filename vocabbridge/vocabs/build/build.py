"""Build a vocabulary from counts, with the ids that a given framework would have chosen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.arguments import DeferredCounts, checked_counts, checked_integer
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.settings import FREQUENT_SIZE
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.vocab import Vocab, id_table, relabelled, replace
from vocabbridge.core.wording import examples
from vocabbridge.vocabs.build.recipes import (
    OTHERS,
    Recipe,
    Repeat,
    Unknown,
    fillers,
    ordered_tokens,
    ranked_words,
    recipe_named,
    swap_into_place,
)
from vocabbridge.vocabs.kit.special_tokens import (
    Use,
    role_words,
    with_guessed_roles,
    with_guessed_unknown,
)

_LITERAL_UNK = "<unk>"
# The frameworks' own words for a role, so that a keyword can be copied from an old script.
_ROLE_SYNONYMS = role_words(Use.KEYWORD)


def build(
    counts: Mapping[Any, float],
    *,
    like: str,
    specials: Mapping[str, Token] | Iterable[Token] | None = None,
    max_size: int | None = None,
    min_freq: float | None = 1,
    specials_first: bool | None = None,
    reserved_tokens: Iterable[Token] | None = None,
    token_to_idx: Mapping[Any, int] | None = None,
    pad_to_multiple: int | None = None,
    min_rare_freq: float | None = None,
    test_counts: Mapping[Any, float] | None = None,
) -> Vocab:
    """The vocabulary that the framework named by `like` builds from these counts.

    `specials` is the whole list in id order, or a mapping of role to token that changes the
    framework's defaults, where `None` removes a role. `reserved_tokens` follow them. `max_size` and
    `min_freq` mean what they meant to the framework, and an option left out has its default. A
    false `specials_first` puts torchtext's specials after the words, and `pad_to_multiple` adds
    fillers up to a multiple of that size. `token_to_idx` swaps tokens into place as gluonnlp does.
    For cotk, `min_freq` chooses the frequent words, and `min_rare_freq` the rare ones from `counts`
    and `test_counts` together.
    """
    recipe = recipe_named(like)
    _check_options(recipe, specials_first, min_rare_freq is not None or test_counts is not None)
    seen = _word_counts(counts, "counts")
    chosen = _resolve_specials(recipe, specials, reserved_tokens)
    tokens = ordered_tokens(
        seen,
        recipe,
        chosen.tokens,
        max_size=None if max_size is None else checked_integer(max_size, "max_size"),
        min_freq=_checked_threshold(min_freq, "min_freq"),
        specials_first=specials_first,
    )
    settings = dict(recipe.settings)
    if recipe.has_rare_words:
        settings[FREQUENT_SIZE.key] = len(tokens)
        tokens += _rare_words(recipe, tokens, seen, test_counts, min_rare_freq)
    unk_id = _unknown_id(recipe, chosen, tokens)
    tokens += fillers(tokens, recipe, _checked_multiple(recipe, pad_to_multiple))
    vocab = Vocab(tokens, unk_id=unk_id, counts=DeferredCounts(seen.items), settings=settings)
    if token_to_idx or len(id_table(vocab)) < len(vocab):
        vocab = _rearranged(vocab, recipe, token_to_idx or {})
    roles = {role: token for role, token in chosen.roles.items() if token in vocab}
    if recipe.repeats_lose_their_first_id:
        # mlbench goes on using the lost id for the role, so the token no longer stands for it.
        roles = {role: token for role, token in roles.items() if token not in seen}
    return relabelled(vocab, specials=roles)


def _check_options(recipe: Recipe, specials_first: bool | None, has_rare_options: bool) -> None:
    if specials_first not in (None, recipe.specials_first) and not recipe.specials_can_move:
        place = "first" if recipe.specials_first else "last"
        raise ArgumentError(f"{recipe.name} always puts its special tokens {place}.")
    if has_rare_options and not recipe.has_rare_words:
        raise ArgumentError(f"{recipe.name} has no rare words and no use for test data; cotk has.")


def _word_counts(counts: Mapping[Any, float], what: str) -> Mapping[Token, float]:
    if not isinstance(counts, Mapping):
        raise ArgumentError(
            f"{what} must map each word to its count, and is a {type(counts).__name__}.",
            "pass collections.Counter(words), or a vocabulary's .counts.",
        )
    if None in counts:
        raise ArgumentError(f"{what} holds None, which is not a word.")
    return checked_counts(counts)


def _checked_threshold(threshold: float | None, what: str) -> float | None:
    if threshold is not None and not isinstance(threshold, Real):
        raise ArgumentError(f"{what} must be a number, not a {type(threshold).__name__}.")
    return threshold


def _checked_multiple(recipe: Recipe, given: int | None) -> int:
    multiple = recipe.multiple if given is None else checked_integer(given, "pad_to_multiple")
    limits.TOKENS.check(multiple, f"the padding is to a multiple of {multiple:,}")
    return max(multiple, 1)


def _rare_words(
    recipe: Recipe,
    frequent: list[Token],
    seen: Mapping[Token, float],
    test_counts: Mapping[Any, float] | None,
    min_rare_freq: float | None,
) -> list[Token]:
    totals: Any = Counter(seen)
    totals.update({} if test_counts is None else _word_counts(test_counts, "test_counts"))
    for token in frequent:
        totals.pop(token, None)
    threshold = _checked_threshold(min_rare_freq, "min_rare_freq")
    return ranked_words(totals, recipe.order, max(threshold or 1, 1))


def _unknown_id(recipe: Recipe, specials: _Specials, tokens: list[Token]) -> int | None:
    if recipe.unknown is Unknown.FIRST_ID:
        return 0
    if recipe.unknown is Unknown.LITERAL_OR_PAST_THE_END:
        token = specials.roles["unk"] if specials.unk_is_named else _LITERAL_UNK
        return tokens.index(token) if token in tokens else len(tokens)
    if specials.unk_is_named or recipe.unknown is Unknown.CONVENTIONAL_SPECIAL:
        return tokens.index(specials.roles["unk"]) if "unk" in specials.roles else None
    if recipe.unknown is Unknown.LITERAL_SPECIAL and _LITERAL_UNK in specials.tokens:
        return tokens.index(_LITERAL_UNK)
    return None


def _rearranged(vocab: Vocab, recipe: Recipe, wanted: Mapping[Any, int]) -> Vocab:
    """Settle repeated tokens, and swap the `wanted` ones into place."""
    if not isinstance(wanted, Mapping):
        raise ArgumentError("token_to_idx must map tokens to ids.")
    tokens, unk_id = list(vocab), vocab.unk_id
    # Every framework that lists a token twice looks it up at its last place.
    ids = dict(zip(tokens, range(len(tokens))))
    places = [checked_integer(index, "an id in token_to_idx") for index in wanted.values()]
    swap_into_place(tokens, ids, dict(zip(checked_tokens(wanted), places)))
    if wanted and unk_id is not None and unk_id < len(tokens):
        unk_id = ids[vocab.tokens[unk_id]]
    if recipe.repeats_lose_their_first_id:
        tokens = [token if ids[token] == index else None for index, token in enumerate(tokens)]
    return replace(vocab, tokens=tokens, aliases=ids, unk_id=unk_id)


class _Specials(NamedTuple):
    tokens: list[Token]
    roles: dict[str, Token]
    unk_is_named: bool


def _resolve_specials(
    recipe: Recipe,
    given: Mapping[str, Token] | Iterable[Token] | None,
    reserved: Iterable[Token] | None,
) -> _Specials:
    """A list replaces the rule's specials. A mapping changes them role by role, as keywords do."""
    extra = [] if reserved is None else _token_list(reserved, "reserved_tokens")
    if given is None or isinstance(given, Mapping):
        named = _by_role(given or {})
        roles = _arranged_roles(recipe, named)
        # A torchtext Field drops the repeats among its roles before its Vocab sees them.
        merge = recipe.repeated_special is Repeat.KEPT
        tokens = [*roles.values(), *extra]
        tokens = list(dict.fromkeys(tokens)) if merge else tokens
    else:
        named = {}
        tokens = [*_token_list(given, "specials"), *extra]
        roles = _roles_by_spelling(recipe, tokens)
        if recipe.unknown is Unknown.FIRST_ID:
            tokens = tokens if len(tokens) > len(extra) else [None, *extra]
            roles["unk"] = tokens[0]
    settled = _merge_repeats(recipe, tokens, roles)
    if recipe.repeated_special is Repeat.REFUSED:
        _refuse_repeats(recipe, settled)
    elif recipe.refuses_repeats_with_reserved and reserved is not None:
        _refuse_repeats(
            recipe, _merge_repeats(recipe, tokens[: len(tokens) - len(extra)], roles) + extra
        )
    return _Specials(settled, roles, "unk" in named.keys() & roles)


def _token_list(tokens: Iterable[Token], what: str) -> list[Token]:
    if isinstance(tokens, (str, bytes, set, frozenset)) or not isinstance(tokens, Iterable):
        raise ArgumentError(f"{what} must be a list of tokens, not a {type(tokens).__name__}.")
    checked = list(checked_tokens(tokens))
    if None in checked:
        raise ArgumentError(f"{what} holds None, which is not a token.")
    return checked


def _by_role(given: Mapping[str, Token]) -> dict[str, Token]:
    if not all(isinstance(role, str) for role in given):
        raise ArgumentError("specials maps a role, such as 'pad', to its token.")
    roles = (role.removesuffix("_token") for role in given)
    return dict(zip((_ROLE_SYNONYMS.get(r, r) for r in roles), checked_tokens(given.values())))


def _arranged_roles(recipe: Recipe, named: dict[str, Token]) -> dict[str, Token]:
    # A mapping that names every role also gives their order, where the framework has none.
    roles = named if named.keys() >= recipe.specials.keys() else {**recipe.specials, **named}
    others = [role for role in roles if role not in recipe.role_order]
    if recipe.sorts_other_roles:
        others.sort(key="{}_token".format)
    place = recipe.role_order.index(OTHERS)
    order = [*recipe.role_order[:place], *others, *recipe.role_order[place + 1 :]]
    arranged = {role: roles[role] for role in order if roles.get(role) is not None}
    if recipe.unk_stands_apart and not arranged.get("unk"):
        arranged.pop("unk", None)
    # MXNet keeps id 0 for the unknown token even when that is None.
    return {"unk": None, **arranged} if recipe.unknown is Unknown.FIRST_ID else arranged


def _roles_by_spelling(recipe: Recipe, tokens: list[Token]) -> dict[str, Token]:
    guessed = with_guessed_roles(with_guessed_unknown(Vocab(tokens), []), []).specials
    return {
        **guessed,
        **{role: token for role, token in recipe.specials.items() if token in tokens},
    }


def _merge_repeats(recipe: Recipe, tokens: list[Token], roles: dict[str, Token]) -> list[Token]:
    if recipe.repeated_special is not Repeat.MERGED:
        return tokens
    apart = 1 if recipe.unk_stands_apart and "unk" in roles and tokens[:1] == [roles["unk"]] else 0
    return [*tokens[:apart], *dict.fromkeys(tokens[apart:])]


def _refuse_repeats(recipe: Recipe, tokens: list[Token]) -> None:
    if repeated := [token for token, times in Counter(tokens).items() if times > 1]:
        raise ArgumentError(
            f"{recipe.name} refuses a special token that is given twice: {examples(repeated)}."
        )
