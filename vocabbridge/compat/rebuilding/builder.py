"""The walk that turns records into objects, keeping what they share and their cycles."""

from __future__ import annotations

import copyreg
import enum
import functools
import inspect
import sys
import types
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Sequence
from typing import Any

from vocabbridge.checkpoints.torch_objects import is_torch_tensor
from vocabbridge.compat.rebuilding import fixed_lists, values
from vocabbridge.compat.rebuilding.allow import (
    LAMBDA,
    AllowList,
    Placeholder,
    is_library_name,
    last_name,
)
from vocabbridge.compat.rebuilding.layers import REGISTRIES, upgrade_optimizer_state, upgrade_state
from vocabbridge.compat.rebuilding.states import check_state, require_plain, require_type
from vocabbridge.containers import numpy_records, torch_reading
from vocabbridge.containers.pickles import views
from vocabbridge.containers.pickles.records import LegacyText, Name, Record, Table
from vocabbridge.containers.pickles.walking import SCALARS, walk
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.core.wording import printable, short_repr

# A task yields each node that it needs, and is sent the node's object. So the depth of a file
# costs no recursion.
Task = Generator[Any, Any, Any]

_UNCHANGED = SCALARS - {LegacyText}
_FUNCTION_MAKERS = ("._create_function", "._make_function", "._fill_function", "._make_skel_func")
_PICKLERS = ("dill.", "cloudpickle.")
_GETATTR = {"builtins.getattr", "dill._dill._get_attr", "dill.dill._get_attr"}
_GETATTR |= {"dill._dill._getattr", "dill.dill._getattr"}  # For a method such as `str.split`
_PARTIAL = ("functools.partial", "builtins.PartialType")
_PLAIN_ARRAYS = ("", "torch.Tensor", "numpy.ndarray", "numpy.memmap", "numpy.core.memmap.memmap")
# What `copyreg._reconstructor` may take for the built-in base of a class.
_BASES = (object, dict, list, tuple, set, frozenset, str, int, float)
_SHARED_BY_THE_PROCESS = (type, types.ModuleType, types.FunctionType, types.MethodType, enum.Enum)
_CLASSIC_VOCABS = ("torchtext.vocab.Vocab", "torchtext.legacy.vocab.Vocab")
# A pattern's methods are common tokenizers, and these schedulers keep one of their own.
_BOUND_METHODS = {
    "re._compile": ("findall", "split"),
    "torch.optim.lr_scheduler.OneCycleLR": ("_annealing_cos", "_annealing_linear"),
    "torch.optim.lr_scheduler.CyclicLR": ("_triangular_scale_fn", "_triangular2_scale_fn"),
}
_CYTHON_CALL = "gluonnlp.data.fast_bert_tokenizer.__pyx_unpickle_"
_DISTRIBUTED = "torch.nn.parallel.distributed.DistributedDataParallel"
# The hooks that assign to an attribute of their layer, and where each keeps that attribute's name.
_ASSIGNING_HOOKS = {
    "torch.nn.utils.weight_norm": "name",
    "torch.nn.utils.spectral_norm": "name",
    "torch.nn.utils.prune": "_tensor_name",
}
_LONGEST_REASON = 200


