"""The migration targets that take an OpenNMT-py checkpoint."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from vocabbridge.checkpoints.files import Progress
from vocabbridge.checkpoints.opennmt import (
    advice,
    steps,
    to_ctranslate2,
    to_eole,
    to_opennmt,
    upgrades,
)
from vocabbridge.checkpoints.opennmt.architecture import architecture_of
from vocabbridge.checkpoints.opennmt.checkpoint import is_checkpoint
from vocabbridge.checkpoints.opennmt.identify import opened
from vocabbridge.checkpoints.opennmt.support import TARGET_NAMES, reasons_against
from vocabbridge.containers.document import Document
from vocabbridge.model.errors import VocabError, refusal
from vocabbridge.model.notes import Note

_WRITERS = {
    "opennmt-2": to_opennmt.write_version_2,
    "opennmt-3": to_opennmt.write_version_3,
    "eole": to_eole.write,
    "ctranslate2": to_ctranslate2.write,
}


def _migrate(target: str, document: Document, destination: Path, progress: Progress) -> list[Note]:
    if not is_checkpoint(document):
        raise VocabError(
            f"it is not an OpenNMT-py checkpoint, which is all that {target} takes.",
            "for a vocabulary use 'convert', and for another model --to weights-only.",
        )
    checkpoint = opened(document)
    model = architecture_of(checkpoint)
    reasons = reasons_against(target, checkpoint, model)
    if reasons:
        others = [name for name in TARGET_NAMES if not reasons_against(name, checkpoint, model)]
        choices = " or ".join(f"--to {name}" for name in others or ["weights-only"])
        raise refusal(f"it cannot go to {target}", reasons, f"use {choices}.")
    steps.apply(checkpoint, upgrades.COMPUTING)
    _WRITERS[target](checkpoint, model, destination, progress)
    return [
        *checkpoint.notes,
        *advice.cautions(target, checkpoint, model),
        advice.decoding_note(target, checkpoint, model, destination),
    ]


TARGETS: dict[str, Callable[[Document, Path, Progress], list[Note]]] = {
    name: partial(_migrate, name) for name in _WRITERS
}
