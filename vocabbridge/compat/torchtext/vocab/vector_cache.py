"""torchtext's cache folder: a text file of vectors, its archive, and its quicker `.pt` copy."""

from __future__ import annotations

import gzip
import os
import warnings
from typing import Any

import torch

from vocabbridge.compat.torchtext.errors import DataError, not_downloaded
from vocabbridge.compat.torchtext.files import extract_archive
from vocabbridge.containers.output import replacing_file
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import VocabWarning, issue_warnings
from vocabbridge.vocabs.vectors.glove import read_text_vectors
from vocabbridge.vocabs.vectors.kept_rows import VectorTable
from vocabbridge.vocabs.vectors.load_vectors import read_vectors

Loaded = tuple[list[str], dict[str, int], Any, int]


def read_through_cache(name: str, folder: str, url: str | None, max_rows: int | None) -> Loaded:
    """`itos`, `stoi`, `vectors` and `dim`, which is also what the `.pt` copy holds."""
    is_path = os.path.isfile(name)
    source = name if is_path else os.path.join(folder, name)
    stem = os.path.join(folder, os.path.basename(name)) if is_path else source
    copy = f"{stem}_{max_rows}.pt" if max_rows else f"{stem}.pt"
    has_copy = os.path.isfile(copy)
    if not has_copy and not os.path.isfile(source):
        _unpack(source, folder, url)
    try:
        table = read_vectors(copy, duplicates="all") if has_copy else _read_text(source, max_rows)
    except VocabError as error:
        raise DataError(error.message, error.hint) from None
    issue_warnings(table.notes)
    ids = {token: row for row, token in enumerate(table.tokens)}
    loaded = table.tokens, ids, torch.from_numpy(table.vectors), table.vectors.shape[1]
    if not has_copy:
        _save_copy(loaded, copy)
    return loaded


def _unpack(source: str, folder: str, url: str | None) -> None:
    if url is None:
        raise DataError(
            f"no vectors found at {source}.",
            "give the file's path, or name the folder that holds it with cache=...",
        )
    archive = os.path.join(folder, os.path.basename(url))
    if archive.endswith((".zip", ".tar.gz")) and os.path.isfile(archive):
        extract_archive(archive, folder)
    if not os.path.isfile(source):
        raise not_downloaded(source, url, archive)


def _read_text(path: str, max_rows: int | None) -> VectorTable:
    opener: Any = gzip.open if path.endswith(".gz") else open
    with prefix_errors(path), opener(path, "rb") as stream:
        return read_text_vectors(stream, duplicates="all", max_rows=max_rows)


def _save_copy(loaded: Loaded, path: str) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with replacing_file(path) as stream:
            torch.save(loaded, stream)
    except (OSError, VocabError) as error:
        warnings.warn(f"the vectors could not be cached: {error}", VocabWarning, stacklevel=2)
