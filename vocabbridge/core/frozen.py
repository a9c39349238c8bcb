"""Read-only containers for an immutable vocabulary."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

from vocabbridge.core.errors import ArgumentError

K = TypeVar("K")
V = TypeVar("V")


class FrozenDict(dict[K, V]):
    """A dict that refuses changes. Unlike a mapping proxy, it pickles and goes into JSON."""

    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("this mapping is read-only; change a copy made with dict(...)")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def freeze_settings(settings: Mapping[str, Any] | None) -> str:
    """Settings as JSON text, which proves that they are JSON data and cannot be changed."""
    try:
        return json.dumps(dict(settings or {}), allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise ArgumentError(f"settings must be JSON data: {error}.") from None


def thaw_settings(text: str) -> Mapping[str, Any]:
    return FrozenDict(json.loads(text))
