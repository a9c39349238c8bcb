"""Examples together with the fields that made them."""

# mypy: allow-subclassing-any

from __future__ import annotations

import csv
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from itertools import chain, islice
from typing import Any

import torch.utils.data

from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.data.example import Example, named_fields
from vocabbridge.compat.torchtext.data.shuffling import (
    RandomShuffler,
    check_split_ratio,
    rationed_split,
    stratify,
)
from vocabbridge.compat.torchtext.files import (
    download_from_url,
    extract_archive,
    not_downloaded,
    unicode_csv_reader,
)

# What torchtext gives as the length of a stream of examples.
_UNKNOWN_LENGTH = 2**32
_DIALECTS: dict[str, dict[str, str]] = {"csv": {}, "tsv": {"delimiter": "\t"}}


class Dataset(torch.utils.data.Dataset):
    """`dataset.NAME` runs through the column of the field that has that name."""

    sort_key: Any = None
    urls: Any = ()

    def __init__(
        self, examples: Any, fields: Any, filter_pred: Callable[[Any], Any] | None = None
    ) -> None:
        if filter_pred is not None:
            kept = filter(filter_pred, examples)
            examples = list(kept) if isinstance(examples, list) else kept
        self.examples = examples
        self.fields = dict(fields)
        # A column that feeds several fields is listed as (names, fields). They go last.
        for names in [key for key in self.fields if isinstance(key, tuple)]:
            self.fields.update(zip(names, self.fields.pop(names)))

    def __len__(self) -> int:
        return len(self.examples) if isinstance(self.examples, Sized) else _UNKNOWN_LENGTH

    def __getitem__(self, i: Any) -> Any:
        return self.examples[i]

    def __iter__(self) -> Iterator[Any]:
        yield from self.examples

    def __getattr__(self, attr: str) -> Any:
        # torchtext answers every name, which today's pickle and DataLoader take for a hook.
        if attr.startswith("__"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {attr!r}")
        return _column(self, attr)

    @classmethod
    def splits(
        cls,
        path: str | None = None,
        root: str = ".data",
        train: str | None = None,
        validation: str | None = None,
        test: str | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """One dataset for each file that is named, in the folder `path`."""
        return read_splits(cls, path, root, [train, validation, test], **kwargs)

    @classmethod
    def download(cls, root: str, check: str | None = None) -> str:
        """The dataset's folder. Unless `check` exists, the files of `urls` are unpacked first.

        They must have been fetched already, into the folder `root/name`.
        """
        home = os.path.join(root, cls.name)
        folder = os.path.join(home, cls.dirname)
        if os.path.isdir(home if check is None else check):
            return folder
        if not cls.urls:
            raise not_downloaded(os.path.normpath(folder), {})
        for entry in cls.urls:
            url, file = entry if isinstance(entry, tuple) else (entry, os.path.basename(entry))
            path = download_from_url(url, os.path.join(home, file))
            if path.endswith((".zip", ".tgz", ".gz")):
                extract_archive(path, home, overwrite=True)
        return folder

    def split(
        self,
        split_ratio: float | list[float] = 0.7,
        stratified: bool = False,
        strata_field: str = "label",
        random_state: Any = None,
    ) -> tuple[Dataset, ...]:
        """The training, validation and test parts, without any that is empty.

        As in torchtext, three ratios are in another order: training, test, validation.
        """
        first, second, third = check_split_ratio(split_ratio)
        if stratified and strata_field not in self.fields:
            raise ValueError(f"strata_field is {strata_field!r}, and no field has that name.")
        shuffler = RandomShuffler(random_state)
        groups = stratify(self.examples, strata_field) if stratified else [self.examples]
        drawn = [rationed_split(group, first, second, third, shuffler) for group in groups]
        joined = ([example for each in drawn for example in each[place]] for place in (0, 2, 1))
        parts = [Dataset(examples, self.fields) for examples in joined if examples]
        if self.sort_key:
            for part in parts:
                part.sort_key = self.sort_key
        return tuple(parts)

    def filter_examples(self, field_names: Iterable[str]) -> None:
        """Take the words that a field's vocabulary lacks out of that field's column."""
        for name in field_names:
            known = self.fields[name].vocab.stoi
            for example in self.examples:
                setattr(example, name, [word for word in getattr(example, name) if word in known])


def _column(dataset: Dataset, name: str) -> Iterator[Any]:
    if name in dataset.fields:
        for example in dataset.examples:
            yield getattr(example, name)


def read_splits(
    kind: Any, path: str | None, root: str, names: list[str | None], /, *args: Any, **kwargs: Any
) -> tuple[Any, ...]:
    folder = kind.download(root) if path is None else path
    given = [name for name in names if name is not None]
    return tuple(kind(os.path.join(folder, name), *args, **kwargs) for name in given)


class TabularDataset(Dataset):
    """A CSV or TSV file, or one with a JSON object on each line.

    `fields` is a list of (name, field) by column, or a dict whose keys are the names in the
    file's header or objects.
    """

    def __init__(
        self,
        path: str,
        format: str,
        fields: Any,
        skip_header: bool = False,
        csv_reader_params: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        kind = format.lower()
        # In a CSV file a byte-order mark was part of the first token, and so of the ids.
        encoding = "utf-8-sig" if kind == "json" else "utf-8"
        dialect = None if kind == "json" else _DIALECTS[kind]
        with open(os.path.expanduser(path), encoding=encoding) as lines:
            if dialect is None:
                documents = filter(str.strip, islice(lines, bool(skip_header), None))
                examples = [Example.fromJSON(document, fields) for document in documents]
            elif kind == "tsv" and releases.before_0_2_3():
                # Quotation marks were ordinary characters.
                rows = unicode_csv_reader(lines, **dialect, quoting=csv.QUOTE_NONE)
                examples = _examples_of_rows(rows, fields, skip_header)
            else:
                rows = unicode_csv_reader(lines, **dialect, **(csv_reader_params or {}))
                examples = _examples_of_rows(rows, fields, skip_header)
        if isinstance(fields, dict):
            used = filter(None, fields.values())
            fields = list(chain.from_iterable(map(named_fields, used)))
        super().__init__(examples, fields, **kwargs)


def _examples_of_rows(rows: Iterator[list[str]], fields: Any, skip_header: bool) -> list[Example]:
    if not isinstance(fields, dict):
        return [Example.fromCSV(row, fields) for row in islice(rows, bool(skip_header), None)]
    if skip_header:
        raise ValueError("a dict of fields is matched to the header, so it cannot be skipped.")
    filled = filter(None, rows)
    header = next(filled, [""])
    if header[0] not in fields:
        header[0] = header[0].removeprefix("\ufeff").strip('"')
    if absent := [key for key in fields if key not in header]:
        raise ValueError(f"the header {header} has no column {absent[0]!r}.")
    columns = {key: header.index(key) for key in fields}
    return [Example.fromCSV(row, fields, field_to_index=columns) for row in filled]
