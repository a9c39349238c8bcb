"""What `migrate` and `inspect` ask of a source of checkpoints, and of a target."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from vocabbridge.checkpoints.files import FilePath, Progress
from vocabbridge.containers.document import Document
from vocabbridge.core.notes import Note

if TYPE_CHECKING:
    from vocabbridge.checkpoints.weights import Weight
    from vocabbridge.core.span import Span

# Whatever a source reads a checkpoint into. Only that source and its targets look inside.
Model = TypeVar("Model")
# The code of the note that `CheckpointSource.proof` gives.
PROOF_CODE = "verify-command"
# What a classifier's head reads: the sentence, or each token.
TASKS = ("text-classification", "token-classification")
# The releases whose BERTs are saved alike and computed differently.
GLUONNLP_RELEASES = ("0.9", "0.10")


class StepNote(Note):
    """Names a routine step of a migration. The command prints all of these as one line."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Note, tuple(self)  # A pickle may name only our public classes.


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
    task: str | None = None
    gluonnlp: str | None = None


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
    # The optional fields of a `Request` that `read` uses, whatever the target.
    takes: tuple[str, ...] = ()


class FolderLayout(NamedTuple):
    """How `check`, `inspect` and `verify` read a target's folder. Each `str` is a pattern."""

    weight_files: str
    # Files in other places, such as eole's earlier steps, belong to other weights.
    vocab_files: str
    # The names of each side's tables. In the source's, `{}` is 0 for the words, and then counts
    # their features. Where none matches, tables are found by their names and sizes.
    source_tables: str
    target_tables: str
    # Lists the tensors of a weight file, given its name, if no container reads such a file.
    read_weights: Callable[[str, Span], list[Weight]] | None = None
    # Whether both sides' tables have as many rows as the larger vocabulary.
    has_one_size: bool = False
    # Raises an error if a file of the folder is missing or damaged.
    refuse_damage: Callable[[Document], None] = lambda folder: None


class Program(NamedTuple):
    """The program in which `verify` runs a target's result."""

    distribution: str
    # The start of each version number that takes the result.
    series: tuple[str, ...]
    # The tested command, which `migrate`, `verify` and the manual all give.
    install: str
    # What the runner imports. An error in these means that the program is not installed.
    modules: tuple[str, ...]
    # A class as `seq2seq/runners.py` describes it.
    runner: Callable[..., Any]
    # Whether it lower-cases the source if the old Field did.
    lower_cases: bool = False
    # Whether its folder can hold a tokenizer.
    tokenizes: bool = False


@dataclass(frozen=True)
class Target(Generic[Model]):
    """All that is known of a target.

    `inspect` imports each one for its refusals, so a target imports a library only as it uses it.
    """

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
    folder: FolderLayout | None = None
    program: Program | None = None


def reasons_against(
    source: CheckpointSource[Model], target: Target[Model], model: Model
) -> list[str]:
    return [*source.refusals(model), *target.refusals(model)]


def is_exact(target: Target[Model], model: Model) -> bool:
    """Whether the result, of a model that it takes, needs no warning."""
    return all(note.level == "info" for note in target.cautions(model))


# For the targets that need to know nothing of the model, and so take the file as it is.
ANY_CHECKPOINT: CheckpointSource[Document] = CheckpointSource(
    "a checkpoint", recognises=lambda document: True, read=lambda document, request: document
)
