"""`load_checkpoint`: a safe `torch.load`, `pickle.load`, `dill.load` and `joblib.load`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from vocabbridge.compat.rebuilding.allow import AllowList
from vocabbridge.compat.rebuilding.builder import Builder
from vocabbridge.compat.rebuilding.values import ArrayReader
from vocabbridge.containers.opening import open_span, read_document, with_side_files
from vocabbridge.core.collector import collector_paused
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors

_LOADED = ("torch-zip", "torch-stream", "pickle", "joblib", "npy", "npz", "safetensors")
_OTHER_LOADERS = {
    "torchscript": "it is a TorchScript program, which torch.jit.load runs if you trust it.",
    "mxnet-params": "'vocabbridge migrate FILE OUT --to safetensors' converts its weights.",
}


def load_checkpoint(
    path: str | os.PathLike[str], *, allow: Iterable[Any] = (), encoding: str | None = None
) -> Any:
    """What `torch.load`, `pickle.load`, `dill.load` or `joblib.load` once gave for `path`.

    Nothing that the file names is imported or called. Tensors are on the CPU, torch's layers are
    brought up to date, and torchtext's and gluonnlp's objects are stand-ins. `allow` has the
    classes and functions of your own that the file may use. `encoding` is that of Python 2 strings.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise ArgumentError(f"load_checkpoint takes a file's name, not a {type(path).__name__}.")
    allowed = AllowList(allow)
    with prefix_errors(path), collector_paused():
        span = open_span(path)
        document = with_side_files(read_document(span, encoding), path, encoding)
        if document.container not in _LOADED:
            raise VocabError(
                f"it is a {document.container} file, and no pickle or torch checkpoint.",
                _OTHER_LOADERS.get(document.container, "vocabbridge.load opens a vocabulary."),
            )
        return Builder(allowed, ArrayReader(span.size)).build(document.root)
