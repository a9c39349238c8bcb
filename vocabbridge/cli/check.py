"""`vocabbridge check`: compare a checkpoint's tensors with its vocabularies."""

from __future__ import annotations

import argparse
from itertools import takewhile

from vocabbridge.checkpoints.check import ORDER_UNPROVEN, compare, read_to_compare
from vocabbridge.cli import options, terminal
from vocabbridge.core.shell import as_argument
from vocabbridge.core.vocab import Vocab, vector_shape
from vocabbridge.vocabs.kit.special_tokens import is_bracketed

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
        vocabs = read_to_compare(arguments.vocab, arguments.source_format, encoding)
    notes, misfits = compare(arguments.checkpoint, vocabs, arguments.name, encoding)
    findings = [note for note in notes if note.code != ORDER_UNPROVEN.code]
    terminal.report_notes(note for note in findings if note.code not in _VERDICTS)
    for note in findings:
        if note.code in _VERDICTS:
            terminal.out(f"{_VERDICTS[note.code]}: {note}")
    terminal.out(ORDER_UNPROVEN.message.capitalize())
    for name, (rows, vocab) in misfits.items():
        is_alone = vocabs is not None and len(vocabs) == 1
        _suggest_truncating(rows, vocab, None if is_alone else name, arguments)
    if misfits:
        is_modern = vocabs is not None and vocabs.format == "torchtext"
        _suggest_building(next(iter(misfits.values()))[1], arguments.checkpoint, is_modern)
    return int(any(note.level == "warning" for note in notes))


def _suggest_truncating(
    rows: int, vocab: Vocab, name: str | None, arguments: argparse.Namespace
) -> None:
    if rows >= len(vocab) or (vocab.unk_id or 0) >= rows:
        return
    source = as_argument(arguments.vocab or arguments.checkpoint)
    flags = {"--name": name, "--from": arguments.source_format, "--encoding": arguments.encoding}
    words = [f"{flag}={value}" for flag, value in flags.items() if value]
    output = "truncated.json" if vector_shape(vocab) is None else "truncated.safetensors"
    command = terminal.command_line("convert", source, output, "--truncate", str(rows), *words)
    terminal.out(f"If the model's tokens are the first {rows:,}, to keep those:")
    terminal.out(f"  {command}")


def _suggest_building(vocab: Vocab, checkpoint: str, is_modern: bool) -> None:
    first = takewhile(lambda token: token is not None and is_bracketed(token), vocab.tokens[:8])
    specials = [str(token) for token in first]
    # The classic rule gives unknown words an id, and leaves the specials out of a maximum size.
    like = "torchtext" if is_modern or not specials else "torchtext-classic"
    words = ["--like", like, *(["--specials", *specials] if specials else [])]
    words += ["--fit", as_argument(checkpoint)]
    terminal.out("To build it again from the training text, where --like names its framework:")
    terminal.out(f"  {terminal.command_line('build', 'CORPUS', 'rebuilt.json', *words)}")
