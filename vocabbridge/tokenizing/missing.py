"""A step that the file does not hold: the program's own code, or a model in another file."""

from __future__ import annotations

from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing.pipeline import Pipeline
from vocabbridge.tokenizing.steps import Split, Step, StepKind, split_each

ANY_SPEC = "SPEC, such as regex:PATTERN, spacy:en or nltk"


def missing(what: str, spec: str = ANY_SPEC, *, splits: bool = True) -> Step:
    """`what` completes "the original used ...". Whitespace stands in for a step that `splits`."""
    return {"kind": KIND.name, "what": what, "spec": spec, "splits": splits}


def note_on(step: Step) -> Note:
    message = (
        f"the original passed text through {step['what']}, which the file does not hold, so raw"
        f" text gets other ids. Name the tokenizer with --tokenizer {step['spec']}"
        " (with_tokenizer in Python)."
    )
    return Note("missing-tokenizer", printable(message))


def _splitter(step: Step, vocab: Vocab, notes: list[Note]) -> Split:
    notes.append(note_on(step))
    return split_each(str.split) if step.get("splits", True) else list


def _describe(step: Step, pipeline: Pipeline) -> None:
    pipeline.notes.append(note_on(step))
    if step.get("splits", True):
        pipeline.split_at_whitespace()


KIND = StepKind("missing", _splitter, _describe, {"what": str, "spec": str})
