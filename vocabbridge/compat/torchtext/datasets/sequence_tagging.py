"""Tagged text: a word and its tags on each line, and an empty line after each sentence."""

# mypy: disable-error-code="override"

from __future__ import annotations

import random
from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.datasets.classic_form import Published, list_urls
from vocabbridge.compat.torchtext.datasets.publications import read_tagged_sentences

__all__ = ["UDPOS", "CoNLL2000Chunking", "SequenceTaggingDataset"]


class SequenceTaggingDataset(Dataset):
    def __init__(
        self, path: str, fields: Any, encoding: str = "utf-8", separator: str = "\t", **kwargs: Any
    ) -> None:
        sentences = read_tagged_sentences(path, separator, encoding)
        examples = [Example.fromlist(columns, fields) for columns in sentences]
        super().__init__(examples, fields, **kwargs)

    @staticmethod
    def sort_key(example: Any) -> int:
        """The length of the column whose name sorts first."""
        columns = vars(example)
        return len(columns[min(columns)]) if columns else 0


class UDPOS(Published, SequenceTaggingDataset):
    name = "udpos"
    dirname = "en-ud-v2"
    urls = list_urls("UDPOS")
    _files = ("en-ud-tag.v2.train.txt", "en-ud-tag.v2.dev.txt", "en-ud-tag.v2.test.txt")

    @classmethod
    def splits(cls, fields: Any, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        return super().splits(fields=fields, **cls._split_options(args, kwargs))


class CoNLL2000Chunking(Published, SequenceTaggingDataset):
    name = "conll2000"
    urls = list_urls("CoNLL2000Chunking")
    _files = ("train.txt", None, "test.txt")

    @classmethod
    def splits(
        cls, fields: Any, *args: Any, validation_frac: float = 0.1, **kwargs: Any
    ) -> tuple[Any, ...]:
        """It has no validation file, so a fixed share of the training file is set aside."""
        options = cls._split_options(args, kwargs)
        whole, test = super().splits(fields=fields, separator=" ", **options)
        return (*whole.split(1 - validation_frac, random_state=random.Random(0).getstate()), test)
