"""MXNet's array as a numpy array that has `asnumpy` and is pickled as MXNet pickles it."""

from __future__ import annotations

import importlib
import sys
from typing import Any

import numpy

from vocabbridge.containers import mxnet_arrays
from vocabbridge.containers.pickles.records import call
from vocabbridge.core.tensor import Tensor


class NDArray(numpy.ndarray):
    """Arithmetic, indexing and `torch.tensor(...)` work as they do on any numpy array."""

    def __new__(cls, handle: None = None) -> NDArray:
        return super().__new__(cls, (0,), "float32")

    def asnumpy(self) -> Any:
        return numpy.array(self, ndmin=1)

    def asscalar(self) -> Any:
        if self.size != 1:
            raise ValueError(f"an array of {self.size} elements is not a scalar.")
        return self.asnumpy().flat[0]

    def __getitem__(self, key: Any) -> Any:
        # MXNet has no scalars, so programs call `asscalar` on one element.
        return numpy.asarray(super().__getitem__(key)).view(NDArray)

    def __repr__(self) -> str:
        values = self.asnumpy()
        return f"\n{values}\n<NDArray {'x'.join(map(str, values.shape))} @cpu(0)>"

    def __str__(self) -> str:
        return repr(self)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        (handle,) = mxnet_arrays.to_records(Tensor.from_array(self.asnumpy())).state["handle"].args
        return find_mxnet_equivalent(NDArray), (None,), {"handle": bytearray(handle)}

    def __setstate__(self, state: Any) -> None:
        record = call("mxnet.ndarray.ndarray.NDArray", state={"handle": bytes(state["handle"])})
        tensor: Any = mxnet_arrays.as_tensor(record)
        values = tensor.array()
        numpy_state: Any = (1, values.shape, values.dtype, False, values.tobytes())
        super().__setstate__(numpy_state)


def array(source_array: Any, ctx: object = None, dtype: Any = None) -> Any:
    """A new array, of float32 unless it copies an NDArray or is given a type."""
    keeps_type = dtype is None and hasattr(source_array, "asnumpy")
    values = numpy.array(
        as_numpy(source_array), None if keeps_type else dtype or "float32", ndmin=1
    )
    return values.view(NDArray)


def zeros(shape: Any, ctx: object = None, dtype: Any = None) -> Any:
    return numpy.zeros(shape, dtype or "float32").view(NDArray)


def ones(shape: Any, ctx: object = None, dtype: Any = None) -> Any:
    return numpy.ones(shape, dtype or "float32").view(NDArray)


def as_numpy(values: Any) -> Any:
    """Any library's array as a plain numpy array, which may share its memory."""
    if hasattr(values, "asnumpy") and not isinstance(values, NDArray):
        return values.asnumpy()
    return numpy.asarray(values)


def as_ndarray(values: Any) -> Any:
    """The kind of array that the program can use: MXNet's own if it has imported the real one."""
    mxnet = sys.modules.get("mxnet")
    if mxnet is None or not hasattr(mxnet, "libinfo"):  # That describes the real one's C library.
        return values if isinstance(values, NDArray) else as_numpy(values).view(NDArray)
    if isinstance(values, mxnet.nd.NDArray):
        return values
    values = as_numpy(values)
    return mxnet.nd.array(values, dtype=values.dtype)


def find_mxnet_equivalent(member: Any) -> Any:
    """What a pickle must hold for it to name one of our members as MXNet's."""
    if not any(member is ours for ours in (NDArray, zeros, ones)):
        return member
    importlib.import_module("gluonnlp")  # MXNet's names are served only beside gluonnlp's.
    return getattr(importlib.import_module("mxnet.ndarray"), member.__name__)
