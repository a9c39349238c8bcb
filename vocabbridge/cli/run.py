"""`vocabbridge run`: run an old program as `python` would, with the stand-ins installed."""

from __future__ import annotations

import argparse
import os
import sys

from vocabbridge.cli import terminal
from vocabbridge.compat import install, runner
from vocabbridge.model.errors import VocabError, naming

_EXIT_PROGRAM_FAILED = 1
_EXIT_ERROR = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--torchtext VERSION] [--force] (SCRIPT | -m MODULE) [ARG ...]"
    parser.epilog = (
        "The program runs with your rights and does its own loading: this is no sandbox."
    )
    parser.add_argument(
        "--torchtext",
        metavar="VERSION",
        help="stand in for this torchtext release, such as 0.6 or 0.12",
    )
    parser.add_argument(
        "--force", action="store_true", help="stand in even for a real library that works"
    )
    parser.add_argument(
        "-m", dest="is_module", action="store_true", help="run a module, as `python -m` does"
    )
    parser.add_argument(
        "program",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT | MODULE",
        help="the program; everything after it is passed to it",
    )


def run(arguments: argparse.Namespace) -> int:
    words = arguments.program[1:] if arguments.program[:1] == ["--"] else arguments.program
    try:
        _check_program(words, arguments.is_module)
        install(torchtext=arguments.torchtext, force=arguments.force)
    except VocabError as error:
        terminal.report_error(error)
        return _EXIT_ERROR
    start = runner.run_module if arguments.is_module else runner.run_script
    try:
        start(words[0], words[1:])
    except SystemExit:
        raise
    except BaseException as error:
        failure = error
    else:
        return 0
    _report_uncaught(failure)
    if isinstance(failure, KeyboardInterrupt):
        # Python then ends by the signal, which is how a shell's loop learns to stop.
        sys.excepthook = lambda *reported_already: None
        raise failure
    return _EXIT_PROGRAM_FAILED


def _check_program(words: list[str], is_module: bool) -> None:
    if not words:
        raise VocabError(
            "there is no program to run.",
            "name one, as in `vocabbridge run train.py` or `vocabbridge run -m package.train`.",
        )
    if not is_module:
        with naming(words[0]):
            os.stat(words[0])


def _report_uncaught(error: BaseException) -> None:
    """Hand the error to the program's own hook, without the frames that started the program."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, runner.__name__):
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)
