"""Choose a command, run it, and turn its errors into a message and an exit code."""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence

from vocabbridge.cli import commands, terminal
from vocabbridge.cli.destination import guarding
from vocabbridge.core.errors import VocabError

_OUT_OF_MEMORY = VocabError("there is not enough memory.")
_EXIT_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXIT_CLOSED_PIPE = 141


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
    with guarding(arguments):
        return int(arguments.run(arguments))


def _run_reporting_errors(argv: Sequence[str]) -> int:
    # A polite kill or a closed terminal then cleans up as Ctrl-C does. nohup ignores the latter.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]
    previous = {stop: signal.signal(stop, signal.default_int_handler) for stop in heeded}
    try:
        terminal.prepare_streams()
        # If it were first imported with memory full, it would log a traceback for each hash.
        import hashlib  # noqa: F401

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
    # Only here has the error's traceback let go of what filled the memory.
    terminal.report_error(failure)
    return _EXIT_ERROR
