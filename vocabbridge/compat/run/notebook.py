"""Run a notebook's cells in IPython, in this process. Importing this needs IPython."""

from __future__ import annotations

import io
import os
import re
import shutil
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from vocabbridge.compat.import_hooks import patch_when_imported
from vocabbridge.compat.run import lost_reshapes
from vocabbridge.compat.run.notebook_file import Cell
from vocabbridge.compat.run.script import start_program

# Notebooks are written for bash. Without it, None means the system's shell.
_BASH = shutil.which("bash") if os.name == "posix" else None
_INSTALLING_MAGICS = ("conda", "mamba", "micromamba", "pip", "uv")
_INSTALLING_COMMAND = re.compile(
    r"""
    (?: ^ | [;&|(] | \s-m | \b(?:then|do|xargs)\s ) \s*     # Where a command starts.
    (?: (?:sudo|env|time|-\S+|\w+=\S*) \s+ )*  (?:\S*/)?
    (?: apt | apt-get | easy_install
      | (?:pip[\d.]*|conda|mamba|micromamba|uv) \s [^;&|\n]*?
        \b (?:install|uninstall|update|upgrade|remove|add|sync)
      | python[\d.]* \s+ setup\.py \s [^;&|\n]*? \b (?:install|develop)
    ) (?!\S)
    """,
    re.MULTILINE | re.VERBOSE,
)


def run_notebook(
    path: str, cells: Sequence[Cell], arguments: Sequence[str], note: Callable[[str], None]
) -> tuple[Cell, BaseException] | None:
    """Run `cells` from the folder of `path`, and return the first that fails, with its error.

    `note` is told of each command that is skipped.
    """
    os.chdir(os.path.dirname(os.path.abspath(path)))
    start_program([os.path.basename(path), *arguments], os.getcwd())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    os.environ["MPLBACKEND"] = "agg"
    patch_when_imported("matplotlib", _open_no_window)
    patch_when_imported("matplotlib.pyplot", _never_wait_for_figures)
    shell = _Shell.instance(
        config=Config(HistoryManager={"enabled": False}),
        user_module=sys.modules["__main__"],
        compiler_class=_Compiler,
        colors="nocolor",
    )
    shell.note = note
    # IPython's advice on how to leave its prompt, given at each `sys.exit()`.
    warnings.filterwarnings("ignore", "To exit: use", UserWarning, "IPython")
    for cell in cells:
        if "skip-execution" in cell.tags:
            continue
        error = shell.error_from(cell)
        if isinstance(error, SystemExit) and not error.code:
            break
        if error is not None and "raises-exception" not in cell.tags:
            return cell, error
    return None


def _open_no_window(matplotlib: Any) -> None:
    matplotlib.use = lambda *args, **kwargs: None


def _never_wait_for_figures(pyplot: Any) -> None:
    pyplot.show = lambda *args, **kwargs: pyplot.close("all")


class _Compiler(CachingCompiler):  # type: ignore[misc]
    cell_name = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<{self.cell_name}>"


class _Shell(InteractiveShell):  # type: ignore[misc]
    note: Callable[[str], None]
    _failure: BaseException | None = None

    def error_from(self, cell: Cell) -> BaseException | None:
        self.compile.cell_name = cell.name
        self._failure = None
        result = self.run_cell(cell.source, store_history=True)
        sys.stdout.flush()
        # In Jupyter each cell starts on a new figure.
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")
        errors = (self._failure, result.error_before_exec, result.error_in_exec)
        return next((error for error in errors if error is not None), None)

    def transform_ast(self, node: Any) -> Any:
        # `%%time` and `%%timeit` compile a cell's code under these names.
        for filename in ("<timed exec>", "<timed eval>", "<magic-timeit>"):
            lost_reshapes.add_source(node, filename)
        return super().transform_ast(node)

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """`%%time`, `%%capture` and `%run` swallow an error after they have shown it here."""
        if self._failure is None:
            self._failure = sys.exc_info()[1]

    showsyntaxerror = showindentationerror = showtraceback

    def ask_exit(self) -> None:
        raise SystemExit

    def enable_gui(self, gui: str | None = None) -> None:
        """No window is opened."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if not magic_name:  # Colab and the first IPythons took `% cd data` for `%cd data`.
            magic_name, _, line = line.strip().partition(" ")
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)
        if not self._skips(command):
            sys.stdout.flush()
            self.user_ns["_exit_code"] = subprocess.call(command, shell=True, executable=_BASH)

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        if self._skips(self.var_expand(cmd, depth=depth + 1)):
            cmd = ""
        return super().getoutput(cmd, split, depth + 1)

    def init_magics(self) -> None:
        super().init_magics()
        for name in _INSTALLING_MAGICS:
            self.register_magic_function(partial(self._skip_magic, name), "line", name)
        # `%%shell` is Colab's name for `%%bash`.
        for name, program in {"bash": "bash", "sh": "sh", "shell": "bash"}.items():
            self.register_magic_function(partial(self._run_script, program), "cell", name)

    def _skip_magic(self, name: str, line: str) -> None:
        self._note_skipped(f"%{name} {line}")

    def _run_script(self, program: str, line: str, cell: str) -> None:
        if not self._skips(cell):
            self.run_cell_magic("script", f"{program} {line}", cell)

    def _skips(self, command: str) -> bool:
        if _INSTALLING_COMMAND.search(command) is None:
            return False
        self._note_skipped(command)
        return True

    def _note_skipped(self, command: str) -> None:
        self.note(
            f"{self.compile.cell_name}: skipped `{command.strip()}`, since installing packages "
            "could replace torch."
        )
