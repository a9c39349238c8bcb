"""torchtext's regular expressions were RE2's, whose classes and anchors mean other things."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from vocabbridge.compat.errors import import_optional

# Each knows ASCII alone.
_CLASSES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\s": r"\t\n\f\r ",
    r"\S": r"\x00-\x08\v\x0e-\x1f!-\U0010ffff",
    r"\w": "0-9A-Z_a-z",
    r"\W": r"\x00-/:-@\[-^`{-\U0010ffff",
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:ascii:]": r"\x00-\x7f",
    "[:blank:]": r"\t ",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:digit:]": "0-9",
    "[:graph:]": "!-~",
    "[:lower:]": "a-z",
    "[:print:]": " -~",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r"\t-\r ",
    "[:upper:]": "A-Z",
    "[:word:]": "0-9A-Z_a-z",
    "[:xdigit:]": "0-9A-Fa-f",
}
_WORD = "[0-9A-Z_a-z]"
_ANCHORS = {
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    r"\z": r"\Z",
}
_ESCAPE = r"\\x\{[0-9A-Fa-f]+\}|\\."
_IN_BRACKETS = re.compile(rf"\[:[a-z]+:\]|{_ESCAPE}")
_OUTSIDE = re.compile(rf"\[\^?\]?(?:{_IN_BRACKETS.pattern}|[^\]])*\]|{_ESCAPE}|\$")


def make_replacer(pattern: str, replacement: str) -> Callable[[str], str]:
    """What replaces each match in a text, as RE2's `GlobalReplace` does."""
    compiled = _compile_pattern(pattern)

    def expand(match: Any) -> str:
        return re.sub(
            r"\\([0-9\\])",
            lambda mark: "\\" if mark[1] == "\\" else match[int(mark[1])] or "",
            replacement,
        )

    def replace(text: str) -> str:
        parts: list[str] = []
        done = 0
        for match in compiled.finditer(text):
            # RE2 passes over an empty match that touches the match before it.
            if not parts or match.end() > done:
                parts += [text[done : match.start()], expand(match)]
                done = match.end()
        return "".join(parts) + text[done:]

    return replace


def _compile_pattern(pattern: str) -> Any:
    is_by_line = re.search(r"\(\?[isU]*m", pattern) is not None

    def translate(match: re.Match[str]) -> str:
        part = match[0]
        if part.startswith("["):
            return "[" + _IN_BRACKETS.sub(lambda inner: _translate_escape(inner[0]), part[1:])
        if part == "$":
            return part if is_by_line else r"\Z"
        if part in _CLASSES:
            return f"[{_CLASSES[part]}]"
        return _ANCHORS.get(part) or _translate_escape(part)

    # Python's own engine has no Unicode properties, such as `\pL`.
    has_properties = any(escape in (r"\p", r"\P") for escape in re.findall(_ESCAPE, pattern))
    engine = import_optional("regex") if has_properties else re
    return engine.compile(_OUTSIDE.sub(translate, pattern))


def _translate_escape(part: str) -> str:
    if part.startswith(r"\x{"):
        return rf"\U{int(part[3:-1], 16):08x}"
    return _CLASSES.get(part, part)
