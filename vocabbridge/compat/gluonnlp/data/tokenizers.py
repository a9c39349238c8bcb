"""The tokenizers that BERT models were trained with. Attributes are named as pickles hold them."""

from __future__ import annotations

import functools
import logging
import os
import unicodedata
from typing import Any

from vocabbridge.compat.errors import import_optional
from vocabbridge.compat.gluonnlp import base
from vocabbridge.compat.gluonnlp.data import word_pieces

_has_warned_of_accents = False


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


def _warn_of_accents(text: str, *, by_letter: bool = False) -> None:
    """If no release is known, warn at the first cased text that gluonnlp 0.8 split differently.

    WordPiece goes `by_letter`, so it also sees Hangul come apart. SentencePiece puts that together.
    """
    global _has_warned_of_accents
    if _has_warned_of_accents or base.release is not None or text.isascii():
        return
    apart = unicodedata.normalize("NFD", text)
    if "Mn" in map(unicodedata.category, apart) or (by_letter and apart != text):
        _has_warned_of_accents = True
        # Not a warning, which would stop a program for 0.10 that turns warnings into errors.
        logging.getLogger("gluonnlp").warning(
            "warning: BERT's tokenizer takes accents off letters although lower=False, as from "
            "gluonnlp 0.9. Up to 0.8 it kept them, so a model of that time had other ids here. "
            "For such a model, install `gluonnlp==0.8.3` from the folder of `vocabbridge wheels`."
        )


class BERTBasicTokenizer:
    """Text to words and punctuation marks."""

    _is_control = staticmethod(word_pieces.is_control)
    _is_punctuation = staticmethod(word_pieces.is_punctuation)
    _is_whitespace = staticmethod(word_pieces.is_whitespace)

    def __init__(self, lower: bool = True) -> None:
        self.tokenizer = word_pieces.BasicTokenizer(lower)

    def __call__(self, sample: str) -> list[str]:
        if not self.tokenizer.lower:
            _warn_of_accents(sample)
        return self.tokenizer.tokenize(sample)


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
        self.basic_tokenizer = word_pieces.BasicTokenizer(lower)
        self.wordpiece_tokenizer = word_pieces.WordpieceTokenizer(
            vocab, vocab.unknown_token, max_input_chars_per_word
        )
        if lru_cache_size:
            remember = functools.lru_cache(lru_cache_size)
            self._remembered_pieces = remember(self.wordpiece_tokenizer.tokenize)

    def __call__(self, sample: str) -> list[str]:
        pieces_of = getattr(self, "_remembered_pieces", self.wordpiece_tokenizer.tokenize)
        if not self.basic_tokenizer.lower:
            _warn_of_accents(sample, by_letter=True)
        words = self.basic_tokenizer.tokenize(sample)
        return [piece for word in words for piece in pieces_of(word)]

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
        pieces = []
        for word in self.basic_tokenizer(sample):
            if self.sentencepiece is None:
                self.sentencepiece = SentencepieceTokenizer(self._path, self._num_best, self._alpha)
            pieces += self.sentencepiece(word)
        return pieces

    @staticmethod
    def is_first_subword(token: str) -> bool:
        return token.startswith("\N{LOWER ONE EIGHTH BLOCK}")
