"""BERT's two steps: text into words, and a word into the vocabulary's pieces."""

from __future__ import annotations

import string
import unicodedata
from collections.abc import Callable, Container
from typing import Any

CONTINUATION = "##"

_LINE_SPACE = "\t\n\r"
_IDEOGRAPHS = (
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
    if any(first <= ord(character) <= last for first, last in _IDEOGRAPHS):
        return f" {character} "
    return " " if is_whitespace(character) else character


@_Translation
def _separating(character: str) -> str:
    if unicodedata.category(character) == "Mn":
        return ""
    return f" {character} " if is_punctuation(character) else character


class BasicTokenizer:
    """Words, with each ideograph and punctuation mark apart. Accents go even if case stays."""

    def __init__(self, lower: bool = True) -> None:
        self.lower = bool(lower)

    def tokenize(self, text: str) -> list[str]:
        clean = str.translate(text, _cleaning)
        decomposed = unicodedata.normalize("NFD", clean.lower() if self.lower else clean)
        return decomposed.translate(_separating).split()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.lower,)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.lower = state[0]


class WordpieceTokenizer:
    """The longest pieces from the left, or the unknown token for a word that has a gap."""

    def __init__(
        self, vocab: Container[str], unk_token: Any = "[UNK]", max_input_chars_per_word: int = 200
    ) -> None:
        self.vocab = vocab
        self.unk_token = unk_token
        self.max_input_chars_per_word = max_input_chars_per_word

    def tokenize(self, text: str) -> list[str]:
        return [piece for word in text.split() for piece in self._pieces(word) or [self.unk_token]]

    def _pieces(self, word: str) -> list[str] | None:
        if len(word) > self.max_input_chars_per_word:
            return None
        pieces, mark = [], ""
        while word:
            for length in range(len(word), 0, -1):
                if mark + word[:length] in self.vocab:
                    break
            else:
                return None
            pieces.append(mark + word[:length])
            word, mark = word[length:], CONTINUATION
        return pieces

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocab, self.unk_token, self.max_input_chars_per_word)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.max_input_chars_per_word, self.unk_token, self.vocab = state[:3]


def _from_cython_pickle(cls: Any, checksum: int, state: tuple[Any, ...] | None) -> Any:
    """gluonnlp compiles both classes, so its pickles of them call a function that Cython wrote."""
    tokenizer = cls.__new__(cls)
    if state is not None:
        tokenizer.__setstate__(state)
    return tokenizer


__pyx_unpickle_BasicTokenizer = __pyx_unpickle_WordpieceTokenizer = _from_cython_pickle
