"""The table of sources and their targets. A row's modules are imported when it is used."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple

from vocabbridge.checkpoints.migration.contract import Source, Target


class Row(NamedTuple):
    """A `Source` and its `Target`s by name, each as `MODULE:NAME` under `checkpoints`."""

    source_at: str
    targets_at: dict[str, str]
    # `inspect` asks such a source only about a file that holds a model's weights.
    has_weights: bool = True

    def source(self) -> Source[Any]:
        source: Source[Any] = _imported(self.source_at)
        return source

    def target(self, name: str) -> Target[Any]:
        target: Target[Any] = _imported(self.targets_at[name])
        return target


ANY = Row(
    "migration.contract:ANY_CHECKPOINT",
    {
        "weights-only": "migration.to_weights_only:TARGET",
        "safetensors": "migration.to_safetensors:TARGET",
    },
)
OPENNMT = Row(
    "opennmt.source:SOURCE",
    {
        "opennmt-2": "opennmt.to_opennmt:VERSION_2",
        "opennmt-3": "opennmt.to_opennmt:VERSION_3",
        "eole": "opennmt.to_eole:TARGET",
        "ctranslate2": "opennmt.to_ctranslate2:TARGET",
        "transformers": "opennmt.to_transformers:TARGET",
        "onnx": "opennmt.to_onnx:TARGET",
    },
)
MXNET = Row(
    "gluon.source:SOURCE",
    {"transformers": "gluon.to_transformers:TARGET", "pytorch": "gluon.to_pytorch:TARGET"},
)
SHARD = Row("shards.source:SOURCE", {"text": "shards.to_text:TARGET"}, has_weights=False)
# Where several have a target of one name, the first that recognises the file is taken.
SOURCES = [ANY, OPENNMT, MXNET, SHARD]


def target_names() -> list[str]:
    return list(dict.fromkeys(name for row in SOURCES for name in row.targets_at))


def _imported(place: str) -> Any:
    module, name = place.split(":")
    return getattr(importlib.import_module(f"vocabbridge.checkpoints.{module}"), name)
