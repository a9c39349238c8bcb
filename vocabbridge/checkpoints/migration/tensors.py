"""Checks, compares and computes the tensors of a model, a few rows at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping

from vocabbridge.core.span import CHUNK_BYTES
from vocabbridge.core.tensor import Storage, Tensor, computed_span
from vocabbridge.core.wording import counted, examples, printable

Shapes = Mapping[str, tuple[int, ...]]

_FLOATS = {"float16", "bfloat16", "float32", "float64"}


def wrong_tensors(weights: Mapping[str, Tensor], expected: Shapes, basis: str) -> Iterator[str]:
    """What is missing, left over or of the wrong shape. `basis` is what gave the shapes."""
    missing = [name for name in expected if name not in weights]
    if missing:
        yield f"it lacks {counted(len(missing), 'tensor')} of its layers: {examples(missing)}."
    unknown = [name for name in weights if name not in expected]
    if unknown:
        yield f"it has {counted(len(unknown), 'tensor')} of no known layer: {examples(unknown)}."
    for name, shape in expected.items():
        if name in weights and weights[name].shape != shape:
            found = weights[name].shape
            yield f"{printable(name)} has the shape {found}, where {basis} call for {shape}."
    for dtype in sorted({tensor.dtype for tensor in weights.values()} - _FLOATS):
        yield f"weights of the type {dtype} are not supported."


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
