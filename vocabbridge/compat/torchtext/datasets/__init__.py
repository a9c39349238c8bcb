"""`torchtext.datasets`, with the modules of every release. All of them read local files."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import TYPE_CHECKING, Any

from vocabbridge.compat.torchtext.datasets import nli, publications
from vocabbridge.compat.torchtext.datasets.classic_form import define_without_fields
from vocabbridge.compat.torchtext.datasets.imdb import IMDB
from vocabbridge.compat.torchtext.datasets.iwslt import IWSLT2016, IWSLT2017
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

AG_NEWS = define_without_fields("AG_NEWS")
AmazonReviewFull = define_without_fields("AmazonReviewFull")
AmazonReviewPolarity = define_without_fields("AmazonReviewPolarity")
DBpedia = define_without_fields("DBpedia")
SogouNews = define_without_fields("SogouNews")
SST2 = define_without_fields("SST2")
YahooAnswers = define_without_fields("YahooAnswers")
YelpReviewFull = define_without_fields("YelpReviewFull")
YelpReviewPolarity = define_without_fields("YelpReviewPolarity")
# These are not read, but a program that only lists one among its choices still runs.
BABI20 = define_without_fields("BABI20")
CC100 = define_without_fields("CC100")
CNNDM = define_without_fields("CNNDM")
CoLA = define_without_fields("CoLA")
EnWik9 = define_without_fields("EnWik9")
MNLI = define_without_fields("MNLI")
MRPC = define_without_fields("MRPC")
QNLI = define_without_fields("QNLI")
QQP = define_without_fields("QQP")
RTE = define_without_fields("RTE")
SQuAD1 = define_without_fields("SQuAD1")
SQuAD2 = define_without_fields("SQuAD2")
STSB = define_without_fields("STSB")
WNLI = define_without_fields("WNLI")

__all__ = [
    "AG_NEWS",
    "BABI20",
    "CC100",
    "CNNDM",
    "IMDB",
    "IWSLT",
    "IWSLT2016",
    "IWSLT2017",
    "MNLI",
    "MRPC",
    "QNLI",
    "QQP",
    "RTE",
    "SNLI",
    "SST",
    "SST2",
    "STSB",
    "TREC",
    "UDPOS",
    "WMT14",
    "WNLI",
    "XNLI",
    "AmazonReviewFull",
    "AmazonReviewPolarity",
    "CoLA",
    "CoNLL2000Chunking",
    "DBpedia",
    "EnWik9",
    "LanguageModelingDataset",
    "Multi30k",
    "MultiNLI",
    "PennTreebank",
    "SQuAD1",
    "SQuAD2",
    "SequenceTaggingDataset",
    "SogouNews",
    "TextClassificationDataset",
    "TranslationDataset",
    "WikiText2",
    "WikiText103",
    "YahooAnswers",
    "YelpReviewFull",
    "YelpReviewPolarity",
]

DATASETS = {name: globals()[name] for name in publications.PUBLICATIONS}
DATASETS |= {"IWSLT2016": IWSLT2016, "IWSLT2017": IWSLT2017}
URLS = {name: each.url for name, each in publications.PUBLICATIONS.items()}
MD5 = {name: each.md5 for name, each in publications.PUBLICATIONS.items()}
NUM_LINES = {name: each.num_lines for name, each in publications.PUBLICATIONS.items()}


def _later_module(name: str) -> dict[str, Any]:
    members = {name: globals()[name], "DATASET_NAME": name}
    if name in URLS:
        members.update(URL=URLS[name], MD5=MD5[name], NUM_LINES=NUM_LINES[name])
    if name == "IMDB":
        members.update(MAP_LABELS=publications.IMDB_LABELS)
    return members


_NOT_READ = "CC100 CNNDM CoLA EnWik9 MNLI MRPC QNLI QQP RTE SQuAD1 SQuAD2 STSB WNLI"
# From 0.9 each dataset had a module of its own. The last three are older.
_MADE_MODULES = {
    **{name.lower(): _later_module(name) for name in [*DATASETS, *_NOT_READ.split()]},
    "babi": {"BABI20": BABI20},
    "snli": {name: vars(nli)[name] for name in ("SNLI", "ParsedTextField", "ShiftReduceField")},
    "unsupervised_learning": {"EnWik9": EnWik9},
}
for _child, _members in _MADE_MODULES.items():
    _name = f"{__name__}.{_child}"
    globals()[_child] = sys.modules.setdefault(_name, module_from_spec(ModuleSpec(_name, None)))
    vars(sys.modules[_name]).update(_members)


if TYPE_CHECKING:  # The modules whose `URL` programs replace.
    multi30k: Any
    wikitext2: Any
    wikitext103: Any
