"""Everything that reaches the terminal, escaped so that a file's text stays text."""

from __future__ import annotations

import io
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.wording import printable


def prepare_streams() -> None:
    """A token that the terminal's encoding lacks is shown as its escape, and is no crash."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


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
    return printable(f"{'warning' if note.level == 'warning' else 'note'}: {note}")


def report_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        err(note_line(note))


def report_error(error: VocabError) -> None:
    err(f"error: {error}")


def command_line(*words: str) -> str:
    """A vocabbridge command that is safe to paste into a shell."""
    return shlex.join(["vocabbridge", *words])


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(bytes_done, bytes_in_all)`, which draws a bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
