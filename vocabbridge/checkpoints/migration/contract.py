"""What `migrate` and `inspect` ask of a source of checkpoints, and of a target."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from vocabbridge.checkpoints.files import FilePath, Progress
from vocabbridge.containers.document import Document
from vocabbridge.core.notes import Note

# Whatever a source reads a checkpoint into. Only that source and its targets look inside.
Model = TypeVar("Model")
# The code of the note that `CheckpointSource.proof` gives.
PROOF_CODE = "verify-command"


class Request(NamedTuple):
    """The arguments of `migrate`."""

    source: Path
    destination: Path
    to: str
    encoding: str | None
    progress: Progress
    accept: tuple[str, ...]
    # Each is for the targets that name it in `takes`.
    vocab: Path | None = None
    heads: int | None = None
    tokenizer: FilePath | Sequence[FilePath] | None = None
    target_tokenizer: FilePath | Sequence[FilePath] | None = None
    lower: bool | None = None


@dataclass(frozen=True)
class CheckpointSource(Generic[Model]):
    # Ends the sentence "it is not ...".
    what: str
    recognises: Callable[[Document], bool]
    # Reads no weight. Under `inspect` there is no request, and an error is each target's reason.
    read: Callable[[Document, Request | None], Model]
    # JSON data for `inspect`. The model is None where `read` failed.
    describe: Callable[[Document, Model | None], dict[str, Any]] = lambda document, model: {}
    # Why none of its targets can take the model.
    refusals: Callable[[Model], Iterable[str]] = lambda model: ()
    # What every target needs done first and `inspect` does not, such as computing with weights.
    prepare: Callable[[Model], None] = lambda model: None
    # How the user can prove any of its targets' results.
    proof: Callable[[Request], Note] | None = None


@dataclass(frozen=True)
class Target(Generic[Model]):
    """`inspect` imports a target for its refusals, so it imports a library only as it writes."""

    # Writes the destination, and says what was changed or lost. If it can find a difference
    # itself, it calls `refuse_differences` before it writes.
    write: Callable[[Model, Request], Iterable[Note]]
    # Why it cannot take the model, beside the source's reasons. This reads no weight.
    refusals: Callable[[Model], Iterable[str]] = lambda model: ()
    # Where the result will load, and then behave otherwise.
    cautions: Callable[[Model], Iterable[Note]] = lambda model: ()
    # How to run the result.
    command: Callable[[Model, Request], Note] | None = None
    # Whether `inspect` names it for this model at all.
    is_suggested: Callable[[Model], bool] = lambda model: True
    # The optional fields of a `Request` that it uses. Any other is refused, and not ignored.
    takes: tuple[str, ...] = ()
    # What is missing from the request or does not fit the model, which no other target would mend.
    against_request: Callable[[Model], Iterable[str]] = lambda model: ()


def reasons_against(
    source: CheckpointSource[Model], target: Target[Model], model: Model
) -> list[str]:
    return [*source.refusals(model), *target.refusals(model)]


# For the targets that need to know nothing of the model, and so take the file as it is.
ANY_CHECKPOINT: CheckpointSource[Document] = CheckpointSource(
    "a checkpoint", recognises=lambda document: True, read=lambda document, request: document
)
