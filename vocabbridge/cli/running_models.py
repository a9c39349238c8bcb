"""What the commands that run a model share: their options, and reading and writing lines."""

from __future__ import annotations

import argparse
import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from vocabbridge.cli import options, terminal
from vocabbridge.containers.opening import checked_encoding
from vocabbridge.model import limits
from vocabbridge.model.errors import VocabError, naming
from vocabbridge.model.wording import printable
from vocabbridge.translating.decoding import CHOICES, Decoding
from vocabbridge.translating.engine import BATCH_SIZE, Engine

Read = TypeVar("Read")

# Enough lines to sort into batches of like length.
_CHUNK_BYTES = 2**17


def add_model(parser: argparse.ArgumentParser) -> None:
    """The model and how to run it. `engine_for` takes these, and the rest are for its lines."""
    parser.add_argument(
        "model", metavar="MODEL", help="an OpenNMT-py checkpoint, or a folder from --to onnx"
    )
    options.add_tokenizer(parser, for_target=True)
    parser.add_argument(
        "--batch-size",
        metavar="N",
        type=int,
        default=BATCH_SIZE,
        help=f"sentences at a time, which changes no result (default: {BATCH_SIZE})",
    )
    parser.add_argument("--threads", metavar="N", type=int, help="(default: one for each core)")
    parser.add_argument("--encoding", help="the encoding of Python 2 strings (default: UTF-8)")
    parser.add_argument(
        "--input-encoding",
        metavar="ENCODING",
        help="the encoding of the lines, where it is not MODEL's (default: as --encoding)",
    )


def engine_for(arguments: argparse.Namespace) -> Engine:
    engine = Engine(
        arguments.model,
        tokenizer=arguments.tokenizer,
        target_tokenizer=arguments.target_tokenizer,
        threads=arguments.threads,
        encoding=arguments.encoding,
    )
    terminal.report_notes(engine.notes)
    return engine


def add_decoding(parser: argparse.ArgumentParser) -> None:
    """The options of the search. `decoding_options` collects them."""
    add = parser.add_argument_group(
        "decoding", "The defaults are those of OpenNMT-py 2.3 or, for a later model, 3.5.1."
    ).add_argument
    count: dict[str, Any] = {"metavar": "N", "type": int}
    number: dict[str, Any] = {"metavar": "X", "type": float}
    flag: dict[str, Any] = {"action": "store_true", "default": None}
    add("--beam-size", **count, help="hypotheses kept at each step (5)")
    add("--n-best", **count, help="results for each line, the best first (1)")
    add("--min-length", **count, help="the fewest tokens in a result (0)")
    add("--max-length", **count, help="the most tokens in a result (100, or 250)")
    add(
        "--max-length-ratio",
        **number,
        help="above 0: at most X tokens for each source token, and 5 more (0, or 1.25)",
    )
    add("--length-penalty", choices=CHOICES["length_penalty"], help="(none, or avg)")
    add("--alpha", **number, help="the strength of the length penalty (0, or 1)")
    add("--coverage-penalty", choices=CHOICES["coverage_penalty"], help="(none)")
    add("--beta", **number, help="the strength of the coverage penalty (0)")
    add("--stepwise-penalty", **flag, help="apply the coverage penalty at each step")
    add("--block-ngram-repeat", **count, help="let no N tokens in a row occur twice")
    add("--ignore-when-blocking", metavar="TOKEN", nargs="+", help="tokens that may repeat anyway")
    add("--replace-unk", **flag, help="replace <unk> by the source word with the most attention")
    add("--ban-unk-token", **flag, help="never give <unk>")


def decoding_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `Translator.translate`, with None for each that was not given."""
    return {name: getattr(arguments, name) for name in Decoding._fields}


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
    with naming(path):
        file = open(path, "rb")  # noqa: SIM115 - `Lines` names the file in its own errors.
    lines, results = Lines(file, path, arguments.input_encoding or arguments.encoding), []
    with file:
        for number, line in enumerate((line for group in lines.groups() for line in group), 1):
            with lines.naming_line(number):
                results.append(read(line))
    return results
