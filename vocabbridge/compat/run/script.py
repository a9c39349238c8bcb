"""Run a script, a module or an installed command in this process, as `python` would."""

from __future__ import annotations

import builtins
import os
import pkgutil
import re
import runpy
import shutil
import sys
import sysconfig
import zipfile
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from types import ModuleType
from typing import Any

from vocabbridge.core.errors import VocabError

# What `python -m` calls. `runpy.run_module` would take `__main__` and argv[0] away again before
# the program's threads and exit handlers have run.
_run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def find_script(name: str) -> str:
    """`name` if it is a program's path, or else the script of the installed command `name`."""
    if os.path.dirname(name) or os.path.isfile(name) or os.path.isfile(f"{name}/__main__.py"):
        return name
    # This Python's own commands come first, since its environment may not be activated.
    path = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if path is None:
        return name
    if zipfile.is_zipfile(path):  # On Windows a command is an `.exe` that ends in a zip archive.
        return path
    with open(path, "rb") as file:
        start = file.read(1000).decode(sys.getfilesystemencoding(), "surrogateescape")
    # Where the path of its Python is long or has a space, pip names that Python on line 2.
    python = re.match(r"""#!(?:/bin/sh\n'''exec' ["']?)?(.*?(python|pypy)[^/\s"']*)["'\s]""", start)
    if python is None:
        raise VocabError(
            f"{path} is not a Python script.",
            "name the script or the Python command itself, as in `vocabbridge run train.py`.",
        )
    folder = os.path.dirname(python[1].strip())
    is_any_python = " " in os.path.basename(python[1])  # As in `#!/usr/bin/env python`.
    if not is_any_python and not _is_own_folder(folder):
        raise VocabError(
            f"{path} is installed for another Python, {python[1].strip()}.",
            "install it and vocabbridge in the same environment.",
        )
    return path


def _is_own_folder(folder: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(os.path.dirname(sys.executable))


def run_module(name: str, arguments: Sequence[str]) -> None:
    start_program(["-m", *arguments], os.getcwd())
    _run_module_as_main(name)


def run_script(script: str, arguments: Sequence[str]) -> None:
    """Run a source or compiled file, or the `__main__.py` of a folder or zip."""
    # Only on Windows does Python tidy the path.
    path = os.path.abspath(script) if os.name == "nt" else os.path.join(os.getcwd(), script)
    if pkgutil.get_importer(path) is not None:
        start_program([script, *arguments], None)
        sys.path.insert(0, path)
        _run_module_as_main("__main__", alter_argv=False)
        return
    namespace = start_program([script, *arguments], os.path.dirname(os.path.realpath(path)))
    code: Any
    if path.endswith(".pyc"):
        namespace["__loader__"] = SourcelessFileLoader("__main__", path)
        code = namespace["__loader__"].get_code("__main__")
    else:
        namespace["__loader__"] = SourceFileLoader("__main__", path)
        source = namespace["__loader__"].get_data(path)
        code = compile(source, path, "exec", dont_inherit=True)
    namespace.update(__file__=path, __cached__=None)
    exec(code, namespace)


def start_program(argv: list[str], home: str | None) -> dict[str, Any]:
    """Give the program our place in `sys`, and return the namespace of its new `__main__`."""
    sys.argv = argv
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[:1] = [] if home is None else [home]
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    # From 3.14 a module's annotations are computed on demand, and an empty dict would hide them.
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    return vars(main)