class Builder:
    def __init__(self, allow: AllowList, arrays: values.ArrayReader) -> None:
        self._allow = allow
        self._arrays = arrays
        # Each node is kept beside its object, since an id is unique only while the node lives.
        self._built: dict[int, tuple[Any, Any]] = {}
        self._allowed: dict[int, Any] = {}
        # How a program spells each missing class, by its stored name.
        self._missing: dict[str, str] = {}

    def build(self, root: Any) -> Any:
        if self._allow:
            self._allow.note_stored_paths(_stored_name(node) for node, _ in walk(root))
        pending: list[tuple[Any, Task]] = [(None, self._build_each([root]))]
        result = None
        while pending:
            node, task = pending[-1]
            try:
                wanted = task.send(result)
            except StopIteration as finished:
                # A cycle through a tuple or through arguments has built the node already.
                result = self._keep(node, finished.value)
                pending.pop()
            except Exception as error:
                result = self._keep(node, self._handle_failure(node, error))
                pending.pop()
            else:
                if id(wanted) in self._built:
                    result = self._built[id(wanted)][1]
                else:
                    limits.NESTING.check(len(pending), "its data is nested too deeply")
                    pending.append((wanted, self._build_node(wanted)))
                    result = None
        if self._missing:
            raise self._allow.missing_error(self._missing)
        return result[0]  # type: ignore[index]

    def _keep(self, node: Any, made: Any) -> Any:
        return self._built.setdefault(id(node), (node, made))[1]

    def _handle_failure(self, node: Any, error: Exception) -> Placeholder:
        """Once a class is missing, its absence explains a failure, and the search goes on."""
        if self._missing:
            return Placeholder("")
        if isinstance(error, (VocabError, MemoryError)):
            raise error
        reason = printable(f"{type(error).__name__}: {error}"[:_LONGEST_REASON])
        what = short_repr(views.class_path(node) or "data")
        raise VocabError(f"its {what} cannot be rebuilt ({reason}).") from error

    def _build_each(self, nodes: Sequence[Any]) -> Task:
        if _UNCHANGED.issuperset(map(type, nodes)):
            return list(nodes)
        made = []
        for node in nodes:
            made.append(node if type(node) in _UNCHANGED else (yield node))
        return made

    def _build_node(self, node: Any) -> Task:
        kind = type(node)
        if kind is Record:
            return (yield from self._build_record(node))
        if kind is Table or isinstance(node, dict):
            made = self._keep(node, {})
            made.update((yield from self._build_pairs(views.as_table(node))))
            return made
        if kind is list:
            made = self._keep(node, [])
            made += yield from self._build_each(node)
            return made
        if kind is tuple:
            return tuple((yield from self._build_each(node)))
        if kind is Name:
            return self._find_value(node.path)
        if kind is LegacyText:
            return str.__str__(node)
        if kind is Span:
            return node.read()
        if kind is Tensor:
            return self._arrays.torch_tensor(node)
        if isinstance(node, Storage):
            return self._arrays.torch_storage(node).storage()
        raise VocabError("it refers to data that is not in the file, or is of an unknown type.")

    def _build_pairs(self, table: Table | None) -> Task:
        if table is None:
            return ()
        keys = yield from self._build_each(table.keys)
        _check_keys(keys)
        return zip(keys, (yield from self._build_each(table.values)))

    def _find_allowed(self, path: str) -> Any:
        return self._mark_allowed(self._allow.find(path))

    def _mark_allowed(self, found: Any) -> Any:
        if found is not None:
            self._allowed[id(found)] = found
        return found

    def _find_value(self, path: str) -> Any:
        found = self._find_allowed(path)
        if found is None:
            found = fixed_lists.listed_value(path)
        return Placeholder(path) if found is None else found

    def _build_record(self, record: Record) -> Task:
        path = _class_path(record)
        if name := _stored_name(record):
            return self._find_value(name)
        if path in _GETATTR:
            return (yield from self._build_attribute(*record.args[:2]))
        if path in _PARTIAL:
            return (yield from self._build_partial(record))
        if path in ("builtins.MethodType", "types.MethodType"):  # dill's way to store a method
            function, owner = record.args[:2]
            return (yield from self._build_attribute(owner, last_name(_stored_name(function))))
        if not record.new and not is_library_name(path):
            self._note_classes_among(record.args)
        if (allowed := self._find_allowed(path)) is not None:
            return (yield from self._build_allowed_object(record, allowed))
        if path in values.PLAIN_CALLS:
            return values.PLAIN_CALLS[path](*(yield from self._build_plain_arguments(record.args)))
        if path in ("builtins.set", "builtins.frozenset"):
            members = yield from self._build_each(_require_content(views.as_set(record)))
            _check_keys(members)
            return set(members) if path == "builtins.set" else frozenset(members)
        if path in ("_codecs.encode", "builtins.bytes", "builtins.bytearray"):
            data = _require_content(numpy_records.span_of(record)).read()
            return bytearray(data) if path == "builtins.bytearray" else data
        made = yield from self._build_array(record, path)
        if made is not None:
            return made
        if path.startswith(_CYTHON_CALL):  # Its arguments are the class, a checksum and the state.
            path = path.replace("__pyx_unpickle_", "")
            record.state, record.args = record.state or record.args[2], ()
        if path == "torchtext.vocab.Vocab" and "_modules" in views.attributes(record):
            path = fixed_lists.MODERN_VOCAB  # 0.10 gave the classic class's name to the new one.
        if path == _DISTRIBUTED:  # Its other processes are gone, so it only has to call its module.
            path, state = "torch.nn.parallel.data_parallel.DataParallel", views.attributes(record)
            kept = ("training", *REGISTRIES)
            record.state = Table(kept, map(state.get, kept))
        if (listed := fixed_lists.listed_class(path)) is not None:
            return (yield from self._build_listed_object(record, listed))
        return (yield from self._note_missing(record, path))

    def _build_plain_arguments(self, nodes: Sequence[Any]) -> Task:
        arguments = yield from self._build_each(nodes)
        require_plain(arguments)
        # The bytes of a Python 2 date may have been decoded as text.
        is_text = bool(nodes) and type(nodes[0]) is LegacyText
        return [nodes[0], *arguments[1:]] if is_text else arguments

    def _build_array(self, record: Record, path: str) -> Task:
        """One of torch's or numpy's values, or None for any other record."""
        if is_torch_tensor(record):
            tensor = self._arrays.pickled_tensor(record)
            if tensor is not None and (subclass := self._array_subclass(record.args[1:])):
                tensor = tensor.as_subclass(subclass)
            if tensor is not None and path.endswith(("_with_state", "_from_type_v2")):
                self._keep(record, tensor)
                self._set_attributes(
                    tensor, (yield from self._build_each(record.args[3:]))[0], True
                )
            return tensor
        if (storage := torch_reading.as_storage(record)) is not None:
            return (yield storage)
        if (array := numpy_records.as_array(record)) is not None:
            items = (yield from self._build_each(array.data)) if type(array.data) is list else None
            made = self._arrays.numpy_array(array, items)
            arguments = record.args[1] if path.endswith("._create_array") else record.args
            subclass = self._array_subclass(arguments)
            return made.view(type=subclass) if subclass else made
        if path.startswith("numpy.random.") and path.lower().endswith(".__randomstate_ctor"):
            return values.numpy_random_state(*(yield from self._build_each([record.state])))
        if path == "numpy.dtype":
            return values.numpy_dtype(record, allows_objects=True)
        if path.startswith("numpy.") and path.endswith(".multiarray.scalar"):
            return values.numpy_scalar(*record.args)
        return None

    def _array_subclass(self, arguments: Sequence[Any]) -> Any:
        """The class that the first argument names for an array, unless it is the plain one."""
        path = _stored_name(arguments[0]) if arguments else ""
        if path in _PLAIN_ARRAYS:
            return None
        if path.startswith("numpy.") and last_name(path) in ("matrix", "recarray"):
            return getattr(sys.modules["numpy"], last_name(path))
        if (allowed := self._allow.find(path)) is None:
            self._missing[path] = last_name(path)
        return allowed

    def _build_attribute(self, owner: Any, name: str) -> Task:
        """A method, or a function inside a class. An owner that is not allowed is not built."""
        if type(name) is not str:
            raise TypeError("an attribute's name is not text")
        if owner_name := _stored_name(owner) or _nested_name(owner):
            return self._find_class_attribute(owner, owner_name, name)
        path = _class_path(owner) or "builtins.object"
        if name in _BOUND_METHODS.get(path, ()) or (type(owner) is str and name == "join"):
            return getattr((yield from self._build_each([owner]))[0], name)
        if name == "_default_unk_index" and path in _CLASSIC_VOCABS:
            vocab = yield owner
            return types.MethodType(type(vocab)._default_unk_index, vocab)
        # Allowing a class allows none of its methods, since a file could bind any arguments.
        function, kind = self._allow.find(f"{path}.{name}"), self._allow.find(path)
        if function is not None and inspect.getattr_static(kind, name, None) is function:
            return self._mark_allowed(types.MethodType(function, (yield owner)))
        names = [last_name(path), name]
        advice = None
        if all(map(str.isidentifier, names)) and not is_library_name(path):
            advice = f"if it is yours, give allow=[{names[0]}, {'.'.join(names)}]."
        return Placeholder(f"{path}.{name}", advice)

    def _find_class_attribute(self, owner: Any, owner_name: str, name: str) -> Any:
        """Python 3.11 and 3.12.0 stored a member of an enumeration in this way, too."""
        kind = self._allow.find(owner_name)
        if isinstance(kind, enum.EnumMeta) and name in kind.__members__:
            return kind[name]
        if kind is None and name.isupper() and not is_library_name(owner_name):
            self._missing[owner_name] = _spelling(owner)
        return self._find_value(f"{owner_name}.{name}")

    def _build_partial(self, record: Record) -> Task:
        """Stored arguments could make a listed function fill the memory, so few take them."""
        stored, args, keywords = record.state[:3]
        (function,) = yield from self._build_each([stored])
        harmless = (int, float, defaultdict, str.split, str.rsplit, str.strip)
        takes_arguments = any(function is each for each in harmless)
        if not takes_arguments and id(function) not in self._allowed:
            return Placeholder(_stored_name(stored) or "functools.partial")
        args, keywords = yield from self._build_each([args, keywords])
        return functools.partial(
            function, *require_type(args, tuple), **require_type(keywords or {}, dict)
        )

    def _build_allowed_object(self, record: Record, allowed: Any) -> Task:
        """What `pickle` would make of it."""
        constructor = views.callee_path(record)
        args = yield from self._build_each(record.args)
        if id(record) in self._built or self._missing:
            made = self._keep(record, Placeholder(""))
            yield from self._build_each([record.items, record.table, record.state])
            return made
        if constructor == "copyreg._reconstructor":
            _, base, content = args
            if not any(base is known for known in _BASES):
                raise TypeError("its base class is not a built-in type")
            made = base.__new__(allowed, *([] if base is object else [require_type(content, base)]))
            if base in (dict, list, set):
                base.__init__(made, content)
        elif constructor == "copyreg.__newobj_ex__":
            made = allowed.__new__(
                allowed, *require_type(args[1], tuple), **require_type(args[2], dict)
            )
        elif constructor == "copyreg.__newobj__":
            made = allowed.__new__(allowed, *args[1:])
        elif record.new:
            made = allowed.__new__(allowed, *args)
        elif _is_pickled_as_call(allowed):
            made = allowed(*args)
        elif args:
            raise TypeError("it calls a constructor, and this class has no __reduce__ that would")
        else:
            made = allowed.__new__(allowed)
        self._keep(record, made)
        has_content = not (record.items is None and record.table is None and record.state is None)
        if has_content and isinstance(made, _SHARED_BY_THE_PROCESS):
            raise TypeError("it would change a class, a function or a module")
        if record.items:
            type(made).extend(made, (yield from self._build_each(record.items)))
        for key, value in (yield from self._build_pairs(record.table)):
            made[key] = value
        yield from self._restore_state(made, record.state, is_listed=False)
        return made

    def _build_listed_object(self, record: Record, listed: Any) -> Task:
        if issubclass(listed, tuple):  # A named tuple is made from its fields.
            is_wrapped = views.callee_path(record) == "copyreg._reconstructor"
            fields = require_type(record.args[2] if is_wrapped else record.args, tuple)
            return listed._make((yield from self._build_each(fields)))
        made = self._keep(record, listed.__new__(listed))
        _check_arguments(record, made)
        if listed is defaultdict and record.args:
            (factory,) = yield from self._build_each(record.args[:1])
            made.default_factory = _constant_factory(record, factory) or factory
        if isinstance(made, dict):
            for key, value in (yield from self._build_pairs(views.as_table(record))):
                made[key] = value
        elif listed is deque:
            items = yield from self._build_each([*(record.args or [()])[0], *(record.items or ())])
            made.__init__(items, *record.args[1:2])
        yield from self._restore_state(made, record.state, is_listed=True)
        if place := _ASSIGNING_HOOKS.get(listed.__module__):
            assigned = require_type(vars(made).get(place, "weight"), str)
            if not assigned[:1].isalpha():
                raise ValueError("it would assign to a private attribute")
        return made

    def _restore_state(self, made: Any, stored: Any, *, is_listed: bool) -> Task:
        if stored is None:
            return
        if type(stored) is Table and id(stored) not in self._built:
            state = yield from self._build_node(
                stored
            )  # An object and its attributes are one level.
        else:
            (state,) = yield from self._build_each([stored])
        if self._missing:
            return
        kind = type(made)
        set_state = getattr(kind, "__setstate__", None)
        if set_state is None:
            self._set_attributes(made, state, is_listed)
            return
        if is_listed:
            # A defaultdict would call its factory for each entry that the class looks for.
            self._check_attributes(kind, require_type(state, dict, tuple, bytes))
        check_state(kind, state)
        torch = sys.modules.get("torch")
        if torch and isinstance(made, torch.nn.Module) and _is_module_state(state, is_listed):
            state = upgrade_state(kind, state)
        elif torch and isinstance(made, torch.optim.Optimizer) and type(state) is dict:
            state = upgrade_optimizer_state(state)
        set_state(made, state)

    def _set_attributes(self, made: Any, state: Any, is_listed: bool) -> None:
        own, slots = state if type(state) is tuple else (state, None)
        if own:
            if is_listed:
                self._check_attributes(type(made), own)
            vars(made).update(require_type(own, dict) if is_listed else dict.items(own))
        for name, value in dict.items(slots or {}):
            slot = inspect.getattr_static(type(made), name, None)
            if type(slot) is not types.MemberDescriptorType or name.startswith("__"):
                raise TypeError(f"it has no slot {short_repr(name)}")
            slot.__set__(made, value)

    def _check_attributes(self, kind: type, state: Any) -> None:
        """Only the caller's own function may hide a method of a listed class."""
        for name, value in state.items() if type(state) is dict else ():
            is_method = callable(getattr(kind, name, None))
            if is_method and id(value) not in self._allowed:
                raise TypeError(f"its attribute {short_repr(name)} would hide a method")

    def _note_classes_among(self, arguments: Sequence[Any]) -> None:
        """A function that rebuilds an object is often given its class, as pandas' are."""
        for node in arguments:
            is_class = type(node) is Name and last_name(node.path).lstrip("_")[:1].isupper()
            if is_class and not is_library_name(node.path) and self._allow.find(node.path) is None:
                self._missing[node.path] = node.name

    def _note_missing(self, record: Record, path: str) -> Task:
        """Go on through its parts, so that one error can list every class."""
        self._missing[path or "the result of another call"] = _spelling(views.class_of(record))
        made = self._keep(record, Placeholder(path))
        if not is_torch_tensor(record):
            yield from self._build_each([*record.args, record.items, record.table, record.state])
        return made


