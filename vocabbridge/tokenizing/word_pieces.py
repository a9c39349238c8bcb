"""BERT's two steps as gluonnlp did them: text into words, and a word into pieces."""

from __future__ import annotations

import string
import unicodedata
from collections.abc import Callable, Container

CONTINUATION = "##"

_LINE_SPACE = "\t\n\r"
IDEOGRAPHS = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)


def is_whitespace(character: str) -> bool:
    return character in _LINE_SPACE or unicodedata.category(character) == "Zs"


def is_control(character: str) -> bool:
    return character not in _LINE_SPACE and unicodedata.category(character) in ("Cc", "Cf")


def is_punctuation(character: str) -> bool:
    """Unicode's punctuation, and ASCII's symbols too."""
    return character in string.punctuation or unicodedata.category(character)[0] == "P"


class _Translation(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._rule(chr(code)))


@_Translation
def _cleaning(character: str) -> str:
    if is_control(character) or character == "\N{REPLACEMENT CHARACTER}":
        return ""
    if any(first <= ord(character) <= last for first, last in IDEOGRAPHS):
        return f" {character} "
    return " " if is_whitespace(character) else character


@_Translation
def _early_cleaning(character: str) -> str:
    is_other = unicodedata.category(character) in ("Co", "Cn", "Cs")
    return "" if is_other else _cleaning[ord(character)]


@_Translation
def _separating(character: str) -> str:
    return f" {character} " if is_punctuation(character) else character


@_Translation
def _separating_without_accents(character: str) -> str:
    return "" if unicodedata.category(character) == "Mn" else _separating[ord(character)]


def split_words(text: str, lower: bool, *, keeps_accents: bool = False) -> list[str]:
    """Words, with each ideograph and punctuation mark apart.

    Up to 0.8, gluonnlp `keeps_accents` unless it lower-cases, and drops private-use characters.
    """
    clean = str.translate(text, _early_cleaning if keeps_accents else _cleaning)
    if keeps_accents and not lower:
        return clean.translate(_separating).split()
    decomposed = unicodedata.normalize("NFD", clean.lower() if lower else clean)
    return decomposed.translate(_separating_without_accents).split()


def pieces_of(word: str, vocab: Container[str], longest: int) -> list[str] | None:
    """The longest pieces from the left, or None for a word that has a gap or is too long."""
    if len(word) > longest:
        return None
    pieces, mark = [], ""
    while word:
        for length in range(len(word), 0, -1):
            if mark + word[:length] in vocab:
                break
        else:
            return None
        pieces.append(mark + word[:length])
        word, mark = word[length:], CONTINUATION
    return pieces
