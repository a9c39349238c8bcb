"""Makes the installed torchtext's classic Vocab safe to save and load."""

from __future__ import annotations

import copy
import importlib
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from multiprocessing.context import get_spawning_popen
from types import MethodType, ModuleType
from typing import Any

from vocabbridge.core.errors import VocabError

State = dict[str, Any]

_INSTALL = "install one with: pip install torchtext==0.6.0. load(...) reads its files without it."


def patch_pickling() -> AbstractContextManager[object]:
    """Make torchtext's classic Vocab keep its ids through `pickle`, `torch.save` and `deepcopy`.

    The patch applies at once. Used in a `with` statement, it is undone at the end.
    """
    module, classic = _find_installed_classes()
    undo = ExitStack()
    _patch_attribute(undo, classic, "__getattribute__", _make_getattribute(classic))
    _patch_attribute(undo, classic, "__reduce_ex__", _reduce)
    if "_default_unk_index" not in vars(module):
        _patch_attribute(undo, module, "_default_unk_index", _always_zero)
    if module.Vocab is not classic:
        _patch_attribute(undo, module.Vocab, "__setstate__", _make_setstate(classic, module.Vocab))
    return undo


def _find_installed_classes() -> tuple[ModuleType, type]:
    """`torchtext.vocab`, and the classic Vocab, which 0.10 and 0.11 keep elsewhere."""
    try:
        module = importlib.import_module("torchtext.vocab")
    except (ImportError, OSError) as error:
        raise VocabError(
            f"patch_pickling needs torchtext 0.2 to 0.11, and importing it failed: {error}.",
            _INSTALL,
        ) from error
    if hasattr(module.Vocab, "set_vectors"):
        return module, module.Vocab
    with suppress(ImportError):
        return module, importlib.import_module("torchtext.legacy.vocab").Vocab
    version = importlib.import_module("torchtext").__version__
    raise VocabError(
        f"torchtext {version} has no classic Vocab to patch; 0.2 to 0.11 have.", _INSTALL
    )


def _patch_attribute(undo: ExitStack, owner: object, name: str, value: object) -> None:
    if name in vars(owner):
        undo.callback(setattr, owner, name, vars(owner)[name])
    else:
        undo.callback(delattr, owner, name)
    setattr(owner, name, value)


def _make_getattribute(classic: type) -> Callable[[object, str], Any]:
    # Importing OpenNMT-py overwrites these two methods on the class. Serving them from here
    # wins in either order, and leaves OpenNMT-py's in place for when the patch is undone.
    methods: dict[str, Callable[..., Any]] = {
        "__getstate__": _get_state,
        "__setstate__": _set_state,
    }
    look_up = object.__getattribute__

    def attribute(vocab: object, name: str) -> Any:
        # A subclass that has its own way to pickle keeps it.
        if name in methods and getattr(type(vocab), name, None) is getattr(classic, name, None):
            return MethodType(methods[name], vocab)
        return look_up(vocab, name)

    return attribute


def _reduce(vocab: Any, protocol: int) -> Any:
    if get_spawning_popen() is None:
        return object.__reduce_ex__(vocab, protocol)
    # A spawned worker starts unpatched, and may import OpenNMT-py while it unpickles its work.
    return _new_in_worker, (type(vocab),), vocab.__getstate__()


def _new_in_worker(cls: type) -> object:
    patch_pickling()
    return object.__new__(cls)


def _always_zero() -> int:
    return 0


def _make_setstate(classic: type, compiled: type) -> Callable[[Any, State], None]:
    """0.10 gave the classic Vocab's name to a new class, so older files arrive as that one."""

    def set_state(vocab: Any, state: State) -> None:
        if "itos" in state and "stoi" in state:
            object.__setattr__(vocab, "__class__", classic)
            _set_state(vocab, state)
        else:
            super(compiled, vocab).__setstate__(state)  # type: ignore[arg-type]

    return set_state


def _get_state(vocab: Any) -> State:
    """A state that names only the standard library, so that it loads without this patch."""
    unknown = _unknown_id(vocab.stoi)
    table = _without_looked_up_words(vocab.stoi, vocab.itos, unknown)
    # From 0.4 the class rebuilds the fallback from unk_index. Before, stoi has to carry it.
    if unknown is not None and not hasattr(vocab, "_default_unk_index"):
        table = defaultdict(partial(int, unknown), table)
    return {**vars(vocab), "stoi": table, "unk_index": unknown}


def _set_state(vocab: Any, state: State) -> None:
    unknown = _unknown_id(state["stoi"])
    if unknown is None:
        # A plain dict with no unk_index beside it was saved by OpenNMT-py, on torchtext before 0.4.
        unknown = state.get("unk_index", 0)
    fallback = None
    if unknown is not None:
        fallback = getattr(vocab, "_default_unk_index", partial(int, unknown))
    table = _without_looked_up_words(state["stoi"], state["itos"], unknown)
    vars(vocab).update(state, stoi=defaultdict(fallback, table), unk_index=unknown)


def _unknown_id(table: Mapping[Any, int]) -> int | None:
    """What an unknown word really gets. A copy is asked, because asking adds the word."""
    try:
        found = copy.copy(table)[object()]
    except KeyError:
        return None
    return None if found is None else operator.index(found)


def _without_looked_up_words(
    table: Mapping[Any, int], tokens: Sequence[Any], unknown: int | None
) -> dict[Any, int]:
    kept = dict(table)
    listed = set(tokens)
    unlisted = [word for word in kept if word not in listed]
    looked_up = [word for word in unlisted if kept[word] == unknown]
    # Where stoi was replaced by a larger table, its first word with the unknown id is a token.
    if any(kept[word] != unknown and kept[word] >= len(tokens) for word in unlisted):
        listed_has_it = any(kept.get(token) == unknown for token in tokens)
        looked_up = looked_up if listed_has_it else looked_up[1:]
    for word in looked_up:
        del kept[word]
    return kept