def _stored_name(node: Any) -> str:
    """The name of a function or class, also of one that dill or cloudpickle stored whole."""
    maker = views.callee_path(node)
    if type(node) is Name or not maker.startswith(_PICKLERS):
        return node.path if type(node) is Name else ""
    if maker.endswith(_FUNCTION_MAKERS):
        return "__main__." + next((arg for arg in node.args if type(arg) is str), LAMBDA)
    if maker.endswith(("._create_namedtuple", "._import_module")) and node.args:
        return f"__main__.{node.args[0]}" if type(node.args[0]) is str else ""
    return views.name_of(node)


def _nested_name(node: Any) -> str:
    """Before protocol 4, a class inside a class is stored as calls of `getattr`."""
    names: list[str] = []
    while views.callee_path(node) in _GETATTR and len(node.args) == 2 and len(names) < 10:
        node, name = node.args
        names.insert(0, name if type(name) is str else "")
    owner = _stored_name(node)
    return ".".join([owner, *names]) if owner and names else ""


def _class_path(node: Any) -> str:
    """As `views.class_path`, and for the classes that are stored in other ways than by name."""
    if type(node) is not Record:
        return ""
    stored = views.class_of(node)
    return _stored_name(stored) or _nested_name(stored)


def _spelling(node: Any) -> str:
    """A stored class's name without its module, such as `Net` or `Net.Config`."""
    if type(node) is Name:
        return node.name
    if nested := _nested_name(node):
        return f"{_spelling(node.args[0])}.{last_name(nested)}"
    return last_name(_stored_name(node))


