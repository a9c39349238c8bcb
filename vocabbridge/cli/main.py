"""Choose a command, run it, and turn its errors into a message and an exit code."""

from __future__ import annotations

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence

from vocabbridge import __version__
from vocabbridge.cli import terminal
from vocabbridge.cli.destination import guarding
from vocabbridge.model.errors import VocabError

# Each is the module `vocabbridge.cli.NAME`, with `add_arguments(parser)` and `run(arguments)`.
_COMMANDS = {
    "inspect": "show what a file holds",
    "convert": "write a file's vocabularies in another format",
    "formats": "list the formats",
    "diff": "compare two vocabularies",
    "build": "build a vocabulary from text as a framework would",
    "encode": "turn lines of text into ids",
    "decode": "turn lines of ids into text",
    "check": "compare a checkpoint's tensors with its vocabularies",
    "migrate": "rewrite a checkpoint for a newer framework",
    "translate": "translate lines with an OpenNMT-py model, without torch",
    "score": "score pairs of lines with an OpenNMT-py model",
    "verify": "check that an OpenNMT-py model still says the same",
    "remap": "move a model to a new vocabulary",
    "run": "run an old torchtext or gluonnlp program",
}
_OUT_OF_MEMORY = VocabError("there is not enough memory.")
_EXIT_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXIT_CLOSED_PIPE = 141


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vocabbridge",
        description="Rescue NLP vocabularies and checkpoints from discontinued frameworks.",
    )
    parser.add_argument("--version", action="version", version=f"vocabbridge {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        # A prefix that is unique today would break a script when a later flag shares it.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in argv[:1]:  # Only the chosen command's code is imported.
            module = importlib.import_module(f"vocabbridge.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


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
    arguments = _parser(argv).parse_args(argv)
    with guarding(arguments):
        return int(arguments.run(arguments))


def _run_reporting_errors(argv: Sequence[str]) -> int:
    # A polite kill or a closed terminal then cleans up as Ctrl-C does. nohup ignores the latter.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]
    previous = {stop: signal.signal(stop, signal.default_int_handler) for stop in heeded}
    try:
        terminal.prepare_streams()
        try:
            return _run(argv)
        finally:
            terminal.flush_results()
    except VocabError as error:
        failure = VocabError(error.message, error.hint)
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
    # Only here has the error's traceback let go of what filled the memory.
    terminal.report_error(failure)
    return _EXIT_ERROR
