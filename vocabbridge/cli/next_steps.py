"""The commands that `inspect` suggests. Each is safe to paste, and names an OUT that is free."""

from __future__ import annotations

import argparse
import glob
import itertools
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from vocabbridge.cli import commands, options, terminal
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import readings_in
from vocabbridge.core.shell import as_argument
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing.bpe import WORD_END, read_merges
from vocabbridge.vocabs.kit.reading import NoVocabularyError
from vocabbridge.vocabs.origins import INCOMPLETE

# Stands for a file that only the user can find.
VOCABULARY = "VOCABULARY"
_MOST_FILES = 8
# Each doubt multiplies the readings, and each reading reads the file again.
_MOST_DOUBTS = 3
_HEAD_BYTES = 2**16
_SHEBANG = re.compile(rb"#!.*\bpython")


class Suggestion(NamedTuple):
    purpose: str
    command: str


class Subject(NamedTuple):
    """The file that the commands are for, and the options that it was read with."""

    path: str
    arguments: argparse.Namespace

    @property
    def word(self) -> str:
        return as_argument(self.path)

    def output(self, tail: str) -> str:
        name = os.path.basename(os.path.abspath(self.path))
        stem = os.path.splitext(name)[0].lstrip("-") or "vocab"
        numbered = (f"{stem}-{number}{tail}" for number in itertools.count(2))
        # That name is taken for Hugging Face's format.
        first = "tokenizer.vocabbridge.json" if stem + tail == "tokenizer.json" else stem + tail
        return next(n for n in itertools.chain([first], numbered) if not os.path.lexists(n))

    def command(self, *words: str) -> str:
        encoding = self.arguments.encoding
        return terminal.command_line(*words, *([f"--encoding={encoding}"] if encoding else []))

    def attaching_vectors(self) -> Suggestion:
        words = (
            "convert",
            VOCABULARY,
            self.output("-attached.safetensors"),
            "--vectors",
            self.word,
        )
        return Suggestion("To attach the vectors to a vocabulary", self.command(*words))

    def inspecting_files(self) -> Suggestion | None:
        """For a folder: its largest files, among which its models are."""
        with os.scandir(self.path) as entries:
            shown = [e for e in entries if not e.name.startswith(".") and os.path.exists(e)]
        shown.sort(key=lambda entry: (entry.is_dir(), -entry.stat().st_size, entry.name))
        if not shown:
            return None
        which, paths = "each of its files", [entry.path for entry in shown]
        if len(paths) > _MOST_FILES:
            which, paths = "its largest files", _largest_files(self.path) or paths[:_MOST_FILES]
        return Suggestion(f"To look at {which}", self.command("inspect", *map(as_argument, paths)))


def _largest_files(folder: str) -> list[str]:
    """At any depth, since a project keeps its weights in a folder such as `saved_models`."""
    paths: list[str] = []
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        if "pyvenv.cfg" in names:
            folders.clear()
        else:
            paths += (os.path.join(top, name) for name in names if not name.startswith("."))
    files = filter(os.path.isfile, paths)
    return sorted(files, key=lambda path: (-os.path.getsize(path), path))[:_MOST_FILES]


def is_shard(checkpoint: dict[str, Any] | None) -> bool:
    return checkpoint is not None and "examples" in checkpoint


def suggestions_for(report: dict[str, Any], subject: Subject) -> Iterator[Suggestion]:
    checkpoint = report["checkpoint"]
    if report["vocabs"]:
        yield from _for_its_vocabularies(report, subject)
    if checkpoint is None:
        if report["container"] == "word2vec":
            yield subject.attaching_vectors()
        elif report["container"] == "folder" and (suggestion := subject.inspecting_files()):
            yield suggestion
    elif is_shard(checkpoint):
        yield _migrating(subject, "text", "To get its text out")
    elif "made_for" in checkpoint:
        yield from _for_a_models_folder(checkpoint["made_for"], subject)
    elif "needs" in checkpoint and "transformers" in checkpoint["targets"]:
        yield from _for_a_bert(checkpoint["needs"], subject)
    elif report["vocabs"]:
        yield from _for_a_whole_model(report, subject)
    else:
        yield from _for_weights(checkpoint["targets"], subject)


