"""Corpus BLEU, with torchtext's rounding."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Sequence
from functools import reduce

import torch

from vocabbridge.compat.torchtext.data.tokenizers import ngrams_iterator

Sentence = Sequence[str]


def bleu_score(
    candidate_corpus: Sequence[Sentence],
    references_corpus: Sequence[Sequence[Sentence]],
    max_n: int = 4,
    weights: Sequence[float] = (0.25, 0.25, 0.25, 0.25),
) -> float:
    """The score from 0 to 1 of tokenized translations, each against its own references."""
    if max_n < 1 or len(weights) != max_n:
        raise AssertionError(f"max_n={max_n} must be positive, with as many weights.")
    if len(candidate_corpus) != len(references_corpus):
        raise AssertionError("each candidate needs one list of references.")
    matched = [0] * max_n
    reference_length = 0
    for candidate, references in zip(candidate_corpus, references_corpus):
        reference_length += _nearest(len(candidate), [len(each) for each in references])
        for ngram, count in _matches(candidate, references, max_n).items():
            matched[ngram.count(" ")] += count
    if not all(matched):
        return 0.0
    lengths = [len(candidate) for candidate in candidate_corpus]
    proposed = [sum(max(length - order, 0) for length in lengths) for order in range(max_n)]
    brevity = math.exp(min(0, 1 - reference_length / sum(lengths)))
    # In single precision and summed from the left, so that a printed score has the same digits.
    precisions = torch.Tensor(matched) / torch.Tensor(proposed)
    mean = reduce(operator.add, precisions.log() * torch.tensor(weights)).exp()
    return brevity * float(mean)


def _nearest(length: int, lengths: list[int]) -> int:
    return min(lengths, key=lambda other: abs(other - length))


def _matches(candidate: Sentence, references: Sequence[Sentence], max_n: int) -> Counter[str]:
    """The candidate's n-grams, each counted no more often than some one reference has it."""
    own, *others = (Counter(ngrams_iterator(each, max_n)) for each in (candidate, *references))
    return own & reduce(operator.or_, others)
