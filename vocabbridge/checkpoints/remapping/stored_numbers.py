"""Updates the sizes and special ids that a checkpoint repeats in its layers and its options."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vocabbridge.checkpoints import torch_objects
from vocabbridge.checkpoints.layer_names import side_of
from vocabbridge.checkpoints.remapping.rows import Matching, special_ids
from vocabbridge.checkpoints.weights import Weight, dotted, visits
from vocabbridge.containers.pickles.views import as_table, attributes, class_path, entries
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.guessing.home_made import stated_roles
from vocabbridge.vocabs.kit.name_patterns import SIZE_OPTION
from vocabbridge.vocabs.kit.reading import StoredAt
from vocabbridge.vocabs.kit.rewriting import assign
from vocabbridge.vocabs.publishing import has_most_of

_MOST_OPTIONS = 1000
# Unlike `input_dim`, such an option cannot be the width of a hidden layer.
_COUNTS_WORDS = re.compile(r"(?i)vocab|token|word")
# A bare `pad` or `padding` is as often a convolution's.
_ID_OPTION = re.compile(r"(?i)(?:(?:src|source|tgt|trg|target|text)_)?(\w*(?:id|idx|ix|index))")


class Move(NamedTuple):
    """What `remap` does to one model."""

    matching: Matching
    weights: list[Weight]
    moved: Mapping[Weight, Tensor]
    # Every vocabulary that the model uses. Each side that moves has `matching.old` itself.
    vocabs: Mapping[str, Vocab]


class Update(NamedTuple):
    holder: Any
    values: dict[str, Any]

    def apply(self) -> None:
        assign(self.holder, self.values)


def find_updates(
    roots: list[Any], places: list[StoredAt], move: Move, notes: list[Note]
) -> list[Update]:
    """Call it before the records change, since a number is known by its old value."""
    shapes = {id(weight.node): tensor.shape for weight, tensor in move.moved.items()}
    updates = []
    for where, holder in _holders(roots, places, move.matching.old):
        is_module = torch_objects.is_module(holder)
        weight = torch_objects.own_state(holder).get("weight") if is_module else None
        # The numbers of a layer, such as an LSTM's `input_size`, describe only its own weights.
        if weight is None and not class_path(holder).startswith("torch.nn.modules.rnn."):
            updates.append(Update(holder, dict(_new_options(where, holder, move, notes))))
        elif len(shape := shapes.get(id(weight), ())) == 2:
            updates.append(Update(holder, _layer_sizes(holder, shape, move.matching)))
    return updates


def _holders(roots: list[Any], places: list[StoredAt], old: Vocab) -> Iterator[tuple[str, Any]]:
    """Each dict, object and module once, less those that belong to another vocabulary."""
    own = {id(place.node) for place in places if place.vocab.tokens == old.tokens}
    others = {id(place.node) for place in places} - own
    seen = set(others)
    for visit in (visit for root in roots for visit in visits(root, places)):
        if visit.part in ("optimizer", "vocabulary"):
            continue
        is_model = torch_objects.is_module(visit.node)
        nodes = torch_objects.submodules(visit.node) if is_model else [("", visit.node)]
        for prefix, node in nodes:
            held = set(map(id, _options_of(node).values()))
            if id(node) not in seen and (held.isdisjoint(others) or not held.isdisjoint(own)):
                seen.add(id(node))
                yield dotted(dotted(visit.holder, visit.key), prefix.rstrip(".")), node


def _options_of(node: object) -> dict[str, Any]:
    return attributes(node) or entries(node, most=_MOST_OPTIONS)


def _layer_sizes(layer: object, shape: tuple[int, ...], matching: Matching) -> dict[str, Any]:
    """A pickled Embedding or Linear repeats its weight's shape, and knows the padding id."""
    padding = attributes(layer).get("padding_idx")
    is_kept = type(padding) is int and padding >= 0 and padding in matching.sources
    return {
        **dict.fromkeys(["num_embeddings", "out_features"], shape[0]),
        "in_features": shape[1],
        "padding_idx": matching.sources.index(padding or 0) if is_kept else None,
    }


def _new_options(
    where: str, holder: object, move: Move, notes: list[Note]
) -> Iterator[tuple[str, int]]:
    options, old = _options_of(holder), move.matching.old
    # In a table of token to id, `vocab` is just a word.
    if as_table(holder) and has_most_of(options, old):
        return
    for key, value in options.items():
        new = _new_value(key, value, move) if type(value) is int else value
        if new is value or new == value:
            continue
        name = dotted(where, key)
        is_own = _is_about_old(name, value, move)
        if is_own:
            yield key, new
            fact = f"the option {printable(name)} changed from {value} to {new}."
            notes.append(Note("updated-option", fact, "info"))
        elif is_own is None:
            fact = (
                f"the option {printable(name)} is {value}, and nothing shows whether it is about"
                f" this vocabulary. It would stay as it is; if it is, it must become {new}."
            )
            notes.append(Note("stale-option", fact, "error"))


def _new_value(key: str, value: int, move: Move) -> int:
    """What the option becomes if it is about the old vocabulary."""
    old, sources = move.matching.old, move.matching.sources
    if SIZE_OPTION.search(key):
        return _new_sizes(move).get(value, value)
    roles = _roles_of(key)
    if any(special_ids(old).get(role, value) != value for role in roles):
        return value
    return sources.index(value) if roles and value >= 0 and value in sources else value


def _roles_of(key: str) -> list[str]:
    """The role of the token whose id an option has, such as `pad` for `src_pad_idx`."""
    found = _ID_OPTION.fullmatch(key)
    return list(stated_roles({found[1]: 0})) if found else []


def _new_sizes(move: Move) -> dict[int, int]:
    """By the old size: of the vocabulary, and of the tables that have further rows."""
    sizes = {
        before: after
        for weight, tensor in move.moved.items()
        for before, after in zip(weight.shape, tensor.shape)
        if before != after
    }
    return {**sizes, len(move.matching.old): len(move.matching.new)}


def _is_about_old(name: str, value: int, move: Move) -> bool | None:
    """None if it may as well be about another vocabulary, or about a hidden layer."""
    old, key = move.matching.old, name.rpartition(".")[2]
    moved_sides = {side_of(each) for each, vocab in move.vocabs.items() if vocab is old}
    others = {each: vocab for each, vocab in move.vocabs.items() if vocab is not old}
    side = side_of(name)
    if side and side not in moved_sides and side in map(side_of, others):
        return False
    rivals = [] if side and side in moved_sides else list(others.values())
    if not SIZE_OPTION.search(key):
        roles = _roles_of(key)
        shares_id = any(special_ids(vocab).get(role) == value for vocab in rivals for role in roles)
        return None if shares_id else True
    if value in map(len, rivals):
        return None
    unmoved = [w for w in move.weights if w.part == "model" and w not in move.moved]
    is_a_width = any(value in weight.shape for weight in unmoved)
    return None if is_a_width and not _COUNTS_WORDS.search(key) else True
