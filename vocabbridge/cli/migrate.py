"""`vocabbridge migrate`: rewrite a checkpoint for a newer framework."""

from __future__ import annotations

import argparse

from vocabbridge.checkpoints.files import refuse_replacing
from vocabbridge.checkpoints.migration.contract import (
    GLUONNLP_RELEASES,
    PROOF_CODE,
    TASKS,
    StepNote,
)
from vocabbridge.checkpoints.migration.migrate import migrate
from vocabbridge.checkpoints.migration.table import target_names
from vocabbridge.cli import options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="the checkpoint, which is never changed")
    parser.add_argument("destination", metavar="OUT", help="the file or folder to write")
    targets = target_names()
    parser.add_argument(
        "--to", required=True, choices=targets, metavar="TARGET", help=", ".join(targets)
    )
    parser.add_argument(
        "--vocab",
        metavar="FILE",
        help="the vocabulary of a model that holds none, or fairseq's data-bin",
    )
    parser.add_argument(
        "--heads", metavar="N", type=int, help="a gluonnlp model's number of attention heads"
    )
    parser.add_argument("--task", choices=TASKS, help="what a classifier labels: texts, or tokens")
    parser.add_argument(
        "--gluonnlp", choices=GLUONNLP_RELEASES, help="the release that trained a BERT"
    )
    options.add_tokenizer(parser, for_target=True)
    options.add_lower(parser)
    parser.add_argument("--encoding", help="the encoding of Python 2 strings (default: UTF-8)")
    options.add_accept(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    source, destination = arguments.source, arguments.destination
    refuse_replacing(source, destination)  # First, since --force would not help.
    options.refuse_overwrite(destination, arguments.force)
    with terminal.progress(f"writing {destination}") as progress:
        notes = migrate(
            source,
            destination,
            to=arguments.to,
            encoding=arguments.encoding,
            progress=progress,
            vocab=arguments.vocab,
            heads=arguments.heads,
            tokenizer=arguments.tokenizer,
            target_tokenizer=arguments.target_tokenizer,
            lower=arguments.lower,
            task=arguments.task,
            gluonnlp=arguments.gluonnlp,
            accept=arguments.accept,
        )
    if steps := [note.code for note in notes if isinstance(note, StepNote)]:
        terminal.err_line(f"steps: {', '.join(steps)}")
    others = [note for note in notes if not isinstance(note, StepNote)]
    terminal.report_notes(sorted(others, key=lambda note: note.code == PROOF_CODE))
    terminal.err_line(f"wrote {destination} ({arguments.to})")
    return 0
