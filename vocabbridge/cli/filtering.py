"""What `encode` and `decode` share: one line out for each line in, and the unknown share."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Callable

from vocabbridge.cli import options, terminal
from vocabbridge.cli.model_lines import input_lines
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.wording import counted

_SUSPICIOUS_SHARE = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("vocab", metavar="VOCAB", help="a vocabulary or checkpoint file")
    options.add_name(parser)
    options.add_reading(parser)
    options.add_rule(parser)
    parser.add_argument(
        "--input-encoding",
        metavar="ENCODING",
        help="the encoding of stdin, where it is not VOCAB's (default: as --encoding)",
    )


def filter_lines(arguments: argparse.Namespace, convert: Callable[[str], str]) -> None:
    lines = input_lines(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    number = 0
    for group in lines.groups(limit=None):
        try:
            for line in group:
                number += 1
                sys.stdout.write(convert(line) + "\n")
        except VocabError:
            with lines.naming_line(number):
                raise
        # A program at the other end of a pipe may wait for each answer before it asks again.
        sys.stdout.flush()


def report_unknown(unknown: int, total: int) -> None:
    share = unknown / (total or 1)
    terminal.err(f"unknown: {unknown:,} of {counted(total, 'word')} ({share:.1%})")
    if share > _SUSPICIOUS_SHARE:
        message = "most words are unknown. Is this the right vocabulary, case and tokenizer?"
        terminal.report_notes([Note("mostly-unknown", message)])
