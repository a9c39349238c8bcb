"""Brings the pickled state of an old torch's layer up to date for the installed torch.

A new layer of the smallest size shows which attributes the installed torch expects, and their
defaults. So no stored size reaches a constructor, and no table of attributes can go stale.
"""

from __future__ import annotations

import copy
import functools
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from vocabbridge.checkpoints.stock_layers import STOCK_LAYERS, stock_layer
from vocabbridge.compat.rebuilding.states import require_type
from vocabbridge.core.extras import import_extra

State = dict[str, Any]

REGISTRIES = ("_parameters", "_buffers", "_modules")
# What an old torch kept about the process or the GPU that it ran on.
_OBSOLETE = ("_backend", "_data_ptrs", "_param_buf_size", "dropout_state", "_compiled_call_impl")
_RECURRENT_WEIGHT = re.compile(r"(weight|bias)_(ih|hh|hr)_l[0-9]+(_reverse)?")


def layer_class(name: str) -> Any:
    """The installed torch's class for a name in `STOCK_LAYERS`, or None if it has none."""
    nn = import_extra("torch").nn
    if name == "NonDynamicallyQuantizableLinear":
        return getattr(nn.modules.linear, name, nn.Linear)
    return getattr(nn, name, None)


def upgrade_state(module_class: type, stored: State) -> State:
    """The state with which a module of this class, or of a subclass, computes what it once did."""
    paths = (f"{base.__module__}.{base.__name__}" for base in module_class.__mro__)
    layer = next(filter(None, map(stock_layer, paths)))
    state = {name: value for name, value in stored.items() if name not in _OBSOLETE}
    if not all(type(state.get(registry)) in (dict, OrderedDict) for registry in REGISTRIES):
        raise ValueError("it lacks the parameters, buffers or submodules that every module has")
    for pattern, upgrade in _UPGRADES.items():
        if re.fullmatch(pattern, layer.name):
            upgrade(state)
    present = {*state, *(name for registry in REGISTRIES for name in state[registry])}
    template = _template(layer.name)
    for name, default in vars(template).items():
        if name not in present and name not in layer.required:
            state[name] = copy.copy(default)
    for name, parameter in template._parameters.items():
        if name not in present and parameter is None:
            state["_parameters"][name] = None
    return state


def upgrade_optimizer_state(stored: State) -> State:
    """Up to 0.4.0, torch left an optimizer's defaults out."""
    first: State = next(iter(stored.get("param_groups", ())), {})
    return {"defaults": {name: first[name] for name in first if name != "params"}, **stored}


@functools.cache
def _template(name: str) -> Any:
    torch = import_extra("torch")
    # Making a layer draws its weights, which must not change the program's random numbers.
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if name == "DataParallel":  # Its constructor would start a GPU.
            return torch.nn.Module()
        arguments: list[Any] = [1] * len(STOCK_LAYERS[name].required)
        if name in ("TransformerEncoder", "TransformerDecoder"):
            arguments = [_template(f"{name}Layer"), 1]
        special: dict[str, list[Any]] = {
            "Transformer": [1] * 5,
            "Unflatten": [1, [1]],
            "AdaptiveLogSoftmaxWithLoss": [4, 3, [1]],
        }
        return layer_class(name)(*special.get(name, arguments))


def _list_recurrent_weights(state: State) -> None:
    """From 1.4, a recurrent layer also keeps its weights in one flat list."""
    names = [name for group in state["_all_weights"] for name in group]
    if not names or not all(map(_RECURRENT_WEIGHT.fullmatch, names)):
        raise ValueError("its list of weights is damaged")
    state["_flat_weights_names"] = names
    state["_flat_weights"] = [state["_parameters"].get(name, state.get(name)) for name in names]
    if require_type(state["mode"], str).startswith("RNN_"):
        state.setdefault("nonlinearity", state["mode"].removeprefix("RNN_").lower())


def _derive_padding(state: State) -> None:
    """The amounts for each side, last axis first, where the padding is not zeros."""
    if "_reversed_padding_repeated_twice" in state:
        return
    sizes = require_type(state["padding"], tuple, list)[::-1]
    if "_padding_repeated_twice" in state:  # Only 1.5 has it.
        sides = state["_padding_repeated_twice"]
    elif state.get("padding_mode") == "circular":
        # Up to 1.4 the two sides shared the amount, and an amount of 1 padded neither.
        sides = [side for size in sizes for side in ((size + (size > 1)) // 2, size // 2)]
    else:
        state["padding_mode"] = "zeros"  # Up to 1.4, any other mode was ignored.
        sides = [size for size in sizes for _ in range(2)]
    state["_reversed_padding_repeated_twice"] = sides


def _add_batch_counter(state: State) -> None:
    if "num_batches_tracked" not in state["_buffers"]:
        is_tracking = state["_buffers"].get("running_mean") is not None
        counter = import_extra("torch").tensor(0, device="cpu") if is_tracking else None
        state["_buffers"]["num_batches_tracked"] = counter


def _derive_attention_sizes(state: State) -> None:
    for name in ("kdim", "vdim"):
        state.setdefault(name, state["embed_dim"])


def _keep_plain_layer(state: State) -> None:
    """The template's 1 would let a fused kernel use relu, whatever the stored activation is."""
    state.setdefault("activation_relu_or_gelu", 0)


def _keep_padded_outputs(state: State) -> None:
    """Nested tensors, new in 1.12, give zeros at padded positions."""
    is_enabled = state.setdefault("enable_nested_tensor", False)
    if "use_nested_tensor" not in state:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            first = state["_modules"]["layers"][0]
            empty = layer_class("TransformerEncoder")(first, 0) if is_enabled else None
        state["use_nested_tensor"] = getattr(empty, "use_nested_tensor", False)


def _name_reduction(state: State) -> None:
    """Before 0.4.1, two flags chose between a mean, a sum and neither."""
    by_flags = "mean" if state.get("size_average", True) else "sum"
    state.setdefault("reduction", by_flags if state.get("reduce", True) else "none")
    if state["reduction"] == "elementwise_mean":
        state["reduction"] = "mean"


def _keep_interpolation(state: State) -> None:
    state.setdefault("align_corners", None if state.get("mode") == "nearest" else True)
    # Before 1.6, which added this set, the scale was computed again from the rounded size.
    recomputes = state.get("size") is None and "_non_persistent_buffers_set" not in state
    state.setdefault("recompute_scale_factor", recomputes or None)


_UPGRADES: dict[str, Callable[[State], object]] = {
    "LSTM|GRU|RNN": _list_recurrent_weights,
    "Conv.*": _derive_padding,
    "(Batch|Instance)Norm.d": _add_batch_counter,
    "MultiheadAttention": _derive_attention_sizes,
    "TransformerEncoderLayer": _keep_plain_layer,
    "TransformerEncoder": _keep_padded_outputs,
    "(?!Adaptive).*Loss": _name_reduction,
    "Upsampl.*": _keep_interpolation,
    "DataParallel": lambda state: state.update(device_ids=[]),  # It then only calls its module.
    "ParameterList": lambda state: state.setdefault("_size", len(state["_parameters"])),
    "ParameterDict": lambda state: state.setdefault("_keys", dict.fromkeys(state["_parameters"])),
}
