"""Restore what Python, numpy, torch and IPython removed, where that can change no result."""

from __future__ import annotations

import collections
import collections.abc
import functools
import importlib
import itertools
import math
import sys
import time
import warnings
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any, TypeVar

from vocabbridge.compat.import_hooks import patch_when_imported

_NUMPY_VALUES = {
    **{kind.__name__: kind for kind in (bool, complex, float, int, object, str)},
    **dict.fromkeys(["Inf", "Infinity", "PINF", "infty"], math.inf),
    **dict.fromkeys(["NAN", "NaN"], math.nan),
    "NINF": -math.inf,
    "asscalar": lambda array: array.item(),
    "long": int,
    "math": math,
    "unicode": str,
    "warnings": warnings,
}
_NUMPY_RENAMED = {
    "alltrue": "all",
    "bool8": "bool_",
    "complex_": "complex128",
    "cumproduct": "cumprod",
    "float_": "float64",
    "mat": "asmatrix",
    "product": "prod",
    "round_": "round",
    "row_stack": "vstack",
    "sometrue": "any",
    "string_": "bytes_",
    "trapz": "trapezoid",
    "unicode_": "str_",
}
_TORCH_SIX = {
    "PY2": False,
    "PY3": True,
    "PY37": True,
    "container_abcs": collections.abc,
    "inf": math.inf,
    "int_classes": int,
    "nan": math.nan,
    "string_classes": (str, bytes),
}


@functools.cache
def restore_removed_names() -> None:
    for name in collections.abc.__all__:
        if name in vars(collections.abc):
            vars(collections).setdefault(name, vars(collections.abc)[name])
    vars(time).setdefault("clock", time.process_time)
    patch_when_imported("numpy", _supply_numpy)
    patch_when_imported("torch", _supply_torch)
    patch_when_imported("IPython.display", _supply_ipython)


def _supply_numpy(numpy: Any) -> None:
    original = vars(numpy).get("__getattr__")
    if original is None:
        return

    def attribute(name: str) -> Any:
        # With these MXNet would import and then fail, and gluonnlp would get no stand-in.
        if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] != "mxnet":
            if name in _NUMPY_VALUES:
                return _NUMPY_VALUES[name]
            if name in _NUMPY_RENAMED:
                return getattr(numpy, _NUMPY_RENAMED[name])
        return original(name)

    numpy.__getattr__ = attribute
    parse = numpy.fromstring

    @functools.wraps(parse)
    def fromstring(
        string: Any, dtype: Any = float, count: int = -1, sep: str = "", **options: Any
    ) -> Any:
        if sep:
            return parse(string, dtype, count, sep=sep, **options)
        data = string.encode() if isinstance(string, str) else string
        return numpy.frombuffer(data, dtype, count, **options).copy()

    numpy.fromstring = fromstring
    if hasattr(numpy, "exceptions"):
        for name in ("ComplexWarning", "VisibleDeprecationWarning"):
            vars(numpy).setdefault(name, getattr(numpy.exceptions, name))


def _supply_torch(torch: Any) -> None:
    dataset = torch.utils.data.Dataset

    def reduce_ex(self: Any, protocol: int = 2) -> Any:
        return super(dataset, self).__reduce_ex__(protocol)

    # `object` cannot be changed, and it is datasets that call this without a protocol.
    dataset.__reduce_ex__ = reduce_ex
    torch.utils.data.dataloader._BaseDataLoaderIter.next = lambda self: next(self)
    if "torch._six" not in sys.modules:
        torch._six = sys.modules["torch._six"] = module_from_spec(ModuleSpec("torch._six", None))
        vars(torch._six).update(_TORCH_SIX)
    vars(torch._utils).setdefault("_accumulate", itertools.accumulate)
    vars(torch.utils.data.dataset).setdefault("T_co", TypeVar("T_co", covariant=True))
    _clip_sparse_gradients(torch)
    schedulers = torch.optim.lr_scheduler
    for name in getattr(schedulers, "__all__", []):
        _accept_verbose(getattr(schedulers, name))


def _clip_sparse_gradients(torch: Any) -> None:
    """`clip_grad_norm_` now fails on the gradient of an embedding with `sparse=True`."""
    original = torch.nn.utils.clip_grad_norm_

    def with_dense_gradient(parameter: Any) -> Any:
        if parameter.grad is None or not parameter.grad.is_sparse:
            return parameter
        # Without repeated rows its values have the same norm, and scaling them scales it.
        parameter.grad = parameter.grad.coalesce()
        holder = torch.empty_like(parameter.grad._values())
        holder.grad = parameter.grad._values()
        return holder

    @functools.wraps(original)
    def clip_grad_norm_(parameters: Any, *args: Any, **kwargs: Any) -> Any:
        listed = [parameters] if isinstance(parameters, torch.Tensor) else parameters
        return original(list(map(with_dense_gradient, listed)), *args, **kwargs)

    torch.nn.utils.clip_grad_norm_ = torch.nn.utils.clip_grad.clip_grad_norm_ = clip_grad_norm_


def _supply_ipython(display: Any) -> None:
    def set_matplotlib_formats(*formats: str, **options: Any) -> None:
        backend = importlib.import_module("matplotlib_inline.backend_inline")
        backend.set_matplotlib_formats(*formats, **options)

    vars(display).setdefault("set_matplotlib_formats", set_matplotlib_formats)
    for name in ("clear_output", "display", "set_matplotlib_formats", "update_display"):
        vars(sys.modules["IPython.core.display"]).setdefault(name, vars(display)[name])


def _accept_verbose(scheduler: Any) -> None:
    """The argument only printed each new learning rate."""
    original = scheduler.__init__
    if "verbose" in original.__code__.co_varnames:
        return

    @functools.wraps(original)
    def initialise(*args: Any, verbose: bool = False, **kwargs: Any) -> None:
        original(*args, **kwargs)

    scheduler.__init__ = initialise
