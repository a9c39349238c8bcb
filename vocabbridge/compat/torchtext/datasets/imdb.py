"""Film reviews: one in each file, in the folders `pos` and `neg`."""

# mypy: disable-error-code="override"

from __future__ import annotations

import glob
import os
from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.data.field import Field
from vocabbridge.compat.torchtext.data.iterator import BucketIterator
from vocabbridge.compat.torchtext.datasets.published import Published

__all__ = ["IMDB"]


class _Reviews(Dataset):
    def __init__(self, path: str, text_field: Any, label_field: Any, **kwargs: Any) -> None:
        fields = [("text", text_field), ("label", label_field)]
        # In the folder's own order, not sorted, since torchtext's splits and shuffles follow it.
        examples = [
            Example.fromlist([_first_line(file), label], fields)
            for label in ("pos", "neg")
            for file in glob.glob(os.path.join(path, label, "*.txt"))
        ]
        super().__init__(examples, fields, **kwargs)

    @staticmethod
    def sort_key(ex: Any) -> int:
        return len(ex.text)


def _first_line(path: str) -> str:
    with open(path, encoding="utf-8") as lines:
        return lines.readline()


class IMDB(Published, _Reviews):
    name = "imdb"
    dirname = "aclImdb"
    _files = ("train", None, "test")

    @classmethod
    def splits(
        cls, text_field: Any, label_field: Any, *args: Any, **kwargs: Any
    ) -> tuple[Any, ...]:
        options = cls._split_options(args, kwargs)
        return super().splits(text_field=text_field, label_field=label_field, **options)

    @classmethod
    def iters(
        cls,
        batch_size: int = 32,
        device: Any = 0,
        root: str = ".data",
        vectors: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Iterators over the two parts, with default fields."""
        text, label = Field(), Field(sequential=False)
        parts = cls.splits(text, label, root=root, **kwargs)
        text.build_vocab(parts[0], vectors=vectors)
        label.build_vocab(parts[0])
        return BucketIterator.splits(parts, batch_size=batch_size, device=device)
