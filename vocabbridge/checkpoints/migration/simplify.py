"""Turns any checkpoint's records into those that torch's `weights_only` loader accepts."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from vocabbridge.checkpoints import torch_objects
from vocabbridge.checkpoints.weights import dotted, find_weights
from vocabbridge.containers import numpy_records, pickle_file, torch_writing
from vocabbridge.containers.arrays import as_tensor, unwrap_scalar
from vocabbridge.containers.pickles import views
from vocabbridge.containers.pickles.records import Name, Record, Table, call
from vocabbridge.containers.pickles.walking import SCALARS, walk
from vocabbridge.containers.torch_reading import as_storage, unwrapped
from vocabbridge.core import limits
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import ACCEPTABLE, Note
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import ITEM_SIZES, Storage
from vocabbridge.core.wording import examples, printable
from vocabbridge.vocabs.formats import table as formats

# What the loader calls, or looks up, beside containers and dense tensors.
_ACCEPTED_CALLS = {
    *("builtins.complex", "torch.Size", "torch.device", "torch.serialization._get_layout"),
    *(f"torch._utils._rebuild_{kind}" for kind in ("tensor_v2", "tensor_v3", "qtensor")),
    *(f"torch._utils._rebuild_{kind}" for kind in ("sparse_tensor", "meta_tensor_no_storage")),
    "torch._utils._rebuild_nested_tensor",
}
_ACCEPTED_NAMES = re.compile(
    rf"torch\.({'|'.join(ITEM_SIZES)}|qu?int(8|32|4x2|2x4)|float4_e2m1fn_x2|bits\w+"
    r"|per_(tensor|channel)_(affine|symmetric)(_float_qparams)?)"
)
# The loader has no operation for a longer integer.
_MOST_INTEGER_BITS = 2039
_EXACT_TYPES = frozenset({str, float, bool, type(None)})
_MUTABLE = {"collections.OrderedDict", "collections.Counter", "builtins.set", "builtins.bytearray"}
_MOST_KEY_PARTS = 1000
_UNFINISHED = object()
_MOST_LISTED = 12
# transformers makes these anew for each model, so leaving them out loses nothing.
DERIVED_BUFFERS = ("position_ids", "token_type_ids")

# Each message goes on with the places where it happened.
_NOTES = [
    Note("module-to-state-dict", "a pickled module became its state dict", "info"),
    Note("optimiser-to-state-dict", "a pickled optimizer became its state dict", "info"),
    Note("object-to-plain", "an object became plain data", "info"),
    Note("array-to-tensor", "a numpy or MXNet array became a tensor", "info"),
    Note("code-to-name", "a class or function cannot be kept, and became its name"),
    Note("dropped-attributes", "an attribute that has no place in the result is left out"),
    Note("dropped-object", "a value that has no plain form is left out, or became None"),
]


class Simplifier:
    """`simplify(root)` gives the plain records, and `notes()` then says what changed.

    `ready` maps the id of a record to what takes its place. `vocabularies` are the ids of the
    records that hold one, which must outlive a module that has them.
    """

    def __init__(self, ready: Mapping[int, Any], vocabularies: Collection[int]) -> None:
        self._ready = ready
        self._vocabularies = vocabularies
        self._done: dict[int, Any] = {}
        # An id stays unique only while its object lives.
        self._alive: list[object] = []
        self._changes: dict[str, list[str]] = defaultdict(list)

    def simplify(self, root: object) -> Any:
        try:
            return self._value(root, "")
        except RecursionError:
            raise limits.NESTING.error("its data is nested too deeply to rewrite") from None

    def notes(self) -> list[Note]:
        notes = []
        for code, places in self._changes.items():
            note = next(note for note in _NOTES if note.code == code)
            listed = ", ".join(places[:_MOST_LISTED])
            if len(places) > _MOST_LISTED:
                listed += f", and {len(places) - _MOST_LISTED:,} more"
            notes.append(note._replace(message=f"{note.message}: {listed}."))
        return notes

    def _changed(self, code: str, where: str, node: object = None) -> None:
        place = where or "the top level"
        if kind := views.class_path(node) or views.name_of(node):
            place += f" ({kind})"
        self._changes[code].append(printable(place))

    def _value(self, node: Any, where: str) -> Any:
        if type(node) in _EXACT_TYPES:
            return node
        if id(node) in self._ready and not self._is_model_with_tokens(node):
            return self._replacement(node, where)
        node = unwrap_scalar(node)
        if type(node) is int and node.bit_length() > _MOST_INTEGER_BITS:
            return self._dropped(node, where)
        if type(node) in SCALARS or type(node) is Span or isinstance(node, Storage):
            return node
        if id(node) not in self._done:
            self._alive.append(node)
            self._done[id(node)] = _UNFINISHED
            self._done[id(node)] = self._compound(node, where)
        # A reference back to what holds it: the result is kept free of cycles, as JSON needs.
        done = self._done[id(node)]
        return self._dropped(node, where) if done is _UNFINISHED else done

    def _is_model_with_tokens(self, node: Any) -> bool:
        if id(node) not in self._vocabularies or not torch_objects.is_module(node):
            return False
        return any(torch_objects.own_state(module) for _, module in torch_objects.submodules(node))

    def _replacement(self, node: object, where: str) -> Any:
        ready = self._ready[id(node)]
        if type(ready) is dict and type(ready.get("attributes")) is dict:
            ready["attributes"] = self._value(ready.pop("attributes"), where)
        return ready

    def _dropped(self, node: object, where: str) -> Any:
        self._changed("dropped-object", where, node)
        return None

    def _compound(self, node: Any, where: str) -> Any:
        if type(node) in (list, tuple):
            return type(node)(self._items(node, where))
        if name := views.name_of(node):
            if _ACCEPTED_NAMES.fullmatch(name):
                return Name.of(name)
            self._changed("code-to-name", where, node)
            return name
        if torch_objects.is_torch_tensor(node):
            return self._torch_tensor(node, where)
        if tensor := as_tensor(node):
            if tensor is not node:
                self._changed("array-to-tensor", where)
            return tensor
        if torch_objects.is_module(node):
            return self._state_dict(node, where)
        if views.attributes(node) and (optimizer := torch_objects.optimizer_parts(node)):
            self._changed("optimiser-to-state-dict", where, node)
            return self._mapping(torch_objects.optimizer_state_dict(optimizer), where)
        container = self._container(node, where)
        return self._object(node, where) if container is None else container

    def _items(self, items: Any, where: str) -> list[Any]:
        if _EXACT_TYPES.issuperset(map(type, items)):
            return list(items)
        return [self._value(item, dotted(where, str(i))) for i, item in enumerate(items)]

    def _mapping(self, mapping: Any, where: str) -> Table:
        table, result = views.as_table(mapping) or Table(), Table()
        for position, (key, value) in enumerate(zip(table.keys, table.values)):
            place = dotted(where, torch_objects.key_text(key, position))
            simple_key = self._value(key, place)
            if key is not None and (simple_key is None or not _is_hashable(simple_key)):
                self._dropped(key, place)
                continue
            result.keys.append(simple_key)
            result.values.append(self._value(value, place))
        return result

    def _torch_tensor(self, node: Record, where: str) -> Any:
        function, args = unwrapped(node)
        if dense := as_tensor(node):
            record = torch_writing.to_records(dense, requires_grad=args[4:5] == (True,))
        elif function in _ACCEPTED_CALLS and type(args) is tuple:
            record = call(function, *self._items(args, where))
        else:
            return self._dropped(node, where)
        path = views.class_path(node)
        if path.endswith(("_with_state", "_from_type", "_from_type_v2")):
            self._changed("dropped-attributes", f"{where} (a tensor's own class and attributes)")
        if "parameter" not in path:
            return record
        is_frozen = node.args[1:2] == (False,)
        hooks = call("collections.OrderedDict")
        return call("torch._utils._rebuild_parameter", record, not is_frozen, hooks)

    def _state_dict(self, root: Record, where: str) -> Record:
        self._changed("module-to-state-dict", where, root)
        state: dict[str, Any] = {}
        vocabularies = Table()
        modules = torch_objects.submodules(root)
        saved = {id(node) for _, m in modules for node in torch_objects.own_state(m).values()}
        for prefix, module in modules:
            for key, node in torch_objects.own_state(module).items():
                state[prefix + key] = as_tensor(node) or node
            for key, value in self._vocabularies_in(
                module, dotted(where, prefix.rstrip(".")), saved
            ):
                vocabularies.keys.append(dotted(prefix.rstrip("."), key) or "vocab")
                vocabularies.values.append(value)
        # An attribute and not a key, which `load_state_dict` would call unexpected.
        extra = {"vocabularies": vocabularies} if vocabularies.keys else None
        return call("collections.OrderedDict", table=self._mapping(state, where), state=extra)

    def _vocabularies_in(
        self, module: Record, where: str, saved: set[int]
    ) -> Iterator[tuple[str, Any]]:
        """A module's attributes that are worth keeping. Its hooks and sizes are its class's."""
        if id(module) in self._ready:
            yield "", self._ready[id(module)]
        for key, node in torch_objects.other_attributes(module).items():
            if id(module) in self._ready and id(node) in self._vocabularies:
                continue
            if self._vocabularies and any(id(n) in self._vocabularies for n, _ in walk(node)):
                yield key, self._value(node, dotted(where, key))
            elif type(node) in SCALARS or key in DERIVED_BUFFERS:
                continue
            elif not saved.issuperset(_tensor_ids(node)):
                self._changed("dropped-attributes", dotted(where, key))

    def _container(self, node: Any, where: str) -> Any:
        """A dict, list, set or byte string in any of its spellings, or None."""
        path, own = views.class_path(node), views.attributes(node)
        if views.as_table(node) is not None:
            table = self._mapping(node, where)
            if path == "collections.Counter":
                return call(path, table)
            if path == "collections.OrderedDict":  # A state dict has `_metadata`.
                return call(path, table=table, state=self._mapping(own, where) if own else None)
            self._note_subclass(node, where, set(own) - set(views.entries(node)))
            return table
        if (items := views.as_list(node)) is not None:
            self._note_subclass(node, where, set(own))
            return self._items(items, where)
        if (members := views.as_set(node)) is not None:
            keys = self._mapping(Table(members, [None] * len(members)), where).keys
            return call("builtins.set", keys)
        if path == "builtins.bytearray":
            return call(path, numpy_records.span_of(node) or b"")
        return as_storage(node)

    def _note_subclass(self, node: object, where: str, lost: set[str]) -> None:
        if lost:
            self._changed("dropped-attributes", f"{examples(sorted(lost))} of {where}", node)
        elif type(node) is Record:
            self._changed("object-to-plain", where, node)

    def _object(self, node: Any, where: str) -> Any:
        path = views.class_path(node)
        if path in _ACCEPTED_CALLS:
            return call(path, *self._items(node.args, where))
        content = next(_contents(node), _UNFINISHED) if type(node) is Record else _UNFINISHED
        if content is _UNFINISHED:
            return self._dropped(node, where)
        # OmegaConf wraps every value. One note on the whole config is enough.
        if not path.startswith("omegaconf.nodes."):
            self._changed("object-to-plain", where, node)
        return self._value(content, where)


def with_recorded_tokenizers(bundle: Bundle, root: object) -> Bundle:
    """With the tokenizer that the checkpoint's options name, which only its own format reads."""
    complete = formats.named(bundle.format).complete if bundle.format else None
    return complete(bundle, root) if complete else bundle


