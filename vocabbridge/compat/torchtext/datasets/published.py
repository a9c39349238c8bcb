"""Datasets that torchtext knew by name and downloaded."""

from __future__ import annotations

from typing import Any, NoReturn

from vocabbridge.compat.torchtext.data.dataset import Dataset
from vocabbridge.compat.torchtext.errors import DataError


def _refuse(cls: type, *args: Any, **kwargs: Any) -> NoReturn:
    raise DataError(
        f"torchtext.datasets.{cls.__name__} downloads its data, and vocabbridge downloads nothing.",
        "fetch the files yourself, and read them with TabularDataset or into a list of tuples.",
    )


class Published(Dataset):
    """A named dataset whose `splits` reads the folder that torchtext unpacked it into."""

    name: str
    dirname = ""
    # The usual training, validation and test files.
    _files: tuple[str | None, str | None, str | None]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # From 0.9 the name was a function of `root` and `split`, which takes no field.
        given = [*args, *kwargs.values()]
        if "split" in kwargs or not any(map(_holds_a_field, given)):
            _refuse(type(self))
        super().__init__(*args, **kwargs)

    @classmethod
    def _split_options(cls, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The arguments that follow the fields in a call of `splits`, with the usual files."""
        usual = dict(zip(("train", "validation", "test"), cls._files))
        by_place = ["root", *(part for part, file in usual.items() if file is not None)]
        return {**usual, **dict(zip(by_place, args)), **kwargs}


def _holds_a_field(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_holds_a_field, value))
    return hasattr(value, "preprocess")


class _DownloadOnly(Dataset):
    __new__ = _refuse
    splits: Any = classmethod(_refuse)
    iters = splits


_NAMES = """
    AG_NEWS AmazonReviewFull AmazonReviewPolarity BABI20 CC100 CNNDM CoLA DBpedia EnWik9 IWSLT2016
    IWSLT2017 MNLI MRPC MultiNLI QNLI QQP RTE SNLI SQuAD1 SQuAD2 SST SST2 STSB SogouNews TREC WNLI
    XNLI YahooAnswers YelpReviewFull YelpReviewPolarity
"""
DOWNLOAD_ONLY = {name: type(name, (_DownloadOnly,), {}) for name in _NAMES.split()}
