"""Datasets that are read whole from local text files."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

from vocabbridge.compat.gluonnlp.data.tokens import (
    Splitter,
    concat_sequence,
    line_splitter,
    whitespace_splitter,
)
from vocabbridge.compat.gluonnlp.mxnet.gluon import Dataset as Dataset
from vocabbridge.compat.gluonnlp.mxnet.gluon import SimpleDataset as SimpleDataset

__all__ = ["CorpusDataset", "TSVDataset", "TextLineDataset"]

_Split = Callable[[str], Iterable[str]]
_AT_TABS = Splitter("\t")


class TextLineDataset(SimpleDataset):
    """The lines of a file, stripped."""

    def __init__(self, filename: Any, encoding: str = "utf8") -> None:
        with open(filename, encoding=encoding) as file:
            super().__init__(list(map(str.strip, file)))


class TSVDataset(SimpleDataset):
    """The rows of one or more files, as lists of fields. Quotes have no meaning.

    `num_discard_samples` counts from the start of the first file only. With `allow_missing`, a
    row that lacks one of the `field_indices` is dropped, with a warning.
    """

    def __init__(
        self,
        filename: Any,
        encoding: str = "utf8",
        sample_splitter: _Split = line_splitter,
        field_separator: Callable[[str], Any] | None = _AT_TABS,
        num_discard_samples: int = 0,
        field_indices: Sequence[int] | None = None,
        allow_missing: bool = False,
    ) -> None:
        samples: list[Any] = []
        to_discard = max(num_discard_samples, 0)
        for path, texts in _sample_texts(filename, encoding, sample_splitter):
            kept: list[Any] = texts[to_discard:]
            to_discard -= len(texts) - len(kept)
            if field_separator:
                kept = list(map(field_separator, kept))
                if field_indices:
                    kept = _chosen_fields(kept, field_indices, allow_missing, path)
            samples += kept
        super().__init__(samples)


class CorpusDataset(SimpleDataset):
    """The samples of one or more files as lists of tokens or, with `flatten`, just the tokens."""

    def __init__(
        self,
        filename: Any,
        encoding: str = "utf8",
        flatten: bool = False,
        skip_empty: bool = True,
        sample_splitter: _Split = line_splitter,
        tokenizer: _Split | None = whitespace_splitter,
        bos: str | None = None,
        eos: str | None = None,
    ) -> None:
        files = _sample_texts(filename, encoding, sample_splitter)
        stripped = map(str.strip, chain.from_iterable(texts for _, texts in files))
        samples: list[Any] = list(filter(None, stripped) if skip_empty else stripped)
        if tokenizer:
            before, after = ([mark] if mark else [] for mark in (bos, eos))
            samples = [[*before, *tokenizer(text), *after] for text in samples]
        super().__init__(concat_sequence(samples) if tokenizer and flatten else samples)


def _sample_texts(
    filename: Any, encoding: str, split: _Split | None
) -> list[tuple[str, list[str]]]:
    if not split:
        raise AssertionError("a sample_splitter is needed.")
    files = []
    for path in filename if isinstance(filename, (list, tuple)) else [filename]:
        with open(os.path.expanduser(path), encoding=encoding) as file:
            files.append((file.name, list(split(file.read()))))
    return files


def _chosen_fields(
    rows: list[Any], indices: Sequence[int], allow_missing: bool, path: str
) -> list[list[Any]]:
    needed = max(index + 1 if index >= 0 else -index for index in indices)
    if short := [row for row in rows if len(row) < needed]:
        if not allow_missing:
            raise IndexError(
                f"{path} has a row with fewer than {needed} fields: {short[0]}. "
                "Pass allow_missing=True to drop such rows."
            )
        warnings.warn(f"{len(short)} incomplete samples in {path} were dropped.", stacklevel=3)
    return [[row[index] for index in indices] for row in rows if len(row) >= needed]
