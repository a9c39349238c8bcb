"""Checks a stored state before the `__setstate__` of a class that is not the caller's reads it.

Such a method loops over some entries, and calls methods of others. In their place a file could put
a `range` of any length, a vocabulary whose iteration never ends, or a `Namespace` with any methods.
"""

from __future__ import annotations

import datetime
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from typing import Any

from vocabbridge.compat.rebuilding.allow import is_library_name, last_name, path_of
from vocabbridge.containers.pickles.walking import SCALARS
from vocabbridge.core import limits
from vocabbridge.core.settings import FrozenDict

_CONTAINERS = (list, tuple, dict, OrderedDict, FrozenDict)


def require_type(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"it has a {type(value).__name__} where that type is not expected")
    return value


def require_plain(value: Any) -> Any:
    """Refuse all but numbers, text, bytes, time zones, and lists and dicts of those."""
    pending, size = [value], 0
    for count, part in enumerate(pending):  # It grows as we go. A shared part counts each time.
        if type(part) in SCALARS or isinstance(part, (datetime.timedelta, datetime.tzinfo)):
            continue
        require_type(part, *_CONTAINERS)
        size += len(part)
        limits.REPEATED_SETTINGS.check(count, "one of its values has too many parts")
        limits.TOKENS.check(size, "one of its values has too many parts")
        for items in (part, part.values()) if isinstance(part, dict) else (part,):
            if not SCALARS.issuperset(map(type, items)):
                pending += (item for item in items if type(item) not in SCALARS)
    return value


def check_state(kind: Any, state: Any) -> None:
    """A subclass of the caller's is checked too, unless it reads a layout of its own."""
    if isinstance(state, dict) or is_library_name(path_of(kind.__setstate__)):
        for path in filter(is_library_name, map(path_of, kind.__mro__)):
            if check := _CHECKS.get(path) or _CHECKS.get(last_name(path)):
                check(state)


def _entries(state: Any, names: str) -> list[Any]:
    require_type(state, dict, OrderedDict)
    return [state[name] for name in names.split() if name in state]


def _check_recurrent_layer(state: Any) -> None:
    """Where the list does not begin with a name, torch makes a new one from the stored sizes."""
    for groups in _entries(state, "_all_weights all_weights"):
        require_type(require_plain(groups)[0][0], str)


def _check_optimizer(state: Any) -> None:
    for entry in _entries(state, "state defaults"):
        require_type(entry, dict, defaultdict, OrderedDict)
    for groups in _entries(state, "param_groups"):
        for group in require_type(groups, list):
            parameters = require_type(require_type(group, dict)["params"], list)
            if not all(map(sys.modules["torch"].is_tensor, parameters)):
                raise TypeError("one of its parameters is not a tensor")


def _check_our_vocab(state: Any) -> None:
    for entry in _entries(state, "tokens specials aliases counts settings"):
        require_plain(entry)
    if type(state.get("vectors")).__name__ not in ("NoneType", "ndarray"):
        raise TypeError("its vectors are not an array")


def _check_vocab(state: Any) -> None:
    if type(state) is tuple:  # The table inside a modern one
        require_plain(state)
    elif not all(isinstance(stoi, dict) for stoi in _entries(state, "stoi")):
        raise TypeError("its stoi is not a dict")


def _check_field(state: Any) -> None:
    """Naming another tokenizer would have the Field import that library now."""
    for arguments in _entries(state, "tokenizer_args"):
        name = require_type(arguments, tuple, list)[0]
        if not state.get("tokenize") and name not in (None, "spacy", "basic_english"):
            raise TypeError("it names a tokenizer that torchtext would have stored")


def _check_hook_handle(state: Any) -> None:
    require_type(require_type(state, tuple)[1], int)
    require_type(state[2] if len(state) > 2 else None, tuple, dict, OrderedDict, type(None))


# By a class's dotted name, or by its name in any library.
_CHECKS: dict[str, Callable[[Any], object]] = {
    "RNNBase": _check_recurrent_layer,
    "Optimizer": _check_optimizer,
    "vocabbridge.Vocab": _check_our_vocab,
    "Vocab": _check_vocab,
    "Field": _check_field,
    "NDArray": lambda state: require_type(state["handle"], bytes, bytearray),
    "RemovableHandle": _check_hook_handle,
    **dict.fromkeys(["_PickledAsArguments", "CopyVocab", "TokenTable", "UUID"], require_plain),
}
