"""`vocabbridge remap`: move a model to a new vocabulary."""

from __future__ import annotations

import argparse

from vocabbridge.checkpoints.files import refuse_replacing
from vocabbridge.checkpoints.remapping.remap import remap
from vocabbridge.checkpoints.remapping.rows import STARTS
from vocabbridge.cli import options, terminal
from vocabbridge.conversion.loading import load_all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="the checkpoint, which is never changed")
    parser.add_argument("destination", metavar="OUT", help="the checkpoint to write")
    parser.add_argument("--new", required=True, metavar="FILE", help="the vocabulary to move to")
    parser.add_argument(
        "--old", metavar="FILE", help="the vocabulary it was trained on (default: its own)"
    )
    options.add_name(parser)
    parser.add_argument(
        "--init",
        choices=STARTS,
        default="mean",
        help="how new words start: as the mean row (default), the unknown word's row, or zeros",
    )
    parser.add_argument(
        "--tensor",
        action="append",
        metavar="NAME[:AXIS]",
        help="a tensor with a row for each token, where sizes do not tell; may be repeated",
    )
    options.add_reading(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    destination = arguments.destination
    for path in filter(None, [arguments.source, arguments.new, arguments.old]):
        refuse_replacing(path, destination)  # First, since --force would not help.
    options.refuse_overwrite(destination, arguments.force)
    new = load_all(arguments.new, format=arguments.source_format, encoding=arguments.encoding)
    with terminal.progress(f"writing {destination}") as progress:
        notes = remap(
            arguments.source,
            destination,
            new,
            old=arguments.old,
            name=arguments.name,
            init=arguments.init,
            tensors=arguments.tensor,
            encoding=arguments.encoding,
            progress=progress,
        )
    terminal.report_notes(note for note in notes if note.code != "remapped-tensor")
    for note in notes:
        if note.code == "remapped-tensor":
            terminal.out(note.message)
    terminal.out(f"wrote {destination}")
    return 0
