"""Vocabularies from live objects, through the same records as files."""

from __future__ import annotations

import dis
import functools
import sys
import types
from collections import ChainMap, defaultdict, deque
from collections.abc import Mapping
from typing import Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.records import Name, Record, Table, call
from vocabbridge.containers.pickles.walking import SCALARS
from vocabbridge.core.bundle import Bundle, as_bundle, choose, notes_about
from vocabbridge.core.errors import ArgumentError, prefix_errors
from vocabbridge.core.notes import issue_warnings
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import Vocab
from vocabbridge.vocabs.kit.id_tables import constant_factory
from vocabbridge.vocabs.load import read_bundle, refuse_doubts

# Deep enough for a Field in a dict in a model. Beyond it lie only other libraries' insides.
_MOST_DEPTH = 24
_COMPILED_CLASSES = ("torchtext._torchtext.Vocab", "pyonmttok._ext.Vocab")
_LIST_LIKE: tuple[type, ...] = (list, tuple, deque, type({}.keys()), type({}.items()))
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodDescriptorType, type)


def bundle_from_object(obj: object, name: str | None = None) -> Bundle:
    is_ours = isinstance(obj, Mapping) and obj and all(isinstance(v, Vocab) for v in obj.values())
    if isinstance(obj, Vocab) or is_ours:
        return as_bundle(obj)  # type: ignore[arg-type]
    if isinstance(obj, (str, bytes)):
        raise ArgumentError("from_object takes a live object, not text.", "open a file with load.")
    with prefix_errors(f"the {type(obj).__name__}"):
        bundle = read_bundle(Document("object", _Recorder().of(obj, 0)))
        return refuse_doubts(bundle, name, None)


def from_object(obj: object, name: str | None = None) -> Vocab:
    """The vocabulary of `obj`, a framework's live object, a dict or a list, left unchanged.

    `name` picks one of several.
    """
    bundle = bundle_from_object(obj, name)
    with prefix_errors(f"the {type(obj).__name__}"):
        vocab = choose(bundle, name)
    issue_warnings(notes_about(bundle, vocab))
    return vocab


def _name(named: Any) -> Name:
    return Name(str(getattr(named, "__module__", None) or "builtins"), str(named.__qualname__))


