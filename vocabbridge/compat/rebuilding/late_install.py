"""Imports a stand-in without installing it, and installs it if the program imports it later.

A stand-in's package installs the old import names as it runs, and it runs only once. Importing a
module that has already run does nothing but read its `__spec__`, so that is where we notice it.
Before Python 3.11 only an import statement does so, and `importlib.import_module` does not.
"""

from __future__ import annotations

import importlib
import opcode
import sys
from types import FrameType, ModuleType
from typing import Any

from vocabbridge import compat
from vocabbridge.compat.import_hooks import importing_without_install

_LIBRARIES = ("torchtext", "gluonnlp")


def import_without_install(name: str) -> ModuleType:
    absent = [each for each in _LIBRARIES if f"{compat.__name__}.{each}" not in sys.modules]
    with importing_without_install():
        module = importlib.import_module(name)
    for library in absent:
        _install_when_imported(library)
    return module


def _install_when_imported(library: str) -> None:
    package = f"{compat.__name__}.{library}"
    modules = [
        module
        for name, module in list(sys.modules.items())
        if f"{name}.".startswith(f"{package}.") and type(module) is ModuleType
    ]
    if not modules:
        return

    def read_spec(module: ModuleType) -> Any:
        if _is_import_by_program(sys._getframe(1)):
            for each in modules:
                each.__class__ = ModuleType
            vars(compat)[library] = sys.modules[package]
            sys.modules[package].install_for_direct_import(library)  # Its own last line
        return vars(module).get("__spec__")

    spec = property(read_spec, lambda module, new: vars(module).update(__spec__=new))
    watched = type("module", (ModuleType,), {"__spec__": spec})
    for module in modules:
        module.__class__ = watched
    vars(compat).pop(library, None)  # Or `from vocabbridge.compat import ...` imports nothing.


def _is_import_by_program(frame: FrameType) -> bool:
    """`pickle` and `inspect` read `__spec__` too, and so do the stand-in's own imports."""
    is_import = False
    while frame.f_back and _package_of(frame) in ("importlib", "_frozen_importlib"):
        is_import |= frame.f_code.co_name == "import_module"
        frame = frame.f_back
    is_import |= frame.f_code.co_code[frame.f_lasti] == opcode.opmap["IMPORT_NAME"]
    return is_import and _package_of(frame) != "vocabbridge"


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
