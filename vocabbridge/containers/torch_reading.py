"""Both `torch.save` layouts and TorchScript, with each storage left in the file."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from vocabbridge.containers.document import Document
from vocabbridge.containers.numpy_records import span_of
from vocabbridge.containers.pickles.machine import Hooks
from vocabbridge.containers.pickles.reader import Unpickler
from vocabbridge.containers.pickles.records import Name, Table
from vocabbridge.containers.pickles.views import (
    attributes,
    callee_path,
    class_path,
    entries,
    name_of,
)
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core.errors import VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import ITEM_SIZES, Storage, Tensor, checked_sizes
from vocabbridge.core.wording import short_repr

if TYPE_CHECKING:
    from vocabbridge.containers.zip_file import Members

STORAGE_CLASSES = {
    "float64": "DoubleStorage",
    "float32": "FloatStorage",
    "float16": "HalfStorage",
    "bfloat16": "BFloat16Storage",
    "int64": "LongStorage",
    "int32": "IntStorage",
    "int16": "ShortStorage",
    "int8": "CharStorage",
    "uint8": "ByteStorage",
    "bool": "BoolStorage",
    "complex64": "ComplexFloatStorage",
    "complex128": "ComplexDoubleStorage",
}
_DTYPES = {
    **{name: dtype for dtype, name in STORAGE_CLASSES.items()},
    # Newer types share one storage class of bytes, and each tensor names its own.
    "UntypedStorage": "uint8",
    # Quantised data is read as its integers, so that the rest of such a file opens.
    **dict.fromkeys(["QUInt8Storage", "QUInt4x2Storage", "QUInt2x4Storage"], "uint8"),
    "QInt8Storage": "int8",
    "QInt32Storage": "int32",
}
MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_STREAM_STARTS = (
    b"\x8a\n" + MAGIC_NUMBER.to_bytes(10, "little") + b".",
    b"L%dL\n." % MAGIC_NUMBER,
)
_MODULE_CLASS = lazy_pattern(rb"(?m)^class (\S+)\(Module\):")
_COUNT_BYTES = 8
_MOST_WRAPPERS = 4
_UNPLACED = Span.of(b"")


class TorchStorage(Storage):
    """A storage that remembers its torch class, so that a rewritten file names the same one."""

    __slots__ = ("class_name", "view_of")

    def __init__(self, class_name: str) -> None:
        super().__init__(_DTYPES[class_name], _UNPLACED)
        self.class_name = class_name
        # Before torch 0.4.1 a storage could be a part of another: that one, and the offset there.
        self.view_of: tuple[TorchStorage, int] | None = None


def _resolve_persistent_id(
    key: Any, locate: Callable[[str, TorchStorage, int], TorchStorage]
) -> Any:
    """What stands for a persistent id. `locate` finds or remembers the data for a key."""
    kind = key[0] if type(key) is tuple and len(key) > 1 else None
    if kind == "module":  # A class, beside the source code that old versions saved with it.
        if type(key[1]) is Name and len(key) > 3 and isinstance(key[3], str):
            key[1].source = key[3]
        return key[1]
    if kind != "storage" or len(key) < 5 or not isinstance(key[2], str):
        raise VocabError("it refers to data outside its pickle in a way that torch does not.")
    class_name = name_of(key[1]).rpartition(".")[2]
    if class_name not in _DTYPES:
        raise VocabError(f"it holds a tensor of the unknown type {short_repr(class_name)}.")
    storage = TorchStorage(class_name)
    (count,) = checked_sizes([key[4]])
    return locate(key[2], storage, count * ITEM_SIZES[storage.dtype])


def read_zip(members: Members, encoding: str) -> Document | None:
    pickles = [name for name in members.names if name.partition("/")[2] == "data.pkl"]
    if len(pickles) != 1:
        return None
    folder = pickles[0].removesuffix("data.pkl")
    order = f"{folder}byteorder"
    big_endian = order in members.names and members.checked_bytes(order) == b"big"
    storages: dict[str, TorchStorage] = {}

    def locate(key: str, storage: TorchStorage, size: int) -> TorchStorage:
        if key not in storages:
            storage.span = members.span(f"{folder}data/{key}").part(0, size)
            storage.big_endian = big_endian
        return storages.setdefault(key, storage)

    hooks = Hooks(encoding, lambda key: _resolve_persistent_id(key, locate))
    unpickler = Unpickler(members.span(pickles[0]).stored_size)
    root, _ = unpickler.read(members.checked_bytes(pickles[0]), 0, hooks)
    if f"{folder}constants.pkl" not in members.names:
        return Document("torch-zip", root)
    _mark_modules(root, members, f"{folder}code/")
    return Document("torchscript", root)


def _mark_modules(root: object, members: Members, code: str) -> None:
    """Give each module `training`, as torch does on loading. Files of 2019 often lack it."""

    @functools.cache
    def modules_in(package: str) -> list[bytes]:
        name = f"{code}{package.replace('.', '/')}.py"
        source = members.checked_bytes(name) if name in members.names else b""
        return _MODULE_CLASS.findall(source)

    for node, _ in walk(root):
        package, _, name = class_path(node).rpartition(".")
        is_unmarked = package and type(node.state) is Table and "training" not in attributes(node)
        if is_unmarked and name.encode(errors="replace") in modules_in(package):
            node.state = Table([*node.state.keys, "training"], [*node.state.values, True])


def is_stream(head: bytes) -> bool:
    """Whether the first pickle, in whichever protocol, is torch's magic number."""
    return any(start in head[: len(start) + 11] for start in _STREAM_STARTS)


