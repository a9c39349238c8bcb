"""`NAME(root, split)`: find a published dataset's files, and serve their rows as a release did."""

# mypy: allow-subclassing-any

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch.utils.data

from vocabbridge.compat.errors import ask_for_release, how_to_name_release
from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.datasets.publications import PUBLICATIONS
from vocabbridge.compat.torchtext.files import (
    OLD_CACHE,
    cache_folder,
    last_cache_folder,
    not_downloaded,
    unpack_until,
    unpack_whole,
)

_LANGUAGES = ("de", "en")


def open_splits(name: str, root: Any = None, split: Any = None, **options: Any) -> Any:
    """The rows of one split, or a tuple with those of each of several."""
    num_lines = PUBLICATIONS[name].num_lines
    splits = choose_splits(name, split, tuple(num_lines))
    endings = _language_endings(**options) if name == "Multi30k" else _no_ending(**options)
    folders = list_folders(name, root, PUBLICATIONS[name].classic_folder)
    # A program often names a split that it never reads, so the error waits if any other is there.
    if not any(_find_files(name, each, folders, endings) for each in splits):
        raise _missing(name, splits, folders[0], endings[0])
    if name == "IMDB" and not (releases.is_named() or releases.before(14)):
        what = "IMDB's labels were 'neg' and 'pos' up to torchtext 0.13, and 1 and 2 from 0.14"
        raise ask_for_release(what, "0.12", "0.18")
    parts = [
        serve_rows(name, num_lines[each], partial(_rows, name, each, folders, endings))
        for each in splits
    ]
    return parts[0] if isinstance(split, str) else tuple(parts)


def choose_splits(name: str, split: Any, known: tuple[str, ...]) -> tuple[str, ...]:
    splits = (split,) if isinstance(split, str) else tuple(split or known)
    if not set(splits) <= set(known):
        raise TypeError(f"{name} has the splits {known}, and was asked for {splits}.")
    return splits


def _language_endings(language_pair: Sequence[str] = _LANGUAGES) -> list[str]:
    if tuple(sorted(language_pair)) != _LANGUAGES:
        raise AssertionError("language_pair must be ('de', 'en') or ('en', 'de').")
    return [f".{language}" for language in language_pair]


def _no_ending() -> list[str]:
    return [""]


def list_folders(name: str, root: Any, classic_folder: str | None) -> list[str]:
    """The dataset's folder in the program's release, then its folders in the others."""
    roots = [cache_folder(), last_cache_folder(), OLD_CACHE, ".data"] if root is None else [root]
    within = [os.path.join("datasets", name), name, classic_folder or name]
    # Up to 0.11, CoNLL2000Chunking lay one folder further in.
    within += [os.path.join(name, name.lower()), name.lower()]
    if releases.before(13):
        # 0.9 kept every dataset in the root itself, where `train.csv` could be anything else's.
        within.insert(0, "" if releases.before(10) else name)
    places = (os.path.join(os.path.expanduser(top), inner) for top in roots for inner in within)
    return list(dict.fromkeys(places))


def _find_files(name: str, split: str, folders: Sequence[str], endings: Sequence[str]) -> list[str]:
    """A split's file for each ending, unpacked if need be, or nothing if they are not there."""
    for folder in folders:
        look = partial(_files_in, folder, name, split, endings)
        downloads = _downloads(name, [split], folder)
        is_root = folder.endswith(os.sep)
        if is_root and (archive := PUBLICATIONS[name].archive) and not look():
            unpack_whole(os.path.join(folder, archive), folder)
        unpack_until(look, folder, downloads, is_shared=is_root)
        if found := look():
            return found
    return []


def _files_in(folder: str, name: str, split: str, endings: Sequence[str]) -> list[str]:
    for file in _file_names(name, split):
        paths = [os.path.join(folder, file + ending) for ending in endings]
        if all(map(os.path.exists, paths)):
            return paths
    return []


def _file_names(name: str, split: str) -> list[str]:
    publication = PUBLICATIONS[name]
    stem = publication.valid if split == "valid" else split
    return [file.format(stem) for file in publication.files]


def _url(name: str, split: str) -> str:
    # Programs mend dead links by assigning to the module's constant.
    url = sys.modules[f"{__package__}.{name.lower()}"].URL
    return str(url[split] if isinstance(url, dict) else url)


def _downloads(name: str, splits: Sequence[str], folder: str) -> dict[str, str]:
    """The place of each file that the splits come from, and its address."""
    publication = PUBLICATIONS[name]
    archive = publication.archive if isinstance(publication.url, str) else None
    urls = [_url(name, split) for split in splits]
    return {os.path.join(folder, archive or os.path.basename(url)): url for url in urls}


def _missing(name: str, splits: Sequence[str], folder: str, ending: str) -> Exception:
    path = os.path.join(folder, _file_names(name, splits[0])[0] + ending)
    # A program that has asked for one split will soon ask for the others.
    return not_downloaded(path, _downloads(name, [*splits, *PUBLICATIONS[name].num_lines], folder))


def _rows(name: str, split: str, folders: list[str], endings: list[str]) -> Iterator[Any]:
    paths = _find_files(name, split, folders, endings)
    if not paths:
        raise _missing(name, [split], folders[0], endings[0])
    if name == "IMDB":
        paths.append(split)  # One archive holds both.
    yield from PUBLICATIONS[name].read(*paths)


def serve_rows(name: str, num_lines: int, rows: Callable[[], Iterator[Any]]) -> Any:
    """The kind of dataset that the program's release gave."""
    if releases.before(12):
        return OnePass(name, num_lines, rows())
    # Where torchdata still has its pipes, importing them adds methods such as `rows2columnar`.
    with contextlib.suppress(ImportError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The program did not ask for torchdata.
        importlib.import_module("torchdata.datapipes")
    pipe = Rows(rows)
    if releases.before(13):
        return pipe
    # A DataLoader switches the shuffling on, and tells each worker its share.
    return pipe.shuffle().set_shuffle(False).sharding_filter()


# torch 1.7 has no pipes.
_Pipe: Any = getattr(torch.utils.data, "IterDataPipe", torch.utils.data.IterableDataset)


class Rows(_Pipe):
    """From 0.12: a pipe that reads the files anew for each pass."""

    def __init__(self, rows: Callable[[], Iterator[Any]]) -> None:
        self.rows = rows

    def __iter__(self) -> Iterator[Any]:
        yield from self.rows()

    def __len__(self) -> int:
        raise TypeError(
            "a dataset of torchtext 0.12 or later has no length.\n"
            f"hint: if the program is older, {how_to_name_release('0.11')}"
        )


class OnePass(torch.utils.data.IterableDataset):
    """0.9 to 0.11: an iterator, whose length is that of the published file."""

    def __init__(self, description: str, num_lines: int, rows: Iterator[Any]) -> None:
        self.description = description
        self.num_lines = self.full_num_lines = num_lines
        self.current_pos: int | None = None
        self._numbered = enumerate(rows)

    # torch 1.8 to 1.10 refuse a class whose `__iter__` is annotated otherwise.
    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        self.current_pos, row = next(self._numbered)
        return row

    def __len__(self) -> int:
        return self.num_lines

    def __str__(self) -> str:
        return self.description

    def pos(self) -> int | None:
        return self.current_pos
