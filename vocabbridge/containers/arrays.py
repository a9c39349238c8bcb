"""Any framework's pickled array, seen as a tensor or as Python values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from vocabbridge.containers import mxnet_arrays, numpy_records, torch_reading
from vocabbridge.containers.pickles.records import LegacyText, Record
from vocabbridge.containers.pickles.views import as_bytes, as_list, callee_path
from vocabbridge.core.tensor import Tensor


def as_tensor(node: object) -> Tensor | None:
    """A numeric array of torch, numpy or MXNet. None of its values is read."""
    if type(node) is not Record:
        return node if type(node) is Tensor else None
    return (
        torch_reading.as_tensor(node)
        or numpy_records.as_tensor(node)
        or mxnet_arrays.as_tensor(node)
    )


def unwrap_scalar(node: Any) -> Any:
    """A scalar as its Python value, however it was pickled; any other node as it is."""
    if type(node) is LegacyText:
        return str.__str__(node)
    if type(node) is not Record:
        return node
    if callee_path(node) in ("_codecs.encode", "builtins.bytes"):
        data = as_bytes(node)
        return node if data is None else data
    array = numpy_records.as_array(node)
    if array is not None and array.shape == ():  # How `numpy.save` holds a dict or one string.
        return (numpy_records.elements(array) or [node])[0]
    return numpy_records.scalar(node)


def unwrap_scalars(nodes: Sequence[Any]) -> Sequence[Any]:
    if {Record, LegacyText}.isdisjoint(map(type, nodes)):
        return nodes
    return [unwrap_scalar(node) for node in nodes]


def as_sequence(node: object) -> Sequence[Any] | None:
    """The items of a list, a tuple or a one-dimensional numpy array of strings or objects."""
    array = numpy_records.as_array(node)
    if array is None:
        return as_list(node)
    is_sequence = len(array.shape) == 1 and array.dtype.kind in "OSU"
    return numpy_records.elements(array) if is_sequence else None
