"""Parallel text: two files with a sentence on each line."""

# mypy: disable-error-code="override"

# Programs mend dead links by assigning to items of `urls`.
# ruff: noqa: RUF012

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from typing import Any

from vocabbridge.compat.torchtext.data.dataset import Dataset, read_splits
from vocabbridge.compat.torchtext.data.example import Example
from vocabbridge.compat.torchtext.data.shuffling import interleave_keys
from vocabbridge.compat.torchtext.datasets import iwslt
from vocabbridge.compat.torchtext.datasets.classic_form import Published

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

    @classmethod
    def _has_file(cls, folder: str, file: str) -> bool:
        # Parallel text is named without its languages, and each may be gzipped by itself.
        found = glob.glob(os.path.join(glob.escape(folder), f"{file}.*"))
        return bool(found) and all(os.path.exists(path.removesuffix(".gz")) for path in found)


class Multi30k(_PublishedPairs):
    name = "multi30k"
    urls = [
        "http://www.quest.dcs.shef.ac.uk/wmt16_files_mmt/training.tar.gz",
        "http://www.quest.dcs.shef.ac.uk/wmt16_files_mmt/validation.tar.gz",
        "http://www.quest.dcs.shef.ac.uk/wmt17_files_mmt/mmt_task1_test2016.tar.gz",
    ]
    _files = ("train", "val", "test2016")

    @classmethod
    def splits(
        cls, exts: Sequence[str], fields: Sequence[Any], *args: Any, **kwargs: Any
    ) -> tuple[Any, ...]:
        options = cls._split_options(args, kwargs)
        if options.get("path") is None:
            options["path"] = cls.download(options.get("root", ".data"))
        for name in _multi30k_names(options["test"]):
            if name and os.path.exists(os.path.join(options["path"], name + exts[0])):
                options["test"] = name
                break
        return super().splits(exts, fields, **options)

    @classmethod
    def _has_file(cls, folder: str, file: str) -> bool:
        has_file = super()._has_file
        return any(has_file(folder, name) for name in _multi30k_names(file))


def _multi30k_names(file: str) -> list[str]:
    """The copies that survive have other names for the test set of 2016."""
    return [file, "test_2016_flickr", "test"] if file == "test2016" else [file]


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

    @classmethod
    def download(cls, root: str, check: str | None = None) -> str:
        home = os.path.join(root, cls.name)
        return iwslt.prepare_folder([home], iwslt.ARCHIVE_2016, cls.dirname, cls.dirname)
