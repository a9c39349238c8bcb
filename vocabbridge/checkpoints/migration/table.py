"""The table of sources and their targets. A row's modules are imported when it is used."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from vocabbridge.checkpoints.migration.contract import (
    CheckpointSource,
    FolderLayout,
    Program,
    Target,
)
from vocabbridge.containers.document import Document


class Row(NamedTuple):
    """A `CheckpointSource` and its `Target`s by name, each as `MODULE:NAME`."""

    source_at: str
    targets_at: dict[str, str]
    # `inspect` asks such a source only about a file that holds a model's weights.
    has_weights: bool = True

    def source(self) -> CheckpointSource[Any]:
        source: CheckpointSource[Any] = _imported(self.source_at)
        return source

    def target(self, name: str) -> Target[Any]:
        target: Target[Any] = _imported(self.targets_at[name])
        return target


ANY = Row(
    "checkpoints.migration.contract:ANY_CHECKPOINT",
    {
        "weights-only": "checkpoints.migration.to_weights_only:TARGET",
        "safetensors": "checkpoints.migration.to_safetensors:TARGET",
    },
)
_FOR_ANY_TRANSLATION_MODEL = {
    "onnx": "seq2seq.targets.to_onnx:TARGET",
    "ctranslate2": "seq2seq.targets.to_ctranslate2:TARGET",
    "transformers": "seq2seq.targets.to_transformers:TARGET",
}
OPENNMT = Row(
    "seq2seq.sources.opennmt.source:SOURCE",
    {
        **_FOR_ANY_TRANSLATION_MODEL,
        "opennmt-2": "seq2seq.targets.to_opennmt:VERSION_2",
        "opennmt-3": "seq2seq.targets.to_opennmt:VERSION_3",
        "eole": "seq2seq.targets.to_eole:TARGET",
    },
)
FAIRSEQ = Row("seq2seq.sources.fairseq:SOURCE", _FOR_ANY_TRANSLATION_MODEL)
MXNET = Row(
    "checkpoints.gluon.source:SOURCE",
    {
        "transformers": "checkpoints.bert.to_transformers:TARGET",
        "pytorch": "checkpoints.gluon.to_pytorch:TARGET",
    },
)
BERT = Row(
    "checkpoints.bert.pytorch:SOURCE", {"transformers": "checkpoints.bert.to_transformers:TARGET"}
)
SHARD = Row(
    "seq2seq.sources.shards:SOURCE", {"text": "seq2seq.targets.to_text:TARGET"}, has_weights=False
)
# Where several have a target of one name, the first that recognises the file is taken.
SOURCES = [ANY, OPENNMT, FAIRSEQ, MXNET, BERT, SHARD]


def target_names() -> list[str]:
    return list(dict.fromkeys(name for row in SOURCES for name in row.targets_at))


def row_for(document: Document, target: str) -> Row | None:
    """The first source that has this target and recognises the file."""
    rows = (row for row in SOURCES if target in row.targets_at)
    return next((row for row in rows if row.source().recognises(document)), None)


def sources_in_words(target: str) -> str:
    return " or ".join(row.source().what for row in SOURCES if target in row.targets_at)


def folder_layouts() -> dict[str, FolderLayout]:
    return {name: target.folder for name, target in _all_targets() if target.folder}


def programs() -> dict[str, Program]:
    return {name: target.program for name, target in _all_targets() if target.program}


def _all_targets() -> Iterator[tuple[str, Target[Any]]]:
    return ((name, row.target(name)) for row in SOURCES for name in row.targets_at)


def _imported(place: str) -> Any:
    module, name = place.split(":")
    return getattr(importlib.import_module(f"vocabbridge.{module}"), name)
