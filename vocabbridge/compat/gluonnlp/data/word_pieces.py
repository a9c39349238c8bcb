"""gluonnlp's classes for BERT's two steps, under the names that its pickles use."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from vocabbridge.compat.gluonnlp import base
from vocabbridge.tokenizing.word_pieces import CONTINUATION as CONTINUATION
from vocabbridge.tokenizing.word_pieces import is_control as is_control
from vocabbridge.tokenizing.word_pieces import is_punctuation as is_punctuation
from vocabbridge.tokenizing.word_pieces import is_whitespace as is_whitespace
from vocabbridge.tokenizing.word_pieces import pieces_of, split_words


class BasicTokenizer:
    """Words, with each ideograph and punctuation mark apart. From 0.9, accents always go."""

    def __init__(self, lower: bool = True) -> None:
        self.lower = bool(lower)

    def tokenize(self, text: str) -> list[str]:
        return split_words(text, self.lower, keeps_accents=base.is_before(9))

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
        return pieces_of(word, self.vocab, self.max_input_chars_per_word)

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
