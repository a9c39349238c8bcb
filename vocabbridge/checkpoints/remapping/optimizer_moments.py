"""An optimizer's moments follow their parameter, or are dropped where that cannot be known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from vocabbridge.checkpoints.remapping.choose_tensors import TokenAxes
from vocabbridge.checkpoints.torch_objects import optimizer_parts
from vocabbridge.checkpoints.weights import Weight, view_of, visits
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.pickles.records import Table
from vocabbridge.containers.pickles.views import as_table, entries
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import counted

# The token axis of a parameter, or None for one that stays as it is.
_Axes = set["int | None"]


def follow_parameters(
    root: object, weights: list[Weight], chosen: TokenAxes, *, in_order: bool
) -> tuple[TokenAxes, list[Note]]:
    """The moments to move. The state of a parameter that cannot be told apart is removed.

    `in_order` says that the optimizer numbers the parameters of one shape as `weights` lists them.
    """
    sizes = {weight.shape[axis] for weight, axis in chosen.items()}
    model = [weight for weight in weights if weight.part == "model"]
    by_shape: dict[tuple[int, ...], _Axes] = defaultdict(set)
    for weight in model:
        by_shape[weight.shape].add(chosen.get(weight))
    by_view = {view_of(w.tensor): chosen.get(w) for w in model if w.tensor}
    states = list(_states(root))
    # A pickled optimizer keys its state by the parameter itself. A state dict has only numbers.
    parameters = {
        id(node): as_tensor(key)
        for state in states
        for key, entry in zip(state.keys, state.values)
        for node in entries(entry).values()
    }
    if in_order:
        parameters.update(_by_order(states, model))
    moments, unclear = {}, []
    for weight in weights:
        if weight.part != "optimizer" or weight in chosen or sizes.isdisjoint(weight.shape):
            continue
        axes = by_shape[weight.shape]
        parameter = parameters.get(id(weight.node)) or weight.tensor
        if parameter and parameter.shape == weight.shape and view_of(parameter) in by_view:
            axes = {by_view[view_of(parameter)]}
        axis = next(iter(axes), None)
        if axis is not None and len(axes) == 1 and weight.tensor:
            moments[weight] = axis
        elif axes != {None}:
            unclear.append(weight)
    dropped = _drop_entries(states, {id(weight.node) for weight in unclear})
    moments = {weight: axis for weight, axis in moments.items() if id(weight.node) not in dropped}
    return moments, list(_notes(moments, unclear, dropped))


def _states(root: object) -> Iterator[Table]:
    for visit in visits(root):
        parts = optimizer_parts(visit.node)
        if parts and (state := as_table(parts["state"])):
            yield state


def _by_order(states: list[Table], model: list[Weight]) -> Iterator[tuple[int, Tensor | None]]:
    """The parameter of each moment's node, for each shape that has as many states as weights."""
    for state in states:
        by_shape: dict[tuple[int, ...], list[list[Any]]] = defaultdict(list)
        numbered = {key: entry for key, entry in zip(state.keys, state.values) if type(key) is int}
        for number in sorted(numbered):
            nodes = list(entries(numbered[number]).values())
            for shape in {tensor.shape for tensor in map(as_tensor, nodes) if tensor is not None}:
                by_shape[shape].append(nodes)
        for shape, held in by_shape.items():
            alike = [weight for weight in model if weight.shape == shape]
            if len(alike) == len(held):
                yield from ((id(n), w.tensor) for w, nodes in zip(alike, held) for n in nodes)


def _drop_entries(states: list[Table], unclear: set[int]) -> dict[int, Any]:
    """Remove each parameter's state that holds an unclear tensor. Gives all that went with it."""
    dropped: dict[int, Any] = {}
    for state in states:
        for position in reversed(range(len(state.keys))):
            held = {id(node): node for node in entries(state.values[position]).values()}
            if not unclear.isdisjoint(held):
                del state.keys[position], state.values[position]
                dropped.update(held)
    return dropped


def _notes(moments: TokenAxes, unclear: list[Weight], dropped: dict[int, Any]) -> Iterator[Note]:
    if moments:
        fact = f"{counted(len(moments), 'tensor')} of optimizer state followed the tokens"
        yield Note("remapped-optimizer", f"{fact}; that of new words starts at zero.", "info")
    gone = [weight for weight in unclear if id(weight.node) in dropped]
    if gone:
        yield Note(
            "dropped-optimizer",
            f"some optimizer state, such as {gone[0]}, cannot be matched to one parameter and is"
            " dropped. Training starts it afresh.",
        )
    for weight in unclear:
        if id(weight.node) not in dropped:
            yield Note(
                "stale-optimizer",
                f"the optimizer's {weight} cannot be matched to one parameter, so it would keep its"
                " old rows, and training could not resume with it.",
                "error",
            )
