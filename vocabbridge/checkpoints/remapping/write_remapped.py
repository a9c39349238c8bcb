"""Writes the moved tensors in the kind of file, or the eole folder, that they came from."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from vocabbridge.checkpoints.files import FilePath, Progress, no_progress
from vocabbridge.checkpoints.model_folders import model_folder
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.containers import (
    json_file,
    mxnet_arrays,
    numpy_records,
    safetensors_file,
    torch_writing,
)
from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import open_document, open_folder
from vocabbridge.containers.output import replacing_folder
from vocabbridge.containers.pickles.records import Record, Table, call
from vocabbridge.containers.pickles.views import class_path
from vocabbridge.containers.torch_reading import unwrapped
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import examples

_CONTAINERS = ("torch-zip", "torch-stream", "pickle", "safetensors", "mxnet-params")
_OPTIMIZER = "optimizer.pt"
# The order of eole's parameters, by which its optimizer numbers them. The other layers come first.
_LAST_LAYERS = ("src_emb", "tgt_emb", "generator", "estimator")


def refuse_unwritable(document: Document) -> None:
    if document.container not in _CONTAINERS:
        is_script = document.container == "torchscript"
        raise VocabError(
            f"it is a {document.container} file, and not a torch, safetensors or MXNet checkpoint.",
            "take its weights out first, with migrate --to weights-only." if is_script else None,
        )


def replace_tensors(document: Document, moved: Mapping[Weight, Tensor]) -> None:
    """In place, so that every reference to a parameter, such as an optimizer's, sees the change."""
    by_node = {id(weight.node): (weight.node, tensor) for weight, tensor in moved.items()}
    if document.container in ("safetensors", "mxnet-params"):
        values = document.root.values
        flat = {id(node): by_node.pop(id(node))[1] for node in values if id(node) in by_node}
        values[:] = [flat.get(id(node), node) for node in values]
    for node, tensor in by_node.values():
        new = _like(node, tensor)
        node.callee, node.args, node.state, node.new = new.callee, new.args, new.state, new.new


def _like(old: Record, tensor: Tensor) -> Record:
    """The record of a tensor, of the kind that `old` is."""
    path = class_path(old)
    if not path.startswith("torch."):
        to_records = (
            mxnet_arrays.to_records if path.startswith("mxnet.") else numpy_records.to_records
        )
        return to_records(tensor)
    if path.startswith("torch._utils._rebuild_parameter"):
        return Record(old.callee, (torch_writing.to_records(tensor), *old.args[1:]))
    if path.endswith(".Parameter"):
        return call(path, torch_writing.to_records(tensor))
    return torch_writing.to_records(tensor, requires_grad=unwrapped(old)[1][4:5] == (True,))


def needs_numpy_mode(document: Document) -> bool:
    is_params = document.container == "mxnet-params"
    return is_params and any(map(mxnet_arrays.in_numpy_mode, document.root.values))


def write_file(
    document: Document, file: IO[bytes], progress: Progress, *, numpy_mode: bool
) -> None:
    root = document.root
    if document.container == "safetensors":
        tensors = dict(zip(root.keys, root.values))
        safetensors_file.write(tensors, document.metadata or {}, file, progress)
    elif document.container == "mxnet-params":
        names = [name for name in root.keys if isinstance(name, str)]
        mxnet_arrays.write_params(names, root.values, file, progress, numpy_mode=numpy_mode)
    elif document.container == "torch-stream":
        torch_writing.write_stream(root, file, progress)
    else:
        torch_writing.write(root, file, progress)


def container_notes(document: Document) -> Iterator[Note]:
    if document.container == "pickle":
        yield Note("changed-container", "the plain pickle became a torch file: use torch.load.")
    if document.compression:
        yield Note("decompressed", f"the result is not packed with {document.compression}.", "info")


class EoleFolder(NamedTuple):
    """Its files as one document, so that weights, vocabulary and optimizer move together."""

    path: Path
    # The files that can change, by name.
    files: dict[str, Document]
    # Every tensor by its name, and the other files' contents by theirs.
    document: Document


def read_eole_folder(path: FilePath) -> EoleFolder:
    folder, files = Path(path), {}
    model = model_folder(open_folder(path, None))
    if model is None or model.target != "eole":
        raise VocabError(
            "it is a folder, and not one of eole's.",
            "remap the checkpoint in it, or the one that it was migrated from.",
        )
    eole = model.layout
    containers = {eole.weight_files: "safetensors", eole.vocab_files: "json", _OPTIMIZER: "torch"}
    for pattern, container in containers.items():
        for file in map(folder.joinpath, model.files(pattern)):
            with prefix_errors(file):
                files[file.name] = open_document(file)
                if not files[file.name].container.startswith(container):
                    raise VocabError(f"it is not the {container} file that eole writes.")
    parts: dict[str, Any] = {}
    for name, document in files.items():
        if document.container == "safetensors":
            parts.update(zip(document.root.keys, document.root.values))
        else:
            parts[Path(name).stem] = document.root
    names = sorted(parts, key=_parameter_order)
    return EoleFolder(folder, files, Document("safetensors", Table(names, map(parts.get, names))))


def _parameter_order(name: str) -> int:
    layer = name.partition(".")[0]
    return _LAST_LAYERS.index(layer) if layer in _LAST_LAYERS else -1


def write_eole_folder(folder: EoleFolder, destination: FilePath, progress: Progress) -> list[Note]:
    """Its other files, such as the config and subword models, are copied."""
    parts = dict(zip(folder.document.root.keys, folder.document.root.values))
    others = sorted(path for path in folder.path.iterdir() if path.name not in folder.files)
    with replacing_folder(destination) as result:
        for path in filter(Path.is_file, others):
            shutil.copyfile(path, result / path.name)
        for name, document in folder.files.items():
            with open(result / name, "wb") as file:
                if document.container == "json":
                    json_file.write(document.root, file)
                    continue
                if document.container == "safetensors":
                    document.root.values[:] = map(parts.get, document.root.keys)
                shown_progress = no_progress if name == _OPTIMIZER else progress
                write_file(document, file, shown_progress, numpy_mode=False)
    if left_out := [path.name for path in others if path.is_dir()]:
        fact = f"the folders inside it ({examples(left_out)}) have the old ids, and are left out."
        return [Note("dropped-folders", fact, "info")]
    return []
