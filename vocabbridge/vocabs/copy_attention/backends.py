"""The few operations that differ between numpy and torch. It never imports torch."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.encoding import is_batch, to_list
from vocabbridge.core.errors import ArgumentError

# A numpy array or a torch tensor, which cannot be named without importing torch.
Array = Any
Ids = NDArray[numpy.int64]
# What OpenNMT-py leaves in a collapsed column. It is not 0 because the logarithm is taken next.
_LEFT_BEHIND = 1e-10


def is_tensor(value: object) -> bool:
    # Whoever holds a tensor has imported torch already.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def as_array(values: object, what: str) -> Array:
    """A tensor or an array as it is, and anything else as a numpy array."""
    if is_tensor(values):
        return values
    try:
        array = numpy.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{what} must be a numpy array or a torch tensor: {error}") from None
    if array.dtype.kind not in "iuf":
        raise ArgumentError(f"{what} must be numbers, not {array.dtype}.")
    return array


def is_floating(array: Array) -> bool:
    return bool(array.is_floating_point() if is_tensor(array) else array.dtype.kind == "f")


def copied(array: Array) -> Array:
    return array.clone() if is_tensor(array) else array.copy()


def filled(array: Array, mask: Array, value: int) -> Array:
    """A copy with `value` wherever `mask` is true."""
    if is_tensor(array):
        return array.masked_fill(mask, value)
    return numpy.where(mask, value, array).astype(array.dtype, copy=False)


def placed_like(array: NDArray[Any], like: Array | None) -> Array:
    """`array` in the library and on the device of `like`. If both are floats, in its dtype too."""
    if like is None:
        return array
    if not is_tensor(like) and not isinstance(like, numpy.ndarray):
        raise ArgumentError(
            f"like= takes a numpy array or a torch tensor, not a {type(like).__name__}."
        )
    dtype = like.dtype if array.dtype.kind == "f" and is_floating(like) else None
    if is_tensor(like):
        return sys.modules["torch"].from_numpy(array).to(like.device, dtype)
    return numpy.asarray(array, dtype=dtype)


def integers(values: Any, what: str) -> list[int]:
    """One row of whole numbers, from a list, an array or a tensor on any device."""
    numbers = to_list(values)
    if set(map(type, numbers)) <= {int}:
        return numbers
    if is_batch(numbers):
        raise ArgumentError(f"{what} must be one row of integers, and this has several rows.")
    return [checked_integer(number, f"each of {what}") for number in numbers]


def padded(rows: Sequence[Sequence[int]], pad_id: int) -> Ids:
    pad_id = checked_integer(pad_id, "pad_id")
    table = numpy.full((len(rows), max(map(len, rows))), pad_id, dtype=numpy.int64)
    for table_row, row in zip(table, rows):
        table_row[: len(row)] = row
    return table


def collapse_in_place(scores: Array, destinations: Ids, target_size: int) -> None:
    """Empty the copy columns, then add what each held to its destination column.

    `destinations` broadcasts against the copy columns, and one that stays put names itself.
    Synonyms share a target id, so the additions must accumulate.
    """
    copy_columns = scores[..., target_size:]
    taken = copied(copy_columns)
    emptied = placed_like(numpy.where(destinations < target_size, _LEFT_BEHIND, 0.0), scores)
    if is_tensor(scores):
        copy_columns.copy_(emptied)
        scores.scatter_add_(-1, placed_like(destinations, scores).expand_as(taken), taken)
    else:
        copy_columns[...] = emptied
        *leading, _ = numpy.indices(taken.shape, sparse=True)
        numpy.add.at(scores, (*leading, destinations), taken)
