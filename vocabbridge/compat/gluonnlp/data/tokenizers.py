"""The tokenizers that BERT models were trained with. Attributes are named as pickles hold them."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Container
from typing import Any

from vocabbridge.compat.errors import ask_for_release, import_optional
from vocabbridge.compat.gluonnlp import base
from vocabbridge.tokenizing import word_pieces


class _SentencepieceModel:
    def __init__(self, path: Any) -> None:
        self._processor = import_optional("sentencepiece").SentencePieceProcessor()
        # KoBERT's notebooks pass a Hugging Face tokenizer, which knows its model's file.
        self._processor.Load(os.fspath(getattr(path, "vocab_file", path)))

    def __len__(self) -> int:
        return len(self._processor)

    @property
    def tokens(self) -> list[str]:
        """The pieces in id order."""
        return list(map(self._processor.IdToPiece, range(len(self))))


class SentencepieceTokenizer(_SentencepieceModel):
    """Text to pieces. A `num_best` other than 0 and 1 samples, with the smoothing `alpha`."""

    def __init__(self, path: Any, num_best: int = 0, alpha: float = 1.0) -> None:
        super().__init__(path)
        self._path, self._nbest, self._alpha = path, num_best, alpha

    def __call__(self, sample: str) -> Any:
        if self._nbest in (0, 1):  # From 0.1.97, sentencepiece refuses to sample with these.
            return self._processor.EncodeAsPieces(sample)
        return self._processor.SampleEncodeAsPieces(sample, self._nbest, self._alpha)


class SentencepieceDetokenizer(_SentencepieceModel):
    """Pieces to text."""

    def __call__(self, sample: list[str]) -> Any:
        return self._processor.DecodePieces(sample)


# The next two are the classes of `fast_bert_tokenizer`, which gluonnlp compiled.
class BasicTokenizer:
    """Words, with each ideograph and punctuation mark apart. From 0.9, accents always go."""

    def __init__(self, lower: bool = True) -> None:
        self.lower = bool(lower)

    def tokenize(self, text: str) -> list[str]:
        return word_pieces.split_words(text, self.lower, keeps_accents=base.is_before(9))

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
        return word_pieces.pieces_of(word, self.vocab, self.max_input_chars_per_word)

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


def _split_text(
    text: str, words: BasicTokenizer, split_word: Callable[[str], list[str]]
) -> list[str]:
    """The pieces of each word. With no release known, they must be the same in every release."""
    pieces = [piece for word in words.tokenize(text) for piece in split_word(word)]
    if base.release is None and not words.lower and not text.isascii():
        early_words = word_pieces.split_words(text, lower=False, keeps_accents=True)
        if pieces != [piece for word in early_words for piece in split_word(word)]:
            raise ask_for_release(
                "with lower=False, BERT's tokenizer kept accents up to gluonnlp 0.8 and drops them "
                f"from 0.9, so the two give different tokens for {text[:40]!r}",
                "0.10",
                "0.8",
                library="gluonnlp",
            )
    return pieces


class BERTBasicTokenizer:
    """Text to words and punctuation marks."""

    _is_control = staticmethod(word_pieces.is_control)
    _is_punctuation = staticmethod(word_pieces.is_punctuation)
    _is_whitespace = staticmethod(word_pieces.is_whitespace)

    def __init__(self, lower: bool = True) -> None:
        self.tokenizer = BasicTokenizer(lower)

    def __call__(self, sample: str) -> list[str]:
        return _split_text(sample, self.tokenizer, lambda word: [word])


class _SubwordTokenizer:
    vocab: Any

    def convert_tokens_to_ids(self, tokens: Any) -> Any:
        return self.vocab.to_indices(tokens)


class BERTTokenizer(_SubwordTokenizer):
    """Text to WordPiece tokens. `lru_cache_size` words are remembered."""

    def __init__(
        self,
        vocab: Any,
        lower: bool = True,
        max_input_chars_per_word: int = 200,
        lru_cache_size: int | None = None,
    ) -> None:
        self.vocab = vocab
        self.max_input_chars_per_word = max_input_chars_per_word
        self.basic_tokenizer = BasicTokenizer(lower)
        self.wordpiece_tokenizer = WordpieceTokenizer(
            vocab, vocab.unknown_token, max_input_chars_per_word
        )
        if lru_cache_size:
            remember = functools.lru_cache(lru_cache_size)
            self._remembered_pieces = remember(self.wordpiece_tokenizer.tokenize)

    def __call__(self, sample: str) -> list[str]:
        pieces_of = getattr(self, "_remembered_pieces", self.wordpiece_tokenizer.tokenize)
        return _split_text(sample, self.basic_tokenizer, pieces_of)

    @staticmethod
    def is_first_subword(token: str) -> bool:
        return not token.startswith(word_pieces.CONTINUATION)


class BERTSPTokenizer(_SubwordTokenizer):
    """Text to words as BERT splits them, and each word to SentencePiece tokens."""

    def __init__(
        self,
        path: Any,
        vocab: Any,
        num_best: int = 0,
        alpha: float = 1.0,
        lower: bool = True,
        max_input_chars_per_word: int = 200,
    ) -> None:
        self._path, self._num_best, self._alpha = path, num_best, alpha
        self.vocab = vocab
        self.max_input_chars_per_word = max_input_chars_per_word
        self.basic_tokenizer = BERTBasicTokenizer(lower)
        # The model is opened at the first word, which programs rely on to pickle a tokenizer.
        self.sentencepiece: SentencepieceTokenizer | None = None

    def __call__(self, sample: str) -> list[str]:
        if type(self.basic_tokenizer) is BERTBasicTokenizer and self._num_best in (0, 1):
            # SentencePiece puts Hangul together again, so its pieces differ less than the words.
            return _split_text(sample, self.basic_tokenizer.tokenizer, self._split_word)
        return [piece for word in self.basic_tokenizer(sample) for piece in self._split_word(word)]

    def _split_word(self, word: str) -> Any:
        if self.sentencepiece is None:
            self.sentencepiece = SentencepieceTokenizer(self._path, self._num_best, self._alpha)
        return self.sentencepiece(word)

    @staticmethod
    def is_first_subword(token: str) -> bool:
        return token.startswith("\N{LOWER ONE EIGHTH BLOCK}")
