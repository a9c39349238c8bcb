"""`vocabbridge run`: run an old program as `python` would, with the stand-ins installed."""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from vocabbridge.cli import terminal
from vocabbridge.compat.run import notebook_file, pinning, script, surroundings
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.extras import import_extra

_EXIT_PROGRAM_FAILED = 1
_EXIT_ERROR = 2
_LAUNCHERS = (__name__, script.__name__, "IPython.core.interactiveshell")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [-h] [--torchtext VERSION | --real] [--gluonnlp VERSION] [--force]\n"
        "       [--trust-pickles] [--cpu] (SCRIPT | NOTEBOOK | COMMAND | -m MODULE) [ARG ...]"
    )
    parser.epilog = (
        "The program runs with your rights and does its own loading: this is no sandbox."
    )
    parser.add_argument(
        "--torchtext",
        metavar="VERSION",
        help="stand in for this torchtext release, such as 0.6 or 0.12",
    )
    parser.add_argument(
        "--gluonnlp", metavar="VERSION", help="stand in for this gluonnlp release, such as 0.8"
    )
    parser.add_argument(
        "--real", action="store_true", help="use the installed torchtext, and not the stand-in"
    )
    parser.add_argument(
        "--force", action="store_true", help="stand in even for a real gluonnlp that works"
    )
    parser.add_argument(
        "--trust-pickles",
        action="store_true",
        help="let torch.load and numpy.load run what a file names, as they once did",
    )
    parser.add_argument(
        "--cpu", action="store_true", help="keep on the CPU whatever the program sends to CUDA"
    )
    parser.add_argument(
        "-m", dest="is_module", action="store_true", help="run a module, as `python -m` does"
    )
    parser.add_argument(
        "program",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT | NOTEBOOK | COMMAND | MODULE",
        help="the program; everything after it is passed to it",
    )


def run(arguments: argparse.Namespace) -> int:
    words = arguments.program[1:] if arguments.program[:1] == ["--"] else arguments.program
    try:
        if arguments.real and (arguments.force or arguments.torchtext is not None):
            raise VocabError(
                "--real asks for the real torchtext, and --torchtext or --force for the stand-in.",
                "give only one of them.",
            )
        start, own_pins = _open_program(words, arguments.is_module)
        listed_pins = pinning.find_in_requirements("." if arguments.is_module else words[0])
        pins = {
            library: release
            for library, release in {**listed_pins, **own_pins}.items()
            if getattr(arguments, library) is None
            and not (arguments.real and library == "torchtext")
        }
        for library, release in pins.items():
            owner = "the notebook's" if library in own_pins else "requirements.txt's"
            terminal.err_line(f"note: the stand-in acts as {owner} {library} {release}.")
        surroundings.prepare(
            real=arguments.real,
            pins=pins,
            torchtext=arguments.torchtext,
            gluonnlp=arguments.gluonnlp,
            force=arguments.force,
            trust_pickles=arguments.trust_pickles,
            cpu=arguments.cpu,
        )
    except VocabError as error:
        terminal.report_error(error)
        return _EXIT_ERROR
    try:
        start()
    except SystemExit as stop:
        if stop.code:
            _flush_output()
            _report_hint(stop)
        raise
    except BaseException as error:
        failure = error
    else:
        return 0
    return _report_failure(failure)


def continue_in_child() -> None:
    """What a Python that the program has started does before anything else."""
    surroundings.prepare_as_parent()
    sys.excepthook = _HookWithHint(sys.excepthook)


class _HookWithHint:
    def __init__(self, hook: Callable[..., Any]) -> None:
        self.hook = hook

    def __call__(self, kind: type[BaseException], error: BaseException, frames: Any) -> None:
        self.hook(kind, error, frames)
        _report_hint(error)


def _open_program(words: list[str], is_module: bool) -> tuple[Callable[[], None], dict[str, str]]:
    """The function that starts the program, and the releases that a notebook's installs name."""
    if not words:
        raise VocabError(
            "there is no program to run.",
            "name one, as in `vocabbridge run train.py` or `vocabbridge run -m package.train`.",
        )
    program, *rest = words
    if is_module:
        return functools.partial(script.run_module, program, rest), {}
    program = script.find_script(program)
    with prefix_errors(program):
        os.stat(program)
        cells = notebook_file.read_cells(program)
    if cells is None:
        return functools.partial(script.run_script, program, rest), {}
    import_extra("IPython", "ipython")
    from vocabbridge.compat.run import notebook

    def run_notebook() -> None:
        import traceback

        skipped: list[str] = []

        def note_skipped(message: str) -> None:
            skipped.append(message)
            terminal.err_line(f"note: {message}")

        stop = notebook.run_notebook(program, cells, rest, note_skipped)
        if stop is not None:
            cell, error = stop
            # Before 3.13 Python's own hook cannot show a cell's lines, which are in no file.
            sys.excepthook = traceback.print_exception
            place = f"{program} stopped at {cell.name}."
            sys.exit(_report_failure(error, place, skipped_installs=bool(skipped)))

    return run_notebook, pinning.find_in_notebook("\n".join(cell.source for cell in cells))


def _report_failure(
    error: BaseException, place: str | None = None, *, skipped_installs: bool = False
) -> int:
    """Hand the error to the program's own hook, without the frames that started the program."""
    _flush_output()
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in _LAUNCHERS:
        frames = frames.tb_next
    hook = sys.excepthook.hook if isinstance(sys.excepthook, _HookWithHint) else sys.excepthook
    hook(type(error), error.with_traceback(frames), frames)
    if isinstance(error, KeyboardInterrupt):
        # Python then ends by the signal, which is how a shell's loop learns to stop.
        sys.excepthook = lambda *reported_already: None
        raise error
    if place is not None:
        terminal.err_line(f"error: {place}")
    _report_hint(error, skipped_installs=skipped_installs)
    return _EXIT_PROGRAM_FAILED


def _flush_output() -> None:
    """As Python does, so that in a log of both streams the error comes last."""
    # The program may have closed it.
    with contextlib.suppress(AttributeError, OSError, ValueError):
        sys.stdout.flush()


def _report_hint(error: BaseException, *, skipped_installs: bool = False) -> None:
    from vocabbridge.compat.run.known_errors import hint_for

    if (hint := hint_for(error, skipped_installs=skipped_installs)) is not None:
        terminal.err_line(f"hint: {hint}")
