"""What a program is told when it asks a stand-in for a name that only the real library has."""

from __future__ import annotations

import functools
import opcode
import sys
from abc import ABCMeta
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any, NoReturn

from vocabbridge.compat.errors import WHEELS_IN_USE
from vocabbridge.core.errors import VocabError


def missing_name_error(full_name: str) -> VocabError:
    library = full_name.partition(".")[0]
    page = "docs/run-torchtext.md" if library == "torchtext" else "docs/run-old-programs.md"
    if library in WHEELS_IN_USE:
        real = f"install the real {library} in place of vocabbridge's wheel"
    elif library == "torchtext":
        real = "use `vocabbridge run --real` where the real torchtext works"
    else:
        real = f"run it where the real {library} works"
    return VocabError(
        f"vocabbridge's stand-in for {library} has no {full_name}.",
        f"{page} lists the names that it has. Copy what the program needs of this one "
        f"into the program, or {real}.",
    )


class _Placeholder(ABCMeta):
    def __getattr__(cls, name: str) -> NoReturn:
        raise AttributeError(str(missing_name_error(f"{cls.__module__}.{cls.__name__}.{name}")))


@functools.cache
def _make_placeholder_class(old_module: str, name: str) -> type:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise missing_name_error(f"{old_module}.{name}")

    return _Placeholder(name, (), {"__new__": refuse, "__module__": old_module})


def make_placeholder_classes(old_module: str, names: str) -> dict[str, type]:
    """Classes that raise when they are called, so that an unused import stops no program."""
    return {name: _make_placeholder_class(old_module, name) for name in names.split()}


def make_module_getattr(old_name: str, importable: str = "") -> Callable[[str], type]:
    """A `__getattr__` for the module that stands in for `old_name`.

    The names in `importable` are given as placeholder classes, and `*` there stands for every name.
    """
    listed = importable.split()

    def explain(name: str) -> type:
        if name in listed or (importable == "*" and not name.startswith("_")):
            return _make_placeholder_class(old_name, name)
        caller = sys._getframe(1)
        message = str(missing_name_error(f"{old_name}.{name}"))
        # `from module import name` would replace an AttributeError's message with its own.
        if caller.f_code.co_code[caller.f_lasti] == opcode.opmap["IMPORT_FROM"]:
            raise ImportError(f"cannot import name {name!r}: {message}", name=old_name)
        raise AttributeError(message)

    return explain


def make_placeholder_modules(package: str, children: str) -> dict[str, str]:
    """Rows for a stand-in's `MODULES`: modules whose every name imports, and fails when used."""
    rows = {f"{package}.{child}": f"{__name__}.{package}.{child}" for child in children.split()}
    for old_name, our_name in rows.items():
        module = module_from_spec(ModuleSpec(our_name, None, is_package=True))
        vars(module)["__getattr__"] = make_module_getattr(old_name, "*")
        sys.modules[our_name] = module
    return rows
