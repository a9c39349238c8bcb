"""Lets one class serve as `torchtext.vocab.Vocab` for both eras when no release is named.

The name belongs to the classic class, as classic pickles require. An object of that class, or of
a program's subclass, becomes a modern one when it is given a modern table or a modern state.
"""

from __future__ import annotations

import functools
from abc import ABCMeta
from collections.abc import Callable
from typing import Any, TypeVar, cast

from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.vocab import modern, token_table

Method = TypeVar("Method", bound=Callable[..., Any])

_replaced_by_patches: dict[str, Any] = {}
# The `Vocab` of a real torchtext beside ours, which `pickle` uses for that release's files.
real_classes: set[type] = set()


class SharedName(ABCMeta):
    """Makes `isinstance`, class attributes and patches reach the modern class too.

    It derives from ABCMeta so that a subclass may also inherit from an abstract class.
    """

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        is_namesake = _is_shared(cls) and issubclass(subclass, (modern.Vocab, *real_classes))
        return is_namesake or type.__subclasscheck__(cls, subclass)

    def __getattr__(cls, name: str) -> Any:
        if _is_shared(cls) and not name.startswith("_") and name in vars(modern.Vocab):
            return getattr(modern.Vocab, name)
        raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")

    def __setattr__(cls, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if _is_shared(cls) and (callable(value) or hasattr(value, "__get__")):
            _replaced_by_patches.setdefault(name, vars(modern.Vocab).get(name))
            setattr(modern.Vocab, name, value)

    def __delattr__(cls, name: str) -> None:
        super().__delattr__(name)
        if _is_shared(cls) and name in _replaced_by_patches:
            delattr(modern.Vocab, name)
            if original := _replaced_by_patches.pop(name):
                setattr(modern.Vocab, name, original)


def _is_shared(cls: type) -> bool:
    return cls.__bases__ == (object,) and not releases.is_named()


def in_both_eras(classic_method: Method) -> Method:
    """Let a patch or a subclass call `Vocab.method(self, ...)` on an object of either era."""
    modern_method = vars(modern.Vocab)[classic_method.__name__]

    @functools.wraps(classic_method)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        chosen = modern_method if isinstance(self, modern.Vocab) else classic_method
        return chosen(self, *args, **kwargs)

    return cast(Method, method)


def choose_era_by_argument(is_modern: Callable[[Any], bool]) -> Callable[[Method], Method]:
    """As `in_both_eras`, for a method whose first argument tells what the object is."""

    def decorate(classic_method: Method) -> Method:
        either = in_both_eras(classic_method)

        @functools.wraps(classic_method)
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            first = args[0] if args else kwargs.get("vocab", ())
            if is_modern(first) and not isinstance(self, modern.Vocab):
                named = [each for each in type(self).__mro__ if isinstance(each, SharedName)]
                modern.move_to_era(self, named[-1], modern.Vocab)
            return either(self, *args, **kwargs)

        return cast(Method, method)

    return decorate


def is_modern_table(value: object) -> bool:
    """`None` counts: some subclasses pass it and assign `vocab` afterwards."""
    kinds = (token_table.Vocab, token_table.ScriptableTable, modern.Vocab)
    return value is None or isinstance(value, kinds)
