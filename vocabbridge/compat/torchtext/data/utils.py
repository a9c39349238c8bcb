"""`torchtext.data.utils`, where programs and pickles look for these names."""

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


def dtype_to_attr(dtype: object) -> str:
    """A dtype's name in `torch`, which is how a Field's pickle holds it."""
    return str(dtype).removeprefix("torch.")
