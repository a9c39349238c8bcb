"""The commands that `inspect` suggests. Each is safe to paste, and names an OUT that is free."""

from __future__ import annotations

import argparse
import itertools
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from vocabbridge.cli import options, terminal
from vocabbridge.cli.inspection import is_shard
from vocabbridge.core.shell import as_argument

# Stands for a file that only the user can find.
VOCABULARY = "VOCABULARY"
_MOST_FILES = 8


class Step(NamedTuple):
    purpose: str
    command: str


class Subject(NamedTuple):
    """The file that the steps are for, and the options that it was read with."""

    path: str
    arguments: argparse.Namespace

    @property
    def word(self) -> str:
        return as_argument(self.path)

    def output(self, tail: str) -> str:
        name = os.path.basename(os.path.abspath(self.path))
        stem = os.path.splitext(name)[0].lstrip("-") or "vocab"
        numbered = (f"{stem}-{number}{tail}" for number in itertools.count(2))
        return next(n for n in itertools.chain([stem + tail], numbered) if not os.path.lexists(n))

    def command(self, *words: str) -> str:
        encoding = self.arguments.encoding
        return terminal.command_line(*words, *([f"--encoding={encoding}"] if encoding else []))

    def attaching_vectors(self) -> Step:
        words = ("convert", VOCABULARY, self.output(".safetensors"), "--vectors", self.word)
        return Step("To attach the vectors to a vocabulary", self.command(*words))

    def inspecting_files(self) -> Step | None:
        """For a folder: its largest files, among which its models are."""
        with os.scandir(self.path) as entries:
            shown = [e for e in entries if not e.name.startswith(".") and os.path.exists(e)]
        shown.sort(key=lambda entry: (entry.is_dir(), -entry.stat().st_size, entry.name))
        if not shown:
            return None
        which = "each of its files" if len(shown) <= _MOST_FILES else "its largest files"
        paths = [as_argument(entry.path) for entry in shown[:_MOST_FILES]]
        return Step(f"To look at {which}", self.command("inspect", *paths))


def steps_for(report: dict[str, Any], subject: Subject) -> Iterator[Step]:
    """There is always one."""
    checkpoint = report["checkpoint"]
    if report["vocabs"]:
        purpose = "To get its vocabulary out" if checkpoint else "To get it out"
        yield Step(purpose, _converting(report, subject))
    if checkpoint is None:
        if report["container"] == "word2vec":
            yield subject.attaching_vectors()
        elif report["container"] == "folder" and (step := subject.inspecting_files()):
            yield step
    elif is_shard(checkpoint):
        yield _migrating(subject, "text", "To get its text out")
    elif "made_for" in checkpoint:
        yield from _for_a_models_folder(checkpoint["made_for"], subject)
    elif report["vocabs"]:
        yield from _for_a_whole_model(report, subject)
    else:
        yield from _for_weights(checkpoint["targets"], subject)


def _converting(report: dict[str, Any], subject: Subject) -> str:
    arguments = subject.arguments
    suffix = ".safetensors" if any(v["vectors"] for v in report["vocabs"].values()) else ".json"
    given = {
        "from": arguments.source_format,
        "encoding": arguments.encoding,
        "name": arguments.name,
    }
    flags = [f"--{flag}={value}" for flag, value in given.items() if value is not None]
    flags += options.rule_flags(options.rule_of(arguments))
    is_converted = report["format"] == "vocabbridge" and subject.path.endswith(suffix)
    if is_converted and len(report["vocabs"]) == 1:
        (vocab,) = report["vocabs"].values()
        suffix = ".dict.json" if vocab["has_only_text"] else ".dict.pkl"
        flags += ["--to", "dict"]
    elif subject.path.endswith(suffix):
        suffix = ".vocabbridge" + suffix
    return terminal.command_line("convert", subject.word, subject.output(suffix), *flags)


def _for_a_models_folder(kind: str, subject: Subject) -> Iterator[Step]:
    yield Step("To see whether its vocabulary fits it", subject.command("check", subject.word))
    if kind == "onnx":
        yield _translating(subject)


def _for_a_whole_model(report: dict[str, Any], subject: Subject) -> Iterator[Step]:
    targets = report["checkpoint"]["targets"]
    if "onnx" in targets:
        yield _migrating(subject, "onnx", "To make a folder that runs without torch")
        verifying = subject.command("verify", subject.word, subject.output("-onnx"))
        yield Step("To prove that the folder says the same", verifying)
        yield _translating(subject)
    elif report["format"] != "vocabbridge" and report["container"].startswith("torch-"):
        purpose = "To make a file that torch.load opens without the old library"
        yield _migrating(subject, "weights-only", purpose, ".pt")


def _for_weights(targets: list[str], subject: Subject) -> Iterator[Step]:
    if "transformers" in targets:
        purpose = "To make a folder for transformers, with the model's own vocabulary"
        yield _migrating(subject, "transformers", purpose, "", "--vocab", VOCABULARY)
    elif "pytorch" in targets:
        yield _migrating(subject, "pytorch", "To make a state dict for PyTorch", ".pt")
    checking = subject.command("check", subject.word, "--vocab", VOCABULARY)
    yield Step("To see whether a vocabulary fits it", checking)


def _migrating(subject: Subject, target: str, purpose: str, suffix: str = "", *more: str) -> Step:
    output = subject.output(f"-{target}{suffix}")
    return Step(purpose, subject.command("migrate", subject.word, output, "--to", target, *more))


def _translating(subject: Subject) -> Step:
    return Step("To translate with it", f"{subject.command('translate', subject.word)} < input.txt")
