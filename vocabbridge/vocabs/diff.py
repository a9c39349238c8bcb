"""Compare two vocabularies: whether old ids are safe, what changed, and the likely causes."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, count, islice, repeat
from typing import Any, Literal, NamedTuple

from vocabbridge.core.collector import collector_paused
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.resizing import is_filler
from vocabbridge.core.settings import abridged
from vocabbridge.core.stored_names import public
from vocabbridge.core.tokens import Token, prefetched
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.kit.oddities import is_one_to_one
from vocabbridge.vocabs.kit.special_tokens import is_bracketed, spelled_as, suggested_role

Verdict = Literal["identical", "extended", "truncated", "different"]

# Special tokens stand at one end or the other, and no framework has more than a few.
_END_SIZE = 16
_SIDES = ("first", "second")
_SORTED_BY_CHANCE = 8
_MOST_SHARE = 0.9
_UNRELATED_BELOW = 0.2
# Counting other text reverses at least this share of the pairs of neighbours.
_RECOUNTED_FROM = 0.05


class _Changes(NamedTuple):
    added: dict[Token, int]
    removed: dict[Token, int]
    moved: dict[Token, tuple[int, int]]
    # The second's id for each token in the first's table, unless nothing has moved
    new_ids: Sequence[int | None] = ()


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
    with collector_paused():
        changes = _changes_at_the_end(a, b) or _changes(id_table(a), id_table(b))
        causes = tuple(_likely_causes(a, b, changes))
    added, removed, moved, _ = changes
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
        causes=causes,
    )


def _changes_at_the_end(a: Vocab, b: Vocab) -> _Changes | None:
    """The common case, where one list starts with the other, needs no lookups."""
    shared = min(len(a), len(b))
    if not (is_one_to_one(a) and is_one_to_one(b) and a.tokens[:shared] == b.tokens[:shared]):
        return None
    added, removed = (dict(zip(vocab.tokens[shared:], count(shared))) for vocab in (b, a))
    return _Changes(added, removed, {})


def _changes(old: Mapping[Token, int], new: Mapping[Token, int]) -> _Changes:
    removed, moved = {}, {}
    new_ids = list(map(new.get, prefetched(list(old))))
    for (token, before), after in zip(old.items(), new_ids):
        if after is None:
            removed[token] = before
        elif after != before:
            moved[token] = (before, after)
    has_added = len(new) > len(old) - len(removed)
    is_known = map(old.__contains__, prefetched(list(new))) if has_added else ()
    added = dict(compress(new.items(), map(operator.not_, is_known)))
    return _Changes(added, removed, moved, new_ids)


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


def _likely_causes(a: Vocab, b: Vocab, changes: _Changes) -> Iterator[Note]:
    added, removed, moved, _ = changes
    specials = _special_tokens(a) | _special_tokens(b)
    spelling = list(_spelling_causes(a, b, added, removed, specials))
    yield from spelling
    shared = len(id_table(a)) - len(removed)
    if not spelling and shared < _UNRELATED_BELOW * min(len(id_table(a)), len(id_table(b))):
        yield _cause("unrelated", "they share few tokens, as a source and a target side do.")
        return
    for side, extra in (("first", removed), ("second", added)):
        if extra and all(map(is_filler, extra)):
            yield _cause("padding", f"the {side} was padded with {counted(len(extra), 'filler')}.")
    if not moved:
        return
    if all(token in specials for token in moved):
        yield _cause("specials-moved", f"only special tokens have moved ({examples(moved)}).")
    elif _only_made_room(moved, specials):
        others = counted(len(moved.keys() - specials), "other token")
        fact = f"special tokens ({examples([t for t in moved if t in specials])}) changed places"
        yield _cause("specials-moved", f"{fact} with {others}, and the rest have kept their ids.")
    else:
        yield from _order_causes(a, b, changes, specials)


def _only_made_room(moved: Mapping[Token, tuple[int, int]], specials: set[Token]) -> bool:
    """Whether each word that moved left or took the place of a special token that moved."""
    if len(moved) == 2:  # A plain swap
        return False
    ids = {index for token in specials for index in moved.get(token, ())}
    if any(ids.isdisjoint(pair) for token, pair in moved.items() if token not in specials):
        return False
    return {old for old, _ in moved.values()} == {new for _, new in moved.values()}


def _cause(code: str, message: str) -> Note:
    return Note(code, message, "info")


def _special_tokens(vocab: Vocab) -> set[Token]:
    ends = (*vocab.tokens[:_END_SIZE], *vocab.tokens[-_END_SIZE:])
    # BERT has these from id 100 on.
    marked = (token for role in ("unk", "cls", "sep", "mask") for token in spelled_as(role, vocab))
    return {*vocab.specials.values(), *filter(is_bracketed, (*ends, *marked))}


def _spelling_causes(
    a: Vocab,
    b: Vocab,
    added: Mapping[Token, int],
    removed: Mapping[Token, int],
    specials: set[Token],
) -> Iterator[Note]:
    tokens = b.tokens

    def renamed() -> Iterator[tuple[Token, Token]]:
        pairs = ((old, tokens[index]) for old, index in removed.items() if index < len(tokens))
        return (pair for pair in pairs if pair[1] in added)

    if first := next(renamed(), None):
        example = " is now ".join(map(short_repr, first))
        if all(specials.issuperset(pair) and _may_be_alike(pair) for pair in renamed()):
            yield _cause("specials-renamed", f"special tokens have other names: {example}.")
        elif all(_same_bytes(*pair) for pair in renamed()):
            yield _cause("encoding", f"one was decoded with another encoding: {example}.")
    for side, lowered, lost in (("second", b, removed), ("first", a, added)):
        if not _has_capitals("".join(map(str, prefetched(list(lost))))):
            continue
        cased = [t for t in lost if _has_capitals(t) and t not in specials]
        kept = sum(str(token).lower() in lowered for token in cased)
        if 2 * kept > len(cased) and not any(
            _has_capitals(t) for t in lowered if t not in specials
        ):
            yield _cause("lower-case", f"the {side} was built from lower-cased text.")


def _may_be_alike(pair: tuple[Token, Token]) -> bool:
    return len(set(map(suggested_role, pair)) - {None}) < 2


def _has_capitals(token: Token) -> bool:
    return isinstance(token, str) and token != token.lower()


def _same_bytes(first: Token, second: Token) -> bool:
    def spellings(token: Token) -> set[Any]:
        if not isinstance(token, str):
            return {token}
        return {token.encode(name, "backslashreplace") for name in ("utf-8", "latin-1", "cp1252")}

    return not spellings(first).isdisjoint(spellings(second))


def _order_causes(a: Vocab, b: Vocab, changes: _Changes, specials: set[Token]) -> Iterator[Note]:
    moved = changes.moved
    words, places = _shared_words(a, changes.new_ids, specials)
    is_swap = len(moved) == 2 and len({index for pair in moved.values() for index in pair}) == 2
    in_order = all(map(operator.le, places, islice(places, 1, None)))
    if in_order and not is_swap:
        yield from _shift_causes(a, b, moved, specials)
        return
    starts = a[words[0]], min(places)
    leading = {*a.tokens[: starts[0]], *b.tokens[: starts[1]]}
    if not is_swap and starts[0] != starts[1] and leading <= {*specials, None}:
        yield _cause(
            "shift", "the words start at id {} in one and {} in the other.".format(*starts)
        )
    # Counts that are all one number were made up, to fill a column.
    counts = [v.counts for v in (a, b) if v.counts and not _are_alike(map(v.counts.get, words))]
    ties = None if in_order else _ties_cause(words, places, counts)
    if ties and counts:
        yield ties
    elif is_swap:
        yield _cause("swap", f"two tokens have swapped ids ({examples(moved)}).")
    elif cause := _sorting_cause(words, places) or ties:
        yield cause
    elif not changes.added and not changes.removed and _is_shuffled(places):
        yield _cause("reordered", "the same words were counted on other text, or kept in a set.")


def _is_shuffled(places: list[int]) -> bool:
    """Whether the order is new throughout, and not reversed or changed in a few places."""
    turned = sum(map(operator.gt, places, places[1:]))
    return max(2, _RECOUNTED_FROM * len(places)) <= turned < len(places) - 1


def _shared_words(
    a: Vocab, new_ids: Sequence[Any], specials: set[Token]
) -> tuple[list[Token], list[int]]:
    """The ordinary words that both have, in the first's order, and their ids in the second."""
    old = id_table(a)
    is_shared = list(map(operator.is_not, new_ids, repeat(None)))
    for place in compress(count(), map(specials.__contains__, prefetched(list(old)))):
        is_shared[place] = False
    words, places = list(compress(old, is_shared)), list(compress(new_ids, is_shared))
    if not a.aliases:
        return words, places
    pairs = sorted(zip(words, places), key=lambda pair: old[pair[0]])
    return [word for word, _ in pairs], [place for _, place in pairs]


