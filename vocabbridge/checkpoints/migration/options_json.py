"""What is left of a checkpoint without its tensors, as JSON data."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

from vocabbridge.checkpoints.torch_objects import key_text
from vocabbridge.checkpoints.weights import dotted, is_tensor
from vocabbridge.containers.pickles.records import Record
from vocabbridge.containers.pickles.views import name_of
from vocabbridge.core import limits
from vocabbridge.core.tensor import Storage
from vocabbridge.vocabs.kit.records_to_json import LEFT_OUT, JsonConverter, Trail


class OptionsConverter(JsonConverter):
    """Takes what `Simplifier` gives. `lost` names the values that JSON cannot hold."""

    sorts_sets = False

    def __init__(self) -> None:
        super().__init__()
        self._values = 1
        self.lost: list[str] = []

    def admit(self, node: object, size: int, trail: Trail) -> None:
        self._values += size
        limits.METADATA_VALUES.check(self._values, "it has too much data beside its weights")

    def number(self, number: float) -> Any:
        # A best loss of `inf` says more as text than as null.
        return number if type(number) is int or math.isfinite(number) else str(number)

    def key(self, key: object, position: int, trail: Trail) -> str:
        return key_text(key, position)

    def other(self, node: Any, trail: Trail) -> Any:
        if node is LEFT_OUT or is_tensor(node) or isinstance(node, Storage):
            return LEFT_OUT
        if type(node) is Record:  # A torch.Size, a device or a complex number
            return self.convert(node.args[0] if len(node.args) == 1 else node.args, trail)
        if not name_of(node):
            self.lost.append(reduce(dotted, map(str, trail), ""))
        return name_of(node) or LEFT_OUT
