"""What a pickle is read into.

Text, bytes, numbers, lists and tuples are themselves. Everything that would hash or call something
is one of the classes here, and these compare and hash by identity, whatever they hold.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

_PYTHON_2_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}
# Imported beside the real library, our stand-ins are pickled under their own modules.
_STAND_INS = "vocabbridge.compat."
_STAND_IN_MODULES = {
    "gluonnlp.data.tokens": "gluonnlp.data.utils",
    "gluonnlp.embedding.named": "gluonnlp.embedding.token_embedding",
    "gluonnlp.embedding.table": "gluonnlp.embedding.token_embedding",
    "gluonnlp.mxnet.ndarray": "mxnet.ndarray.ndarray",
    "torchtext.data.tokenizers": "torchtext.data.utils",
    "torchtext.encoders": "torchtext._torchtext",
    "torchtext.text_transforms": "torchtext.transforms",
    "torchtext.vocab.classic": "torchtext.vocab",
    "torchtext.vocab.modern": "torchtext.vocab.vocab",
    "torchtext.vocab.token_table": "torchtext._torchtext",
}
_PYTHON_2_TYPES = {"builtins.long": "builtins.int", "builtins.unicode": "builtins.str"}


class PickleError(ValueError):
    """A pickle is damaged, or records cannot be written as one."""


class CutOffError(PickleError):
    """A pickle ends before its STOP."""


class TooManyOperationsError(PickleError):
    """A pickle has more operations than the caller allows."""


class Name:
    """A class or function that the pickle names. It is never looked up."""

    __slots__ = ("module", "name", "path", "source")

    def __init__(self, module: str, name: str) -> None:
        self.module = module
        self.name = name
        # The code of a module's class, which torch stored beside its name up to 1.5.
        self.source: str | None = None
        if module.startswith(_STAND_INS):
            module = module.removeprefix(_STAND_INS)
            module = _STAND_IN_MODULES.get(module, module)
        path = f"{_PYTHON_2_MODULES.get(module, module)}.{name}"
        self.path = _PYTHON_2_TYPES.get(path, path)

    @classmethod
    def of(cls, path: str) -> Name:
        module, _, name = path.rpartition(".")
        return cls(module, name)


class Table:
    """A mapping as two flat lists, so that nothing is hashed until its keys have been checked."""

    __slots__ = ("keys", "values")

    def __init__(self, keys: Iterable[Any] = (), values: Iterable[Any] = ()) -> None:
        self.keys = list(keys)
        self.values = list(values)


class Record:
    """A call that the pickle asks for, and what it then does to the result.

    With `new`, the call is `callee.__new__(callee, *args)`. `items` were appended to the result,
    `table` was assigned into it, and `state` went to its `__setstate__` or its `__dict__`.
    """

    __slots__ = ("args", "callee", "items", "new", "state", "table")

    def __init__(
        self,
        callee: Any,
        args: tuple[Any, ...] = (),
        *,
        new: bool = False,
        state: Any = None,
        items: list[Any] | None = None,
        table: Table | None = None,
    ) -> None:
        self.callee = callee
        self.args = args
        self.new = new
        self.state = state
        self.items = items
        self.table = table


class Persistent:
    """A reference to something that is kept outside the pickle, such as a tensor's data."""

    __slots__ = ("key",)

    def __init__(self, key: Any) -> None:
        self.key = key


class LegacyText(str):
    """A Python 2 `str` beyond ASCII. It may be text or an array's data, so it keeps its bytes."""

    raw: bytes


def instance(path: str, state: Any, table: Table | None = None) -> Record:
    """An object of the class at a dotted path, as the standard pickler would store it."""
    return Record(Name.of(path), new=True, state=state, table=table)


def call(path: str, *args: Any, state: Any = None, table: Table | None = None) -> Record:
    return Record(Name.of(path), args, state=state, table=table)
