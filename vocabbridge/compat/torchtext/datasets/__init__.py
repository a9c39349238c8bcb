"""`torchtext.datasets`: those that read local files, and an explanation for each of the others."""

from vocabbridge.compat.torchtext.datasets.imdb import IMDB
from vocabbridge.compat.torchtext.datasets.language_modeling import (
    LanguageModelingDataset,
    PennTreebank,
    WikiText2,
    WikiText103,
)
from vocabbridge.compat.torchtext.datasets.published import DOWNLOAD_ONLY
from vocabbridge.compat.torchtext.datasets.sequence_tagging import (
    UDPOS,
    CoNLL2000Chunking,
    SequenceTaggingDataset,
)
from vocabbridge.compat.torchtext.datasets.translation import (
    IWSLT,
    WMT14,
    Multi30k,
    TranslationDataset,
)

__all__ = [
    "IMDB",
    "IWSLT",
    "UDPOS",
    "WMT14",
    "CoNLL2000Chunking",
    "LanguageModelingDataset",
    "Multi30k",
    "PennTreebank",
    "SequenceTaggingDataset",
    "TranslationDataset",
    "WikiText2",
    "WikiText103",
]

# These can be imported, so that a program that only lists one among its choices still runs.
globals().update(DOWNLOAD_ONLY)
