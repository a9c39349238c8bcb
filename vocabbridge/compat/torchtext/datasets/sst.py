"""The Stanford Sentiment Treebank: on each line a tree, with a score from 0 to 4 at each node."""

# Programs mend dead links by assigning to items of `urls`.
# ruff: noqa: RUF012

from __future__ import annotations

import os
from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.data.pipeline import Pipeline
from vocabbridge.compat.torchtext.datasets.classic_form import LabelledTexts

__all__ = ["SST"]

_COARSE = {"0": "negative", "1": "negative", "2": "neutral", "3": "positive", "4": "positive"}
_FINE = {**_COARSE, "0": "very negative", "4": "very positive"}


class _Trees(Dataset):
    def __init__(
        self,
        path: str,
        text_field: Any,
        label_field: Any,
        subtrees: bool = False,
        fine_grained: bool = False,
        **kwargs: Any,
    ) -> None:
        label_field.preprocessing = Pipeline((_FINE if fine_grained else _COARSE).__getitem__)
        fields = [("text", text_field), ("label", label_field)]
        with open(os.path.expanduser(path), encoding="utf-8-sig") as lines:
            trees: list[Any] = [
                Example.fromtree(line, fields, subtrees) for line in lines if line.strip()
            ]
        examples = [node for tree in trees for node in tree] if subtrees else trees
        super().__init__(examples, fields, **kwargs)


class SST(LabelledTexts, _Trees):
    name = "sst"
    dirname = "trees"
    urls = ["http://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip"]
    _files = ("train.txt", "dev.txt", "test.txt")

    @classmethod
    def splits(  # type: ignore[override]
        cls,
        text_field: Any,
        label_field: Any,
        root: str = ".data",
        train: str | None = "train.txt",
        validation: str | None = "dev.txt",
        test: str | None = "test.txt",
        train_subtrees: bool = False,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        read, shared = super().splits, (text_field, label_field, root)
        first = read(*shared, train, None, None, subtrees=train_subtrees, **kwargs)
        return (*first, *read(*shared, None, validation, test, **kwargs))
