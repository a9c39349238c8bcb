"""Reads the lines that a command gives a model, and writes the lines that come back."""

from __future__ import annotations

import argparse
import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from vocabbridge.containers.opening import checked_encoding
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.wording import printable

Read = TypeVar("Read")

# Enough lines to sort into batches of like length.
_CHUNK_BYTES = 2**17


class Lines:
    """A stream's lines, in the groups in which they arrive, so that none waits for a later one.

    As in OpenNMT-py a CR inside a line does not end it, which would shift all the later lines.
    """

    def __init__(self, stream: Any, name: str, encoding: str | None) -> None:
        self._stream, self._name = stream, name
        self._encoding = checked_encoding(encoding)
        self.bytes_read = 0

    @property
    def size(self) -> int:
        """In bytes, or 0 for a pipe."""
        try:
            return os.fstat(self._stream.fileno()).st_size
        except OSError:
            return 0

    def groups(self) -> Iterator[list[str]]:
        decoder = codecs.getincrementaldecoder(self._encoding)()
        rest, count, has_ended = "", 0, False
        while not has_ended:
            data = self._stream.read1(_CHUNK_BYTES)
            self.bytes_read += len(data)
            has_ended = not data
            try:
                text = rest + decoder.decode(data, final=has_ended)
            except UnicodeError as error:
                with self.naming_line(count + 1 + self._lines_before(error)):
                    hint = "name its encoding with --input-encoding."
                    raise VocabError(f"it is not {self._encoding} text.", hint) from None
            *lines, rest = (text if count else text.removeprefix("\ufeff")).split("\n")
            if has_ended and rest:  # A file with no LF at all may end its lines with CR.
                lines += [rest] if count else rest.removesuffix("\r").split("\r")
            # A chunk is shorter than the limit, so only its first line can be past it.
            with self.naming_line(count + 1):
                length = len(lines[0] if lines else rest)
                limits.LINE_LENGTH.check(length, f"it has {length:,} characters or more")
            count += len(lines)
            yield [line.rstrip("\r") for line in lines]

    def _lines_before(self, error: UnicodeError) -> int:
        if not isinstance(error, UnicodeDecodeError):  # UTF-16 without its mark has no position.
            return 0
        return error.object[: error.start].decode(self._encoding, "replace").count("\n")

    @contextmanager
    def naming_line(self, number: int) -> Iterator[None]:
        try:
            yield
        except VocabError as error:
            message = f"{self._name}, line {number:,}: {error.message}"
            raise VocabError(message, error.hint) from None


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
        file = open(path, "rb")  # noqa: SIM115 - `Lines` names the file in its own errors.
    lines, results = Lines(file, path, arguments.input_encoding or arguments.encoding), []
    with file:
        for number, line in enumerate((line for group in lines.groups() for line in group), 1):
            with lines.naming_line(number):
                results.append(read(line))
    return results
