"""`vocabbridge remap`: move a model to a new vocabulary."""

from __future__ import annotations

import argparse

from vocabbridge.checkpoints.files import read_vocabs, refuse_replacing
from vocabbridge.checkpoints.remapping.remap import RemapRequest, apply_request
from vocabbridge.checkpoints.remapping.rows import STARTS
from vocabbridge.cli import options, terminal
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import has_counts
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.load import open_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="IN", help="the checkpoint or eole folder, which is never changed"
    )
    parser.add_argument("destination", metavar="OUT", help="the checkpoint or folder to write")
    wanted = parser.add_mutually_exclusive_group(required=True)
    wanted.add_argument("--new", metavar="FILE", help="the vocabulary to move to")
    wanted.add_argument("--add", metavar="FILE", help="words to put at the old vocabulary's end")
    parser.add_argument(
        "--old", metavar="FILE", help="the vocabulary it was trained on (default: its own)"
    )
    options.add_name(parser)
    parser.add_argument(
        "--init",
        choices=STARTS,
        default="mean",
        help="how new words start: as the mean row (default), the unknown word's row, zeros, "
        "or their vectors in the new vocabulary",
    )
    parser.add_argument(
        "--tensor",
        action="append",
        metavar="NAME[:AXIS]",
        help="a tensor with a row for each token, where sizes do not tell; may be repeated",
    )
    options.add_reading(parser)
    parser.add_argument("--from-old", metavar="FORMAT", help="--from for --old only")
    parser.add_argument("--from-new", metavar="FORMAT", help="--from for --new or --add only")
    options.add_accept(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    destination = arguments.destination
    for path in filter(None, [arguments.source, arguments.new, arguments.add, arguments.old]):
        refuse_replacing(path, destination)  # First, since --force would not help.
    options.refuse_overwrite(destination, arguments.force)
    bundles = _vocabularies(arguments)
    change = RemapRequest(
        bundles["new"],
        bundles.get("old"),
        arguments.name,
        arguments.init,
        arguments.tensor or (),
        arguments.accept,
        appends=arguments.add is not None,
    )
    with terminal.progress(f"writing {destination}") as progress:
        notes = apply_request(arguments.source, destination, change, arguments.encoding, progress)
    terminal.report_notes(note for note in notes if note.code != "remapped-tensor")
    for note in notes:
        if note.code == "remapped-tensor":
            terminal.out(note.message)
    terminal.err_line(f"wrote {destination}")
    return 0


def _vocabularies(arguments: argparse.Namespace) -> dict[str, Bundle]:
    """`old` and `new`. `--from` is for each that it fits, and must fit one."""
    if arguments.from_old and arguments.old is None:
        raise VocabError("--from-old is the format of --old, which is not given.")
    shared, encoding = arguments.source_format, arguments.encoding
    inputs = {
        "new": (arguments.add if arguments.new is None else arguments.new, arguments.from_new)
    }
    if arguments.old is not None:
        inputs["old"] = (arguments.old, arguments.from_old)
    bundles, misfits = {}, {}
    for side, (path, own) in inputs.items():
        if own or not shared or len(inputs) == 1:
            bundles[side] = read_vocabs(path, own or shared, encoding)
            continue
        try:
            bundles[side] = _load_as(path, shared, encoding)
        except VocabError as error:
            misfits[side] = error
    if misfits and all(side in misfits or own for side, (_, own) in inputs.items()):
        raise next(iter(misfits.values()))
    for side, misfit in misfits.items():
        bundle = read_vocabs(inputs[side][0], None, encoding)
        fact = f"it is read as {bundle.format}, since --from does not fit {misfit.message}"
        note = Note("format-not-applied", fact, "info")
        # A table of counts may be of that format after all, with one bad line.
        if table.named(bundle.format or shared).is_only_text and any(
            map(has_counts, bundle.values())
        ):
            fact = f"--from does not fit {misfit.message} Fix it, or use --from-{side}."
            note = Note("format-not-applied", fact, "error")
        notes = [note, *bundle.notes]
        bundles[side] = Bundle(bundle, format=bundle.format, notes=notes, settings=bundle.settings)
    return bundles


def _load_as(path: str, format: str, encoding: str | None) -> Bundle:
    # A format of text would take the lines of JSON for tokens.
    if table.named(format).is_only_text and _is_json(path, encoding):
        raise VocabError(f"{path}: it is JSON, and {format} is a format of text.")
    return read_vocabs(path, format, encoding)


def _is_json(path: str, encoding: str | None) -> bool:
    try:
        with prefix_errors(path):
            return open_for(path, None, encoding).container == "json"
    except VocabError:  # Such as a token list that starts with a brace
        return False
