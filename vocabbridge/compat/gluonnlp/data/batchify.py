"""Join samples into a batch. Attributes are named as pickles hold them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy

from vocabbridge.compat.gluonnlp.mxnet.ndarray import as_ndarray, as_numpy

__all__ = ["Dict", "List", "NamedTuple", "Pad", "Stack", "Tuple"]


class Stack:
    """Samples of one shape, along a new first axis."""

    def __init__(self, dtype: Any = None) -> None:
        self._dtype = dtype

    def __call__(self, data: Sequence[Any]) -> Any:
        return as_ndarray(numpy.array([as_numpy(sample) for sample in data], self._dtype))


class Pad:
    """Samples lengthened along `axis` to the longest, or to a multiple of `round_to`."""

    def __init__(
        self,
        axis: int = 0,
        pad_val: float | None = None,
        ret_length: bool = False,
        dtype: Any = None,
        round_to: int | None = None,
    ) -> None:
        if not isinstance(axis, int):
            raise AssertionError(f"axis must be an integer, not {axis!r}.")
        if pad_val is None:
            warnings.warn("Pad has no pad_val, so it pads with 0.", stacklevel=2)
        self._axis, self._pad_val = axis, 0 if pad_val is None else pad_val
        self._ret_length, self._dtype, self._round_to = ret_length, dtype, round_to

    def __call__(self, data: Sequence[Any]) -> Any:
        are_lists = isinstance(data[0], list)
        if not (are_lists or isinstance(data[0], numpy.ndarray) or hasattr(data[0], "asnumpy")):
            raise NotImplementedError(f"Pad takes lists or arrays, not {type(data[0]).__name__}.")
        samples = [as_numpy(sample) for sample in data]
        lengths = [sample.shape[self._axis] for sample in samples]
        shape = list(samples[0].shape)
        shape[self._axis] = max(lengths) + -max(lengths) % (self._round_to or 1)
        dtype = self._dtype if are_lists else self._dtype or samples[0].dtype
        # As in gluonnlp, lists pass through the type of `pad_val`, and end as float32.
        batch = numpy.full((len(samples), *shape), self._pad_val, dtype)
        for row, sample, length in zip(batch, samples, lengths):
            if length:
                row.swapaxes(0, self._axis)[:length] = sample.swapaxes(0, self._axis)
        padded = as_ndarray(batch.astype(dtype or "float32", copy=False))
        return (padded, as_ndarray(numpy.array(lengths, "int32"))) if self._ret_length else padded


class List:
    """The samples as they are."""

    def __call__(self, data: Iterable[Any]) -> list[Any]:
        return list(data)


class Tuple:
    """One function for each place of a sample, given one by one or as a list."""

    def __init__(self, fn: Any, *args: Any) -> None:
        is_list = isinstance(fn, (list, tuple))
        if is_list and args:
            raise AssertionError("give the functions one by one or as a list, not both.")
        self._fn = _callables(fn if is_list else (fn, *args), AssertionError)

    def __call__(self, data: Sequence[Any]) -> tuple[Any, ...]:
        if len(data[0]) != len(self._fn):
            raise AssertionError(f"a sample has {len(data[0])} parts, not {len(self._fn)}.")
        return tuple(join([row[place] for row in data]) for place, join in enumerate(self._fn))


class Dict:
    """One function for each key that the batch keeps."""

    def __init__(self, fn_dict: dict[Any, Any]) -> None:
        if not isinstance(fn_dict, dict):
            raise ValueError(f"fn_dict must be a dict, not a {type(fn_dict).__name__}.")
        _callables(fn_dict.values(), ValueError)
        self._fn_dict = fn_dict

    def __call__(self, data: Sequence[Any]) -> dict[Any, Any]:
        return {key: join([row[key] for row in data]) for key, join in self._fn_dict.items()}


class NamedTuple:
    """One function for each field of the named tuple `container`, in order or by name."""

    def __init__(self, container: Any, fn_info: Any) -> None:
        fields = container._fields
        by_name = fn_info if isinstance(fn_info, dict) else dict(zip(fields, fn_info))
        if len(fn_info) != len(fields) or set(by_name) != set(fields):
            raise ValueError(f"give one function for each of the fields {fields}.")
        self._container = container
        self._fn_l = _callables([by_name[name] for name in fields], ValueError)

    def __call__(self, data: Sequence[Any]) -> Any:
        if not isinstance(data[0], self._container):
            raise ValueError(f"the samples must be of the type {self._container.__name__}.")
        return self._container(*Tuple(self._fn_l)(data))


def _callables(functions: Any, error: type[Exception]) -> Any:
    if not all(map(callable, functions)):
        raise error("each batchify function must be callable.")
    return functions
