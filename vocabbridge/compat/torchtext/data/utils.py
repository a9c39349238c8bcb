"""`torchtext.data.utils`, where programs and pickles look for these names."""

from vocabbridge.compat.torchtext.data.field import dtype_to_attr
from vocabbridge.compat.torchtext.data.shuffling import RandomShuffler, interleave_keys
from vocabbridge.compat.torchtext.data.tokenizers import (
    _basic_english_normalize,
    _spacy_tokenize,
    _split_tokenizer,
    get_tokenizer,
    is_tokenizer_serializable,
    ngrams_iterator,
)

__all__ = [
    "RandomShuffler",
    "_basic_english_normalize",
    "_spacy_tokenize",
    "_split_tokenizer",
    "dtype_to_attr",
    "get_tokenizer",
    "interleave_keys",
    "is_tokenizer_serializable",
    "ngrams_iterator",
]
