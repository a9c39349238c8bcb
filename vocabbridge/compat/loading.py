"""Let a program load what it used to load: its pickles, and spaCy's models by their short names."""

from __future__ import annotations

import contextlib
import functools
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from vocabbridge.core.notes import VocabWarning


def admit_namespace(torch: Any) -> None:
    """Checkpoints keep their options in one, and it holds only data."""
    import argparse

    if hasattr(torch.serialization, "add_safe_globals"):
        torch.serialization.add_safe_globals([argparse.Namespace])


def trust_torch_files(torch: Any) -> None:
    torch.load = torch.serialization.load = _with_default(torch.load, "weights_only", False)
    _upgrade_unpickled_layers(torch)


def _upgrade_unpickled_layers(torch: Any) -> None:
    """Every layer's own `__setstate__` calls this one first."""
    from vocabbridge.compat.rebuilding.layers import layer_class, upgrade_state

    set_state = torch.nn.Module.__setstate__

    @functools.wraps(set_state)
    def set_upgraded_state(module: Any, state: dict[str, Any]) -> None:
        # The program may have changed a layer in any way, and torch then decides what loads.
        with contextlib.suppress(Exception):
            # Where there are GPUs, the program may still mean to use those that it names.
            if not (isinstance(module, torch.nn.DataParallel) and torch.cuda.is_available()):
                state = upgrade_state(type(module), state)
        set_state(module, state)

    torch.nn.Module.__setstate__ = set_upgraded_state
    renamed = layer_class("NonDynamicallyQuantizableLinear")
    vars(torch.nn.modules.linear).setdefault("_LinearWithBias", renamed)


class _ForeignCode(NamedTuple):
    """A function's bytecode from another version of Python, which would crash this one."""

    name: str


def skip_foreign_code(dill: Any) -> None:
    """Let `dill.load` give a placeholder for a function that another Python compiled."""
    from vocabbridge.compat.rebuilding.allow import LAMBDA, Placeholder

    internals = dill._dill
    load_type, create_function = internals._load_type, internals._create_function

    def checked(create_code: Callable[..., Any]) -> Callable[..., Any]:
        def create(*args: Any) -> Any:
            if _is_own_code(args):
                return create_code(*args)
            texts = [arg for arg in args if isinstance(arg, str)]  # The file, then the name
            return _ForeignCode(texts[-1] if texts else LAMBDA)

        return create

    @functools.wraps(load_type)
    def load_checked_type(name: str) -> Any:
        return checked(load_type(name)) if name == "CodeType" else load_type(name)

    @functools.wraps(create_function)
    def create_checked_function(code: Any, *args: Any) -> Any:
        if not isinstance(code, _ForeignCode):
            return create_function(code, *args)
        advice = (
            "another version of Python compiled it, so assign your own function in its place, as in"
            " field.tokenize = my_tokenizer."
        )
        return Placeholder(code.name, advice)

    internals._load_type, internals._create_function = load_checked_type, create_checked_function
    if create_code := getattr(internals, "_create_code", None):
        internals._create_code = functools.wraps(create_code)(checked(create_code))
    sys.modules.setdefault("dill.dill", internals)  # Its name up to dill 0.2.7


def _is_own_code(args: tuple[Any, ...]) -> bool:
    """Whether the arguments of a code object are those of this version of Python.

    dill stores no version. So this goes by their number, and by whether the bytecode has the
    instructions and inline caches that this Python knows.
    """
    import dis

    has_line_table = bool(args) and not isinstance(args[0], int)  # dill puts one first from 3.10.
    if len(args) - has_line_table != (18 if sys.version_info >= (3, 11) else 16):
        return False
    if sys.version_info < (3, 11):
        return has_line_table == (sys.version_info >= (3, 10))
    bytecode = args[6 + has_line_table]
    opcodes = bytecode[::2]
    if dis.opmap["RESUME"] not in opcodes:
        return False
    caches: Any = getattr(dis, "_inline_cache_entries")  # noqa: B009 - mypy does not know it.
    position = 0
    while position < len(opcodes):
        opcode = opcodes[position]
        count = caches.get(dis.opname[opcode], 0) if isinstance(caches, dict) else caches[opcode]
        is_known = opcode != 0 and not dis.opname[opcode].startswith("<")
        if not is_known or opcodes[position + 1 : position + 1 + count] != bytes(count):
            return False
        position += 1 + count
    return True


def trust_numpy_files(numpy: Any) -> None:
    numpy.load = _with_default(numpy.load, "allow_pickle", True)


def _with_default(function: Any, name: str, value: bool) -> Any:
    """`function` with another default. A caller who gives the argument still gets their way."""
    import inspect

    signature = inspect.signature(function)
    if name not in signature.parameters:
        return function

    @functools.wraps(function)
    def with_default(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        if call.arguments.get(name) is None:
            call.arguments[name] = value
        return function(*call.args, **call.kwargs)

    return with_default


def follow_spacy_shortcuts(spacy: Any) -> None:
    spacy.load = make_spacy_loader(spacy)


def make_spacy_loader(spacy: Any) -> Any:
    """`spacy.load`, with the short names that spaCy 3 dropped, such as `en`."""
    shortcuts = getattr(getattr(spacy, "errors", None), "OLD_MODEL_SHORTCUTS", None)
    if shortcuts is None:
        return spacy.load
    original = spacy.load
    has_warned = False

    @functools.wraps(original)
    def load(name: Any, **options: Any) -> Any:
        nonlocal has_warned
        try:
            return original(name, **options)
        except OSError:
            if not isinstance(name, str) or name not in shortcuts:
                raise
        pipeline = original(shortcuts[name], **options)
        if not has_warned:
            has_warned = True
            message = (
                f"spaCy no longer has short names such as {name!r}, so the small models are used "
                f"({shortcuts[name]!r}). spaCy's splitting may have changed since a saved "
                "vocabulary was built."
            )
            warnings.warn(message, VocabWarning, stacklevel=2)
        return pipeline

    return load
