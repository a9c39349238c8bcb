"""Rewrite a checkpoint for a newer framework."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from pathlib import Path

from vocabbridge.checkpoints.files import FilePath, Progress, no_progress, rewriting
from vocabbridge.containers.document import Document
from vocabbridge.model.errors import ArgumentError
from vocabbridge.model.notes import Note

# Each target's module has a `TARGETS` dict, and is imported only when the target is chosen.
_HOMES = {
    "weights-only": "migration.to_weights_only",
    "safetensors": "migration.to_safetensors",
    **dict.fromkeys(["opennmt-2", "opennmt-3", "eole", "ctranslate2"], "opennmt.targets"),
}
TARGET_NAMES = tuple(_HOMES)


def migrate(
    source: FilePath,
    destination: FilePath,
    *,
    to: str,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> list[Note]:
    """Write the checkpoint `source` as the target `to`, and say what was changed or lost.

    The targets are `weights-only`, `safetensors`, `opennmt-2`, `opennmt-3`, `eole` and
    `ctranslate2`. An existing destination is replaced, once the new one is whole. `encoding` is
    that of Python 2 strings, and `progress` is called with the bytes written and the bytes in all.
    """
    write = _writer(to)
    with rewriting(source, destination, encoding) as document:
        return write(document, Path(destination), progress or no_progress)


def _writer(target: str) -> Callable[[Document, Path, Progress], list[Note]]:
    if target not in TARGET_NAMES:
        raise ArgumentError(
            f"{target!r} is not a migration target.", f"choose one of {', '.join(TARGET_NAMES)}."
        )
    module = importlib.import_module(f"vocabbridge.checkpoints.{_HOMES[target]}")
    writer: Callable[[Document, Path, Progress], list[Note]] = module.TARGETS[target]
    return writer
