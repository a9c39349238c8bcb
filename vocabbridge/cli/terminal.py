"""Everything that reaches the terminal, escaped so that a file's text stays text."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.shell import shell_line
from vocabbridge.core.wording import printable


class _ClosedInput(io.RawIOBase):
    """A closed stdin, which is an error only for a command that reads it."""

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        raise OSError("stdin is closed")

    def readinto(self, buffer: Any) -> int:
        return self.fileno()


def prepare_streams() -> None:
    """Python has None for a stream that was closed when it started."""
    if sys.unraisablehook is sys.__unraisablehook__:
        sys.unraisablehook = _report_unraisable
    if sys.stderr is None:  # `print` would send the messages to stdout.
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115 - open until exit.
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_ClosedInput()), encoding="utf-8")
    if sys.stdout is None:
        raise VocabError("stdout is closed.", f"to discard the results, send them to {os.devnull}.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A token that the terminal's encoding lacks is shown as its escape, and is no crash.
        sys.stdout.reconfigure(errors="backslashreplace")


def _report_unraisable(failure: sys.UnraisableHookArgs) -> None:
    # A generator that is closed while memory is full fails too. The command's error says it once.
    if failure.exc_type is not MemoryError:
        sys.__unraisablehook__(failure)


def flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        discard(sys.stdout)
        raise


def discard(stream: TextIO) -> None:
    """Give up on a stream that fails. Python flushes it again at exit, and would complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def out(line: str = "") -> None:
    """One line of a result, on stdout."""
    print(printable(line))


def err(message: str) -> None:
    """Something about the work, on stderr. It may have several lines."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def err_line(line: str) -> None:
    """One line on stderr, which stays one whatever names it holds."""
    err(printable(line))


def note_line(note: Note) -> str:
    return printable(f"{'note' if note.level == 'info' else note.level}: {note}")


def report_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        err(note_line(note))


def report_error(error: VocabError) -> None:
    err(f"error: {error}")


def command_line(*words: str) -> str:
    """A vocabbridge command that is safe to paste into a shell."""
    return shell_line("vocabbridge", *words)


@contextmanager
def progress(description: str, *, in_bytes: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(bytes_done, bytes_in_all)`, which draws a bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

    label = TextColumn("{task.description}", markup=False)
    amount = [DownloadColumn()] if in_bytes else []
    columns = (label, BarColumn(), *amount, TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
