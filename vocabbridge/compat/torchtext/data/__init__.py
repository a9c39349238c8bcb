"""`torchtext.data`: the classic classes, and the functions of both eras."""

from vocabbridge.compat.missing_names import make_placeholder_classes
from vocabbridge.compat.torchtext.data import utils as utils
from vocabbridge.compat.torchtext.data.batch import Batch
from vocabbridge.compat.torchtext.data.dataset import Dataset, TabularDataset
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.data.field import (
    Field,
    LabelField,
    NestedField,
    RawField,
    ReversibleField,
)
from vocabbridge.compat.torchtext.data.functional import (
    custom_replace,
    filter_wikipedia_xml,
    generate_sp_model,
    load_sp_model,
    numericalize_tokens_from_iterator,
    sentencepiece_numericalizer,
    sentencepiece_tokenizer,
    simple_space_split,
    to_map_style_dataset,
)
from vocabbridge.compat.torchtext.data.iterator import (
    BPTTIterator,
    BucketIterator,
    Iterator,
    batch,
    pool,
)
from vocabbridge.compat.torchtext.data.metrics import bleu_score
from vocabbridge.compat.torchtext.data.pipeline import Pipeline
from vocabbridge.compat.torchtext.data.shuffling import interleave_keys
from vocabbridge.compat.torchtext.data.tokenizers import get_tokenizer

__all__ = [
    "BPTTIterator",
    "Batch",
    "BucketIterator",
    "Dataset",
    "Example",
    "Field",
    "Iterator",
    "LabelField",
    "NestedField",
    "Pipeline",
    "RawField",
    "ReversibleField",
    "TabularDataset",
    "batch",
    "bleu_score",
    "custom_replace",
    "filter_wikipedia_xml",
    "generate_sp_model",
    "get_tokenizer",
    "interleave_keys",
    "load_sp_model",
    "numericalize_tokens_from_iterator",
    "pool",
    "sentencepiece_numericalizer",
    "sentencepiece_tokenizer",
    "simple_space_split",
    "to_map_style_dataset",
]

globals().update(make_placeholder_classes("torchtext.data", "SubwordField"))
