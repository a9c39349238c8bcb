"""Parallel text: two files with a sentence on each line."""

# mypy: disable-error-code="override"

# Programs mend dead links by assigning to items of `urls`.
# ruff: noqa: RUF012

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset, read_splits
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.data.shuffling import interleave_keys
from vocabbridge.compat.torchtext.datasets.published import Published

__all__ = ["IWSLT", "WMT14", "Multi30k", "TranslationDataset"]


class TranslationDataset(Dataset):
    """The files `path` + each of `exts`, as `src` and `trg`. A pair with an empty side is left."""

    def __init__(
        self, path: str, exts: Sequence[str], fields: Sequence[Any], **kwargs: Any
    ) -> None:
        if not isinstance(fields[0], (tuple, list)):
            fields = list(zip(("src", "trg"), fields))
        source, target = (os.path.expanduser(path + ending) for ending in exts)
        with open(source, encoding="utf-8") as left, open(target, encoding="utf-8") as right:
            pairs = filter(all, zip(map(str.strip, left), map(str.strip, right)))
            examples = [Example.fromlist(list(pair), fields) for pair in pairs]
        super().__init__(examples, fields, **kwargs)

    @staticmethod
    def sort_key(ex: Any) -> int:
        return interleave_keys(len(ex.src), len(ex.trg))

    @classmethod
    def splits(
        cls,
        exts: Sequence[str],
        fields: Sequence[Any],
        path: str | None = None,
        root: str = ".data",
        train: str | None = "train",
        validation: str | None = "val",
        test: str | None = "test",
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        return read_splits(cls, path, root, [train, validation, test], exts, fields, **kwargs)


class _PublishedPairs(Published, TranslationDataset):
    @classmethod
    def splits(
        cls, exts: Sequence[str], fields: Sequence[Any], *args: Any, **kwargs: Any
    ) -> tuple[Any, ...]:
        return super().splits(exts, fields, **cls._split_options(args, kwargs))


class Multi30k(_PublishedPairs):
    name = "multi30k"
    urls = [
        "http://www.quest.dcs.shef.ac.uk/wmt16_files_mmt/training.tar.gz",
        "http://www.quest.dcs.shef.ac.uk/wmt16_files_mmt/validation.tar.gz",
        "http://www.quest.dcs.shef.ac.uk/wmt17_files_mmt/mmt_task1_test2016.tar.gz",
    ]
    _files = ("train", "val", "test2016")


class WMT14(_PublishedPairs):
    name = "wmt14"
    urls = [
        (
            "https://drive.google.com/uc?export=download&id=0B_bZck-ksdkpM25jRUN2X2UxMm8",
            "wmt16_en_de.tar.gz",
        )
    ]
    _files = (
        "train.tok.clean.bpe.32000",
        "newstest2013.tok.bpe.32000",
        "newstest2014.tok.bpe.32000",
    )


class IWSLT(_PublishedPairs):
    """Reads the plain text that torchtext made from the XML the first time that it ran."""

    name = "iwslt"
    _files = ("train", "IWSLT16.TED.tst2013", "IWSLT16.TED.tst2014")

    @classmethod
    def splits(
        cls, exts: Sequence[str], fields: Sequence[Any], *args: Any, **kwargs: Any
    ) -> tuple[Any, ...]:
        options = cls._split_options(args, kwargs)
        cls.dirname = "-".join(ending[1:] for ending in exts)
        for part in ("train", "validation", "test"):
            options[part] = options[part] and f"{options[part]}.{cls.dirname}"
        return super().splits(exts, fields, **options)
