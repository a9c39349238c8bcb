"""How upgrade rules are run: each is a function that changes a checkpoint and says why."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Optional

from vocabbridge.checkpoints.opennmt.checkpoint import Checkpoint
from vocabbridge.model.notes import Note

# A step returns what it did and the reason, or None if the checkpoint had no need of it.
Upgrade = Callable[[Checkpoint], Optional[str]]


def apply(checkpoint: Checkpoint, steps: Iterable[Upgrade]) -> None:
    """Run the steps in order. Each that applies leaves a note, with its own name as the code."""
    for step in steps:
        message = step(checkpoint)
        if message:
            checkpoint.notes.append(Note(step.__name__.replace("_", "-"), message, "info"))
