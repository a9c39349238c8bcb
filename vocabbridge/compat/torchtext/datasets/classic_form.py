"""`NAME.splits(fields)`: the datasets that torchtext knew by name and downloaded."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NoReturn

from vocabbridge.compat.errors import DataError
from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.data.field import Field
from vocabbridge.compat.torchtext.data.iterator import BucketIterator
from vocabbridge.compat.torchtext.datasets import text_classification
from vocabbridge.compat.torchtext.datasets.later_form import open_splits
from vocabbridge.compat.torchtext.datasets.publications import PUBLICATIONS
from vocabbridge.compat.torchtext.files import not_downloaded, unpack_until

_PARTS = ("train", "validation", "test")


def list_urls(name: str) -> list[str]:
    """The `urls` of a class whose files stayed where they were for the later form."""
    url, splits = PUBLICATIONS[name].url, PUBLICATIONS[name].num_lines
    return [url] if isinstance(url, str) else [url[split] for split in splits]


class _EitherForm(type):
    """Up to 0.8 a name was a class that takes fields. From 0.9 it was a function of a split.

    `__new__` cannot choose: pickle calls it with no arguments, as a program may the function.
    """

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        name = cls.__name__
        is_ours = cls.__module__.startswith(("torchtext.", __package__))
        if not is_ours or name not in PUBLICATIONS or _holds_a_field([args, [*kwargs.values()]]):
            return super().__call__(*args, **kwargs)
        if name in text_classification.DATASETS and _asks_for_ids(args, kwargs):
            return text_classification.DATASETS[name](*args, **kwargs)
        return open_splits(name, *args, **kwargs)


def _holds_a_field(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_holds_a_field, value))
    return hasattr(value, "preprocess")


def _asks_for_ids(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether this is a call of `text_classification`'s function, which had the name up to 0.8."""
    if releases.is_named():
        return releases.before(9)
    has_ngrams = len(args) > 1 and isinstance(args[1], int)
    return has_ngrams or not kwargs.keys().isdisjoint({"ngrams", "vocab", "include_unk"})


class Published(Dataset, metaclass=_EitherForm):
    """A named dataset whose `splits` reads the folder that torchtext unpacked it into."""

    name: str
    dirname = ""
    # The usual training, validation and test files.
    _files: tuple[str | None, str | None, str | None]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().__init__(*args, **kwargs)
        except FileNotFoundError as error:
            if not self.urls or error.filename is None:
                raise
            home = os.path.dirname(error.filename)
            if self.dirname and os.path.basename(home) == self.dirname:
                home = os.path.dirname(home)
            raise not_downloaded(error.filename, self._downloads(home)) from None

    @classmethod
    def download(cls, root: str, check: str | None = None) -> str:
        """The dataset's folder. The archives in `root/name` are unpacked if need be."""
        home = os.path.join(root, cls.name)
        folder = os.path.join(home, cls.dirname)
        if cls.urls and not os.path.isdir(home):
            raise not_downloaded(os.path.normpath(folder), cls._downloads(home))
        usual = [file for file in cls._files if file]
        unpack_until(
            lambda: all(cls._has_file(folder, file) for file in usual), home, cls._downloads(home)
        )
        return super().download(root, check)

    @classmethod
    def _has_file(cls, folder: str, file: str) -> bool:
        return os.path.exists(os.path.join(folder, file))

    @classmethod
    def _downloads(cls, home: str) -> dict[str, str]:
        """The place of each of the publisher's files, and its address."""
        pairs = (
            url if isinstance(url, tuple) else (url, os.path.basename(url)) for url in cls.urls
        )
        return {os.path.join(home, file): url for url, file in pairs}

    @classmethod
    def _split_options(cls, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The arguments that follow the fields in a call of `splits`, with the usual files."""
        usual = dict(zip(_PARTS, cls._files))
        by_place = ["root", *(part for part, file in usual.items() if file is not None)]
        return {**usual, **dict(zip(by_place, args)), **kwargs}


class LabelledTexts(Published):
    """A named dataset whose examples have a `text` and a `label`."""

    @staticmethod
    def sort_key(ex: Any) -> int:
        return len(ex.text)

    @classmethod
    def splits(  # type: ignore[override]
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
        """Iterators over the parts, with default fields."""
        text, label = Field(), Field(sequential=False)
        parts = cls.splits(text, label, root=root, **kwargs)
        text.build_vocab(parts[0], vectors=vectors)
        label.build_vocab(parts[0])
        return BucketIterator.splits(parts, batch_size=batch_size, device=device)


def _refuse(cls: type, *args: Any, **kwargs: Any) -> NoReturn:
    raise DataError(
        f"torchtext.datasets.{cls.__name__} has no such form in the stand-in, and vocabbridge "
        "downloads nothing.",
        "fetch the files yourself, and read them with TabularDataset or into a list of tuples.",
    )


class _WithoutFields(Dataset, metaclass=_EitherForm):
    __new__ = _refuse
    splits: Any = classmethod(_refuse)
    iters = splits


def define_without_fields(name: str) -> Callable[..., Any]:
    """A dataset that never took fields. Calling one that has no publication gives an error."""
    return _EitherForm(name, (_WithoutFields,), {"__module__": __package__})
