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
_LEAST_WORDS_TO_JUDGE = 10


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


def filter_lines(
    arguments: argparse.Namespace,
    convert: Callable[[str], str],
    *,
    start: str = "",
    end: str = "",
    in_parts: bool = False,
) -> None:
    """Writes `start`, `convert(line)` and `end` for each line. Each of their items ends in a space.

    With `in_parts`, `convert` gets a long line in parts that end at whitespace.
    """
    lines = input_lines(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # After its whole lines, a group has the part of a line that has not ended.
    groups = (
        (block.split("\n") for block in lines.blocks())
        if in_parts
        else ([*group, ""] for group in lines.groups(limit=None))
    )
    number, opening = 1, start
    for *whole, part in groups:
        converted: list[str] = []
        try:
            for line in whole:
                converted.append(f"{opening}{convert(line)}{end}"[:-1] + "\n")
                opening = start
            if part:
                text = opening + convert(part)
                converted.append(text[:-1])
                opening = text[-1:]
        except VocabError:
            with lines.naming_line(number + len(converted)):
                raise
        finally:
            # A program at the other end of a pipe may wait for each answer before it asks again.
            sys.stdout.write("".join(converted))
            sys.stdout.flush()
        number += len(whole)


def report_unknown(unknown: int, total: int) -> None:
    share = unknown / (total or 1)
    terminal.err(f"unknown: {unknown:,} of {counted(total, 'word')} ({share:.1%})")
    if share > _SUSPICIOUS_SHARE and total >= _LEAST_WORDS_TO_JUDGE:
        message = "most words are unknown. Is this the right vocabulary, case and tokenizer?"
        terminal.report_notes([Note("mostly-unknown", message)])
