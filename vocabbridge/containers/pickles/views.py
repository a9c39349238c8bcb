"""Records seen as what they stand for, whichever protocol or pickler spelled them.

Each function gives `None`, or nothing, for a node of another kind. Plain dicts are accepted beside
tables, so that a description made for writing can be read too.
"""

from __future__ import annotations

from operator import itemgetter
from typing import Any

from vocabbridge.containers.pickles.records import LegacyText, Name, Record, Table

# Calls that make an object of the class in their first argument.
_CONSTRUCTORS = {"copyreg._reconstructor", "copyreg.__newobj__", "copyreg.__newobj_ex__"}
# dill and cloudpickle store a class from __main__ whole, with its name as the second argument.
_CLASS_MAKERS = ("._create_type", "._make_skeleton_class", "._make_skeleton_enum")
_TYPE_FINDERS = ("._load_type", "._builtin_type")
# TorchScript wraps each list and dict in a call that restores its element type.
_TYPE_TAGS = "torch.jit._pickle."
_MAPPINGS = {"builtins.dict", "collections.OrderedDict", "collections.Counter"}
_SETS = {"builtins.set", "builtins.frozenset"}


def callee_path(node: object) -> str:
    """The dotted name that a record calls, or ''."""
    return node.callee.path if type(node) is Record and type(node.callee) is Name else ""


def name_of(node: Any) -> str:
    """The dotted name of a class or function, or ''."""
    if type(node) is Name:
        return node.path
    maker = callee_path(node)
    if maker.endswith(_TYPE_FINDERS) and node.args and isinstance(node.args[0], str):
        return f"builtins.{node.args[0]}"
    if maker.endswith(_CLASS_MAKERS) and len(node.args) > 1 and isinstance(node.args[1], str):
        return f"__main__.{node.args[1]}"
    return ""


def class_path(node: object) -> str:
    """The dotted name of an object's class, or ''."""
    return name_of(class_of(node)) if type(node) is Record else ""


def class_of(record: Record) -> Any:
    """The node that stands for an object's class."""
    is_constructed = callee_path(record) in _CONSTRUCTORS and record.args
    return record.args[0] if is_constructed else record.callee


def class_name(node: object) -> str:
    return class_path(node).rpartition(".")[2]


def _wrapped_content(record: Record) -> Any:
    """The list or dict that a record only wraps, or that a subclass of one was made from."""
    path = callee_path(record)
    if path == "copyreg._reconstructor" and len(record.args) == 3:
        return record.args[2]
    if path.startswith(_TYPE_TAGS) and record.args:
        return record.args[0]
    return None


def as_table(node: object) -> Table | None:
    """The items of a dict, or of any subclass of it."""
    if type(node) is Table:
        return node
    if isinstance(node, dict):
        return Table(node, node.values())
    if type(node) is not Record:
        return None
    if node.table is not None:
        return node.table
    path = class_path(node)
    is_mapping = path in _MAPPINGS or path.endswith((".Counter", ".FreqDist"))
    content = _wrapped_content(node) or (node.args[0] if is_mapping and node.args else None)
    if type(content) is Table or isinstance(content, dict):
        return as_table(content)
    if is_mapping and type(content) is list:  # Python 2's OrderedDict is a list of pairs.
        return table_of_pairs(content)
    return Table() if is_mapping or path == "collections.defaultdict" else None


def table_of_pairs(pairs: list[Any] | tuple[Any, ...]) -> Table | None:
    if not {list, tuple}.issuperset(map(type, pairs)) or not all(map((2).__eq__, map(len, pairs))):
        return None
    return Table(map(itemgetter(0), pairs), map(itemgetter(1), pairs))


def as_list(node: object) -> list[Any] | tuple[Any, ...] | None:
    """The items of a list or tuple, or of a subclass of list."""
    if type(node) is Record:
        node = _wrapped_content(node) if node.items is None else node.items
    return node if isinstance(node, (list, tuple)) else None


def as_set(node: Any) -> list[Any] | tuple[Any, ...] | None:
    """The members of a set, in the accidental order of the file."""
    if class_path(node) not in _SETS:
        return None
    return as_list(node.args[0]) if node.args else []


def as_bytes(node: Any) -> bytes | None:
    """A byte string or bytearray. Ask only where bytes are due: Python 2 spells them as text."""
    if class_path(node) in ("builtins.bytearray", "builtins.bytes"):
        if len(node.args) == 2:
            return _latin_1(node.args[0])
        node = node.args[0] if node.args else b""
    if callee_path(node) == "_codecs.encode" and node.args:
        return _latin_1(node.args[0])
    if type(node) is LegacyText:
        return node.raw
    if type(node) is str and node.isascii():
        return node.encode()
    return node if type(node) is bytes else None


def _latin_1(text: object) -> bytes | None:
    try:
        return text.encode("latin-1") if isinstance(text, str) else None
    except UnicodeEncodeError:
        return None


def entries(node: object, most: int = 100_000) -> dict[str, Any]:
    """The entries of a mapping that have text for a key. A larger one is data, and gives none."""
    table = as_table(node)
    if table is None or len(table.keys) > most:
        return {}
    return {str(key): value for key, value in zip(table.keys, table.values) if isinstance(key, str)}


def attributes(node: object) -> dict[str, Any]:
    """An object's attributes, from its `__dict__` and its slots."""
    if type(node) is not Record:
        return {}
    if type(node.state) is tuple and len(node.state) == 2:
        return _own_and_slots(*node.state)
    return entries(node.state)


def _own_and_slots(own: object, slots: object) -> dict[str, Any]:
    """The pair that an object with slots saves. A class's `__getstate__` may give any other."""
    if type(slots) not in (Table, dict) or type(own) not in (Table, dict, type(None)):
        return {}
    merged = {**entries(own), **entries(slots)}
    size = sum(len(table.keys) for table in map(as_table, (own, slots)) if table)
    return merged if len(merged) == size and all(map(str.isidentifier, merged)) else {}