def _for_its_vocabularies(report: dict[str, Any], subject: Subject) -> Iterator[Suggestion]:
    """A `convert` command for each way to read them."""
    doubts = [n for n in report["notes"] if n["level"] == "error" and n["code"] not in INCOMPLETE]
    if not doubts:
        yield _getting_out(report, subject)
        return
    readings = [
        (note["vocab"], *reading)
        for note in doubts
        for reading in readings_in(note["message"]).items()
    ]
    in_doubt = {note["vocab"] for note in doubts}
    for name, vocab in report["vocabs"].items():
        if in_doubt.isdisjoint((None, name, vocab["same_as"] or name)):
            readings.append((name, "", "it is not in doubt"))
    numbers = itertools.count(1)
    for name, flags, meaning in dict.fromkeys(readings):
        words = _convert_words(report, subject, name, shlex.split(flags))
        for (_, source, output, *rest), meanings in _whole_readings(words, [meaning]):
            own = subject.output(f"-{next(numbers)}{os.path.splitext(output)[1]}")
            which = name if name and len(report["vocabs"]) > 1 else "it"
            command = terminal.command_line("convert", source, own, *rest)
            yield Suggestion(f"To get {which} out ({'; '.join(meanings)})", command)


def _getting_out(report: dict[str, Any], subject: Subject) -> Suggestion:
    words = _convert_words(report, subject)
    is_ours = report["format"] == "vocabbridge" and subject.path.endswith((".json", ".safetensors"))
    if report["checkpoint"]:
        return Suggestion("To get its vocabulary out", terminal.command_line(*words))
    if is_ours and not words[3:]:
        vocab, *others = report["vocabs"].values()
        if others or not _is_bare_table(vocab, report):
            purpose = "It is in our own format. To list those that convert can make of it"
            return Suggestion(purpose, terminal.command_line("formats"))
        suffix = ".dict.json" if vocab["has_only_text"] else ".dict.pkl"
        words = ["convert", subject.word, subject.output(suffix), "--to", "dict"]
    return Suggestion("To get it out", terminal.command_line(*words))


def _convert_words(
    report: dict[str, Any], subject: Subject, name: str | None = None, reading: Sequence[str] = ()
) -> list[str]:
    """The command that writes our own format, and loses nothing."""
    arguments, vocabs = subject.arguments, list(report["vocabs"].values())
    given = {
        "from": arguments.source_format,
        "encoding": arguments.encoding,
        "name": name if name is not None and len(vocabs) > 1 else arguments.name,
    }
    flags = [f"--{flag}={value}" for flag, value in given.items() if value is not None]
    flags = _with_reading([*flags, *options.rule_flags(options.rule_of(arguments))], reading)
    codes = dict.fromkeys(note["code"] for note in report["notes"] if note["level"] == "error")
    flags += [f"--accept={code}" for code in codes if code in INCOMPLETE]
    has_vectors = report["format"] == "word2vec" or any(vocab["vectors"] for vocab in vocabs)
    suffix = ".safetensors" if has_vectors else ".json"
    if subject.path.endswith(suffix):
        suffix = ".vocabbridge" + suffix
    return ["convert", subject.word, subject.output(suffix), *flags]


def _with_reading(words: list[str], reading: Sequence[str]) -> list[str]:
    """The reading's flags take the place of the same flags in `words`. Each has one value."""
    replaced = {word.partition("=")[0] for word in reading if word.startswith("--")}
    kept = [
        word
        for before, word in zip(["", *words], words)
        if word.partition("=")[0] not in replaced and before not in replaced
    ]
    return [*kept, *reading]


