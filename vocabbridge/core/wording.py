"""How text from a file appears in a message: short, and never as a control sequence."""

from __future__ import annotations

from collections.abc import Collection
from itertools import islice

from vocabbridge.core.lazy_patterns import lazy_pattern

_LONGEST_SHOWN = 60
# Control characters, line separators, marks that reorder text, the BOM and surrogates. Joiners and
# no-break spaces belong to ordinary words.
_ACTS_ON_A_TERMINAL = lazy_pattern(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u206f\ufeff\ud800-\udfff]"
)
_ESCAPED_JOINER = lazy_pattern(r"(?<=[^\x00-\x7f])\\u(200[cd])")


def printable(text: str) -> str:
    """`text` with each character that a terminal would act on spelled as its escape."""
    if text.isprintable():
        return text
    return _ACTS_ON_A_TERMINAL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def short_repr(token: object) -> str:
    """One token, quoted, escaped and cut to a readable length."""
    if isinstance(token, (str, bytes)) and len(token) > _LONGEST_SHOWN:
        return f"{short_repr(token[:_LONGEST_SHOWN])}..."
    shown = repr(token)
    if shown.isascii():
        return shown
    return _ESCAPED_JOINER.sub(lambda found: chr(int(found[1], 16)), shown)


def examples(tokens: Collection[object], most: int = 3) -> str:
    """The first few tokens, and a mark if there are more."""
    return ", ".join(map(short_repr, islice(tokens, most))) + (
        ", ..." if len(tokens) > most else ""
    )


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
