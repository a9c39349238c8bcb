"""What is left of a checkpoint without its tensors, as JSON data."""

from __future__ import annotations

import math
from typing import Any

from vocabbridge.checkpoints.torch_objects import key_text
from vocabbridge.checkpoints.weights import dotted, is_tensor
from vocabbridge.model.tensor import Storage
from vocabbridge.pickles.records import LegacyText, Record
from vocabbridge.pickles.views import as_list, as_set, as_table, name_of

# Shared data is written out at each use, so a small file can spell a vast text.
_MOST_VALUES = 300_000
# Stands for a value that is kept elsewhere, or not at all.
LEFT_OUT = object()


class TooMuchDataError(Exception):
    """There is more than options would ever take."""


class JsonMaker:
    """Takes what `plain_data.Simplifier` gives. `lost` names the values that JSON cannot hold."""

    def __init__(self) -> None:
        self._values = 0
        self.lost: list[str] = []

    def make(self, root: object) -> Any:
        data = self._value(root, "")
        return None if data is LEFT_OUT else data

    def _value(self, node: Any, where: str) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES:
            raise TooMuchDataError
        if type(node) is float and not math.isfinite(node):
            return str(node)
        if node is None or type(node) in (str, LegacyText, int, float, bool):
            return node
        if node is LEFT_OUT or is_tensor(node) or isinstance(node, Storage):
            return LEFT_OUT
        if (table := as_table(node)) is not None:
            keys = [key_text(key, position) for position, key in enumerate(table.keys)]
            values = (self._value(v, dotted(where, key)) for key, v in zip(keys, table.values))
            kept = {key: value for key, value in zip(keys, values) if value is not LEFT_OUT}
            return kept if kept or not keys else LEFT_OUT
        items = as_set(node) if as_list(node) is None else as_list(node)
        if items is not None:
            return self._list([self._value(v, dotted(where, str(i))) for i, v in enumerate(items)])
        if type(node) is Record:  # A torch.Size, a device or a complex number
            return self._value(node.args[0] if len(node.args) == 1 else node.args, where)
        if not name_of(node):
            self.lost.append(where)
        return name_of(node) or LEFT_OUT

    def _list(self, values: list[Any]) -> Any:
        if values and all(value is LEFT_OUT for value in values):
            return LEFT_OUT
        return [None if value is LEFT_OUT else value for value in values]
