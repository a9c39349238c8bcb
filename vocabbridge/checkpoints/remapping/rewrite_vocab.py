"""Replaces a stored vocabulary in its records, and leaves the layout round it as it was.

Tensors that have a row for each token are the caller's to move: `own_nodes` tells which they are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from vocabbridge.checkpoints.remapping.rewrite_by_shape import ShapeRewriter
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.pickles.views import attributes
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core import settings
from vocabbridge.core.errors import VocabError, refusal
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.kit import name_patterns
from vocabbridge.vocabs.kit.reading import NodeView, StoredAt
from vocabbridge.vocabs.kit.refusals import unknown_behaviour
from vocabbridge.vocabs.search import Findings, find_vocabs

_WAY_FORWARD = "change the new vocabulary, or first run migrate --to safetensors, which stores any."


def own_nodes(findings: Findings, old: Vocab) -> list[Any]:
    """Every record that is part of one of the findings, and of no other vocabulary."""
    return _nodes_at(_own_places(findings, old))


def _nodes_at(places: list[StoredAt]) -> list[Any]:
    roots = []
    for place in places:
        if not place.is_guessed or table_shapes.shape_of(place.node):
            roots.append(place.node)
        else:  # Such an object may hold anything beside its tables, and may even be the model.
            roots += [node for name, node in attributes(place.node).items() if _is_own(name, node)]
    return [node for node, _ in walk(roots)][1:]


def _is_own(name: str, node: Any) -> bool:
    has_rows = name_patterns.VECTORS_NAME.search(name) or name_patterns.COUNTS_NAME.search(name)
    return bool(table_shapes.shape_of(node) or (has_rows and as_tensor(node)))


def replace_vocabs(findings: Findings, olds: Sequence[Vocab], new: Vocab) -> list[Note]:
    """Change the records so that `new` is stored wherever `olds`, some of the findings, were."""
    notes: list[Note] = []
    for old in olds:
        _refuse_what_does_not_fit(_own_places(findings, old), new)
        _replace(findings, old, new, notes)
    return [*notes, *_read_back(findings, olds, new)]


def _replace(findings: Findings, old: Vocab, new: Vocab, notes: list[Note]) -> None:
    places = _own_places(findings, old)
    exact = [place for place in places if table.named(place.format).rewrites_tables]
    taken = set(map(id, _nodes_at(exact)))
    rewriter = ShapeRewriter(old, new, notes)
    rewriter.rewrite(
        findings.searched.root,
        [node for node in _nodes_at(places) if id(node) not in taken],
        {id(place.node) for place in places},
        _other_nodes(findings, old),
    )
    for place in {(id(place.node), place.format): place for place in places}.values():
        if rewrite := table.named(place.format).rewrite:
            rewrite(NodeView.of(place.node), rewriter.replacement._replace(old=place.vocab))


def _own_places(findings: Findings, old: Vocab) -> list[StoredAt]:
    # A node that holds other vocabularies too is only the frame round this one.
    others = _other_nodes(findings, old)
    return [place for place in findings.places if id(place.node) not in others]


def _other_nodes(findings: Findings, old: Vocab) -> set[int]:
    return {id(place.node) for place in findings.places if place.vocab.tokens is not old.tokens}


def _refuse_what_does_not_fit(places: list[StoredAt], new: Vocab) -> None:
    for name in dict.fromkeys(place.format for place in places):
        writers = [writer for writer in table.named(name).writers if writer.kind != "text"]
        reasons = [rule.broken_by(new) for writer in writers[:1] for rule in writer.refuses]
        if any(reasons):
            what = f"its {name!r} layout cannot store the new vocabulary"
            raise refusal(what, [reason for reason in reasons if reason], _WAY_FORWARD)


def _read_back(findings: Findings, olds: Sequence[Vocab], new: Vocab) -> Iterator[Note]:
    """A layout can fix the ids of special tokens, or keep a table that we missed."""
    again = find_vocabs(findings.searched).bundle
    for name, vocab in findings.bundle.items():
        is_replaced = any(vocab.tokens is old.tokens for old in olds)
        expected, stored = new if is_replaced else vocab, again.get(name)
        what = f"its {findings.bundle.format!r} layout cannot store the new vocabulary"
        if stored is None or stored.tokens != expected.tokens or stored.aliases != expected.aliases:
            raise VocabError(f"{what} with its ids.", _WAY_FORWARD)
        if stored.unk_id != expected.unk_id:
            fact = (
                f"an unknown word {unknown_behaviour(expected.unk_id)} in the new vocabulary, and"
                f" in the stored one it {unknown_behaviour(stored.unk_id)}."
            )
            # Plain tables have no place for the unknown id.
            if any(not p.is_guessed for p in _own_places(findings, vocab)):
                raise VocabError(f"{what}: {fact}", _WAY_FORWARD)
            yield Note("unknown-not-stored", fact, vocab=name)
        for role, token in stored.specials.items():
            if expected.specials.get(role, token) != token:
                fact = f"the stored layout takes {short_repr(token)} for the {role} token"
                yield Note(
                    "role-not-stored", f"{fact}, and not {short_repr(expected.specials[role])}."
                )
        lost = settings.lost(expected.settings, stored.settings)
        if keys := [setting.key for setting in lost if setting.changes_ids or setting.counts_ids]:
            fact = f"the stored layout does not take the new vocabulary's {examples(keys, 12)}."
            yield Note("dropped-settings", fact, vocab=name)
