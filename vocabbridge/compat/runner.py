"""Run a script or a module in this process, set up as `python` would set it up."""

from __future__ import annotations

import builtins
import os
import pkgutil
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from types import ModuleType
from typing import Any

# What `python -m` calls. `runpy.run_module` would take `__main__` and argv[0] away again before
# the program's threads and exit handlers have run.
_run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def run_module(name: str, arguments: Sequence[str]) -> None:
    _start_program(["-m", *arguments], os.getcwd())
    _run_module_as_main(name)


def run_script(script: str, arguments: Sequence[str]) -> None:
    """Run a source or compiled file, or the `__main__.py` of a folder or zip."""
    path = os.path.join(os.getcwd(), script)
    if pkgutil.get_importer(path) is not None:
        _start_program([script, *arguments], None)
        sys.path.insert(0, path)
        _run_module_as_main("__main__", alter_argv=False)
        return
    namespace = _start_program([script, *arguments], os.path.dirname(os.path.realpath(path)))
    code: Any
    if path.endswith(".pyc"):
        namespace["__loader__"] = SourcelessFileLoader("__main__", path)
        code = namespace["__loader__"].get_code("__main__")
    else:
        namespace["__loader__"] = SourceFileLoader("__main__", path)
        code = compile(namespace["__loader__"].get_data(path), path, "exec", dont_inherit=True)
    namespace.update(__file__=path, __cached__=None)
    exec(code, namespace)


def _start_program(argv: list[str], home: str | None) -> dict[str, Any]:
    """Give the program our place in `sys`, and return the namespace of its new `__main__`."""
    sys.argv = argv
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[:1] = [] if home is None else [home]
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    return vars(main)
