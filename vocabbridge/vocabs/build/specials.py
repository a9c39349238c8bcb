"""Turn the caller's special tokens into the list that a framework would have made of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import examples
from vocabbridge.vocabs.build.recipes import OTHERS, Recipe, Repeat, Unknown
from vocabbridge.vocabs.kit.special_tokens import (
    Use,
    role_words,
    with_guessed_roles,
    with_guessed_unknown,
)

# The frameworks' own words for a role, so that a keyword can be copied from an old script.
_ROLE_SYNONYMS = role_words(Use.KEYWORD)


class Specials(NamedTuple):
    tokens: list[Token]
    roles: dict[str, Token]
    unk_is_named: bool


def resolve_specials(
    recipe: Recipe,
    given: Mapping[str, Token] | Iterable[Token] | None,
    reserved: Iterable[Token] | None,
) -> Specials:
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
    return Specials(settled, roles, "unk" in named.keys() & roles)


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
