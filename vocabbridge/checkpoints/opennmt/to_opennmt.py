"""Writes a checkpoint that OpenNMT-py 2.3.0 or 3.5.1 translates with and trains on from."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from vocabbridge.checkpoints.files import Progress
from vocabbridge.checkpoints.opennmt import options, steps, vocabularies
from vocabbridge.checkpoints.opennmt.architecture import Architecture
from vocabbridge.checkpoints.opennmt.checkpoint import Checkpoint
from vocabbridge.checkpoints.opennmt.expected_tensors import expected_shapes
from vocabbridge.checkpoints.opennmt.optimizer import optimizer_state
from vocabbridge.containers import torch_writing
from vocabbridge.containers.output import replacing_file
from vocabbridge.model.notes import Note
from vocabbridge.model.wording import examples
from vocabbridge.pickles.records import instance


def write_version_2(
    checkpoint: Checkpoint, model: Architecture, destination: Path, progress: Progress
) -> None:
    steps.apply(checkpoint, options.FOR_VERSION_2)
    # Version 2 keeps a plain output layer as the first of a Sequential.
    parts = _parts(checkpoint, model, generator_prefix="" if model.copy_attn else "0.")
    vocab = vocabularies.for_version_2(checkpoint, copies=model.copy_attn)
    _save({**parts, "vocab": vocab}, destination, progress)


def write_version_3(
    checkpoint: Checkpoint, model: Architecture, destination: Path, progress: Progress
) -> None:
    steps.apply(checkpoint, options.FOR_VERSION_3)
    parts = _parts(checkpoint, model, generator_prefix="")
    if parts["optim"] is None:  # Without the entry, it takes the optimizer from the command line.
        del parts["optim"]
    _save({**parts, "vocab": vocabularies.for_version_3(checkpoint)}, destination, progress)


def _parts(checkpoint: Checkpoint, model: Architecture, generator_prefix: str) -> dict[str, Any]:
    if checkpoint.omitted_options:
        # One of them is _all_transform. With it, version 3 would answer a change of transforms
        # by building new vocabularies for the old weights.
        names = examples(checkpoint.omitted_options, most=10)
        message = f"options that are objects were left out, since loading runs them: {names}."
        checkpoint.notes.append(Note("drop-object-options", message, "info"))
    weights, scope = checkpoint.weights, "generator."
    return {
        "model": {name: weights[name] for name in weights if not name.startswith(scope)},
        "generator": {
            generator_prefix + name.removeprefix(scope): weights[name]
            for name in weights
            if name.startswith(scope)
        },
        "opt": instance("argparse.Namespace", checkpoint.options),
        "optim": optimizer_state(checkpoint, expected_shapes(model, checkpoint)),
    }


def _save(parts: dict[str, Any], destination: Path, progress: Progress) -> None:
    with replacing_file(destination) as file:
        torch_writing.write(parts, file, progress)
