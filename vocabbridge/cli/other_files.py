"""What `inspect` says of a file that is neither a vocabulary nor a model, but has a next step."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable

from vocabbridge.cli import terminal
from vocabbridge.cli.next_steps import VOCABULARY, Step, Subject
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.errors import VocabError
from vocabbridge.core.shell import as_argument
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing.merge_files import WORD_END, read_merges
from vocabbridge.vocabs.kit.reading import NoVocabularyError

_HEAD_BYTES = 4096
_SHEBANG = re.compile(rb"#!.*\bpython")


def refuse_lookalike(document: Document, subject: Subject) -> None:
    """Any text is a list of lines, and a list of words lies in most JSON. So these come first."""
    is_stated = subject.arguments.source_format or subject.arguments.columns
    if document.container == "text" and not is_stated:
        head = _head(subject.path)
        if subject.path.lower().endswith((".py", ".pyw")) or _SHEBANG.match(head):
            raise _other("a Python script", _running(subject))
        if merges := read_merges(head.rpartition(b"\n")[0]):
            _refuse_merges(*merges, subject)
    if document.container == "json":
        keys = entries(document.root).keys()
        if {"nbformat", "metadata"} <= keys:
            raise _other("a Jupyter notebook", _running(subject))
        if {"nodes", "arg_nodes", "heads"} <= keys:
            raise _other("the graph of an MXNet model", _inspecting_parameters(subject))


def add_next_step(error: VocabError, document: Document | None, subject: Subject) -> None:
    """`document` is None for a file that could not be opened."""
    if document is None:
        step = _inspecting_folder(subject)
    elif document.container == "folder":
        step = subject.inspecting_files()
        if step is None:
            error.hint = "its download or its unpacking may have failed."
    elif document.container not in ARCHIVES and isinstance(error, NoVocabularyError):
        step = _BY_CONTENT[error.holds](subject) if error.holds else None
    else:
        step = None
    if step:
        error.hint = "\nhint: ".join(filter(None, (error.hint, _in_words(step))))


def _head(path: str) -> bytes:
    """Nothing for a pipe, which has been read already."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)


def _refuse_merges(version: str | None, merges: str, subject: Subject) -> None:
    # Without a header or either mark, these may be tokens of two words.
    if version is None and WORD_END not in merges and "Ġ" not in merges:
        return
    if version is None and all(line[0].isdigit() for line in merges.split("\n")):  # Ids first.
        return
    command = subject.command("encode", VOCABULARY, "--tokenizer", subject.word)
    purpose = "To turn text into ids with it and the vocabulary that was made with it"
    raise _other("a list of BPE merges", Step(purpose, f"{command} < input.txt"))


def _other(what: str, step: Step | None) -> VocabError:
    return VocabError(f"it is {what}, not a vocabulary.", _in_words(step) if step else None)


def _in_words(step: Step) -> str:
    return f"{step.purpose[0].lower()}{step.purpose[1:]}:\n  {printable(step.command)}"


def _running(subject: Subject) -> Step:
    purpose = "To run it with stand-ins for torchtext and gluonnlp, if you trust it"
    return Step(purpose, terminal.command_line("run", subject.word))


def _building(subject: Subject) -> Step:
    words = ("build", subject.word, subject.output(".json"), "--like", "torchtext")
    purpose = "To build a vocabulary from it, where --like names whose order of ids you want"
    return Step(purpose, subject.command(*words))


def _inspecting_parameters(subject: Subject) -> Step | None:
    found = glob.glob(glob.escape(subject.path.removesuffix("-symbol.json")) + "-*.params")
    if not found:
        return None
    return Step("To look at its weights", subject.command("inspect", as_argument(max(found))))


def _inspecting_folder(subject: Subject) -> Step | None:
    """An ONNX graph or CTranslate2's weights are read only with the files beside them."""
    from vocabbridge.checkpoints.model_folders import KINDS

    folder, name = os.path.split(subject.path)
    is_weights = any(re.fullmatch(kind.weight_files, name) for kind in KINDS)
    if not is_weights or not os.path.isfile(subject.path):
        return None
    command = subject.command("inspect", as_argument(folder or "."))
    return Step("If it is a part of a model's folder", command)


_BY_CONTENT: dict[str, Callable[[Subject], Step]] = {
    "text": _building,
    "counts": _building,
    "vectors": Subject.attaching_vectors,
}
