"""The numbers beside the weights that depend on the vocabulary: its size and its padding id."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from vocabbridge.checkpoints import torch_objects
from vocabbridge.checkpoints.remapping.matching import Matching
from vocabbridge.checkpoints.weights import Weight, dotted, visits
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import as_table, attributes, entries
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.kit.name_patterns import SIZE_OPTION

_MOST_OPTIONS = 1000


def module_settings(
    root: object, moved: Mapping[Weight, Tensor], matching: Matching
) -> list[tuple[Table, dict[str, Any]]]:
    """A pickled Embedding or Linear repeats its weight's shape, and knows the padding id."""
    shapes = {id(weight.node): tensor.shape for weight, tensor in moved.items()}
    changes = []
    for module in _modules(root):
        shape = shapes.get(id(torch_objects.own_state(module).get("weight")))
        state = as_table(module.state)
        if shape is None or len(shape) != 2 or state is None:
            continue
        padding = attributes(module).get("padding_idx")
        is_kept = type(padding) is int and padding >= 0 and padding in matching.sources
        values = {
            **dict.fromkeys(["num_embeddings", "out_features"], shape[0]),
            "in_features": shape[1],
            "padding_idx": matching.sources.index(padding or 0) if is_kept else None,
        }
        changes.append((state, values))
    return changes


def apply(changes: list[tuple[Table, dict[str, Any]]]) -> None:
    for state, values in changes:
        for position, key in enumerate(state.keys):
            if type(key) is str and key in values:
                state.values[position] = values[key]


def _modules(root: object) -> Iterator[Record]:
    """Each module once, also where it has two names."""
    models = [visit.node for visit in visits(root) if torch_objects.is_module(visit.node)]
    parts = [module for model in models for _, module in torch_objects.submodules(model)]
    return iter(dict.fromkeys(parts))


def stale_options(root: object, matching: Matching) -> Iterator[Note]:
    """Only the program that reads an option knows what it means, so these are left to the user."""
    old, new = len(matching.old), len(matching.new)
    if old == new:
        return
    holders = [
        (dotted(visit.holder, visit.key), visit.node)
        for visit in visits(root)
        if visit.part != "optimizer"
    ]
    for where, node in holders:
        options = {**entries(node, most=_MOST_OPTIONS), **attributes(node)}
        # In a table of token to id, `vocab` is just a word.
        if len(options) >= min(old, new) and all(type(v) is int for v in options.values()):
            continue
        for key, value in options.items():
            if type(value) is int and value == old and SIZE_OPTION.search(key):
                fact = f"the option {printable(dotted(where, key))} is still {old}"
                yield Note("stale-option", f"{fact}. If it is the vocabulary's size, use {new}.")
