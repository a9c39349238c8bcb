"""`vocabbridge convert`."""

from __future__ import annotations

import argparse

from vocabbridge.cli import options, terminal
from vocabbridge.formats.loading import load_all
from vocabbridge.formats.saving import save
from vocabbridge.model.bundle import Bundle, notes_about
from vocabbridge.model.errors import naming
from vocabbridge.model.notes import Note
from vocabbridge.model.vocab import Vocab
from vocabbridge.model.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a vocabulary file or a checkpoint")
    parser.add_argument("destination", metavar="OUT", help="the file to write")
    parser.add_argument(
        "--to",
        metavar="FORMAT",
        help="the format to write (default: vocabbridge for .json and .safetensors, lines for .txt)",
    )
    options.add_reading(parser)
    options.add_name(parser)
    parser.add_argument(
        "--vectors",
        metavar="FILE",
        action="append",
        help="attach word vectors from a file; several are joined by column",
    )
    options.add_strict(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    options.refuse_overwrite(arguments.destination, arguments.force)
    bundle = load_all(arguments.source, format=arguments.source_format, encoding=arguments.encoding)
    if arguments.name is not None:
        with naming(arguments.source):
            vocab = bundle[arguments.name]
        notes = notes_about(bundle, vocab)
        bundle = Bundle({arguments.name: vocab}, notes=notes, settings=bundle.settings)
    notes = bundle.notes
    if arguments.vectors:
        distinct = {id(vocab): vocab for vocab in bundle.values()}
        attached = {key: _with_vectors(v, arguments.vectors, notes) for key, v in distinct.items()}
        vocabs = {name: attached[id(vocab)] for name, vocab in bundle.items()}
        bundle = Bundle(vocabs, settings=bundle.settings)
    notes += save(bundle, arguments.destination, format=arguments.to, strict=arguments.strict)
    terminal.report_notes(note._replace(vocab=None) if len(bundle) == 1 else note for note in notes)
    sizes = ", ".join(f"{name} ({counted(len(vocab), 'token')})" for name, vocab in bundle.items())
    terminal.tell_line(f"wrote {arguments.destination}: {sizes}")
    return 0


def _with_vectors(vocab: Vocab, paths: list[str], notes: list[Note]) -> Vocab:
    from vocabbridge.building.vector_files import vectors_and_notes
    from vocabbridge.model.attaching import coverage_note

    sources = []
    for path in paths:
        source, remarks = vectors_and_notes(path, only=vocab.tokens)
        notes += [*remarks, coverage_note(vocab, source, path)]
        sources.append(source)
    return vocab.with_vectors(*sources)
