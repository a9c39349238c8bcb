"""What `inspect` says of a checkpoint."""

from __future__ import annotations

import math
import re
from typing import Any

from vocabbridge.checkpoints.opennmt.identify import summarise_opennmt
from vocabbridge.checkpoints.weights import Weight, find_weights, view_of
from vocabbridge.containers.document import Document

_GENERAL_TARGETS = {
    **{
        container: ["weights-only", "safetensors"]
        for container in ("torch-zip", "torch-stream", "torchscript", "pickle")
    },
    "mxnet-params": ["safetensors"],
    "safetensors": ["weights-only"],
}
# Word vectors beside their tokens are a vocabulary, and no model.
_VECTORS = re.compile(r"(.*[._/])?(vectors?|vecs?)([._/].*)?|embeddings?|\d*")


def summarise(document: Document) -> dict[str, Any] | None:
    """JSON data on the model in a file, or None if it holds none. No weights are read."""
    if document.container not in _GENERAL_TARGETS:
        return None
    weights = [weight for weight in find_weights(document.root) if weight.part == "model"]
    is_params = document.container == "mxnet-params"
    if not any(is_params or not _VECTORS.fullmatch(weight.key) for weight in weights):
        return None
    opennmt = summarise_opennmt(document) or {}
    targets = [*_GENERAL_TARGETS[document.container], *opennmt.get("targets", ())]
    return {
        "tensors": len(weights),
        "parameters": _count_parameters(weights),
        **opennmt,
        "targets": list(dict.fromkeys(targets)),
    }


def _count_parameters(weights: list[Weight]) -> int:
    """Tied weights count once."""
    distinct = {view_of(w.tensor) if w.tensor else id(w.node): w.shape for w in weights}
    return sum(map(math.prod, distinct.values()))
