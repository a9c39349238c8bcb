"""An MXNet parameter file as a source: its layers, and the BERT that they may make up."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from vocabbridge.checkpoints.bert.model import Bert
from vocabbridge.checkpoints.gluon.bert import read_bert
from vocabbridge.checkpoints.gluon.layers import Layer, find_layers
from vocabbridge.checkpoints.migration.contract import CheckpointSource, Request
from vocabbridge.containers.document import Document
from vocabbridge.core.errors import VocabError
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import examples


class Model(NamedTuple):
    # By the file's names, less the marks that an export puts before them.
    tensors: dict[str, Tensor]
    layers: list[Layer]
    bert: Bert | None


def _read(document: Document, request: Request | None) -> Model:
    keys = document.root.keys
    if not all(type(key) is str for key in keys):
        raise VocabError(
            "its arrays have no names, so nothing tells which layer each belongs to.",
            "--to safetensors keeps them by position.",
        )
    names = [re.sub(r"^(arg|aux):", "", key) for key in keys]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise VocabError(f"it has several arrays named {examples(repeated)}.")
    tensors = dict(zip(names, document.root.values))
    return Model(tensors, find_layers(tensors), read_bert(tensors, request))


def _refusals(model: Model) -> Iterator[str]:
    if not model.tensors:
        yield "it holds no weights."


def _describe(document: Document, model: Model | None) -> dict[str, Any]:
    if model is None:
        return {"architecture": "unknown"}
    if model.bert:
        return model.bert.describe()
    kinds = Counter(layer.kind for layer in model.layers)
    return {"architecture": ", ".join(f"{count} x {kind}" for kind, count in kinds.items())}


SOURCE = CheckpointSource(
    "an MXNet parameter file",
    lambda document: document.container == "mxnet-params",
    _read,
    _describe,
    _refusals,
)
