"""Steps that no file holds: the program's own code, or a model in another file."""

from __future__ import annotations

from collections.abc import Iterable

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, own_functions
from vocabbridge.core.wording import printable, short_repr
from vocabbridge.tokenizing.pipeline import Pipeline
from vocabbridge.tokenizing.steps import Split, Step, StepKind, split_each

ANY_SPEC = "SPEC, such as regex:PATTERN, spacy:en or nltk"


def missing(what: str, spec: str = ANY_SPEC, *, splits: bool = True) -> Step:
    """`what` completes "the original used ...". A step that only edits does not `split`."""
    return {"kind": KIND.name, "what": what, "spec": spec, "splits": splits}


def function_step(function: object, position: int) -> Step:
    """For the caller's function. The step has its name, and the `Vocab` has it at `position`."""
    name = getattr(function, "__qualname__", type(function).__name__)
    what = f"the function {short_repr(name)}"
    return {"kind": FUNCTION.name, "what": what, "spec": ANY_SPEC, "position": position}


def note_on(step: Step) -> Note:
    message = (
        f"the original passed text through {step['what']}, which the file does not hold, so raw"
        f" text would get other ids. Name the tokenizer with --tokenizer {step['spec']}"
        " (with_tokenizer in Python)."
    )
    return Note("missing-tokenizer", printable(message), "error")


def _refuse(step: Step, vocab: Vocab, notes: list[Note]) -> Split:
    notes.append(note_on(step))
    return list


def _call(step: Step, vocab: Vocab, notes: list[Note]) -> Split:
    function = dict(enumerate(own_functions(vocab))).get(step["position"])
    if function is None:
        return _refuse(step, vocab, notes)

    def split(text: str) -> list[str]:
        result = function(text)
        tokens = list(result) if isinstance(result, Iterable) else [result]
        if isinstance(result, str) or not all(isinstance(token, str) for token in tokens):
            raise ArgumentError(f"{step['what']} must return a list of str, one for each token.")
        return tokens

    return split_each(split)


def _export(step: Step, pipeline: Pipeline) -> None:
    pipeline.notes.append(note_on(step))


KIND = StepKind("missing", _refuse, _export, {"what": str, "spec": str})
# As a Field does, lower-casing follows it.
FUNCTION = StepKind("function", _call, _export, {**KIND.keys, "position": int}, reads_case=True)
