"""Puts the moved tensors where the old ones were, and writes the container that they came from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import IO

from vocabbridge.checkpoints.files import Progress
from vocabbridge.checkpoints.weights import Weight
from vocabbridge.containers import mxnet_arrays, numpy_records, safetensors_file, torch_writing
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.records import Record, call
from vocabbridge.containers.pickles.views import class_path
from vocabbridge.containers.torch_reading import unwrapped
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor

_CONTAINERS = ("torch-zip", "torch-stream", "pickle", "safetensors", "mxnet-params")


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


def write(document: Document, file: IO[bytes], progress: Progress, *, numpy_mode: bool) -> None:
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
