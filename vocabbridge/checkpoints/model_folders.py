"""The kinds of folder that hold a model, such as those that `migrate` writes. Each is a row."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from vocabbridge.checkpoints.files import FilePath
from vocabbridge.checkpoints.weights import Weight, find_weights
from vocabbridge.containers import ctranslate2_file
from vocabbridge.containers.opening import open_document, open_span
from vocabbridge.conversion.loading import load_all
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.errors import naming
from vocabbridge.model.vocab import Vocab


class Kind(NamedTuple):
    name: str
    # The pattern of the files that hold its weights, and how to list one file's.
    weight_files: str
    read_weights: Callable[[Path], list[Weight]]
    # The pattern of the files that hold its vocabularies, and how to read them all.
    vocab_files: str
    read_vocabs: Callable[[Path, list[Path]], Bundle]
    # For the name of a vocabulary, the pattern of its tensors' names. Each finds its own tensors
    # by their sizes where this is empty.
    tables: Mapping[str, str] = {}


class ModelFolder(NamedTuple):
    kind: Kind
    weights: list[Weight]
    vocabs: Bundle

    def tables_of(self, name: str) -> list[Weight]:
        pattern = self.kind.tables.get(name)
        return [w for w in self.weights if pattern and re.fullmatch(pattern, w.name)]


def kind_of(path: FilePath) -> Kind | None:
    """The first kind whose weights and vocabularies the folder has."""
    folder = Path(path)
    kinds = KINDS if folder.is_dir() else ()
    fitting = (
        k for k in kinds if all(any(folder.glob(p)) for p in (k.weight_files, k.vocab_files))
    )
    return next(fitting, None)


def open_folder(path: FilePath) -> ModelFolder | None:
    """A folder's tensors, unread, and its vocabularies, or None if it is of no known kind."""
    folder, kind = Path(path), kind_of(path)
    if kind is None:
        return None
    weights = []
    for file in sorted(folder.glob(kind.weight_files)):
        with naming(file):
            weights += kind.read_weights(file)
    return ModelFolder(
        kind, weights, kind.read_vocabs(folder, sorted(folder.glob(kind.vocab_files)))
    )


def _weights_in(file: Path) -> list[Weight]:
    return find_weights(open_document(file).root)


def _vocabs_in(folder: Path, files: list[Path]) -> Bundle:
    return load_all(files[0])


def _ctranslate2_weights(file: Path) -> list[Weight]:
    tensors = ctranslate2_file.read(open_span(file))
    # Its settings are stored as tensors without an axis.
    return [Weight("", name, tensor, "model") for name, tensor in tensors.items() if tensor.shape]


def _ctranslate2_vocabs(folder: Path, files: list[Path]) -> Bundle:
    bundles = {file.name.partition("_vocabulary")[0]: load_all(file) for file in files}
    vocabs: dict[str, Vocab] = {}
    for stem, bundle in bundles.items():
        number = stem.removeprefix("source_")
        is_feature = number.isdecimal() and int(number) > 1
        names = {"shared": ["src", "tgt"], "target": ["tgt"]}.get(stem, ["src"])
        for name in [f"src_feat_{int(number) - 2}"] if is_feature else names:
            vocabs[name] = next(iter(bundle.values()))
    return Bundle(vocabs, format=bundle.format)


_MOST_FEATURES = 32

EOLE = Kind(
    "eole",
    "model.[0-9]*.safetensors",
    _weights_in,
    "vocab.json",
    _vocabs_in,
    {
        "src": r"src_emb\.embeddings\.weight",
        "tgt": r"(tgt_emb\.embeddings|generator)\.(weight|bias)",
    },
)
CTRANSLATE2 = Kind(
    "ctranslate2",
    "model.bin",
    _ctranslate2_weights,
    "*_vocabulary.*",
    _ctranslate2_vocabs,
    {
        "src": r"encoder/embeddings(_0)?/weight",
        **{f"src_feat_{n}": rf"encoder/embeddings_{n + 1}/weight" for n in range(_MOST_FEATURES)},
        "tgt": r"decoder/(embeddings|projection)/(weight|bias)",
    },
)
KINDS = (EOLE, CTRANSLATE2)
