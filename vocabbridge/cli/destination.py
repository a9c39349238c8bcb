"""The rules for `-` and for OUT, which hold for every command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout

from vocabbridge.containers import output
from vocabbridge.core.errors import VocabError

# The arguments that can name a file to read, apart from `source`, which its command looks after.
_INPUTS = ("inputs", "test", "vectors", "vocab", "add", "tokenizer", "target_tokenizer")
# Those that may be `-`. The others belong to commands that read their lines from stdin.
_PIPED = ("source", "target", "expect", "checkpoint", "a", "b", "add", "files")
_STANDARD_INPUT = "/dev/stdin"


@contextmanager
def guarding(arguments: argparse.Namespace) -> Iterator[None]:
    """Run a command so that it replaces no input and, without --force, nothing at all."""
    _name_standard_input(arguments)
    # The next file to be opened takes a closed stdin's number, and would be read in its place.
    if sys.__stdin__ is None and _STANDARD_INPUT in _paths(arguments, _PIPED):
        raise VocabError("stdin is closed.")
    if not hasattr(arguments, "destination"):
        yield
        return
    if arguments.destination == "-":
        arguments.destination = output.STANDARD_OUTPUT
    for path in _input_files(arguments):
        output.refuse_replacing(path, arguments.destination)
    with ExitStack() as stack:
        stack.enter_context(output.set_destination(arguments.destination))
        if output.descriptor_named(arguments.destination) == 1:
            # What the command says about its result must not end up inside it.
            stack.enter_context(redirect_stdout(sys.stderr))
        if not arguments.force:
            stack.enter_context(output.no_overwrite(arguments.destination))
        yield


def _name_standard_input(arguments: argparse.Namespace) -> None:
    if os.path.lexists("-"):  # A file of that name has always been read as itself.
        return
    for name in _PIPED:
        given = getattr(arguments, name, None)
        if isinstance(given, list):
            setattr(arguments, name, [_STANDARD_INPUT if path == "-" else path for path in given])
        elif given == "-":
            setattr(arguments, name, _STANDARD_INPUT)


def _paths(arguments: argparse.Namespace, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        given = getattr(arguments, name, None) or []
        yield from [given] if isinstance(given, str) else given


def _input_files(arguments: argparse.Namespace) -> Iterator[str]:
    for path in _paths(arguments, _INPUTS):
        file = _STANDARD_INPUT if path == "-" else path
        if os.path.isfile(file):  # A tokenizer may be a name, and no file.
            yield file
