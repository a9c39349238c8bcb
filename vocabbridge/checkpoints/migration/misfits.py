"""Holds a model's tensors against those that its layers must have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from vocabbridge.core.tensor import Tensor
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