def read_stream(span: Span, encoding: str) -> Any:
    """The layout before torch 1.6: three header pickles, the object, the keys, then the data."""
    data, position, unpickler = span.buffer(), 0, Unpickler(span.stored_size)
    for _ in range(3):
        system, position = unpickler.read(data, position, Hooks())
    storages: dict[str, tuple[TorchStorage, int]] = {}
    views: dict[tuple[TorchStorage, tuple[int, ...]], TorchStorage] = {}

    def persistent(key: Any) -> Any:
        whole = _resolve_persistent_id(
            key, lambda name, new, size: storages.setdefault(name, (new, size))[0]
        )
        if key[0] != "storage" or len(key) < 6 or type(key[5]) is not tuple:
            return whole
        view = TorchStorage(whole.class_name)
        return views.setdefault((whole, checked_sizes(key[5][1:3])), view)

    root, position = unpickler.read(data, position, Hooks(encoding, persistent))
    keys, position = unpickler.read(data, position, Hooks())
    if type(keys) is not list or {key for key in keys if type(key) is str} != storages.keys():
        raise VocabError("its list of tensors does not match the tensors in its pickle.")
    for storage, size in (storages[key] for key in keys if type(key) is str):
        storage.span = span.part(position + _COUNT_BYTES, size)
        position += _COUNT_BYTES + size
    for (whole, offset_and_count), view in views.items():
        if len(offset_and_count) != 2:
            raise VocabError("a view of one of its tensors is damaged.")
        view.span = whole.span.part(*(n * ITEM_SIZES[whole.dtype] for n in offset_and_count))
        view.view_of = whole, offset_and_count[0]
    if entries(system).get("little_endian") is False and storages:
        raise VocabError("it was saved on a big-endian machine in the layout before torch 1.6.")
    return root


def unwrapped(node: Any) -> tuple[str, Any]:
    """The function that rebuilds a tensor, and its arguments, from inside any Parameter."""
    for _ in range(_MOST_WRAPPERS):
        path = class_path(node)
        if path.startswith("torch._utils._rebuild_parameter") and node.args:
            node = node.args[0]
        elif path.endswith(("parameter.Parameter", "variable.Variable")):  # Before torch 1.0
            held = node.args or node.state
            node = held[0] if type(held) is tuple and held else None
        elif path.startswith("torch._tensor._rebuild_from_type") and len(node.args) > 2:
            return name_of(node.args[0]), node.args[2]  # A subclass of Tensor
        elif path.startswith("torch.") and path.endswith("Tensor") and node.state is not None:
            return "torch._utils._rebuild_tensor", node.state  # torch 0.1
        elif path:
            return path, node.args
    return "", ()


def as_tensor(node: Any) -> Tensor | None:
    """A pickled torch tensor or Parameter. Sparse and quantised ones are not tensors here."""
    function, args = unwrapped(node)
    if not function.startswith("torch._utils._rebuild_tensor"):
        return None
    storage = as_storage(args[0]) if type(args) is tuple and len(args) >= 4 else None
    if storage is None:
        raise VocabError("one of its tensors is damaged.")
    if function.endswith("_v3"):
        dtype = name_of(args[6]).removeprefix("torch.") if len(args) > 6 else ""
        if dtype not in ITEM_SIZES:
            return None
        storage.dtype = dtype  # Tied tensors must go on sharing this one object.
    # A lazy conjugate or negation: the stored elements are not the tensor's values.
    if len(args) > 6 and any(entries(args[-1]).values()):
        return None
    return Tensor(storage, args[2], args[3], args[1])


def declared_shape(node: Any) -> tuple[int, ...]:
    """The shape of a torch tensor of any kind, or () where its record does not show one."""
    function, args = unwrapped(node)
    if function.endswith("_sparse_tensor") and type(args) is tuple and len(args) == 2:
        args = args[1]
    if type(args) is not tuple:
        return ()
    for arg in args:
        sizes = arg.args[0] if callee_path(arg) == "torch.Size" and arg.args else arg
        if type(sizes) is tuple and all(type(size) is int for size in sizes):
            return checked_sizes(sizes)
    return ()


def as_storage(node: Any) -> Storage | None:
    if callee_path(node) != "torch.storage._load_from_bytes":
        return node if isinstance(node, Storage) else None
    # In a plain pickle, a storage is a whole torch file of its own. It is opened once, and the
    # record then holds the result, so that tied tensors share it.
    if node.args and not isinstance(node.args[0], Storage):
        nested = span_of(node.args[0])
        if nested is not None and is_stream(nested.head(64)):
            storage = read_stream(nested, "utf-8")
            node.args = (storage if isinstance(storage, Storage) else None,)
    return node.args[0] if node.args and isinstance(node.args[0], Storage) else None
