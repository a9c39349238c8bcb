"""One table with an input for every note code that is a warning or a refusal.

A case runs in an empty folder and gives the notes that it drew. It writes only to `OUT`, and passes
`accept` on wherever its call takes that.
"""

import importlib
import io
import pkgutil
from pathlib import Path
from unittest import mock

import pytest

import vocabbridge as vb
from vocabbridge.cli import terminal
from vocabbridge.cli.main import main
from vocabbridge.core.notes import ACCEPTABLE

OUT = "result"
_CASES = []


def case(code, level="warning", env=None):
    """Add a function of `accept` to the table. `env` is the tox environment that it needs."""

    def add(function):
        _CASES.append((code, level, env, function))
        return function

    return add


def all_cases():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _CASES


def parameters(env):
    return [
        pytest.param(code, level, function, id=f"{code}-{function.__name__}")
        for code, level, needed, function in all_cases()
        if needed == env
    ]


def printed_notes(*words, stdin=""):
    """The notes that a command prints. Its error is raised."""
    with (
        mock.patch.object(terminal, "note_line", wraps=terminal.note_line) as note_line,
        mock.patch.object(terminal, "report_error") as report_error,
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")),
    ):
        main(list(map(str, words)))
    if report_error.called:
        raise report_error.call_args.args[0]
    return [call.args[0] for call in note_line.call_args_list]


def assert_draws(code, level, function):
    if level == "error":
        with pytest.raises(vb.VocabError) as refusal:
            function(())
        assert code in [note.code for note in refusal.value.notes]
        assert not list(Path().glob(f"*{OUT}*"))
        assert (f"--accept {code}" in str(refusal.value)) == (code in ACCEPTABLE)
    if level == "warning" or code in ACCEPTABLE:
        notes = function([code] if level == "error" else ())
        assert (code, "warning") in [(note.code, note.level) for note in notes]
