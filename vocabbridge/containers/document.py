"""What any container is opened into."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

Container = Literal[
    "pickle",
    "joblib",
    "torch-zip",
    "torch-stream",
    "torchscript",
    "npy",
    "npz",
    "safetensors",
    "mxnet-params",
    "sentencepiece",
    "json",
    "text",
    "object",
    "torch7",
    "fasttext",
    "word2vec",
    "folder",
    "tar",
    "zip",
]
ARCHIVES = ("folder", "tar", "zip")
# Only vocabularies are read from these, and no weights.
WITHOUT_WEIGHTS = ("json", "text", "torch7", "fasttext", "word2vec")


class Document(NamedTuple):
    """A file's content as records, with its tensors left in the file.

    The root of `safetensors`, `mxnet-params` and `npz` is a `Table` by name, and of `text` a `str`.
    That of a folder, tar or zip is an `Archive`. Elsewhere tensors stay spelled as they were
    pickled: see them with `arrays.as_tensor`.
    """

    container: Container
    root: Any
    # The text entries of a safetensors header.
    metadata: dict[str, str] | None = None
    # gzip, bz2, xz, lzma or zlib, if one was around the container.
    compression: str | None = None
