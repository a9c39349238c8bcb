"""Writes MXNet's layers as a torch state dict. The two lay out every weight alike."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from vocabbridge.checkpoints.gluon.source import PARAMETER, Layer, Model
from vocabbridge.checkpoints.migration.contract import Request, Target
from vocabbridge.checkpoints.migration.tensors import are_equal
from vocabbridge.checkpoints.weights import dotted
from vocabbridge.containers import torch_writing
from vocabbridge.containers.output import replacing_file
from vocabbridge.core.notes import Note
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.core.wording import examples, printable, short_repr

# By a pattern for the layer's kind: what the file does not say, or torch does differently.
_DEFAULTS = {
    "Linear": "Dense flattens all axes after the first unless flatten=False, and nn.Linear never "
    "does. Its activation is not in the file.",
    "Embedding": "MXNet clips an id that is out of range, where nn.Embedding raises an error.",
    "Conv.*": "a convolution's strides, padding, dilation, groups and activation are not in the "
    "file, and channels are taken to come first. A transposed one with no bias, or with as many "
    "inputs as outputs, has the shapes of a plain one.",
    "LayerNorm": "epsilon is 1e-5 in both libraries, and 1e-12 in gluonnlp's BERT. An InstanceNorm "
    "looks the same, and in torch needs affine=True. So does a GroupNorm, whose gain and bias "
    "MXNet keeps for each group, and torch for each channel.",
    "BatchNorm": "MXNet's momentum=0.9 is torch's momentum=0.1, and in training torch keeps the "
    "unbiased variance. Epsilon is 1e-5 in torch and Gluon, and 1e-3 in mx.sym.BatchNorm.",
    "RNN": "gluon.rnn.RNN uses relu unless told otherwise, and nn.RNN uses tanh: pass "
    "nonlinearity='relu'.",
    "LSTM|GRU|RNN": "layout='NTC' is batch_first=True. A GRU's or RNN's state is a list of one "
    "in MXNet, and a tensor in torch.",
    ".*Cell": "a cell takes one step in torch, which has no unroll.",
}


def _keys(layer: Layer) -> dict[str, str]:
    return {name: dotted(layer.block, part) for name, part in layer.names.items()}


def _refusals(model: Model) -> Iterator[str]:
    for layer in model.layers:
        yield from layer.faults
    keys = Counter(key for layer in model.layers for key in _keys(layer).values())
    if repeated := [key for key, count in keys.items() if count > 1]:
        yield f"several tensors would have the name {examples(repeated)}."


def _write(model: Model, request: Request) -> list[Note]:
    state: dict[str, Tensor] = {}
    notes = []
    for layer in model.layers:
        state.update({key: model.tensors[name] for name, key in _keys(layer).items()})
        if layer.kind == "BatchNorm":
            no_batches = Tensor(Storage("int64", Span.of(bytes(8))), ())
            state[dotted(layer.block, "num_batches_tracked")] = no_batches
        name = layer.block or (next(iter(layer.names)) if layer.kind == PARAMETER else "the model")
        notes.append(Note("torch-layer", printable(f"{name}: {layer.call}"), "info"))
    notes += _tie(state, model.layers)
    with replacing_file(request.destination) as file:
        torch_writing.write(state, file, request.progress)
    return notes


def _tie(state: dict[str, Tensor], layers: list[Layer]) -> list[Note]:
    """MXNet writes a shared table once for each of its names."""
    kinds = {dotted(layer.block, "weight"): layer.kind for layer in layers}
    notes = []
    for table in (key for key in kinds if kinds[key] == "Embedding"):
        for output in (key for key in kinds if kinds[key] == "Linear"):
            if are_equal(state[table], state[output]):
                state[output] = state[table]
                fact = (
                    f"{short_repr(output)} equals {short_repr(table)}:"
                    " to train them as one, tie them."
                )
                notes.append(Note("tied-tensors", fact, "info"))
    return notes


def _cautions(model: Model) -> Iterator[Note]:
    kinds = {layer.kind for layer in model.layers}
    for pattern, fact in _DEFAULTS.items():
        if any(re.fullmatch(pattern, kind) for kind in kinds):
            yield Note("differing-default", fact, "info")
    loose = [name for layer in model.layers if layer.kind == PARAMETER for name in layer.names]
    if loose:
        fact = "tensors that fit no layer of torch.nn keep MXNet's names and layouts"
        yield Note("no-torch-layer", f"{fact}: {examples(loose, most=12)}.")


def _command(model: Model, request: Request) -> Note:
    call = f"model.load_state_dict(torch.load({str(request.destination)!r}, weights_only=True))"
    message = f"MXNet predicts without dropout, and torch needs model.eval(). To load, run: {call}"
    return Note("loading-command", printable(message), "info")


TARGET = Target(_write, _refusals, _cautions, _command)
