"""`vocabbridge convert`."""

from __future__ import annotations

import argparse
import os

from vocabbridge.cli import options, terminal
from vocabbridge.containers.opening import stat_input
from vocabbridge.containers.output import descriptor_named, refuse_replacing
from vocabbridge.core.bundle import Bundle, change_each, narrowed
from vocabbridge.core.errors import ArgumentError, prefix_errors
from vocabbridge.core.notes import Note, left_out, refuse_differences
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted
from vocabbridge.vocabs.origins import INCOMPLETE, notes_on_lacks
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
    parser.add_argument(
        "--truncate", type=int, metavar="N", help="keep the first N ids; the rest become unknown"
    )
    options.add_strict(parser)
    options.add_accept(parser)
    options.add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    source, destination = arguments.source, arguments.destination
    options.refuse_overwrite(destination, arguments.force)
    format = format_for(destination, arguments.to)
    bundle = options.load_bundle(source, arguments)
    # `save` judges a file that is converted in place.
    is_in_place = os.path.isfile(destination) and os.path.samestat(
        stat_input(source), os.stat(destination)
    )
    if not is_in_place or descriptor_named(destination) is not None:
        refuse_replacing(source, destination)
    with prefix_errors(source):
        if arguments.name is not None:
            bundle = narrowed(bundle, arguments.name)
        refuse_too_many(bundle, format)
        if arguments.truncate is not None:
            bundle = _truncated(bundle, arguments.truncate)
    # `save` speaks of what the vocabularies still lack.
    notes = [note for note in bundle.notes if note.code not in INCOMPLETE]
    is_for_vectors = destination.lower().endswith(".safetensors") and os.path.isfile(source)
    if bundle.format == "word2vec" and is_for_vectors:  # Its reader gives only the words.
        arguments.vectors = arguments.vectors or [source]
    if arguments.vectors:
        vocabs = change_each(bundle, lambda _, vocab: _with_vectors(vocab, arguments, notes))
        bundle = Bundle(vocabs, format=bundle.format, settings=bundle.settings)
    doubts: list[Note] = []
    if arguments.tokenizer or arguments.lower is not None:
        from vocabbridge.tokenizing.specs import bundle_as_stated

        bundle = bundle_as_stated(bundle, arguments.tokenizer, doubts, arguments.lower)
        settled = _ON_THE_OLD_TOKENIZER if arguments.tokenizer else ("guessed-case",)
        notes = [note for note in notes if note.code not in settled] + doubts
    with prefix_errors(source):
        notes = refuse_differences(notes, arguments.accept)
        if arguments.strict:
            refuse_losses(left_out([*notes, *notes_on_lacks(bundle)]) + doubts)
    notes += save(
        bundle, destination, format=arguments.to, strict=arguments.strict, accept=arguments.accept
    )
    if {"guessed-roles", "implied-roles"} <= {note.code for note in notes}:
        # Neither file stores the roles, so there is nothing to say of them.
        notes = [note for note in notes if note.code not in ("guessed-roles", "implied-roles")]
    terminal.report_notes(note._replace(vocab=None) if len(bundle) == 1 else note for note in notes)
    sizes = ", ".join(f"{name} ({counted(len(vocab), 'token')})" for name, vocab in bundle.items())
    terminal.err_line(f"wrote {destination}: {sizes}")
    return 0


def _truncated(bundle: Bundle, size: int) -> Bundle:
    """Each vocabulary that has more than `size` ids is cut to its first `size`."""
    longest = max(map(len, bundle.values()))
    if not 0 < size <= longest:
        raise ArgumentError(f"--truncate must be from 1 to its {longest:,} ids, not {size:,}.")
    vocabs = change_each(bundle, lambda _, v: v.truncated(size) if len(v) > size else v)
    return Bundle(vocabs, format=bundle.format, notes=bundle.notes, settings=bundle.settings)


def _with_vectors(vocab: Vocab, arguments: argparse.Namespace, notes: list[Note]) -> Vocab:
    from vocabbridge.core.attaching import coverage_note
    from vocabbridge.vocabs.vectors.load_vectors import vectors_and_notes

    sources = []
    for path in arguments.vectors:
        source, remarks = vectors_and_notes(path, only=vocab.tokens, encoding=arguments.encoding)
        notes += [*remarks, coverage_note(vocab, source, path)]
        sources.append(source)
    return vocab.with_vectors(*sources)
