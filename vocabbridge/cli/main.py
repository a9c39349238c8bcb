"""Runs a command under the rules for `-` and OUT, and turns errors into a message and a code."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout

from vocabbridge.cli import commands, terminal
from vocabbridge.containers import output
from vocabbridge.containers.opening import STANDARD_INPUT
from vocabbridge.core.errors import VocabError
from vocabbridge.core.wording import printable

_OUT_OF_MEMORY = VocabError("there is not enough memory.")
_EXIT_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXIT_CLOSED_PIPE = 141
# The arguments that can name a file to read, apart from `source`, which its command looks after.
_INPUTS = ("inputs", "test", "vectors", "vocab", "add", "tokenizer", "target_tokenizer")
# Those that may be `-`. The others belong to commands that read their lines from stdin.
_PIPED = ("source", "target", "expect", "checkpoint", "a", "b", "add", "files")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if list(argv[:1]) == ["run"]:
        # The program owns its streams, signals and errors, as it would under `python`.
        return _run(argv)
    try:
        return _run_reporting_errors(argv)
    except BrokenPipeError:
        terminal.discard(sys.stdout)
        terminal.discard(sys.stderr)
        return _EXIT_CLOSED_PIPE


def _run(argv: Sequence[str]) -> int:
    arguments = commands.parser(argv[0] if argv else None).parse_args(argv)
    with _protect_files(arguments):
        return int(arguments.run(arguments))


def _run_reporting_errors(argv: Sequence[str]) -> int:
    # SIGTERM and SIGHUP then clean up as Ctrl-C does, unless they are ignored, as under nohup.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]
    previous = {stop: signal.signal(stop, signal.default_int_handler) for stop in heeded}
    try:
        terminal.prepare_streams()
        # If it were first imported with memory full, it would log a traceback for each hash.
        import hashlib  # noqa: F401

        with output.naming_closed_pipes():
            try:
                return _run(argv)
            finally:
                terminal.flush_results()
    except VocabError as error:
        failure = VocabError(error.message, error.hint)
        failure.notes = error.notes
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        raise
    except OSError as error:
        failure = VocabError(f"{error}.")
    except ImportError as error:  # A library's code is mapped into memory, which may be full.
        reason = str(error).strip().rpartition("\n")[2]
        failure = VocabError(f"a library cannot be loaded: {reason}")
    except MemoryError:
        failure = _OUT_OF_MEMORY
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)
    # By now the error's traceback is freed, and with it whatever filled the memory.
    for word in argv:
        if word.strip():  # A line break in a file's name must not start a line of the message.
            failure.message = failure.message.replace(word, printable(word))
    with output.naming_closed_pipes():
        terminal.report_error(failure)
    return _EXIT_ERROR


@contextmanager
def _protect_files(arguments: argparse.Namespace) -> Iterator[None]:
    """Run a command so that it replaces no input and, without --force, nothing at all."""
    _name_standard_input(arguments)
    # The next file to be opened takes a closed stdin's number, and would be read in its place.
    if sys.__stdin__ is None and STANDARD_INPUT in _paths(arguments, _PIPED):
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
            setattr(arguments, name, [STANDARD_INPUT if path == "-" else path for path in given])
        elif given == "-":
            setattr(arguments, name, STANDARD_INPUT)


def _paths(arguments: argparse.Namespace, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        given = getattr(arguments, name, None) or []
        yield from [given] if isinstance(given, str) else given


def _input_files(arguments: argparse.Namespace) -> Iterator[str]:
    for path in _paths(arguments, _INPUTS):
        file = STANDARD_INPUT if path == "-" else path
        if os.path.isfile(file):  # A tokenizer may be a name, and no file.
            yield file
