"""What `inspect` says of a checkpoint."""

from __future__ import annotations

import math
from typing import Any

from vocabbridge.checkpoints.migration import table
from vocabbridge.checkpoints.migration.contract import is_exact, reasons_against
from vocabbridge.checkpoints.weights import Weight, find_weights, view_of
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.core.errors import VocabError
from vocabbridge.vocabs.kit.name_patterns import VECTORS_FILE_KEY

_MODEL_CONTAINERS = (
    "torch-zip",
    "torch-stream",
    "torchscript",
    "pickle",
    "mxnet-params",
    "safetensors",
    "npz",
    "joblib",
)


def summarise(document: Document) -> dict[str, Any] | None:
    """JSON data on what `migrate` would find in a file, or None. No weights are read."""
    if document.container in ARCHIVES and (summary := _summarise_folder(document)):
        return summary
    sizes = _sizes(document)
    facts, targets, refused = {}, [], {}
    for row in table.SOURCES:
        if row.has_weights and not sizes:
            continue
        if summary := summarise_as(row, document):
            targets += summary.pop("targets")
            refused.update(summary.pop("refused"))
            facts.update(summary)
    if not sizes and not facts:
        return None
    summary = {**sizes, **facts, "targets": list(dict.fromkeys(targets))}
    if facts:  # Of a model that no source describes, nothing is known that could be refused.
        summary["refused"] = refused
    return summary


def _summarise_folder(document: Document) -> dict[str, Any] | None:
    """Such a folder is a result of `migrate`, and no target takes it."""
    from vocabbridge.checkpoints.model_folders import model_folder

    folder = model_folder(document)
    if folder is None:
        return None
    return {"made_for": folder.target, **_sizes_of(folder.weights()), "targets": []}


def summarise_as(row: table.Row, document: Document) -> dict[str, Any] | None:
    """A source's description of a file and its targets' answers, or None if it is another's."""
    source = row.source()
    if not source.recognises(document):
        return None
    targets = {name: row.target(name) for name in row.targets_at}
    try:
        model = source.read(document, None)
        reasons = {
            name: reasons_against(source, target, model)
            for name, target in targets.items()
            if target.is_suggested(model)
        }
    except VocabError as error:
        model, reasons = None, {name: [error.message] for name in targets}
    taking = [name for name in reasons if not reasons[name]]
    return {
        **source.describe(document, model),
        "targets": sorted(taking, key=lambda name: not is_exact(targets[name], model)),
        "refused": {name: reasons[name] for name in reasons if reasons[name]},
    }


def _sizes(document: Document) -> dict[str, int]:
    """How large the model is, or nothing if the file holds none."""
    if document.container not in _MODEL_CONTAINERS:
        return {}
    weights = [weight for weight in find_weights(document.root) if weight.part == "model"]
    is_params = document.container == "mxnet-params"
    if not any(is_params or not VECTORS_FILE_KEY.fullmatch(weight.key) for weight in weights):
        return {}
    # These also hold a vocabulary's counts, and any other arrays.
    if document.container in ("npz", "joblib") and not any(map(_is_layer, weights)):
        return {}
    return _sizes_of(weights)


def _is_layer(weight: Weight) -> bool:
    is_float = weight.tensor is not None and "float" in weight.tensor.dtype
    return is_float and len(weight.shape) > 1 and not VECTORS_FILE_KEY.fullmatch(weight.key)


def _sizes_of(weights: list[Weight]) -> dict[str, int]:
    return {"tensors": len(weights), "parameters": _count_parameters(weights)}


def _count_parameters(weights: list[Weight]) -> int:
    """Tied weights count once."""
    distinct = {view_of(w.tensor) if w.tensor else id(w.node): w.shape for w in weights}
    return sum(map(math.prod, distinct.values()))
