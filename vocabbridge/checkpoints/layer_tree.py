"""A model's layers as JSON data: a whole model's stored settings, or what a state dict proves."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from vocabbridge.checkpoints import torch_objects
from vocabbridge.checkpoints.layer_names import role_of
from vocabbridge.checkpoints.stock_layers import StockLayer, stock_layer
from vocabbridge.checkpoints.weights import Weight, dotted, find_weights, is_tensor, visits
from vocabbridge.containers.arrays import unwrap_scalar
from vocabbridge.containers.pickles import views
from vocabbridge.containers.pickles.records import Name, Record
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core import limits
from vocabbridge.vocabs.kit.records_to_json import callable_name

Layer = dict[str, Any]
_Shapes = dict[str, tuple[int, ...]]

_ABSENT = object()
# What torch keeps in every module, or derives from a stock layer's arguments.
_TORCHS_OWN = re.compile(
    "training|_backend|_(state_dict|load_state_dict|forward|backward)_.*|_non_persistent_buffers_set"
    "|_is_full_backward_hook|_(all|flat)_weights.*|_data_ptrs|_param_buf_size|dropout_state"
)
_OPTIONS_CLASS = re.compile("(?i)namespace|config|args|opt(ion)?s?$|params|settings")
_MOST_ITEMS, _MOST_OPTIONS, _MOST_DEPTH, _LONGEST_TEXT = 32, 300, 3, 200
_GATES = {1: "RNN", 3: "GRU", 4: "LSTM"}


def describe_layers(root: object) -> list[Layer]:
    """Every module of each whole model, and then the layers of any state dict."""
    layers = describe_modules(root)
    known = {layer["name"] for layer in layers}
    by_layer: dict[str, list[Weight]] = defaultdict(list)
    for weight in find_weights(root):
        name = weight.name.rpartition(".")[0]
        if weight.part == "model" and name not in known:
            by_layer[name].append(weight)
    return layers + [_infer_layer(name, weights) for name, weights in by_layer.items()]


def describe_modules(root: object, hidden: Collection[int] = ()) -> list[Layer]:
    """The modules of the whole models in a file, in the order of their state dicts.

    `hidden` has the ids of nodes whose content is not to be shown.
    """
    layers: list[Layer] = []
    values = _Values(hidden)
    for visit in visits(root):
        if visit.part != "optimizer" and torch_objects.is_module(visit.node):
            for prefix, module in torch_objects.submodules(visit.node):
                name = dotted(dotted(visit.holder, visit.key), prefix[:-1])
                layers.append(_describe_module(name, module, values))
                limits.MODULES.check(len(layers), "its models have too many parts")
    return layers


def class_sources(root: object) -> dict[str, str]:
    """The code of the owner's classes, which torch stored with a whole model up to 1.5."""
    names = (node for node, _ in walk(root) if type(node) is Name)
    return {n.path: n.source for n in names if n.source and not n.path.startswith("torch.")}


def _describe_module(name: str, module: Record, values: _Values) -> Layer:
    path = views.class_path(module)
    stock = stock_layer(path)
    held = torch_objects.other_attributes(module)
    own = {key: node for key, node in held.items() if not _TORCHS_OWN.fullmatch(key)}
    tensors = (Weight("", *item, "model") for item in torch_objects.own_state(module).items())
    return {
        "name": name,
        "class": f"nn.{stock.name}" if stock else path,
        "is_inferred": False,
        "arguments": values.each(dict(_stored_arguments(stock, module)) if stock else {}),
        "attributes": values.each({} if stock and stock.arguments else own),
        "tensors": {weight.key: list(weight.shape) for weight in tensors},
    }


def _stored_arguments(stock: StockLayer, module: Record) -> Iterator[tuple[str, Any]]:
    """An argument that came after the file's release of torch is left out."""
    for argument, place in stock.arguments.items():
        node: Any = module
        for step in place.split("."):
            state = views.attributes(node)
            registered = (views.entries(state.get(name)) for name in ("_parameters", "_modules"))
            node = next((each[step] for each in (state, *registered) if step in each), _ABSENT)
        mode = views.attributes(module).get("mode")
        if argument == "nonlinearity" and mode in ("RNN_RELU", "RNN_TANH"):
            node = mode[4:].lower()
        if node is not _ABSENT and argument in ("bias", "add_bias_kv"):
            yield argument, bool(node)
        elif node is not _ABSENT:
            yield argument, node


