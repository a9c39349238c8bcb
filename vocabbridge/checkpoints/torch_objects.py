"""Pickled modules and optimizers, known by the shape of their state and not by their class."""

from __future__ import annotations

import functools
from typing import Any

from vocabbridge.containers.arrays import unwrap_scalar
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import (
    as_list,
    as_set,
    as_table,
    attributes,
    class_path,
    entries,
)
from vocabbridge.core import limits

_TORCHSCRIPT = "__torch__."
_REGISTRIES = ("_parameters", "_buffers", "_modules")


def is_module(node: object) -> bool:
    if type(node) is not Record or node.state is None:
        return False
    state = attributes(node)
    is_scripted = class_path(node).startswith(_TORCHSCRIPT) and "training" in state
    return is_scripted or all(registry in state for registry in _REGISTRIES)


def submodules(root: Record) -> list[tuple[str, Record]]:
    """Each module with the prefix of its state dict keys, in the order of `state_dict()`."""
    found: list[tuple[str, Record]] = []
    children = functools.cache(_children)
    pending: list[tuple[str, Record, tuple[Record, ...]]] = [("", root, ())]
    while pending:
        prefix, module, above = pending.pop()
        found.append((prefix, module))
        above = (*above, module)
        limits.NESTING.check(len(above), "its modules are nested too deeply")
        limits.MODULES.check(len(found) + len(pending), "its model has too many parts")
        pending += [
            (f"{prefix}{name}.", child, above)
            for name, child in reversed(children(module))
            if child not in above
        ]
    return found


def _children(module: Record) -> list[tuple[str, Record]]:
    state = attributes(module)
    held = entries(state["_modules"]) if "_modules" in state else state
    return [(name, child) for name, child in held.items() if is_module(child)]


def own_state(module: Record) -> dict[str, Any]:
    """What a module adds to the state dict. In TorchScript, any attribute that is a tensor."""
    state = attributes(module)
    if "_parameters" not in state:
        return {name: node for name, node in state.items() if is_torch_tensor(node)}
    transient = as_set(state.get("_non_persistent_buffers_set")) or ()
    registered = {**entries(state["_parameters"]), **entries(state["_buffers"])}
    return {n: node for n, node in registered.items() if node is not None and n not in transient}


def other_attributes(module: Record) -> dict[str, Any]:
    """What a module holds that its state dict does not."""
    state, saved = attributes(module), own_state(module)
    held = {**state, **entries(state.get("_buffers"))}
    return {
        name: node
        for name, node in held.items()
        if name not in _REGISTRIES and name not in saved and not is_module(node)
    }


def is_torch_tensor(node: object) -> bool:
    """Whether a record is a tensor of any kind: also sparse, quantised or without data."""
    path = class_path(node)
    return path.startswith("torch.") and (
        "._rebuild_" in path or path.endswith(("Tensor", ".Parameter", ".Variable"))
    )


def optimizer_parts(node: object) -> dict[str, Any] | None:
    """The entries of an optimizer's state dict, or the attributes of a pickled optimizer."""
    parts = attributes(node) or entries(node, most=20)
    has_groups = as_list(parts.get("param_groups")) is not None
    return parts if has_groups and as_table(parts.get("state")) is not None else None


def optimizer_state_dict(parts: dict[str, Any]) -> dict[str, Any]:
    """What `state_dict()` gives for a pickled optimizer: numbers in place of its parameters."""
    numbers: dict[int, int] = {}
    groups = [entries(group) for group in as_list(parts["param_groups"]) or ()]
    for group in groups:
        parameters = as_list(group.get("params")) or ()
        group["params"] = [numbers.setdefault(id(node), len(numbers)) for node in parameters]
    state = as_table(parts["state"]) or Table()
    keys = [numbers.get(id(key), key) for key in state.keys]
    return {"state": Table(keys, state.values), "param_groups": groups}


def key_text(key: object, position: int) -> str:
    """A mapping's key as part of a dotted name."""
    key = unwrap_scalar(key)
    is_short_number = type(key) is int and key.bit_length() <= 64
    return str(key) if type(key) is str or is_short_number else str(position)
