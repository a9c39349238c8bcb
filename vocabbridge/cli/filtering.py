"""What `encode` and `decode` share: one line out for each line in, and the unknown share."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Callable

from vocabbridge.cli import options, terminal
from vocabbridge.containers.opening import checked_encoding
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
    encoding = checked_encoding(arguments.input_encoding or arguments.encoding)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding=encoding, errors="strict", newline=None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A program at the other end of a pipe may wait for each answer before it asks again.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    number = 0
    try:
        for number, line in enumerate(sys.stdin, 1):
            text = line.removeprefix("\ufeff") if number == 1 else line
            sys.stdout.write(convert(text.removesuffix("\n")) + "\n")
    except UnicodeError:
        raise VocabError(
            f"stdin is not {encoding} text.",
            "name its encoding with --encoding, or with --input-encoding if VOCAB has another.",
        ) from None
    except VocabError as error:
        raise VocabError(f"stdin, line {number:,}: {error.message}", error.hint) from None


def report_unknown(unknown: int, total: int) -> None:
    share = unknown / (total or 1)
    terminal.err(f"unknown: {unknown:,} of {counted(total, 'word')} ({share:.1%})")
    if share > _SUSPICIOUS_SHARE:
        message = "most words are unknown. Is this the right vocabulary, case and tokenizer?"
        terminal.report_notes([Note("mostly-unknown", message)])
