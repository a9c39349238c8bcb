"""What a program is told when it asks a stand-in for a name that only the real library has."""

from __future__ import annotations

import opcode
import sys
from collections.abc import Callable
from typing import NoReturn


def not_provided(full_name: str) -> str:
    library = full_name.partition(".")[0]
    return (
        f"vocabbridge's stand-in for {library} has no {full_name}.\n"
        "hint: docs/run-old-programs.md lists the names that it has. Copy what the program needs "
        f"of this one into the program, or run it where the real {library} works."
    )


def explaining_getattr(old_name: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for the module that stands in for `old_name`."""

    def explain(name: str) -> NoReturn:
        caller = sys._getframe(1)
        message = not_provided(f"{old_name}.{name}")
        # `from module import name` would replace an AttributeError's message with its own.
        if caller.f_code.co_code[caller.f_lasti] == opcode.opmap["IMPORT_FROM"]:
            raise ImportError(f"cannot import name {name!r}: {message}", name=old_name)
        raise AttributeError(message)

    return explain
