"""Vocabularies in classes and dicts that we have never seen. Shape decides; names break ties."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vocabbridge.containers.arrays import as_tensor, plain
from vocabbridge.formats import shapes
from vocabbridge.formats.default_ids import default_id, factory_of, note_unread_factory
from vocabbridge.formats.id_tables import (
    IdTable,
    as_ids,
    counts_of,
    in_id_order,
    integer,
    reconcile,
)
from vocabbridge.formats.roles import with_guessed_roles, with_guessed_unknown, with_roles
from vocabbridge.formats.shapes import Shape
from vocabbridge.model.arguments import DeferredCounts
from vocabbridge.model.notes import Note
from vocabbridge.model.tokens import Token
from vocabbridge.model.vocab import Vocab, relabelled

NAME = "home-made"

VOCABULARY_NAME = re.compile(
    r"(?i)vocab|voc$|lexicon|alphabet|dict(ionary)?$|itos|stoi|^(src|tgt|trg)$|lang$|indexer"
    r"|(^|_)(words|tokens|symbols|chars|labels|classes|tags)_?$"
    r"|(2|_?to_?)(i|id|ids|idx|ix|ind|index|int)$|(^|_)(i|id|ids|idx|ix|ind|index|int)(2|_?to)"
    r"|(word|token|char|label)_?(index|map|ids)"
)
_NOT_A_VOCABULARY_NAME = re.compile(r"(?i)stop|special|reserved|ignore|file|path|never")
_COUNTS_NAME = re.compile(r"(?i)count|freq|cnt|occur")
_VECTORS_NAME = re.compile(r"(?i)vec|emb")
_ROLE_NAME = re.compile(
    r"(?i)_*(?P<role>unk|unknown|oov|pad|padding|bos|sos|start|init|eos|end|mask|sep|cls)"
    r"(_?(?P<kind>token|tok|word|symbol|tag|index|idx|id|ix))?(?P<number>_?(id|idx|index))?_*"
)
_ROLES = {
    **dict.fromkeys(("unknown", "oov"), "unk"),
    **dict.fromkeys(("sos", "start", "init"), "bos"),
    "padding": "pad",
    "end": "eos",
}
# From this size, a table of ids is no settings dict that happens to hold 0, 1 and 2.
_TOO_LARGE_FOR_CHANCE = 10


class Candidate(NamedTuple):
    """The tables of one vocabulary. A doubtful one counts only in a file that has no other."""

    name: str
    forward: Shape | None
    backward: Shape | None
    is_doubtful: bool = False

    @property
    def shapes(self) -> list[Shape]:
        return [shape for shape in (self.forward, self.backward) if shape]


def candidates(held: Mapping[str, Shape], *, named_holder: bool) -> list[Candidate]:
    """The vocabularies among the values of one object, dict or tuple."""
    pairs = list(_pairs(held))
    taken = {id(shape.node) for pair in pairs for shape in pair.shapes}
    found = [pair for pair in pairs if not _is_excerpt(pair, held)]
    # Tables with ids go first, so that a list of the same words is seen to be a by-product.
    rest = sorted(
        (item for item in held.items() if id(item[1].node) not in taken),
        key=lambda item: (item[1].kind == "list", min(item[1].table.ids), -item[1].size),
    )
    for name, shape in rest:
        is_repeat = any(_repeats(shape, name, known.shapes[0]) for known in found)
        if could_be_vocabulary(name, shape) and not is_repeat:
            forward, backward = (shape, None) if shape.kind == "numbered" else (None, shape)
            found.append(
                Candidate(name, forward, backward, _is_doubtful(name, shape, named_holder))
            )
    order = list(held)
    return sorted(found, key=lambda candidate: order.index(candidate.name))


def _pairs(held: Mapping[str, Shape]) -> Iterator[Candidate]:
    """Each token-to-id table that has its reverse beside it, which no table of counts has."""
    unused = dict(held)
    # Between integers, the direction shows only in the names, and often not there.
    for name in sorted(
        held, key=lambda name: bool(re.match(r"(?i)_?(i|id|idx|index)(2|_?to)", name))
    ):
        forward = held[name]
        if forward.kind != "numbered" or name not in unused:
            continue
        scored = [
            (shapes.agreement(forward.table, backward.table), backward.size, other, backward)
            for other, shape in unused.items()
            if other != name and (backward := _as_backward(shape)) and backward.size > 1
        ]
        share, size, other, backward = max(
            scored, key=lambda row: row[:2], default=(0, 0, "", None)
        )
        # A list of the specials agrees too, but is no reverse; a polluted table has few ids.
        is_whole = size >= len(set(forward.table.ids)) / 2 if share > 0.5 else False
        if is_whole and not shapes.is_counter(forward.node) and forward.size > 1:
            is_numbers = not shapes.has_words(forward.table.tokens)
            is_doubtful = is_numbers and not VOCABULARY_NAME.search(name)
            del unused[name], unused[other]
            yield Candidate(name, forward, backward, is_doubtful)


def _is_excerpt(pair: Candidate, held: Mapping[str, Shape]) -> bool:
    """Whether a pair is only the specials, or other few entries, of a larger table beside it."""
    small = pair.shapes[0]
    larger = (s for s in held.values() if s.kind == "numbered" and s.size > 2 * small.size)
    is_named = VOCABULARY_NAME.search(pair.name) and not _NOT_A_VOCABULARY_NAME.search(pair.name)
    return not is_named and any(shapes.agreement(small.table, s.table) == 1 for s in larger)


def _as_backward(shape: Shape) -> Shape | None:
    if shape.kind != "numbered":
        return shape
    if not all(type(token) is int for token in shape.table.tokens):
        return None
    return Shape("indexed", IdTable(shape.table.ids, as_ids(shape.table.tokens) or ()), shape.node)


def could_be_vocabulary(name: str, shape: Shape) -> bool:
    tokens, ids, _ = shape.table
    if not shapes.has_words(tokens) or shapes.is_counter(shape.node):
        return False
    if shape.kind == "numbered":
        is_named_counts = _COUNTS_NAME.search(name) and min(ids) > 0
        is_named_ids = (
            VOCABULARY_NAME.search(name) and len(set(ids)) == len(ids) >= _TOO_LARGE_FOR_CHANCE
        )
        return not is_named_counts and (
            shapes.look_like_ids(ids) or bool(is_named_ids and shapes.density(ids) == 1)
        )
    return not shapes.repeat_like_text(tokens) and not shapes.are_sentences(tokens)


def _repeats(shape: Shape, name: str, known: Shape) -> bool:
    """Whether this only lists again, or says something else about, the words of one found."""
    if shapes.overlap(shape.table.tokens, known.table.tokens) <= 0.9:
        return False
    # But one vocabulary can lie wholly inside another, as a target's inside a source's.
    is_named = VOCABULARY_NAME.search(name)
    if shape.kind == "list":
        return not (is_named and (known.kind == "list" or shape.size < known.size / 2))
    is_numbered_anew = min(shape.table.ids) == 0 and shapes.agreement(shape.table, known.table) < 1
    return not (is_named or is_numbered_anew)


def _is_doubtful(name: str, shape: Shape, named_holder: bool) -> bool:
    if _NOT_A_VOCABULARY_NAME.search(name) or shape.size < 2:
        return True
    if shape.kind == "list":
        is_named = VOCABULARY_NAME.search(name) or (
            named_holder and shape.size >= _TOO_LARGE_FOR_CHANCE
        )
        return not (is_named or shapes.has_special_at_an_end(shape.table.tokens))
    if VOCABULARY_NAME.search(name) or shapes.has_special_at_an_end(shape.table.tokens):
        return False
    is_large = named_holder or shape.size >= _TOO_LARGE_FOR_CHANCE
    return not (is_large and shapes.density(shape.table.ids) >= 0.5)


def read(candidate: Candidate, fields: Mapping[str, Any], notes: list[Note]) -> Vocab:
    """The vocabulary, with the specials, counts and vectors in `fields`, its neighbours."""
    forward, backward = candidate.forward, candidate.backward
    table = forward.table if forward else None
    listed = None
    if backward:
        listed = backward.table.tokens if backward.kind == "list" else in_id_order(backward.table)
    stated = stated_roles(fields)
    unk_id = _unknown_id(forward, stated)
    if forward and not backward and factory_of(forward.node) is not None and unk_id is not None:
        listed = in_id_order(forward.table)  # So that the words looked up are seen as pollution.
    layout = reconcile(listed, table, notes, unk_id=unk_id, table_decides=False)
    vocab = layout.vocab(
        counts=_counts(candidate, layout.tokens, fields),
        vectors=_vectors(len(layout.tokens), fields),
    )
    if not forward and len(set(vocab.tokens) - {None}) < len(vocab) - vocab.tokens.count(None):
        message = (
            "it repeats a token, and does not say which id that encodes to; the first is taken."
        )
        notes.append(Note("ambiguous-duplicates", message))
    vocab = with_stated(vocab, stated, unk_id, notes)
    if forward and unk_id is None:
        note_unread_factory(forward.node, vocab.unk_id, notes)
    return vocab


def stated_roles(fields: Mapping[str, Any]) -> dict[str, list[Any]]:
    """For each role, the tokens and ids that attributes such as `unk_token` or `PAD_ID` give."""
    stated: dict[str, list[Any]] = {}
    for name, node in fields.items():
        match, value = _ROLE_NAME.fullmatch(name), plain(node)
        if match is None:
            continue
        word = match["role"].lower()
        # A bare `start` or `mask` holds all sorts of things, and `end_index` is seldom a token's.
        is_vague = word in ("start", "end", "init") or (word == "mask" and not match["kind"])
        is_id = integer(value) is not None and not is_vague
        if is_id or type(value) in (str, bytes) or (value is None and match["kind"]):
            stated.setdefault(_ROLES.get(word, word), []).append(value)
    return stated


def _unknown_id(forward: Shape | None, stated: Mapping[str, list[Any]]) -> int | None:
    ids = [default_id(forward.node)] if forward else []
    ids += [value for value in stated.get("unk", ()) if type(value) is int]
    if forward and factory_of(forward.node) is not None:
        # A factory that we cannot read has left its id on every word that was looked up.
        ids += [index for index, uses in Counter(forward.table.ids).most_common(1) if uses > 1]
    return next((index for index in ids if index is not None), None)


def with_stated(
    vocab: Vocab, stated: Mapping[str, list[Any]], unk_id: int | None, notes: list[Note]
) -> Vocab:
    """The vocabulary with its stated roles and unknown id, and guesses for the rest."""
    named: dict[str, Token] = {}
    for role, values in stated.items():
        tokens = (vocab.tokens[v] if type(v) is int and 0 <= v < len(vocab) else v for v in values)
        named[role] = next((token for token in tokens if token in vocab), None)
    vocab = with_roles(vocab, named)
    if unk_id is None and "unk" in vocab.specials:
        unk_id = vocab[vocab.specials["unk"]]
    says_none = set(stated.get("unk", ())) == {None}
    if unk_id is not None or says_none:
        return with_guessed_roles(relabelled(vocab, unk_id=unk_id), notes)
    return with_guessed_roles(with_guessed_unknown(vocab, notes), notes)


def _counts(candidate: Candidate, tokens: Any, fields: Mapping[str, Any]) -> DeferredCounts | None:
    own = [shape.node for shape in candidate.shapes]
    for name, node in sorted(fields.items(), key=lambda item: not _COUNTS_NAME.search(item[0])):
        shape = None if any(node is table for table in own) else shapes.shape_of(node)
        if shape is None or shape.kind != "numbered":
            continue
        words, numbers, _ = shape.table
        is_named = _COUNTS_NAME.search(name) or shapes.is_counter(node)
        if not is_named and (shapes.look_like_ids(numbers) or min(numbers) < 1):
            continue
        if shapes.overlap(words, tokens) > 0.5 or shapes.overlap(tokens, words) > 0.5:
            return counts_of(node)
        if is_named and all(type(key) is int and 0 <= key < len(tokens) for key in words):
            return DeferredCounts(lambda: zip(map(tokens.__getitem__, words), numbers))  # noqa: B023
    return None


def _vectors(rows: int, fields: Mapping[str, Any]) -> Any:
    tensors = (as_tensor(node) for name, node in fields.items() if _VECTORS_NAME.search(name))
    return next((t for t in tensors if t and len(t.shape) == 2 and t.shape[0] == rows), None)
