"""Turn a sample into what a model takes. Attributes are named as pickles hold them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy

from vocabbridge.compat.gluonnlp.data.tokenizers import (
    BERTBasicTokenizer,
    BERTSPTokenizer,
    BERTTokenizer,
    SentencepieceDetokenizer,
    SentencepieceTokenizer,
)
from vocabbridge.compat.gluonnlp.mxnet.ndarray import as_ndarray, as_numpy

__all__ = [
    "BERTBasicTokenizer",
    "BERTSPTokenizer",
    "BERTSentenceTransform",
    "BERTTokenizer",
    "ClipSequence",
    "PadSequence",
    "SentencepieceDetokenizer",
    "SentencepieceTokenizer",
]


class ClipSequence:
    """Keeps the first `length` items."""

    def __init__(self, length: int) -> None:
        self._length = length

    def __call__(self, sample: Any) -> Any:
        return sample[: min(self._length, len(sample))]


class PadSequence:
    """Pads a list, or an array's first axis, to `length`. A longer one is cut if `clip`."""

    def __init__(self, length: int, pad_val: Any = 0, clip: bool = True) -> None:
        self._length, self._pad_val, self._clip = length, pad_val, clip

    def __call__(self, sample: Any) -> Any:
        lacking = self._length - len(sample)
        if lacking <= 0:
            return sample[: self._length] if lacking and self._clip else sample
        if isinstance(sample, list):
            return sample + [self._pad_val] * lacking
        is_mxnet = hasattr(sample, "asnumpy")
        if not (is_mxnet or isinstance(sample, numpy.ndarray)):
            raise NotImplementedError(
                f"only a list or an array can be padded, not a {type(sample).__name__}."
            )
        values = as_numpy(sample)
        filler = numpy.full((lacking, *values.shape[1:]), self._pad_val).astype(values.dtype)
        padded = numpy.concatenate([values, filler])
        return as_ndarray(padded) if is_mxnet else padded


class BERTSentenceTransform:
    """One text or a pair as `[CLS] a [SEP] b [SEP]`: its ids, its length and its segment ids.

    `vocab` is the tokenizer's own by default. If it lacks those marks, bos and eos are used.
    """

    def __init__(
        self,
        tokenizer: Any,
        max_seq_length: int,
        vocab: Any = None,
        pad: bool = True,
        pair: bool = True,
    ) -> None:
        if isinstance(vocab, bool):  # Up to 0.8, `pad` and `pair` each came one place earlier.
            vocab, pad, pair = None, vocab, pad and pair
        vocab = tokenizer.vocab if vocab is None else vocab
        self._tokenizer, self._vocab = tokenizer, vocab
        self._max_seq_length, self._pad, self._pair = max_seq_length, pad, pair
        self._cls_token = getattr(
            vocab, "cls_token" if hasattr(vocab, "cls_token") else "bos_token"
        )
        self._sep_token = getattr(
            vocab, "sep_token" if hasattr(vocab, "sep_token") else "eos_token"
        )
        self._padding_token = vocab.padding_token

    def __call__(self, line: Sequence[str]) -> tuple[Any, Any, Any]:
        text = line[0]
        if self._pair and len(line) != 2:
            raise AssertionError(f"pair=True needs two texts, and there are {len(line)}.")
        first, second = self._truncate_pair(
            self._tokenizer(text), self._tokenizer(line[1]) if self._pair else []
        )
        opening = [self._cls_token, *first, self._sep_token]
        closing = [*second, self._sep_token] if second else []
        ids = self._vocab[opening + closing]
        length, segments = len(ids), [0] * len(opening) + [1] * len(closing)
        if self._pad:
            lacking = self._max_seq_length - length
            ids += [self._vocab[self._padding_token]] * lacking
            segments += [0] * lacking
        return (
            numpy.array(ids, "int32"),
            numpy.array(length, "int32"),
            numpy.array(segments, "int32"),
        )

    def _truncate_pair(self, first: list[Any], second: list[Any]) -> tuple[list[Any], list[Any]]:
        """The tokens that fit. The longer text is cut, or in a tie the second."""
        if not second:
            return first[: self._max_seq_length - 2], []
        room = self._max_seq_length - 3
        if room < 0:
            raise IndexError("a max_seq_length below 3 has no room for a pair's marks.")
        for_second = min(len(second), max(room // 2, room - len(first)))
        return first[: room - for_second], second[:for_second]
