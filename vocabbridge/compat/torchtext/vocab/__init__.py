"""`torchtext.vocab` of both eras."""

from typing import TYPE_CHECKING

from vocabbridge.compat.torchtext.vocab.classic import _default_unk_index as _default_unk_index
from vocabbridge.compat.torchtext.vocab.vectors import (
    CharNGram,
    FastText,
    GloVe,
    Vectors,
    pretrained_aliases,
)
from vocabbridge.compat.torchtext.vocab.vocab_factory import build_vocab_from_iterator, vocab

if TYPE_CHECKING:
    from vocabbridge.compat.torchtext.vocab.vocab_factory import EitherVocab

    Vocab = EitherVocab
else:
    from vocabbridge.compat.torchtext.vocab.classic import Vocab

__all__ = [
    "CharNGram",
    "FastText",
    "GloVe",
    "Vectors",
    "Vocab",
    "build_vocab_from_iterator",
    "pretrained_aliases",
    "vocab",
]
