"""Compares the interface with `public_interface.txt`, which only ever gains lines."""

import ast

from tests.interface import json_keys, note_codes, signatures, stand_ins
from tests.locations import ROOT

PATH = ROOT / "tests" / "public_interface.txt"
# A positional argument is pinned by its name in the code, which no user types.
_RENAMED = {"vocabbridge build output": "vocabbridge build destination"}


def pinned():
    return PATH.read_text("utf-8").splitlines()


def current():
    parts = (signatures, note_codes, json_keys, stand_ins)
    return list(dict.fromkeys(line for part in parts for line in part.lines()))


def merged(pinned, current):
    """Every pinned line, and each new one after the line that it follows in `current`."""
    lines = list(pinned)
    for index, line in enumerate(current):
        if line not in lines:
            lines.insert(lines.index(current[index - 1]) + 1 if index else 0, line)
    return lines


def lost(pinned, current):
    """The pinned lines that a program can no longer rely on."""
    wanted = [_RENAMED.get(line, line) for line in pinned]
    gone = [line for line in wanted if line not in current and stand_ins.can_be_seen(line)]
    return [old for old in gone if not any(_extends(new, old) for new in current)]


def _extends(new, old):
    """Whether `new` is `old` with more choices, or with more optional parameters."""
    if old.startswith("vocabbridge "):
        old_flag, _, old_choices = old.rpartition(" ")
        new_flag, _, new_choices = new.rpartition(" ")
        return old_flag == new_flag and set(old_choices.split("|")) <= set(new_choices.split("|"))
    if not (old.endswith(")") and new.endswith(")")) or old.split("(")[0] != new.split("(")[0]:
        return False
    (old_ordered, old_all), (new_ordered, new_all) = _parameters(old), _parameters(new)
    return (
        new_ordered[: len(old_ordered)] == old_ordered
        and old_all <= new_all
        and all("=" in added or added.startswith("*") for added in new_all - old_all)
    )


def _parameters(line):
    """The text of the parameters that go by position, in order, and of all of them."""
    found = ast.parse(f"def f{line[line.index('(') :]}: pass").body[0].args
    positional = [*found.posonlyargs, *found.args]
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults
    ordered = list(map(_parameter, positional, defaults))
    if found.vararg:
        ordered.append("*")
    by_name = list(map(_parameter, found.kwonlyargs, found.kw_defaults))
    if found.kwarg:
        by_name.append("**")
    return ordered, {*ordered, *by_name}


def _parameter(name, default):
    return name.arg if default is None else f"{name.arg}={ast.unparse(default)}"
