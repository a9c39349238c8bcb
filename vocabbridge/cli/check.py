"""`vocabbridge check`: compare a checkpoint's tensors with its vocabularies."""

from __future__ import annotations

import argparse

from vocabbridge.checkpoints.check import ORDER_UNPROVEN, check
from vocabbridge.cli import options, terminal
from vocabbridge.vocabs.load import load_for_name

_VERDICTS = {"size-fits": "ok", "size-mismatch": "mismatch"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint", metavar="CHECKPOINT", help="torch, safetensors or MXNet, or a model's folder"
    )
    parser.add_argument(
        "--vocab", metavar="FILE", help="the vocabularies (default: the checkpoint's own)"
    )
    options.add_name(parser)
    options.add_reading(parser)


def run(arguments: argparse.Namespace) -> int:
    encoding, vocabs = arguments.encoding, None
    if arguments.vocab is not None:
        vocabs = load_for_name(arguments.vocab, arguments.name, arguments.source_format, encoding)
    notes = check(arguments.checkpoint, vocabs, name=arguments.name, encoding=encoding)
    findings = [note for note in notes if note.code != ORDER_UNPROVEN.code]
    terminal.report_notes(note for note in findings if note.code not in _VERDICTS)
    for note in findings:
        if note.code in _VERDICTS:
            terminal.out(f"{_VERDICTS[note.code]}: {note}")
    terminal.out(ORDER_UNPROVEN.message.capitalize())
    return int(any(note.level == "warning" for note in notes))
