"""Compare two vocabularies: whether old ids are safe, what changed, and why it may have."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import abridged
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import Token, prefetched
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.vocabs.diff_causes import likely_causes
from vocabbridge.vocabs.kit.oddities import is_one_to_one

Verdict = Literal["identical", "extended", "truncated", "different"]
_Changes = tuple[dict[Token, int], dict[Token, int], dict[Token, tuple[int, int]]]


@public
@dataclass(frozen=True, repr=False)
class Diff:
    """What changes from a first vocabulary to a second. Each pair is (first, second).

    The `verdict` is `identical`, `extended` (the second keeps every id of the first), `truncated`
    (the first keeps every id of the second) or `different`. `sizes` and `unk_ids` are pairs.
    `added` and `removed` map a token to its id, and `moved` to its pair of ids. `redecoded` has the
    ids that decode differently although their token has not moved, such as a duplicate's. `roles`
    has `None` where one side lacks a role, and `settings` has those that both state and that
    differ. `causes` has a note for each likely cause.
    """

    verdict: Verdict
    sizes: tuple[int, int]
    added: Mapping[Token, int]
    removed: Mapping[Token, int]
    moved: Mapping[Token, tuple[int, int]]
    redecoded: Mapping[int, tuple[Token, Token]]
    unk_ids: tuple[int | None, int | None]
    roles: Mapping[str, tuple[Token, Token]]
    settings: Mapping[str, tuple[Any, Any]]
    causes: tuple[Note, ...]

    def __bool__(self) -> bool:
        """Whether the two disagree. Many formats have no place for roles, so a lack is no fault."""
        return self.verdict != "identical" or any(None not in pair for pair in self.roles.values())

    def __repr__(self) -> str:
        return (
            f"<Diff: {self.verdict}, {len(self.added):,} added, {len(self.removed):,} removed, "
            f"{len(self.moved):,} moved>"
        )


def diff(a: Vocab, b: Vocab) -> Diff:
    """How `b` differs from `a`."""
    if not (isinstance(a, Vocab) and isinstance(b, Vocab)):
        raise ArgumentError(
            "diff compares two Vocab objects.", "get each with load(path) or from_object(obj)."
        )
    added, removed, moved = _changes_at_the_end(a, b) or _changes(id_table(a), id_table(b))
    redecoded = _redecoded(a, b, lambda t: t is None or t in moved or t in added or t in removed)
    verdict: Verdict = "different"
    if a == b:
        verdict = "identical"
    elif not moved and not redecoded and a.unk_id == b.unk_id:
        if not removed and _has_room(a, b, added):
            verdict = "extended"
        elif not added and _has_room(b, a, removed):
            verdict = "truncated"
    first, second = abridged(a.settings), abridged(b.settings)
    return Diff(
        verdict=verdict,
        sizes=(len(a), len(b)),
        added=added,
        removed=removed,
        moved=moved,
        redecoded=redecoded,
        unk_ids=(a.unk_id, b.unk_id),
        roles=_unequal(a.specials, b.specials),
        settings={k: p for k, p in _unequal(first, second).items() if k in first and k in second},
        causes=tuple(likely_causes(a, b, added, removed, moved)),
    )


def _changes_at_the_end(a: Vocab, b: Vocab) -> _Changes | None:
    """The common case, where one list starts with the other, needs no lookups."""
    shared = min(len(a), len(b))
    if not (is_one_to_one(a) and is_one_to_one(b) and a.tokens[:shared] == b.tokens[:shared]):
        return None
    added, removed = (dict(zip(vocab.tokens[shared:], count(shared))) for vocab in (b, a))
    return added, removed, {}


def _changes(old: Mapping[Token, int], new: Mapping[Token, int]) -> _Changes:
    removed, moved = {}, {}
    for (token, before), after in zip(old.items(), map(new.get, prefetched(list(old)))):
        if after is None:
            removed[token] = before
        elif after != before:
            moved[token] = (before, after)
    if len(new) == len(old) - len(removed):
        return {}, removed, moved
    return {token: index for token, index in new.items() if token not in old}, removed, moved


def _redecoded(
    a: Vocab, b: Vocab, changed: Callable[[Token], bool]
) -> dict[int, tuple[Token, Token]]:
    """The changes of decoding that no added, removed or moved token accounts for."""
    if is_one_to_one(a) and is_one_to_one(b):
        return {}
    pairs = enumerate(zip(a.tokens, b.tokens))
    return {
        index: (before, after)
        for index, (before, after) in pairs
        if before != after and not (changed(before) and changed(after))
    }


def _has_room(short: Vocab, long: Vocab, extra: Mapping[Token, int]) -> bool:
    """Whether `long` has all of `short`'s ids, and gives no new word the id for unknown ones."""
    return len(long) >= len(short) and (
        short.unk_id is None or short.unk_id < len(short) or short.unk_id not in extra.values()
    )


def _unequal(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    pairs = {key: (first.get(key), second.get(key)) for key in {**first, **second}}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
