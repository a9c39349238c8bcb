"""`torchtext.datasets`, with the modules of every release. All of them read local files."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any

from vocabbridge.compat.torchtext.datasets import nli, publications, published
from vocabbridge.compat.torchtext.datasets.imdb import IMDB
from vocabbridge.compat.torchtext.datasets.language_modeling import (
    LanguageModelingDataset,
    PennTreebank,
    WikiText2,
    WikiText103,
)
from vocabbridge.compat.torchtext.datasets.nli import SNLI, XNLI, MultiNLI
from vocabbridge.compat.torchtext.datasets.sequence_tagging import (
    UDPOS,
    CoNLL2000Chunking,
    SequenceTaggingDataset,
)
from vocabbridge.compat.torchtext.datasets.sst import SST
from vocabbridge.compat.torchtext.datasets.text_classification import TextClassificationDataset
from vocabbridge.compat.torchtext.datasets.translation import (
    IWSLT,
    WMT14,
    Multi30k,
    TranslationDataset,
)
from vocabbridge.compat.torchtext.datasets.trec import TREC

globals().update(published.WITHOUT_FIELDS)

__all__ = [
    "IMDB",
    "IWSLT",
    "SNLI",
    "SST",
    "TREC",
    "UDPOS",
    "WMT14",
    "XNLI",
    "CoNLL2000Chunking",
    "LanguageModelingDataset",
    "Multi30k",
    "MultiNLI",
    "PennTreebank",
    "SequenceTaggingDataset",
    "TextClassificationDataset",
    "TranslationDataset",
    "WikiText2",
    "WikiText103",
]
__all__ += published.WITHOUT_FIELDS

DATASETS = {name: globals()[name] for name in publications.PUBLICATIONS}
URLS = {name: each.url for name, each in publications.PUBLICATIONS.items()}
MD5 = {name: each.md5 for name, each in publications.PUBLICATIONS.items()}
NUM_LINES = {name: each.num_lines for name, each in publications.PUBLICATIONS.items()}


def _later_module(name: str) -> dict[str, Any]:
    members = {name: globals()[name], "DATASET_NAME": name}
    if name in DATASETS:
        members.update(URL=URLS[name], MD5=MD5[name], NUM_LINES=NUM_LINES[name])
    if name == "IMDB":
        members.update(MAP_LABELS=publications.IMDB_LABELS)
    return members


# From 0.9 each dataset had a module of its own. The last three are older.
_MADE_MODULES = {
    **{
        name.lower(): _later_module(name)
        for name in [*DATASETS, *published.WITHOUT_FIELDS]
        if name != "BABI20"
    },
    "babi": {"BABI20": globals()["BABI20"]},
    "snli": {name: vars(nli)[name] for name in ("SNLI", "ParsedTextField", "ShiftReduceField")},
    "unsupervised_learning": {"EnWik9": globals()["EnWik9"]},
}
for _child, _members in _MADE_MODULES.items():
    _name = f"{__name__}.{_child}"
    globals()[_child] = sys.modules.setdefault(_name, module_from_spec(ModuleSpec(_name, None)))
    vars(sys.modules[_name]).update(_members)