def _shift_causes(
    a: Vocab, b: Vocab, moved: Mapping[Token, tuple[int, int]], specials: set[Token]
) -> Iterator[Note]:
    pairs = [pair for token, pair in moved.items() if token not in specials]
    step, times = Counter(after - before for before, after in pairs).most_common(1)[0]
    if times < _MOST_SHARE * len(pairs):
        if id_table(a).keys() != id_table(b).keys():
            message = "the words keep their order, and those added or removed shift the later ones."
            yield _cause("insertions", message)
        return
    before, after = min(pair for pair in pairs if pair[1] - pair[0] == step)
    side, longer, shorter = ("second", b.tokens[:after], a.tokens[:before])
    if step < 0:
        side, longer, shorter = "first", shorter, longer
    extra = list((Counter(longer) - Counter(shorter)).elements())
    noun = "special token" if set(extra) <= specials else "token"
    yield _cause(
        "shift",
        f"{'every word' if times == len(pairs) else 'nearly every word'} from id {before} on is "
        f"shifted by {step:+}: the {side} has {counted(len(extra), noun)} before them that the "
        f"other has not ({examples(extra)}).",
    )


def _ties_cause(
    words: list[Token], places: list[int], counts: list[Mapping[Token, float]]
) -> Note | None:
    runs = list(_shuffled_runs(places))
    if counts:
        tied = all(_equal_counts(words[run], each) for run in runs for each in counts)
        return _cause("ties", "ties (words of equal count) are in another order.") if tied else None
    # Without counts, ties show as runs that one side keeps in alphabetical order.
    is_local = runs != [slice(0, len(words))] or all(
        map(operator.ge, places, islice(places, 1, None))
    )
    if not is_local:
        return None
    for side in _SIDES:
        if _are_alphabetical([_in_order(words[run], places[run], side) for run in runs]):
            return _cause(
                "ties", "words move only within sorted runs, as ties in another order do."
            )
    return None


