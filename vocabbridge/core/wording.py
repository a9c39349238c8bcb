"""How text from a file appears in a message: short, and never as a control sequence."""

from __future__ import annotations

from collections.abc import Collection
from itertools import islice

_LONGEST_SHOWN = 60


def printable(text: str) -> str:
    """`text` with every control or invisible character spelled as its escape."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def short_repr(token: object) -> str:
    """One token, quoted, escaped and cut to a readable length."""
    if isinstance(token, (str, bytes)) and len(token) > _LONGEST_SHOWN:
        return f"{token[:_LONGEST_SHOWN]!r}..."
    return repr(token)


def examples(tokens: Collection[object], most: int = 3) -> str:
    """The first few tokens, and a mark if there are more."""
    return ", ".join(map(short_repr, islice(tokens, most))) + (
        ", ..." if len(tokens) > most else ""
    )


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