def _is_pickled_as_call(allowed: Any) -> bool:
    """Whether `pickle` would ever call it. An ordinary class's constructor is not the file's."""
    return (
        not isinstance(allowed, type)
        or allowed in copyreg.dispatch_table
        or hasattr(allowed, "__getinitargs__")  # Python 2
        or any({"__reduce__", "__reduce_ex__"} & vars(base).keys() for base in allowed.__mro__[:-1])
    )


def _constant_factory(record: Record, factory: Any) -> Any:
    """Early torchtext's `lambda: 0` only returns a number, which its stored code shows."""
    if not isinstance(factory, Placeholder) or last_name(factory.path) != LAMBDA:
        return None
    from vocabbridge.vocabs.kit.id_tables import default_id  # Other files need no vocabulary code.

    constant = default_id(record)
    return None if constant is None else functools.partial(int, constant)


def _check_arguments(record: Record, made: Any) -> None:
    """No listed constructor is called, so only the arguments that a pickler writes are read."""
    args = () if views.callee_path(record).startswith("copyreg.") else record.args
    if isinstance(made, (defaultdict, deque)):
        is_read = len(args) <= (2 if isinstance(made, deque) else 1)
    elif isinstance(made, dict):
        is_read = not args or (record.table is None and type(args[0]) in (Table, dict, list))
    else:
        is_read = args in ((), (None,))  # MXNet's array has a null handle.
    if not is_read:
        raise TypeError("it has arguments that no pickler writes")


def _is_module_state(state: Any, is_listed: bool) -> bool:
    """A class of the caller's may save any state. One of torch's must have a module's."""
    return is_listed or (isinstance(state, dict) and any(map(state.__contains__, REGISTRIES)))


def _require_content(content: Any) -> Any:
    if content is None:
        raise TypeError("its content is damaged")
    return content


def _check_keys(keys: Sequence[Any]) -> None:
    """Refuse keys that take very long to hash, or to tell apart. Text has a random hash."""
    if {str, bytes}.issuperset(map(type, keys)):
        return
    for key in keys:
        parts = [key]
        for part in parts:  # It grows as we go. A shared part counts each time, as in `hash`.
            if isinstance(part, (tuple, frozenset)):
                parts += part
                limits.KEY_PARTS.check(len(parts), "a key of one of its tables has too many parts")
    if len(set(map(hash, keys))) + limits.EQUAL_HASHES.most <= len(keys):
        most_equal = max(Counter(map(hash, keys)).values())
        limits.EQUAL_HASHES.check(most_equal, "too many keys of one of its tables hash alike")
