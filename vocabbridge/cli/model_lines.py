"""Reads the lines that a command is given, and writes its results."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

from vocabbridge.containers.lines import Lines
from vocabbridge.containers.opening import checked_encoding, open_input
from vocabbridge.core.errors import prefix_errors
from vocabbridge.core.wording import printable

Read = TypeVar("Read")


def input_lines(arguments: argparse.Namespace) -> Lines:
    return Lines(sys.stdin.buffer, "stdin", _encoding(arguments))


def _encoding(arguments: argparse.Namespace) -> str:
    return checked_encoding(arguments.input_encoding or arguments.encoding)


def line_writer() -> Callable[[Iterable[str]], None]:
    """A function that writes results at once. Get it before a progress bar takes stdout over."""
    stream = sys.stdout
    if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    def write(lines: Iterable[str]) -> None:
        if stream.isatty():
            for line in lines:
                print("\t".join(map(printable, line.split("\t"))))
        else:
            stream.writelines(f"{line}\n" for line in lines)
        stream.flush()

    return write


def read_lines(path: str, read: Callable[[str], Read], arguments: argparse.Namespace) -> list[Read]:
    """What `read` makes of each line of a file. Its errors get the line's number."""
    with prefix_errors(path):
        file = open_input(path)  # `Lines` names the file in its own errors.
    lines, results = Lines(file, path, _encoding(arguments)), []
    with file:
        for number, line in enumerate(lines, 1):
            with lines.naming_line(number):
                results.append(read(line))
    return results
