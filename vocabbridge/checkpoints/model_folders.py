"""The kinds of folder that hold a model, such as those that `migrate` writes. Each is a row."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vocabbridge.checkpoints.files import FilePath
from vocabbridge.checkpoints.opennmt import onnx_folder
from vocabbridge.checkpoints.weights import Weight, find_weights
from vocabbridge.containers import ctranslate2_file
from vocabbridge.containers.opening import open_document, open_span
from vocabbridge.conversion.loading import load_all
from vocabbridge.format_kit.opennmt_sides import feature_names
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.errors import VocabError, naming
from vocabbridge.model.span import Span
from vocabbridge.model.tensor import Storage, Tensor
from vocabbridge.model.vocab import Vocab


class Kind(NamedTuple):
    name: str
    # The pattern of the files that hold its weights, and how to list one file's.
    weight_files: str
    read_weights: Callable[[Path], list[Weight]]
    # The pattern of the files that hold its vocabularies, and how to read them all.
    vocab_files: str
    read_vocabs: Callable[[Path, list[Path]], Bundle]
    # The patterns of the names of each side's tables. In the source's, `{}` is 0 for the words,
    # and then counts their features. Without them, tables are found by their names and sizes.
    source_tables: str = ""
    target_tables: str = ""


class ModelFolder(NamedTuple):
    kind: Kind
    weights: list[Weight]
    vocabs: Bundle

    def tables(self) -> dict[str, list[Weight]]:
        """The tensors that are known to have a row for each token, by the vocabulary's name."""
        columns = enumerate(["src", *feature_names(self.vocabs, "src")])
        patterns = {name: self.kind.source_tables.format(column) for column, name in columns}
        return {
            name: [weight for weight in self.weights if re.fullmatch(pattern, weight.name)]
            for name, pattern in {**patterns, "tgt": self.kind.target_tables}.items()
            if name in self.vocabs
        }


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


def _onnx_weights(file: Path) -> list[Weight]:
    """Its constants are only numbered, so the tables are named here by what reads them."""
    onnx = onnx_folder.required("onnx")
    try:
        graph = onnx.load_model_from_string(file.read_bytes()).graph
    except Exception as error:  # protobuf has errors of its own.
        raise VocabError("it is cut off or damaged, or is no ONNX model.") from error
    shapes = {constant.name: tuple(constant.dims) for constant in graph.initializer}
    looked_up = [node.input[0] for node in graph.node if node.op_type == "Gather"]
    tables = [name for name in looked_up if len(shapes.get(name, ())) == 2]
    names = {name: f"table_{number}" for number, name in enumerate(tables)}
    # After the output layer comes at most the copy gate, which has one row.
    layers = [node.input[1] for node in graph.node if node.op_type == "Gemm" and node.input[1:]]
    if wide := [name for name in layers if shapes.get(name, ())[:1] != (1,)]:
        names[wide[-1]] = "last_layer"
    # Nothing here needs their values, which lie in another file.
    unread = (
        Tensor(Storage("float32", Span.of(bytes(4))), s, [0] * len(s)) for s in shapes.values()
    )
    return [
        Weight(file.stem, names.get(name, name), tensor, "model")
        for name, tensor in zip(shapes, unread)
        if tensor.elements > 1
    ]


EOLE = Kind(
    "eole",
    "model.[0-9]*.safetensors",
    _weights_in,
    "vocab.json",
    _vocabs_in,
    r"src_emb\.embeddings\.weight",
    r"(tgt_emb\.embeddings|generator)\.(weight|bias)",
)
KINDS = (
    EOLE,
    Kind(
        "ctranslate2",
        "model.bin",
        _ctranslate2_weights,
        "*_vocabulary.*",
        _ctranslate2_vocabs,
        "encoder/embeddings_{}/weight",
        "decoder/(embeddings|projection)/(weight|bias)",
    ),
    Kind(
        "onnx",
        "??coder.onnx",
        _onnx_weights,
        onnx_folder.VOCABS,
        _vocabs_in,
        r"encoder\.table_{}",
        r"decoder\.(table_0|last_layer)",
    ),
)