def reading_notes(notes: Iterable[Note]) -> Iterator[Note]:
    """The doubts of reading vocabularies that become plain data. `migrate` has no flag for them."""
    for note in notes:
        if note.level == "error" and note.code not in ACCEPTABLE:
            fact = f"it may be stored wrongly, so keep it with 'convert' too: {note.message}"
            yield Note("vocab-changed", fact, "error", note.vocab)
        elif note.level != "info":
            yield note


def _tensor_ids(node: object) -> set[int]:
    return {id(weight.node) for weight in find_weights(node)}


def _contents(record: Record) -> Iterator[Any]:
    """What may stand for an object, best first."""
    path, state, args = views.class_path(record), views.attributes(record), record.args
    if views.class_name(record) in pickle_file.SIDE_FILE_WRAPPERS:  # An array whose file is missing
        return
    if path.startswith("omegaconf."):
        yield from (state[key] for key in ("_content", "_val") if key in state)
    if path.startswith("pathlib.") and all(isinstance(part, str) for part in args):
        separator = "\\" if "Windows" in path else "/"
        yield (
            separator.join(args).replace(separator * 2, separator, 1) if args[1:] else "".join(args)
        )
    if (array := numpy_records.as_array(record)) and len(array.shape) == 1:
        yield from filter(None, [numpy_records.elements(array)])
    if state:
        yield state
    if path == "builtins.getattr":  # A method, or how some Pythons spell a member of an enum.
        yield from (name for name in args[1:] if views.name_of(args[0]))
    if path.startswith(("builtins.getattr", "numpy.", "datetime.", "dill.", "cloudpickle.")):
        return
    if record.state is not None:
        yield record.state
    if views.callee_path(record) == "copyreg._reconstructor":
        args = tuple(arg for arg in args[2:] if arg is not None)
    # The value of an enum or of a subclass of str; the fields of a named tuple.
    yield args[0] if len(args) == 1 else args or {}


def _is_hashable(simple: object) -> bool:
    parts = [simple]
    for part in parts:
        is_mutable = type(part) in (list, dict, Table) or views.class_path(part) in _MUTABLE
        # A tuple that shares itself would take exponential time to hash.
        if is_mutable or len(parts) > _MOST_KEY_PARTS:
            return False
        if type(part) is tuple:
            parts += part
    return True