def _is_bare_table(vocab: dict[str, Any], report: dict[str, Any]) -> bool:
    has_more = any(vocab[key] for key in ("specials", "settings", "has_counts", "vectors"))
    is_odd = any(note["code"] in ("gaps", "duplicates", "synonyms") for note in report["notes"])
    return vocab["unk_id"] is None and not has_more and not is_odd


def _whole_readings(words: list[str], meanings: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The command if it reads the file, or else with the flags that settle each further doubt."""
    arguments = commands.parser(words[0]).parse_args(words)
    if not (os.path.isfile(arguments.source) or os.path.isdir(arguments.source)):
        yield words, meanings  # A pipe cannot be read again.
        return
    try:
        bundle = options.load_bundle(arguments.source, arguments)
    except VocabError as error:
        for flags, meaning in readings_in(error.notes[0].message if error.notes else "").items():
            if meaning not in meanings and len(meanings) < _MOST_DOUBTS:
                yield from _whole_readings(
                    _with_reading(words, shlex.split(flags)), [*meanings, meaning]
                )
    else:
        if arguments.name is None or arguments.name in bundle:
            yield words, meanings


def _for_a_models_folder(kind: str, subject: Subject) -> Iterator[Suggestion]:
    yield Suggestion(
        "To see whether its vocabulary fits it", subject.command("check", subject.word)
    )
    if kind == "onnx":
        yield _translating(subject)


def _for_a_whole_model(report: dict[str, Any], subject: Subject) -> Iterator[Suggestion]:
    targets = report["checkpoint"]["targets"]
    if "onnx" in targets:
        yield from _for_a_translation_model(subject)
    elif report["format"] != "vocabbridge" and report["container"].startswith("torch-"):
        purpose = "To make a file that torch.load opens without the old library"
        yield _migrating(subject, "weights-only", purpose, ".pt")


def _for_a_bert(needs: list[str], subject: Subject) -> Iterator[Suggestion]:
    flags = [word for need in needs if "--task" not in need for word in need.split()]
    tasks = [need.split() for need in needs if "--task" in need]
    for task in tasks or [[]]:
        what = "its body" if "--accept" in flags else "it"
        purpose = f"To make a folder of {what} for transformers"
        purpose += f", if its head is for {task[1]}" if task else ""
        yield _migrating(subject, "transformers", purpose, "", *flags, *task)
    yield from _for_weights([], subject)


def _for_a_translation_model(subject: Subject) -> Iterator[Suggestion]:
    yield _migrating(subject, "onnx", "To make a folder that runs without torch")
    verifying = subject.command("verify", subject.word, subject.output("-onnx"))
    yield Suggestion("To prove that the folder says the same", verifying)
    yield _translating(subject)


def _for_weights(targets: list[str], subject: Subject) -> Iterator[Suggestion]:
    if "onnx" in targets:  # fairseq's dictionaries are found beside it.
        yield from _for_a_translation_model(subject)
        return
    if "pytorch" in targets:
        yield _migrating(subject, "pytorch", "To make a state dict for PyTorch", ".pt")
    checking = subject.command("check", subject.word, "--vocab", VOCABULARY)
    yield Suggestion("To see whether a vocabulary fits it", checking)
    if not subject.arguments.layers and "pytorch" not in targets:
        yield Suggestion("To see its layers", subject.command("inspect", subject.word, "--layers"))


def _migrating(
    subject: Subject, target: str, purpose: str, suffix: str = "", *more: str
) -> Suggestion:
    output = subject.output(f"-{target}{suffix}")
    return Suggestion(
        purpose, subject.command("migrate", subject.word, output, "--to", target, *more)
    )


def _translating(subject: Subject) -> Suggestion:
    return Suggestion(
        "To translate with it", f"{subject.command('translate', subject.word)} < input.txt"
    )


def refuse_lookalike(document: Document, subject: Subject) -> None:
    """Scripts, merges, notebooks and graphs, which would be read as lines or as a list."""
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


def add_suggestions(error: VocabError, document: Document | None, subject: Subject) -> None:
    """Add commands to the error's hint. `document` is None for a file that could not be opened."""
    holds = error.holds if isinstance(error, NoVocabularyError) else None
    is_json = holds != "counts" and subject.path.lower().endswith((".jsonl", ".json"))
    found: Iterable[Suggestion | None] = ()
    if document is not None and document.container == "folder":
        found = [subject.inspecting_files()]
        if found == [None]:
            error.hint = "its download or its unpacking may have failed."
    elif document is None or document.container not in ARCHIVES:
        if holds == "vectors":
            found = [subject.attaching_vectors()]
        elif (holds == "text" or is_json) and (columns := _text_columns(subject)):
            found = [_building(subject, flags, meaning) for flags, meaning in columns.items()]
        elif holds:
            found = [_building(subject)]
        elif document is None:
            found = [_inspecting_folder(subject)]
    hints = [error.hint, *(_in_words(suggestion) for suggestion in found if suggestion)]
    error.hint = "\nhint: ".join(filter(None, hints)) or None


def _text_columns(subject: Subject) -> dict[str, str]:
    """For labelled data, the flags of `build` that choose each column, with an example."""
    from vocabbridge.vocabs.build.datasets import columns_error, find_dataset

    start = _head(subject.path).decode(subject.arguments.encoding or "utf-8-sig", "replace")
    suffix = os.path.splitext(subject.path)[1].lower()
    lines = re.split(r"\r\n?|\n", start)
    dataset = find_dataset(lines[:-1] or lines, (), suffix)  # The last line may be cut off.
    readings = readings_in(columns_error(dataset).message) if dataset else {}
    return {flags: text for flags, text in readings.items() if flags.startswith("--text-column")}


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
    raise _other("a list of BPE merges", Suggestion(purpose, f"{command} < input.txt"))


def _other(what: str, suggestion: Suggestion | None) -> VocabError:
    return VocabError(
        f"it is {what}, not a vocabulary.", _in_words(suggestion) if suggestion else None
    )


def _in_words(suggestion: Suggestion) -> str:
    purpose, command = suggestion
    return f"{purpose[0].lower()}{purpose[1:]}:\n  {printable(command)}"


def _running(subject: Subject) -> Suggestion:
    purpose = "To run it with stand-ins for torchtext and gluonnlp, if you trust it"
    return Suggestion(purpose, terminal.command_line("run", subject.word))


def _building(subject: Subject, flags: str = "", example: str = "") -> Suggestion:
    column = re.sub(r"\W+", "-", flags.removeprefix("--text-column")).rstrip("-")
    words = ("build", subject.word, subject.output(f"{column}.json"), "--like", "torchtext")
    source = f"the column with text {example}" if flags else "it"
    purpose = f"To build a vocabulary from {source}, where --like names whose order of ids you want"
    return Suggestion(purpose, subject.command(*words, *shlex.split(flags)))


def _inspecting_parameters(subject: Subject) -> Suggestion | None:
    found = glob.glob(glob.escape(subject.path.removesuffix("-symbol.json")) + "-*.params")
    if not found:
        return None
    return Suggestion("To look at its weights", subject.command("inspect", as_argument(max(found))))


def _inspecting_folder(subject: Subject) -> Suggestion | None:
    """An ONNX graph or CTranslate2's weights are read only with the files beside them."""
    from vocabbridge.checkpoints.migration.table import folder_layouts

    folder, name = os.path.split(subject.path)
    is_weights = any(re.fullmatch(each.weight_files, name) for each in folder_layouts().values())
    if not is_weights or not os.path.isfile(subject.path):
        return None
    command = subject.command("inspect", as_argument(folder or "."))
    return Suggestion("If it is a part of a model's folder", command)
