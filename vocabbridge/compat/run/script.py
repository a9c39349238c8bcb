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

from vocabbridge.compat.run import lost_reshapes

# What `python -m` calls. `runpy.run_module` would take `__main__` and argv[0] away again before
# the program's threads and exit handlers have run.
_run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def run_module(name: str, arguments: Sequence[str]) -> None:
    lost_reshapes.OWN_PACKAGES.add(name.partition(".")[0])
    start_program(["-m", *arguments], os.getcwd())
    _run_module_as_main(name)


def run_script(script: str, arguments: Sequence[str]) -> None:
    """Run a source or compiled file, or the `__main__.py` of a folder or zip."""
    path = os.path.join(os.getcwd(), script)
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
        lost_reshapes.check(source, path)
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
