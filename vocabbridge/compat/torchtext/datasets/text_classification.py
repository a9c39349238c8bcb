"""The classification sets as 0.4 to 0.8 gave them: rows of a label from 0 and a tensor of ids."""

# mypy: allow-subclassing-any

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

import torch.utils.data

from vocabbridge.compat.errors import ask_for_release
from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.data.tokenizers import get_tokenizer, ngrams_iterator
from vocabbridge.compat.torchtext.datasets import publications
from vocabbridge.compat.torchtext.files import DRIVE, not_downloaded, unpack_until
from vocabbridge.compat.torchtext.vocab import classic

_POLARITIES = "Negative polarity,Positive polarity"
_SCORES = "score 1,score 2,score 3,score 4,score 5"
_LABEL_NAMES = {
    "AG_NEWS": "World,Sports,Business,Sci/Tech",
    "SogouNews": "Sports,Finance,Entertainment,Automobile,Technology",
    "DBpedia": "Company,EducationalInstitution,Artist,Athlete,OfficeHolder,MeanOfTransportation,"
    "Building,NaturalPlace,Village,Animal,Plant,Album,Film,WrittenWork",
    "YelpReviewPolarity": _POLARITIES,
    "YelpReviewFull": _SCORES,
    "YahooAnswers": "Society & Culture,Science & Mathematics,Health,Education & Reference,"
    "Computers & Internet,Sports,Business & Finance,Entertainment & Music,"
    "Family & Relationships,Politics & Government",
    "AmazonReviewPolarity": _POLARITIES,
    "AmazonReviewFull": _SCORES,
}
URLS = {name: publications.PUBLICATIONS[name].url for name in _LABEL_NAMES}
URLS["AG_NEWS"] = DRIVE + "UDNpeUdjb0wxRms"


class TextClassificationDataset(torch.utils.data.Dataset):
    def __init__(self, vocab: Any, data: Any, labels: Any) -> None:
        self._vocab, self._data, self._labels = vocab, data, labels

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, i: Any) -> Any:
        return self._data[i]

    def __iter__(self) -> Iterator[Any]:
        yield from self._data

    def get_labels(self) -> Any:
        return self._labels

    def get_vocab(self) -> Any:
        return self._vocab


# Programs with CSV files of their own import the next two, private as they were.
def _csv_iterator(data_path: str, ngrams: int, yield_cls: bool = False) -> Iterator[Any]:
    split_words = get_tokenizer("basic_english")
    for label, text in publications.read_labelled_texts(data_path):
        grams = ngrams_iterator(split_words(text), ngrams)
        yield (label - 1, grams) if yield_cls else grams


def _create_data_from_iterator(vocab: Any, iterator: Any, include_unk: bool) -> tuple[Any, Any]:
    # torchtext kept the unknown words whatever `include_unk` said.
    rows = [(label, torch.tensor([vocab[gram] for gram in grams])) for label, grams in iterator]
    return rows, {label for label, _ in rows}


def _setup_datasets(
    dataset_name: str,
    root: str = ".data",
    ngrams: int | None = None,
    vocab: Any = None,
    include_unk: bool = False,
) -> tuple[TextClassificationDataset, ...]:
    if ngrams is None:
        ngrams = 2 if releases.before(5) else 1
    paths = [_path(dataset_name, split, os.fspath(root)) for split in ("train", "test")]
    if vocab is None:
        vocab = classic.build_vocab_from_iterator(_csv_iterator(paths[0], ngrams))
    elif not isinstance(vocab, classic.Vocab):
        raise TypeError("vocab must be a torchtext.vocab.Vocab.")
    rows = (_csv_iterator(path, ngrams, yield_cls=True) for path in paths)
    train, test = (
        TextClassificationDataset(vocab, *_create_data_from_iterator(vocab, each, include_unk))
        for each in rows
    )
    if train.get_labels() != test.get_labels():
        raise ValueError(f"{paths[0]} and {paths[1]} do not have the same labels.")
    return train, test


def _path(name: str, split: str, root: str) -> str:
    publication = publications.PUBLICATIONS[name]
    path = os.path.join(root, publication.files[-1].format(split))
    archive = os.path.join(root, str(publication.archive))
    downloads = {archive: str(URLS[name])}
    unpack_until(lambda: os.path.exists(path), root, downloads, is_shared=True)
    if not os.path.exists(path):
        raise not_downloaded(path, downloads)
    return path


def _function(name: str) -> Callable[..., Any]:
    def read(*args: Any, **kwargs: Any) -> Any:
        return _setup_datasets(name, *args, **kwargs)

    read.__name__ = read.__qualname__ = name
    return read


DATASETS = {name: _function(name) for name in _LABEL_NAMES}
globals().update(DATASETS)


def number_labels(first: int) -> dict[str, dict[int, str]]:
    return {name: dict(enumerate(text.split(","), first)) for name, text in _LABEL_NAMES.items()}


def __getattr__(name: str) -> Any:
    if name != "LABELS":
        raise AttributeError(f"torchtext.datasets.text_classification has no {name}.")
    if not releases.is_named():
        what = "text_classification.LABELS counted from 1 up to torchtext 0.6, and from 0 after it"
        raise ask_for_release(what, "0.6", "0.8")
    return number_labels(1 if releases.before(7) else 0)
