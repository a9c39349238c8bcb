"""Writes the zip layout of `torch.save`, streaming each storage from wherever it lies."""

from __future__ import annotations

import struct
import zipfile
from collections.abc import Callable, Iterable
from typing import IO, Any

from vocabbridge.containers.pickling import pickled
from vocabbridge.containers.torch_reading import STORAGE_CLASSES, TorchStorage, as_storage
from vocabbridge.model.errors import VocabError
from vocabbridge.model.span import Span
from vocabbridge.model.tensor import Storage, Tensor
from vocabbridge.pickles.records import Name, Persistent, Record, call
from vocabbridge.pickles.views import callee_path
from vocabbridge.pickles.walking import walk

# torch maps members straight into memory, so they are stored, not deflated, and aligned.
_ALIGNMENT = 64
_LOCAL_HEADER_BYTES = 30
_ZIP64_EXTRA_BYTES = 20
_PADDING_HEADER = struct.Struct("<2sH")


def write(
    root: object, file: IO[bytes], progress: Callable[[int, int], None] | None = None
) -> None:
    """Write records that may hold `Tensor` objects, and tensors as `torch_reading` left them."""
    _unnest_storages(root)
    storages: list[Storage] = []
    data = pickled(root, lambda node: _substitute(node, storages))
    total, done = sum(storage.span.size for storage in storages), 0

    def reported(chunks: Iterable[bytes]) -> Iterable[bytes]:
        nonlocal done
        for chunk in chunks:
            yield chunk
            done += len(chunk)
            if progress:
                progress(done, total)

    with zipfile.ZipFile(file, "w") as archive:
        # There is no `.format_version`: with one, torch computes offsets by its own padding rule.
        for name, content in [("data.pkl", data), ("byteorder", b"little"), ("version", b"3\n")]:
            _write_member(archive, name, len(content), [content])
        for key, storage in enumerate(storages):
            whole = Tensor(storage, [storage.length])
            _write_member(archive, f"data/{key}", whole.nbytes, reported(whole.chunks()))


def _unnest_storages(root: object) -> None:
    """Tensors from a plain pickle hold a nested torch file where a zip has a storage."""
    for node, _ in walk(root):
        if callee_path(node).startswith("torch._utils._rebuild_tensor") and node.args:
            node.args = (as_storage(node.args[0]), *node.args[1:])


def _substitute(node: object, storages: list[Storage]) -> Any:
    if type(node) is Tensor:
        return describe(node)
    if type(node) is Span:
        return node.read()
    if not isinstance(node, Storage):
        raise VocabError(f"a {type(node).__name__} cannot be written to a torch file.")
    storages.append(node)
    name = node.class_name if isinstance(node, TorchStorage) else STORAGE_CLASSES.get(node.dtype)
    if name in (None, "UntypedStorage"):
        kind, count = Name("torch.storage", "UntypedStorage"), node.span.size
    else:
        kind, count = Name("torch", str(name)), node.length
    return Persistent(("storage", kind, str(len(storages) - 1), "cpu", count))


def describe(tensor: Tensor) -> Record:
    hooks = call("collections.OrderedDict")
    args = (tensor.storage, tensor.offset, tensor.shape, tensor.strides, False, hooks)
    if tensor.dtype in STORAGE_CLASSES:
        return call("torch._utils._rebuild_tensor_v2", *args)
    return call("torch._utils._rebuild_tensor_v3", *args, Name("torch", tensor.dtype))


def _write_member(archive: zipfile.ZipFile, name: str, size: int, chunks: Iterable[bytes]) -> None:
    # The default date of 1980 and a fixed folder name keep equal input giving equal bytes.
    info = zipfile.ZipInfo(f"archive/{name}")
    info.create_system = 0
    is_large = size > zipfile.ZIP64_LIMIT // 2
    start = archive.start_dir + _LOCAL_HEADER_BYTES + len(info.filename) + _PADDING_HEADER.size
    padding = -(start + _ZIP64_EXTRA_BYTES * is_large) % _ALIGNMENT
    info.extra = _PADDING_HEADER.pack(b"FB", padding) + b"Z" * padding
    with archive.open(info, "w", force_zip64=is_large) as member:
        for chunk in chunks:
            member.write(chunk)
