"""The kinds of folder that hold a model, such as those that `migrate` writes. Each is a row."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from vocabbridge.checkpoints import onnx_folder
from vocabbridge.checkpoints.layer_names import side_of
from vocabbridge.checkpoints.weights import Weight, find_weights
from vocabbridge.containers import ctranslate2_file
from vocabbridge.containers.archives import Archive
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.opening import read_document
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.formats.transformers import TARGET_SIDE
from vocabbridge.vocabs.load import read_bundle


class Kind(NamedTuple):
    """Each `str` but the name is a regular expression."""

    name: str
    weight_files: str
    # Lists the tensors of one of those files, which it is given with its name.
    read_weights: Callable[[str, Span], list[Weight]]
    # Files in other places, such as eole's earlier steps, belong to other weights.
    vocab_files: str
    # The names of each side's tables. In the source's, `{}` is 0 for the words, and then counts
    # their features. Where none matches, tables are found by their names and sizes.
    source_tables: str
    target_tables: str
    # Whether both sides' tables have as many rows as the larger vocabulary.
    has_one_size: bool = False


class ModelFolder(NamedTuple):
    kind: Kind
    document: Document

    def files(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).fullmatch, self.document.root.names))

    def weights(self) -> list[Weight]:
        weights = []
        for name in self.files(self.kind.weight_files):
            with prefix_errors(printable(name)):
                weights += self.kind.read_weights(name, self.document.root.span(name))
        return weights

    def vocabs(self) -> Bundle:
        """Those that `load_all` finds in the model's own files."""
        whole = self.document.root
        own = [(name, partial(whole.span, name)) for name in self.files(self.kind.vocab_files)]
        if not own:
            return Bundle({})
        return read_bundle(self.document._replace(root=Archive(own, whole.encoding)))

    def tables(self, weights: list[Weight], vocabs: Bundle) -> dict[str, list[Weight]]:
        """The tensors that are known to have a row for each token, by the vocabulary's name."""
        sources = [name for name in vocabs if side_of(name) != "target"]
        patterns = {name: [self.kind.source_tables.format(n)] for n, name in enumerate(sources)}
        # A vocabulary that both sides share may be stored once.
        for name in [name for name in vocabs if name not in sources] or sources[:1]:
            patterns.setdefault(name, []).append(self.kind.target_tables)
        return {
            name: [weight for weight in weights if re.fullmatch("|".join(own), weight.name)]
            for name, own in patterns.items()
        }


def model_folder(document: Document) -> ModelFolder | None:
    """A folder, or a zip or tar of its files, as the first kind whose weights it has."""
    kinds = KINDS if document.container in ARCHIVES else ()
    folders = (ModelFolder(kind, document) for kind in kinds)
    return next((folder for folder in folders if folder.files(folder.kind.weight_files)), None)


def _stored_weights(name: str, span: Span) -> list[Weight]:
    return find_weights(read_document(span).root)


def _ctranslate2_weights(name: str, span: Span) -> list[Weight]:
    tensors = ctranslate2_file.read(span)
    # Its settings are stored as tensors without an axis.
    return [Weight("", key, tensor, "model") for key, tensor in tensors.items() if tensor.shape]


def _onnx_weights(file: str, span: Span) -> list[Weight]:
    """Its constants are only numbered, so the tables are named here by what reads them."""
    onnx = onnx_folder.import_onnx("onnx")
    data = span.read()
    try:
        graph = onnx.load_model_from_string(data).graph
    except Exception as error:  # protobuf has errors of its own.
        raise VocabError("it is cut off or damaged, or is no ONNX model.") from error
    shapes = {constant.name: tuple(constant.dims) for constant in graph.initializer}
    looked_up = [node.input[0] for node in graph.node if node.op_type == "Gather" and node.input]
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
        Weight(file.removesuffix(".onnx"), names.get(name, name), tensor, "model")
        for name, tensor in zip(shapes, unread)
        if tensor.elements > 1
    ]


EOLE = Kind(
    "eole",
    r"model\.\d+\.safetensors",
    _stored_weights,
    r"vocab\.json",
    r"src_emb\.embeddings\.weight",
    r"(tgt_emb\.embeddings|generator)\.(weight|bias)",
)
KINDS = (
    EOLE,
    Kind(
        "transformers",
        r"model(-\d+-of-\d+)?\.safetensors",
        _stored_weights,
        rf"({TARGET_SIDE})?(tokenizer(_config)?\.json|vocab\.txt)",
        r"model\.(shared|encoder\.embed_tokens)\.weight",
        r"model\.decoder\.embed_tokens\.weight|final_logits_bias|lm_head\.weight",
        has_one_size=True,
    ),
    Kind(
        "ctranslate2",
        r"model\.bin",
        _ctranslate2_weights,
        r"((source(_\d+)?|target|shared)_)?vocabulary\.(json|txt)",
        "encoder/embeddings_{}/weight",
        "decoder/(embeddings|projection)/(weight|bias)",
    ),
    Kind(
        "onnx",
        "|".join(map(re.escape, onnx_folder.GRAPHS)),
        _onnx_weights,
        re.escape(onnx_folder.VOCABS),
        r"encoder\.table_{}",
        r"decoder\.(table_0|last_layer)",
    ),
)
