"""The optimizer's state as plain data, so that training goes on from where it stopped."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from vocabbridge.checkpoints.migration.contract import StepNote
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.pickles.views import as_list, as_table, entries
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import counted, printable, short_repr
from vocabbridge.seq2seq.model import SOURCE_WORDS, TARGET_WORDS
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.seq2seq.sources.opennmt.versions import members
from vocabbridge.vocabs.kit.records_to_json import option_value

# These keep one group of parameters, and nothing but tensors and numbers for each.
_PLAIN_OPTIMIZERS = ("sgd", "adam", "adagrad", "adadelta")
_BUFFERS = (".pe.pe", "_avg")


class _CannotCarry(Exception):
    """Says why the state of each weight is left out."""


def optimizer_state(checkpoint: Checkpoint, new_order: Iterable[str]) -> dict[str, Any] | None:
    """The entry "optim" for a version that has its weights in `new_order`."""
    # Up to 0.7.0 the live object was pickled, and after that its state.
    saved = members(checkpoint.optimizer)
    step = saved["_step"] + 1 if type(saved.get("_step")) is int else saved.get("training_step")
    if type(step) is not int:
        if checkpoint.optimizer is not None:
            _warn(checkpoint, "its optimizer is of an unknown kind, so training starts at step 1.")
        return None
    decay_step = saved.get("decay_step")
    state = {"training_step": step, "decay_step": decay_step if type(decay_step) is int else step}
    if saved.get("optimizer") is None:
        return state
    try:
        moments = _reordered(checkpoint, members(saved["optimizer"]), new_order)
    except _CannotCarry as reason:
        fact = "the optimizer keeps its step, but starts its running averages anew"
        _warn(checkpoint, f"{fact}: {reason}.")
        return state
    message = "the optimizer's state was rewritten as plain data, in the new order of the weights."
    checkpoint.notes.append(StepNote(*Note("carry-optimizer", message, "info")))
    return {**state, "optimizer": moments}


def _warn(checkpoint: Checkpoint, message: str) -> None:
    checkpoint.notes.append(Note("dropped-optimizer-state", message))


def _trained(checkpoint: Checkpoint, names: Iterable[str]) -> list[str]:
    """The optimizer's weights: no buffers, no frozen weights, and tied weights only once."""
    seen = {
        _place(checkpoint.weights[table])
        for side, table in [("enc", SOURCE_WORDS), ("dec", TARGET_WORDS)]
        if checkpoint.options.get(f"freeze_word_vecs_{side}")
    }
    trained = []
    for name in names:
        place = _place(checkpoint.weights[name])
        if not name.endswith(_BUFFERS) and place not in seen:
            seen.add(place)
            trained.append(name)
    return trained


def _place(tensor: Tensor) -> tuple[int, int]:
    return id(tensor.storage), tensor.offset


def _reordered(
    checkpoint: Checkpoint, inner: dict[str, Any], new_order: Iterable[str]
) -> dict[str, Any]:
    """torch finds a weight's state by position, and version 2 changed the decoder's order."""
    groups, table = as_list(inner.get("param_groups")), as_table(inner.get("state"))
    method = checkpoint.options.get("optim")
    if method not in _PLAIN_OPTIMIZERS:
        raise _CannotCarry(f"the state of -optim {short_repr(method)} has a layout of its own")
    if table is None or not groups:
        raise _CannotCarry("they are in an unknown layout")
    if method == "adagrad" and checkpoint.added_weights:
        raise _CannotCarry("Adagrad cannot start the added biases alone")
    group = entries(groups[0])
    keys = as_list(group.pop("params", None)) or ()
    stored = (name for name in checkpoint.weights if name not in checkpoint.added_weights)
    old, new = _trained(checkpoint, stored), _trained(checkpoint, new_order)
    if len(keys) != len(old) or len(table.keys) > len(old) or not set(old) <= set(new):
        raise _CannotCarry(f"it trained {counted(len(keys), 'weight')}, of {len(old):,}")
    names = dict(zip(map(_identity, keys), old))
    positions = {name: position for position, name in enumerate(new)}
    if not all(_identity(key) in names for key in table.keys):
        raise _CannotCarry("the file does not say which weight each belongs to")
    try:
        settings = {name: option_value(value) for name, value in group.items()}
        state = {}
        for key, node in zip(table.keys, table.values):
            name = names[_identity(key)]
            state[positions[name]] = _moments(node, name, checkpoint.weights[name].shape)
    except TypeError:
        raise _CannotCarry("it holds objects, and loading would run them") from None
    return {"state": state, "param_groups": [{**settings, "params": list(range(len(new)))}]}


def _identity(key: object) -> int:
    """A saved state numbers its weights, and a live one is keyed by the weights themselves."""
    return key if type(key) is int else id(key)


def _moments(node: object, weight: str, shape: tuple[int, ...]) -> dict[str, Any]:
    moments = {}
    for name, value in entries(node).items():
        tensor = as_tensor(value)
        if tensor is not None and tensor.shape == (1, *shape):  # As a bias was in 2017
            tensor = Tensor(tensor.storage, shape, tensor.strides[1:], tensor.offset)
        if tensor is not None and tensor.shape not in (shape, ()):
            raise _CannotCarry(f"those of {printable(weight)} have another shape than it")
        moments[name] = tensor or option_value(value)
    return moments