class _Values:
    """Settings as JSON data. What is large, or no setting, is named between angle brackets."""

    def __init__(self, hidden: Collection[int]) -> None:
        self._hidden = hidden
        self._count = 0

    def each(self, nodes: dict[str, Any], depth: int = 0) -> dict[str, Any]:
        return {name: self._convert(node, depth) for name, node in nodes.items()}

    def _convert(self, node: Any, depth: int) -> Any:
        self._count += 1
        limits.REPEATED_SETTINGS.check(self._count, "its layers have too many settings")
        depth = _MOST_DEPTH if id(node) in self._hidden else depth
        node = unwrap_scalar(node)
        if node is None or type(node) is bool or (type(node) is int and node.bit_length() <= 64):
            return node
        if type(node) is float:
            return node if math.isfinite(node) else str(node)
        if type(node) is str:
            return node if len(node) <= _LONGEST_TEXT else f"<text of {len(node):,} characters>"
        if is_tensor(node):
            return f"<tensor {' x '.join(map(str, Weight('', '', node, 'model').shape))}>"
        path = views.class_path(node)
        if path in ("torch.Size", "torch.device") and node.args and depth < _MOST_DEPTH:
            return self._convert(node.args[0], depth + 1)
        table, items = views.as_table(node), views.as_list(node)
        options = views.attributes(node) if _OPTIONS_CLASS.search(views.class_name(node)) else {}
        if table is not None:
            is_small = len(table.keys) <= _MOST_ITEMS and not path.endswith("Counter")
            options = views.entries(node) if is_small else {}
        if depth < _MOST_DEPTH and 0 < len(options) <= _MOST_OPTIONS:
            return self.each(options, depth + 1)
        if items is not None and depth < _MOST_DEPTH and len(items) <= _MOST_ITEMS:
            return [self._convert(item, depth + 1) for item in items]
        if table is not None or items is not None:
            return f"<{len(table.keys if table else items or ()):,} items>"
        return f"<{callable_name(node)}>"


def _infer_layer(name: str, weights: list[Weight]) -> Layer:
    shapes = {weight.name.rpartition(".")[2]: weight.shape for weight in weights}
    is_table = any(role_of(weight) == "embedding" for weight in weights)
    kind, arguments = _infer_recurrent(shapes) or _infer_other(shapes, is_table) or (None, {})
    return {
        "name": name,
        "class": kind and f"nn.{kind}",
        "is_inferred": True,
        "arguments": arguments,
        "attributes": {},
        "tensors": {key: list(shape) for key, shape in shapes.items()},
    }


def _infer_recurrent(shapes: _Shapes) -> tuple[str, dict[str, Any]] | None:
    first = "" if "weight_ih" in shapes else "_l0"
    inputs, states = (shapes.get(f"weight_{part}{first}", ()) for part in ("ih", "hh"))
    projection = shapes.get("weight_hr_l0", ())
    if len(inputs) != 2 or len(states) != 2 or not states[1]:
        return None
    hidden = projection[1] if len(projection) == 2 and projection[1] else states[1]
    kind = _GATES.get(states[0] // hidden) if states[0] % hidden == 0 else None
    arguments = {
        "input_size": inputs[1],
        "hidden_size": hidden,
        "bias": f"bias_ih{first}" in shapes,
    }
    if kind and first:
        arguments["num_layers"] = sum(bool(re.fullmatch("weight_ih_l[0-9]+", k)) for k in shapes)
        arguments["bidirectional"] = "weight_ih_l0_reverse" in shapes
        arguments.update({"proj_size": states[1]} if projection else {})
    return (kind if first else f"{kind}Cell", arguments) if kind else None


def _infer_other(shapes: _Shapes, is_table: bool) -> tuple[str, dict[str, Any]] | None:
    weight, bias = shapes.get("weight") or shapes.get("weight_v", ()), shapes.get("bias")
    if query := shapes.get("in_proj_weight") or shapes.get("q_proj_weight"):
        sizes = {
            f"{p}dim": shapes[f"{p}_proj_weight"][-1]
            for p in "kv"
            if shapes.get(f"{p}_proj_weight")
        }
        flags = {"bias": "in_proj_bias" in shapes, "add_bias_kv": "bias_k" in shapes}
        return "MultiheadAttention", {"embed_dim": query[-1], **flags, **sizes}
    if mean := shapes.get("running_mean"):
        return "BatchNorm", {"num_features": mean[0], "affine": bool(weight)}
    if len(weight) == 1 and bias == weight:
        return "LayerNorm", {"normalized_shape": weight[0]}
    if len(weight) == 2 and bias == weight[:1]:
        return "Linear", {"in_features": weight[1], "out_features": weight[0], "bias": True}
    # Without a bias, only its name tells an embedding from a linear layer.
    if len(weight) == 2 and bias is None and is_table:
        return "Embedding", {"num_embeddings": weight[0], "embedding_dim": weight[1]}
    if len(weight) in (3, 4, 5) and bias == weight[:1]:
        sizes = {"in_channels": weight[1], "out_channels": weight[0]}
        return f"Conv{len(weight) - 2}d", {**sizes, "kernel_size": list(weight[2:]), "bias": True}
    return None
