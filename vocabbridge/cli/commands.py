"""The table of commands, and the parser and the help that are made from it."""

from __future__ import annotations

import argparse
import importlib
import textwrap
from typing import NamedTuple

from vocabbridge import __version__


class Command(NamedTuple):
    """The module `vocabbridge.cli.NAME`, with `add_arguments(parser)` and `run(arguments)`."""

    name: str
    summary: str
    example: str


JOBS = {
    "open and convert a vocabulary": [
        Command("inspect", "say what a file or folder is, and what to do next", "vocab.pt"),
        Command(
            "convert",
            "write a file's vocabularies in another format",
            "vocab.pt tokenizer.json --to huggingface",
        ),
        Command("formats", "list the formats", ""),
    ],
    "use, build and compare vocabularies": [
        Command("encode", "turn lines of text into ids", "vocab.pt --tokenize < text.txt"),
        Command("decode", "turn lines of ids into text", "vocab.pt --detokenize < ids.txt"),
        Command(
            "build",
            "build a vocabulary from text as a framework would",
            "train.txt vocab.json --like torchtext --min-freq 2",
        ),
        Command("diff", "compare two vocabularies", "old.pt new.json"),
    ],
    "move a model": [
        Command("check", "compare a checkpoint's tensors with its vocabularies", "model.pt"),
        Command("migrate", "rewrite a checkpoint for a living program", "model.pt out --to onnx"),
        Command("verify", "prove that a translation model still says the same", "model.pt out"),
        Command("remap", "move a model to a new vocabulary", "model.pt new.pt --add words.txt"),
    ],
    "run what is old": [
        Command(
            "translate", "translate with a translation model, without torch", "model.pt < test.src"
        ),
        Command(
            "score", "score pairs of lines with a translation model", "model.pt test.src test.tgt"
        ),
        Command("run", "run an old torchtext or gluonnlp program", "--cpu train.py"),
        Command("wheels", "write a torchtext and a gluonnlp that pip can install", "wheels"),
    ],
}
COMMANDS = {command.name: command for commands in JOBS.values() for command in commands}


def parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command gets its arguments, so only its code is imported."""
    top = argparse.ArgumentParser(
        prog="vocabbridge",
        description="Rescue NLP vocabularies and checkpoints from discontinued frameworks.",
        epilog=_listing(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"vocabbridge {__version__}")
    commands = top.add_subparsers(
        dest="command", required=True, metavar="COMMAND", help="one of those below"
    )
    for name, command in COMMANDS.items():
        own = commands.add_parser(
            name,
            description=command.summary,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            # A prefix that is unique today would break a script when a later flag shares it.
            allow_abbrev=False,
        )
        if name == chosen:
            module = importlib.import_module(f"vocabbridge.cli.{name}")
            module.add_arguments(own)
            own.set_defaults(run=module.run)
            remark = textwrap.fill(own.epilog or "", 78)
            own.epilog = f"{remark}\n\nexample:\n  {_example(command)}".lstrip()
    return top


def _listing() -> str:
    lines = []
    for job, commands in JOBS.items():
        lines.append(f"{job}:")
        for command in commands:
            lines += [f"  {command.name:<11}{command.summary}", f"{'':<15}{_example(command)}"]
        lines.append("")
    lines.append("Results go to stdout, and notes to stderr. The exit code is 0 for success,")
    lines.append("1 when diff, check or verify finds something, and 2 for an error.")
    lines.append("- is stdout as OUT, and stdin as a command's main input.")
    return "\n".join(lines)


def _example(command: Command) -> str:
    return f"vocabbridge {command.name} {command.example}".rstrip()
