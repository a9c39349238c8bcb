"""Makes the live object that one of our own descriptions stands for.

This imports and calls what the description names, so it is never given records from a file: the
formats' `to_records` functions write every name themselves, and take only data from a vocabulary.
"""

from __future__ import annotations

import importlib
from typing import Any

from vocabbridge.containers.pickles.records import Name, Record, Table
from vocabbridge.containers.pickles.walking import SCALARS
from vocabbridge.core.tensor import Tensor


def records_to_object(description: Any) -> Any:
    return _made(description, {})


def _made(node: Any, done: dict[int, Any]) -> Any:
    if type(node) in SCALARS:
        return node
    if id(node) not in done:
        done[id(node)] = _make(node, done)
    return done[id(node)]


def _make(node: Any, done: dict[int, Any]) -> Any:
    if type(node) in (list, tuple):
        return type(node)(_made(item, done) for item in node)
    if isinstance(node, dict):
        return {key: _made(value, done) for key, value in node.items()}
    if type(node) is Table:
        return {key: _made(value, done) for key, value in zip(node.keys, node.values)}
    if type(node) is Name:
        module, _, name = node.path.rpartition(".")
        return getattr(importlib.import_module(module), name)
    if type(node) is Tensor:
        # Through a list, since an old torch cannot take an array from a new numpy.
        torch = importlib.import_module("torch")
        return torch.tensor(node.array().tolist(), dtype=getattr(torch, node.dtype)).reshape(
            node.shape
        )
    return _make_object(node, done)


def _make_object(record: Record, done: dict[int, Any]) -> Any:
    callee, args = _made(record.callee, done), _made(record.args, done)
    made = callee.__new__(callee, *args) if record.new else callee(*args)
    if record.table is not None:
        made.update(_made(record.table, done))
    if record.state is not None:
        state = _made(record.state, done)
        if hasattr(type(made), "__setstate__"):
            made.__setstate__(state)
        else:
            vars(made).update(state)
    return made
