"""Keep on the CPU whatever a program sends to CUDA.

`is_available()` and `device_count()` are left alone, so a program that asks gets the truth.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

from vocabbridge.core.errors import VocabError

_TYPES = ("BFloat16", "Bool", "Byte", "Char", "Double", "Float", "Half", "Int", "Long", "Short")
# The functions of `torch.cuda` that fail without a GPU, and what they return instead.
_ANSWERS = {
    "current_device": 0,
    "get_device_name": "CPU",
    "init": None,
    "reset_max_memory_allocated": None,
    "reset_peak_memory_stats": None,
    "set_device": None,
    "synchronize": None,
}
# torch tries the functions that restore a storage by priority, and its own for CUDA has 20.
_BEFORE_CUDA = 19


def keep_on_cpu(torch: Any) -> None:
    if not hasattr(getattr(torch.overrides, "TorchFunctionMode", None), "__enter__"):
        raise VocabError(
            f"--cpu needs torch 1.13 or later, and this is {torch.__version__}.",
            "upgrade torch, or take the calls that name CUDA out of the program.",
        )
    _enter_in_every_thread(_make_cpu_mode(torch))
    for holder in (torch.Tensor, torch.UntypedStorage, torch.TypedStorage):
        holder.cuda = holder.pin_memory = _return_self
    for name in _TYPES:
        setattr(torch.cuda, f"{name}Tensor", getattr(torch, f"{name}Tensor"))
    for name, answer in _ANSWERS.items():
        setattr(torch.cuda, name, _make_constant_function(answer))
    torch.serialization.register_package(
        _BEFORE_CUDA, _make_constant_function(None), _keep_storage_on_cpu
    )

    set_default = torch.set_default_tensor_type
    torch.set_default_tensor_type = lambda t: set_default(_cpu_type(t))
    # torch's own way to select no device is a negative index.
    select = torch.cuda.device.__init__
    torch.cuda.device.__init__ = lambda self, device: select(self, -1)
    # Where there is a GPU, this would send it the batch.
    torch.nn.DataParallel.forward = lambda self, *args, **kwargs: self.module(*args, **kwargs)


def _make_cpu_mode(torch: Any) -> Callable[[], Any]:
    """A mode sees every call into torch, so no list of the functions with a `device` is needed."""

    def is_cuda(device: Any) -> bool:
        if isinstance(device, torch.device):
            return bool(device.type == "cuda")
        if isinstance(device, str):
            return device.partition(":")[0] == "cuda"
        return type(device) is int

    def on_cpu(device: Any) -> Any:
        return "cpu" if is_cuda(device) else device

    to, parse_to, cast = torch.Tensor.to, torch._C._nn._parse_to, torch.Tensor.type

    class OnCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(
            self, function: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            kwargs = kwargs or {}
            if "device" in kwargs:
                kwargs = {**kwargs, "device": on_cpu(kwargs["device"])}
            if function is torch.device:
                if is_cuda(args[0] if args else kwargs.get("type")):
                    return torch.device("cpu")
            elif function is to and len(args) > 1:
                args = (args[0], on_cpu(args[1]), *args[2:])
            elif function is parse_to and args:
                args = (on_cpu(args[0]), *args[1:])
            elif function is cast and len(args) > 1:
                args = (args[0], _cpu_type(args[1]), *args[2:])
            return function(*args, **kwargs)

    return OnCpu


def _enter_in_every_thread(mode: Callable[[], Any]) -> None:
    """torch keeps its modes for each thread apart."""
    mode().__enter__()
    original = threading.Thread.start

    @functools.wraps(original)
    def start(thread: Any) -> None:
        run = thread.run

        def run_in_mode() -> None:
            del thread.run
            with mode():
                run()

        thread.run = run_in_mode
        original(thread)

    threading.Thread.start = start  # type: ignore[assignment, method-assign]


def _return_self(self: Any, *args: Any, **kwargs: Any) -> Any:
    return self


def _make_constant_function(answer: object) -> Callable[..., object]:
    return lambda *args, **kwargs: answer


def _keep_storage_on_cpu(storage: Any, location: str) -> Any:
    """A file's storage is read into the CPU's memory, so it only has to be left there."""
    return storage if location.startswith("cuda") else None


def _cpu_type(name: Any) -> Any:
    return name.replace("torch.cuda.", "torch.") if isinstance(name, str) else name
