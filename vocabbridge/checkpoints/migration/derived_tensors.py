"""Tensors that are computed a few rows at a time as they are written, and streamed comparison."""

from __future__ import annotations

import math
from collections.abc import Callable

from vocabbridge.core.span import CHUNK_BYTES
from vocabbridge.core.tensor import Storage, Tensor, computed_span


def zeros(*shape: int) -> Tensor:
    row_bytes = 4 * math.prod(shape[1:])
    return _computed(shape, lambda start, stop: bytes((stop - start) * row_bytes))


def as_float32(
    tensor: Tensor, *, times: float = 1, before: int = 0, after: int = 0, filler: float = 0
) -> Tensor:
    """`tensor * times`, with so many rows of `filler` before and after it."""
    import numpy

    end = before + tensor.shape[0]

    def rows(start: int, stop: int) -> bytes:
        block = numpy.full((stop - start, *tensor.shape[1:]), filler, "<f4")
        first, last = max(start, before), min(stop, end)
        if first < last:
            own = block[first - start : last - start]
            own[:] = tensor.rows(first - before, last - before).array()
            own *= times
        return block.tobytes()

    return _computed((end + after, *tensor.shape[1:]), rows)


def _computed(shape: tuple[int, ...], rows: Callable[[int, int], bytes]) -> Tensor:
    return Tensor(Storage("float32", computed_span("float32", shape, rows)), shape)


def are_equal(first: Tensor, second: Tensor) -> bool:
    """Whether two tables have the same bits, which is all that some files keep of a tie."""
    if (first.shape, first.dtype) != (second.shape, second.dtype) or not first.nbytes:
        return False
    rows = first.shape[0]
    # One row alone comes first, since it tells nearly all tables apart.
    bounds = [0, *range(1, rows, max(1, CHUNK_BYTES * rows // first.nbytes)), rows]
    return all(
        b"".join(first.rows(start, stop).chunks()) == b"".join(second.rows(start, stop).chunks())
        for start, stop in zip(bounds, bounds[1:])
    )
