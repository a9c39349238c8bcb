"""`vocabbridge convert`."""

from __future__ import annotations

import argparse

from vocabbridge.checkpoints.in_place import refuse_losing_input
from vocabbridge.cli import options, terminal
from vocabbridge.core.bundle import Bundle, distinct, first_names, notes_about
from vocabbridge.core.errors import prefix_errors
from vocabbridge.core.notes import Note, left_out
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted
from vocabbridge.vocabs.round_trip import refuse_losses, refuse_too_many
from vocabbridge.vocabs.save import format_for, save

_ON_THE_OLD_TOKENIZER = ("guessed-case", "needs-tokenizer", "dropped-scores")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a vocabulary file or a checkpoint")
    parser.add_argument("destination", metavar="OUT", help="the file or folder to write")
    parser.add_argument(
        "--to",
        metavar="FORMAT",
        help="the format to write (.json and .safetensors imply vocabbridge, and .txt lines)",
    )
    options.add_reading(parser)
    options.add_name(parser)
    options.add_rule(parser)
    options.add_tokenizer(parser)
    options.add_lower(parser)
    parser.add_argument(
        "--vectors",
        metavar="FILE",
        action="append",
        help="attach word vectors from a file; several are joined by column",
    )
    options.add_strict(parser)
    options.add_accept(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    options.refuse_overwrite(arguments.destination, arguments.force)
    format = format_for(arguments.destination, arguments.to)
    bundle = options.load_bundle(arguments.source, arguments)
    with prefix_errors(arguments.source):
        if arguments.name is not None:
            vocab = bundle[arguments.name]
            notes = notes_about(bundle, vocab)
            bundle = Bundle(
                {arguments.name: vocab}, format=bundle.format, notes=notes, settings=bundle.settings
            )
        refuse_too_many(bundle, format)
    refuse_losing_input(
        arguments.source,
        arguments.destination,
        bundle,
        format,
        source_format=arguments.source_format,
        encoding=arguments.encoding,
        rule=options.rule_of(arguments),
    )
    notes = bundle.notes
    if arguments.vectors:
        attached = {n: _with_vectors(v, arguments, notes) for n, v in distinct(bundle)}
        vocabs = {name: attached[first] for name, first in first_names(bundle).items()}
        bundle = Bundle(vocabs, format=bundle.format, settings=bundle.settings)
    doubts: list[Note] = []
    if arguments.tokenizer or arguments.lower is not None:
        from vocabbridge.tokenizing.specs import bundle_as_stated

        bundle = bundle_as_stated(bundle, arguments.tokenizer, doubts, arguments.lower)
        settled = _ON_THE_OLD_TOKENIZER if arguments.tokenizer else ("guessed-case",)
        notes = [note for note in notes if note.code not in settled] + doubts
    if arguments.strict:
        with prefix_errors(arguments.source):
            refuse_losses(left_out(notes) + doubts)
    notes += save(
        bundle,
        arguments.destination,
        format=arguments.to,
        strict=arguments.strict,
        accept=arguments.accept,
    )
    terminal.report_notes(note._replace(vocab=None) if len(bundle) == 1 else note for note in notes)
    sizes = ", ".join(f"{name} ({counted(len(vocab), 'token')})" for name, vocab in bundle.items())
    terminal.err_line(f"wrote {arguments.destination}: {sizes}")
    return 0


def _with_vectors(vocab: Vocab, arguments: argparse.Namespace, notes: list[Note]) -> Vocab:
    from vocabbridge.core.attaching import coverage_note
    from vocabbridge.vocabs.vectors.load_vectors import vectors_and_notes

    sources = []
    for path in arguments.vectors:
        source, remarks = vectors_and_notes(path, only=vocab.tokens, encoding=arguments.encoding)
        notes += [*remarks, coverage_note(vocab, source, path)]
        sources.append(source)
    return vocab.with_vectors(*sources)
