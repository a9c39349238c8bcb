"""What a program is told when it asks a stand-in for a name that only the real library has."""

from __future__ import annotations

import opcode
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from vocabbridge.model.errors import VocabError


def not_provided(full_name: str) -> VocabError:
    library = full_name.partition(".")[0]
    page = "run-torchtext" if library == "torchtext" else "run-old-programs"
    return VocabError(
        f"vocabbridge's stand-in for {library} has no {full_name}.",
        f"docs/{page}.md lists the names that it has. Copy what the program needs of this one "
        f"into the program, or run it where the real {library} works.",
    )


def refusing_classes(old_module: str, names: str) -> dict[str, type]:
    """Classes that raise when they are called, so that an unused import stops no program."""

    def refusing(name: str) -> type:
        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise not_provided(f"{old_module}.{name}")

        return type(name, (), {"__new__": refuse, "__module__": old_module})

    return {name: refusing(name) for name in names.split()}


def explaining_getattr(old_name: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for the module that stands in for `old_name`."""

    def explain(name: str) -> NoReturn:
        caller = sys._getframe(1)
        message = str(not_provided(f"{old_name}.{name}"))
        # `from module import name` would replace an AttributeError's message with its own.
        if caller.f_code.co_code[caller.f_lasti] == opcode.opmap["IMPORT_FROM"]:
            raise ImportError(f"cannot import name {name!r}: {message}", name=old_name)
        raise AttributeError(message)

    return explain
