"""Film reviews: one in each file, in the folders `pos` and `neg`."""

from __future__ import annotations

import glob
import os
from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.datasets.classic_form import LabelledTexts, list_urls

__all__ = ["IMDB"]


class _Reviews(Dataset):
    def __init__(self, path: str, text_field: Any, label_field: Any, **kwargs: Any) -> None:
        fields = [("text", text_field), ("label", label_field)]
        os.stat(path)  # A folder that is missing must not pass for an empty one.
        # In the folder's own order, not sorted, since torchtext's splits and shuffles follow it.
        examples = [
            Example.fromlist([_first_line(file), label], fields)
            for label in ("pos", "neg")
            for file in glob.glob(os.path.join(path, label, "*.txt"))
        ]
        super().__init__(examples, fields, **kwargs)


def _first_line(path: str) -> str:
    with open(path, encoding="utf-8") as lines:
        return lines.readline()


class IMDB(LabelledTexts, _Reviews):
    name = "imdb"
    dirname = "aclImdb"
    urls = list_urls("IMDB")
    _files = ("train", None, "test")