def _shuffled_runs(places: list[int]) -> Iterator[slice]:
    """The shortest stretches that hold the same words in both, but in another order."""
    # No order has a lower running sum than the sorted one, which it meets only with the same ids.
    stops = list(
        compress(count(1), map(operator.eq, accumulate(places), accumulate(sorted(places))))
    )
    return (slice(start, stop) for start, stop in zip([0, *stops], stops) if stop - start > 1)


def _equal_counts(words: Sequence[Token], counts: Mapping[Token, float]) -> bool:
    return words[0] in counts and _are_alike(map(counts.get, prefetched(words)))


def _are_alike(values: Iterator[Any]) -> bool:
    return all(map(operator.eq, repeat(next(values, None)), values))


def _in_order(words: list[Token], places: list[int], side: str) -> list[Token]:
    if side == "first":
        return words
    return [words[index] for index in sorted(range(len(places)), key=places.__getitem__)]


def _are_alphabetical(runs: Sequence[Sequence[Any]]) -> bool:
    """Whether all of them ascend, or all descend."""
    if any(len(set(map(type, run))) > 1 for run in runs):
        return False
    orders = (operator.lt, operator.gt)
    return any(all(all(map(order, run, run[1:])) for run in runs) for order in orders)


def _sorting_cause(words: list[Token], places: list[int]) -> Note | None:
    if len(words) <= _SORTED_BY_CHANCE:
        return None
    sides = list(_SIDES)
    for size in (_SORTED_BY_CHANCE, len(words)):  # The first few rule most orders out.
        sides = [s for s in sides if _are_alphabetical([_in_order(words[:size], places[:size], s)])]
    message = "the {} is in alphabetical order, and the other is not."
    return _cause("sorted", message.format(*sides)) if len(sides) == 1 else None
