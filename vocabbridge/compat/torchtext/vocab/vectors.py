"""Word vectors from a file, or by name from torchtext's cache folder."""

from __future__ import annotations

import gzip
import os
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from vocabbridge.compat.errors import DataError
from vocabbridge.compat.torchtext.files import not_downloaded, unpack_until, unpack_whole
from vocabbridge.containers.output import replacing_file
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import VocabWarning, issue_warnings
from vocabbridge.vocabs.vectors.glove import read_text_vectors
from vocabbridge.vocabs.vectors.kept_rows import VectorTable
from vocabbridge.vocabs.vectors.load_vectors import read_vectors

__all__ = ["CharNGram", "FastText", "GloVe", "Vectors", "pretrained_aliases"]

# `itos`, `stoi`, `vectors` and `dim`, as torchtext's `.pt` copy of a text file holds them.
Loaded = tuple[list[str], dict[str, int], Any, int]


class Vectors:
    """The vectors in the file `name`, which is a path or is inside the folder `cache`.

    `url` is never fetched. Its last part names an archive that may be in that folder.
    """

    def __init__(
        self,
        name: str,
        cache: str | None = None,
        url: str | None = None,
        unk_init: Callable[[Any], Any] | None = None,
        max_vectors: int | None = None,
    ) -> None:
        self.itos: Any = None
        self.stoi: Any = None
        self.vectors: Any = None
        self.dim: Any = None
        self.unk_init = torch.Tensor.zero_ if unk_init is None else unk_init
        folder = ".vector_cache" if cache is None else cache
        self.cache(name, folder, url=url, max_vectors=max_vectors)

    def cache(
        self, name: str, cache: str, url: str | None = None, max_vectors: int | None = None
    ) -> None:
        """Fill the four attributes. Subclasses override this to read their own formats."""
        loaded = _read_through_cache(os.fspath(name), os.fspath(cache), url, max_vectors or None)
        self.itos, self.stoi, self.vectors, self.dim = loaded

    def __getitem__(self, token: str) -> Any:
        row = self.stoi.get(token)
        return self.unk_init(torch.zeros(self.dim)) if row is None else self.vectors[row]

    def __contains__(self, token: str) -> bool:
        return token in self.stoi

    def __len__(self) -> int:
        return len(self.vectors)

    def get_vecs_by_tokens(self, tokens: str | list[str], lower_case_backup: bool = False) -> Any:
        """One vector for a token, or one row for each token of a list."""
        if not isinstance(tokens, list):
            return self.get_vecs_by_tokens([tokens], lower_case_backup)[0]
        if lower_case_backup:
            tokens = [token if token in self.stoi else token.lower() for token in tokens]
        return torch.stack([self[token] for token in tokens])


class GloVe(Vectors):
    url = {  # noqa: RUF012
        "6B": "https://nlp.stanford.edu/data/glove.6B.zip",
        "42B": "https://nlp.stanford.edu/data/glove.42B.300d.zip",
        "840B": "https://nlp.stanford.edu/data/glove.840B.300d.zip",
        "twitter.27B": "https://nlp.stanford.edu/data/glove.twitter.27B.zip",
    }

    def __init__(self, name: str = "840B", dim: int | str = 300, **kwargs: Any) -> None:
        super().__init__(f"glove.{name}.{dim}d.txt", url=self.url[name], **kwargs)


class FastText(Vectors):
    url_base = "https://dl.fbaipublicfiles.com/fasttext/vectors-wiki/wiki.{}.vec"

    def __init__(self, language: str = "en", **kwargs: Any) -> None:
        address = self.url_base.format(language)
        super().__init__(os.path.basename(address), url=address, **kwargs)


class CharNGram(Vectors):
    """A word's vector, of shape (1, dim), is the mean of those of its runs of 2 to 4 letters."""

    name = "charNgram.txt"
    url = (
        "http://www.logos.t.u-tokyo.ac.jp/~hassy/publications/arxiv2016jmt/"
        "jmt_pre-trained_embeddings.tar.gz"
    )

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(self.name, url=self.url, **kwargs)

    def __getitem__(self, token: str) -> Any:
        letters = ["#BEGIN#", *token, "#END#"]
        keys = (
            f"{size}gram-" + "".join(letters[start : start + size])
            for size in (2, 3, 4)
            for start in range(len(letters) - size + 1)
        )
        found = [self.vectors[self.stoi[key]] for key in keys if key in self.stoi]
        zeros = torch.zeros(1, self.dim)
        if token == "<unk>" or not found:
            return self.unk_init(zeros)
        return sum(found, zeros) / len(found)


_GLOVE_WIDTHS = {
    "42B": [300],
    "840B": [300],
    "twitter.27B": [25, 50, 100, 200],
    "6B": [50, 100, 200, 300],
}
pretrained_aliases: dict[str, Callable[..., Vectors]] = {
    "charngram.100d": partial(CharNGram),
    **{f"fasttext.{code}.300d": partial(FastText, language=code) for code in ("en", "simple")},
    **{
        f"glove.{corpus}.{width}d": partial(GloVe, name=corpus, dim=str(width))
        for corpus, widths in _GLOVE_WIDTHS.items()
        for width in widths
    },
}


def resolve_vectors(given: object, **options: Any) -> Vectors:
    """`given` itself, or the vectors of which it is an alias, opened with `options`."""
    if isinstance(given, Vectors):
        return given
    if not isinstance(given, str):
        raise ValueError(f"vectors are a Vectors object or an alias, not a {type(given).__name__}.")
    if given not in pretrained_aliases:
        raise ValueError(f"{given!r} is none of the aliases {', '.join(pretrained_aliases)}.")
    return pretrained_aliases[given](**options)


def _read_through_cache(name: str, folder: str, url: str | None, max_rows: int | None) -> Loaded:
    """Read the `.pt` copy in `folder`, or else read the text file and write that copy."""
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
    ids = dict(zip(table.tokens, range(len(table.tokens))))
    loaded = table.tokens, ids, torch.from_numpy(table.vectors), table.vectors.shape[1]
    if not has_copy:
        _save_copy(loaded, copy)
    return loaded


def _unpack(source: str, folder: str, url: str | None) -> None:
    archive = os.path.join(folder, os.path.basename(url or source))
    downloads = {archive: url} if url else {}
    # The text file itself may be there gzipped.
    unpack_whole(f"{source}.gz", folder)
    if url is not None:
        unpack_until(partial(os.path.isfile, source), folder, downloads, is_shared=True)
    if os.path.isfile(source):
        return
    if url is None:
        raise DataError(
            f"no vectors found at {source}.",
            "give the file's path, or name the folder that holds it with cache=...",
        )
    raise not_downloaded(source, downloads)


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
