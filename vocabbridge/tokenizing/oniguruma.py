"""A Python pattern in the dialect of tokenizers, where `\\w`, `\\b` and `$` mean other things."""

from __future__ import annotations

import functools
import importlib
import itertools
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_compiler = importlib.import_module(
    "re._compiler" if sys.version_info >= (3, 11) else "sre_compile"
)

_UNICODE = {"DIGIT": r"\p{Nd}", "SPACE": r"\s\x{1c}-\x{1f}", "WORD": r"\p{L}\p{N}_"}
_ASCII = {"DIGIT": "0-9", "SPACE": r"\x{9}-\x{d}\x{20}", "WORD": "a-zA-Z0-9_"}
_MOST_BRANCHES = 4
_ANY = r"[\s\S]"
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?"}


class UntranslatableError(Exception):
    """The pattern uses something that the other dialect lacks."""


def literal(text: str) -> str:
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


def any_of(texts: Iterable[str]) -> str:
    """Matches the longest of the texts."""
    return "|".join(map(literal, sorted(texts, key=len, reverse=True)))


def as_tree(texts: Iterable[str]) -> str:
    """Matches any of very many texts, without trying each in turn."""
    ordered = sorted(set(texts))
    if len(ordered) <= _MOST_BRANCHES:
        return f"(?:{any_of(ordered)})"
    start = os.path.commonprefix(ordered)  # noqa: RUF071 - These are words, not paths.
    groups = itertools.groupby((text[len(start) :] for text in ordered), lambda rest: rest[:1])
    return f"{literal(start)}(?:{'|'.join(as_tree(group) for _, group in groups)})"


def translated(pattern: str, group: int = 0) -> str:
    """Matches what `group` of the pattern does, if that is all of a match."""
    tree = _parser.parse(pattern)
    taking = [(str(op), value) for op, value in tree if str(op) not in ("AT", "ASSERT_NOT")]
    if group and [(op, op == "SUBPATTERN" and v[0]) for op, v in taking] != [("SUBPATTERN", group)]:
        raise UntranslatableError("a group that is only a part of the match")
    return _sequence(tree, tree.state.flags)


def _sequence(nodes: Iterable[tuple[Any, Any]], flags: int) -> str:
    return "".join(_in_any_case(node, flags) for node in nodes)


@functools.cache
def _cased_letters() -> str:
    return "".join(c for c in map(chr, range(0x20000)) if c.lower() != c or c.upper() != c)


def _in_any_case(node: tuple[Any, Any], flags: int) -> str:
    """The two ignore case by other rules, as for `İ` and `ß`, so Python's choice is spelled out."""
    operation, value = node
    exact = _node(str(operation), value, flags)
    if not flags & re.IGNORECASE or str(operation) not in ("LITERAL", "NOT_LITERAL", "IN"):
        return exact
    loose, strict = (
        set(
            _compiler.compile(_parser.SubPattern(_parser.State(), [node]), f).findall(
                _cased_letters()
            )
        )
        for f in (flags, flags & ~re.IGNORECASE)
    )
    if lost := sorted(strict - loose):
        return f"(?:(?![{literal(''.join(lost))}]){exact})"
    return f"[{exact}{literal(''.join(sorted(loose - strict)))}]"


def _node(operation: str, value: Any, flags: int) -> str:
    if operation == "LITERAL":
        return literal(chr(value))
    if operation == "NOT_LITERAL":
        return f"[^{literal(chr(value))}]"
    if operation == "ANY":
        return _ANY if flags & re.DOTALL else r"[^\n]"
    if operation == "IN":
        return "[" + "".join(_member(str(op), item, flags) for op, item in value) + "]"
    if operation == "AT":
        return _position(str(value), flags)
    if operation == "BRANCH":
        return "(?:" + "|".join(_sequence(branch, flags) for branch in value[1]) + ")"
    if operation == "SUBPATTERN":
        number, on, off, inner = value
        body = _sequence(inner, (flags | on) & ~off)
        return f"({body})" if number else f"(?:{body})"
    if operation in _REPEATS:
        least, most, inner = value
        # To Oniguruma, `{n}?` is an optional repeat and not a lazy one.
        laziness = _REPEATS[operation] if least != most else ""
        limit = "" if most == _parser.MAXREPEAT else most
        return f"(?:{_sequence(inner, flags)}){{{least},{limit}}}{laziness}"
    if operation in ("ASSERT", "ASSERT_NOT"):
        behind = "<" if value[0] < 0 else ""
        return f"(?{behind}{'=' if operation == 'ASSERT' else '!'}{_sequence(value[1], flags)})"
    if operation == "GROUPREF":
        return f"(?i:\\k<{value}>)" if flags & re.IGNORECASE else f"\\k<{value}>"
    raise UntranslatableError("a condition, an atomic group or a possessive repeat")


def _member(operation: str, value: Any, flags: int) -> str:
    if operation == "NEGATE":
        return "^"
    if operation == "LITERAL":
        return literal(chr(value))
    if operation == "RANGE":
        return "-".join(literal(chr(end)) for end in value)
    members = (_ASCII if flags & re.ASCII else _UNICODE)[str(value).rpartition("_")[2]]
    return f"[^{members}]" if "_NOT_" in str(value) else members


def _position(name: str, flags: int) -> str:
    word = f"[{(_ASCII if flags & re.ASCII else _UNICODE)['WORD']}]"
    by_line = flags & re.MULTILINE
    return {
        "AT_BEGINNING": r"(?<![^\n])" if by_line else r"\A",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END": r"(?![^\n])" if by_line else r"(?=\n?\z)",
        "AT_END_STRING": r"\z",
        "AT_BOUNDARY": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        "AT_NON_BOUNDARY": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }[name]