class _Recorder:
    """Makes records of a live object, as if it had been pickled and read, without changing it.

    It reads attributes and items directly. A lookup would add a word to a `defaultdict`, iterating
    a gluonnlp Vocab never ends, and the classes' own `__getstate__` hide the unknown id.
    """

    def __init__(self) -> None:
        self._done: dict[int, tuple[object, Any]] = {}

    def of(self, obj: Any, depth: int) -> Any:
        if type(obj) in SCALARS:
            return obj
        if id(obj) not in self._done:
            self._done[id(obj)] = obj, None  # What a cycle finds.
            self._done[id(obj)] = (
                obj,
                self._to_records(obj, depth + 1) if depth < _MOST_DEPTH else None,
            )
        return self._done[id(obj)][1]

    def _each(self, items: Any, depth: int) -> list[Any]:
        items = list(items)
        return items if SCALARS.issuperset(map(type, items)) else [self.of(i, depth) for i in items]

    def _to_records(self, obj: Any, depth: int) -> Any:
        if isinstance(obj, _LIST_LIKE):
            return (tuple if isinstance(obj, tuple) else list)(self._each(obj, depth))
        if isinstance(obj, types.MappingProxyType):
            obj = dict(obj.items())
        if isinstance(obj, ChainMap):
            obj = {key: value for layer in reversed(obj.maps) for key, value in layer.items()}
        if isinstance(obj, (set, frozenset)):
            return call("builtins.set", self._each(obj, depth))
        if isinstance(obj, str):  # A subclass, such as an enum or numpy's string
            return str.__str__(obj)
        if isinstance(obj, (bytes, int)):
            return bytes(obj) if isinstance(obj, bytes) else int(obj)
        if isinstance(obj, (*_FUNCTIONS, types.ModuleType)):
            return _name(obj) if hasattr(obj, "__qualname__") else None
        if isinstance(obj, types.MethodType):
            return _name(obj.__func__)
        if isinstance(obj, functools.partial):
            function, args, keywords = self._each((obj.func, obj.args, obj.keywords), depth)
            return call("functools.partial", function, state=(function, args, keywords, None))
        array = self._array(obj, depth)
        return self._object(obj, depth) if array is None else array

    def _object(self, obj: Any, depth: int) -> Any:
        record = Record(_name(type(obj)), new=True)
        if isinstance(obj, dict):
            record.table = Table(
                self._each(dict.keys(obj), depth), self._each(dict.values(obj), depth)
            )
            if type(obj) is dict:
                return record.table
        if isinstance(obj, defaultdict):
            record.callee = Name("collections", "defaultdict")
            record.args = (_factory(obj.default_factory),)
        if record.callee.path == "torch.dtype":
            return Name.of(str(obj))
        if record.callee.path in _COMPILED_CLASSES or isinstance(obj, Vocab):
            record.state = self.of(obj.__getstate__(), depth)
        elif record.callee.name == "ScriptObject" and hasattr(obj, "get_default_index"):
            default = [index for index in [obj.get_default_index()] if index is not None]
            record.callee, record.state = (
                Name.of(_COMPILED_CLASSES[0]),
                ("0.0.2", default, obj.get_itos(), []),
            )
        elif state := _attributes(obj):
            record.state = Table(state, self._each(state.values(), depth))
        return record

    def _array(self, obj: Any, depth: int) -> Any:
        """Only a library that is already imported can have made the object."""
        numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
        if torch is not None and isinstance(obj, torch.Tensor):
            return _torch_tensor(obj)
        if type(obj).__module__.startswith("mxnet.") and hasattr(obj, "asnumpy"):
            obj = obj.asnumpy()
        if numpy is None or not isinstance(obj, (numpy.ndarray, numpy.generic)):
            return None
        if obj.ndim == 0:
            return self.of(obj.item(), depth)
        if obj.ndim == 1:
            items = self._each(obj.tolist(), depth)
            return numpy_records.array_record(
                obj.shape, numpy_records.dtype_record("|O8"), False, items
            )
        return Tensor.from_array(obj) if obj.dtype.kind in "fiu" else None


def _torch_tensor(tensor: Any) -> Tensor | None:
    import numpy

    if tensor.dim() != 2 or tensor.is_sparse or tensor.device.type == "meta":
        return None
    tensor, dtype = tensor.detach().cpu(), str(tensor.dtype).removeprefix("torch.")
    if dtype == "bfloat16":
        tensor, dtype = tensor.float(), "float32"
    try:
        array = tensor.numpy()
    except (RuntimeError, TypeError):  # An old torch cannot hand an array to a new numpy.
        array = numpy.array(tensor.tolist(), dtype).reshape(tuple(tensor.shape))
    return Tensor.from_array(array)


def _attributes(obj: Any) -> dict[str, Any]:
    slots = {
        name: member
        for kind in type(obj).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if isinstance(member, types.MemberDescriptorType)
    }
    state = {name: getattr(obj, name) for name in slots if hasattr(obj, name)}
    if type(obj).__name__ == "RecursiveScriptModule":  # Its attributes live on the C++ side.
        state["vocab"] = getattr(obj, "vocab", None)
    return {**state, **getattr(obj, "__dict__", {})}


def _factory(factory: Any) -> Any:
    """A `defaultdict`'s factory as its constant. One that may count or store is not called."""
    if factory is None:
        return None
    function = getattr(factory, "__func__", factory)
    if isinstance(function, types.FunctionType):
        operations = [instruction.opname for instruction in dis.get_instructions(function)]
        is_pure = not any(name.startswith(("CALL", "STORE")) for name in operations)
    else:
        is_pure = getattr(factory, "func", factory) is int
    try:
        value = factory() if is_pure else None
    except Exception:  # The program's own code, which may fail in any way.
        value = None
    return constant_factory(value) if type(value) is int else Name("builtins", "object")
