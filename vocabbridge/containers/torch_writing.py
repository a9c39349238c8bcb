"""Writes both layouts of `torch.save`, streaming each storage from wherever it lies."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from typing import IO, Any

from vocabbridge.containers.pickles.records import Name, Persistent, Record, call
from vocabbridge.containers.pickles.views import callee_path
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.containers.pickles.writer import pickle_records, write_pickle
from vocabbridge.containers.torch_reading import (
    MAGIC_NUMBER,
    STORAGE_CLASSES,
    TorchStorage,
    as_storage,
)
from vocabbridge.containers.zip_file import ZipWriter
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor, computed_span

_STREAM_VERSION = 1001
_STREAM_SYSTEM = {
    "protocol_version": _STREAM_VERSION,
    "little_endian": True,
    "type_sizes": {"short": 2, "int": 4, "long": 4},
}


def write(
    root: object, file: IO[bytes], progress: Callable[[int, int], None] | None = None
) -> None:
    """Write records that may hold `Tensor` objects, and tensors as `torch_reading` left them."""
    contents = _Contents(root, progress)
    archive = ZipWriter(file)
    # There is no `.format_version`: with one, torch computes offsets by its own padding rule.
    small = {"data.pkl": contents.pickle, "byteorder": b"little", "version": b"3\n"}
    for name, content in small.items():
        list(archive.add(f"archive/{name}", Span.of(content)))
    for key, storage in enumerate(contents.storages):
        contents.report(archive.add(f"archive/data/{key}", _little_endian_span(storage)))
    archive.finish()


def write_stream(
    root: object, file: IO[bytes], progress: Callable[[int, int], None] | None = None
) -> None:
    """The same in the layout that torch before 1.6 reads, and that cannot be memory-mapped."""
    no_view = (None,)
    contents = _Contents(root, progress, key_ending=no_view)
    keys = [str(key) for key in range(len(contents.storages))]
    for header in (MAGIC_NUMBER, _STREAM_VERSION, _STREAM_SYSTEM):
        file.write(write_pickle(header))
    file.write(contents.pickle + write_pickle(keys))
    for storage in contents.storages:
        file.write(struct.pack("<q", _class_and_count(storage)[1]))
        contents.report(map(file.write, _little_endian_span(storage).chunks()))


class _Contents:
    """The pickle, and the storages that it refers to by their positions."""

    def __init__(
        self,
        root: object,
        progress: Callable[[int, int], None] | None,
        key_ending: tuple[None, ...] = (),
    ) -> None:
        _unnest_storages(root)
        self.storages: list[Storage] = []
        self._key_ending = key_ending
        self.pickle = pickle_records(root, self._substitute)
        self._progress = progress
        self._done, self._total = (
            0,
            sum(_as_flat_tensor(storage).nbytes for storage in self.storages),
        )

    def _substitute(self, node: object) -> Any:
        if type(node) is Tensor:
            return to_records(node)
        if type(node) is Span:
            return node.read()
        if not isinstance(node, Storage):
            raise VocabError(f"a {type(node).__name__} cannot be written to a torch file.")
        key, (kind, count) = str(len(self.storages)), _class_and_count(node)
        self.storages.append(node)
        return Persistent(("storage", kind, key, "cpu", count, *self._key_ending))

    def report(self, written: Iterable[int]) -> None:
        """Follow a write to its end."""
        for size in written:
            self._done += size
            if self._progress:
                self._progress(self._done, self._total)


def _little_endian_span(storage: Storage) -> Span:
    whole = _as_flat_tensor(storage)
    if not storage.big_endian:
        return storage.span.part(0, whole.nbytes)
    return computed_span(
        whole.dtype, whole.shape, lambda start, stop: b"".join(whole.rows(start, stop).chunks())
    )


def _as_flat_tensor(storage: Storage) -> Tensor:
    return Tensor(storage, [storage.length])


def _class_and_count(storage: Storage) -> tuple[Name, int]:
    usual = STORAGE_CLASSES.get(storage.dtype, "UntypedStorage")
    name = storage.class_name if isinstance(storage, TorchStorage) else usual
    if name == "UntypedStorage":
        return Name("torch.storage", "UntypedStorage"), _as_flat_tensor(storage).nbytes
    return Name("torch", name), storage.length


def _unnest_storages(root: object) -> None:
    """Tensors from a plain pickle hold a nested torch file where a torch file has a storage."""
    for node, _ in walk(root):
        if callee_path(node).startswith("torch._utils._rebuild") and node.args:
            node.args = (as_storage(node.args[0]) or node.args[0], *node.args[1:])


def to_records(tensor: Tensor, *, requires_grad: bool = False) -> Record:
    hooks = call("collections.OrderedDict")
    args = (tensor.storage, tensor.offset, tensor.shape, tensor.strides, requires_grad, hooks)
    if tensor.dtype in STORAGE_CLASSES:
        return call("torch._utils._rebuild_tensor_v2", *args)
    return call("torch._utils._rebuild_tensor_v3", *args, Name("torch", tensor.dtype))
