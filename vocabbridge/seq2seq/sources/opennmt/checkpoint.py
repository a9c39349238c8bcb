"""An OpenNMT-py checkpoint of any version, read into parts that the upgrade steps can change."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import attributes, entries
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import examples, printable, short_repr
from vocabbridge.tokenizing.opennmt_transforms import named_transforms
from vocabbridge.vocabs.kit.opennmt_sides import feature_names
from vocabbridge.vocabs.kit.records_to_json import option_value

Value = TypeVar("Value")

_ENTRIES = ("model", "generator", "vocab", "opt", "optim", "epoch")
_NUMBERS = {bool: (bool, int), int: (bool, int), float: (int, float)}


@dataclass
class Checkpoint:
    # The model's tensors, and the generator's under "generator.", in the order of the file.
    weights: dict[str, Tensor]
    options: dict[str, Any]
    vocabs: Bundle
    # The releases that could have written it, oldest first.
    versions: list[str]
    # The entry "optim", still as records.
    optimizer: Any = None
    # The options that were more than plain values, and so were left out.
    omitted_options: list[str] = field(default_factory=list)
    # The gains of the layer norms that OpenNMT-py once defined for itself.
    unbiased_norms: list[str] = field(default_factory=list)
    # The weights that a step added, which the optimizer has never seen.
    added_weights: list[str] = field(default_factory=list)
    # What training did to the text of any corpus. Recorded since 2.0.
    transforms: list[str] = field(default_factory=list)
    # All the options, still as records. Those of pyonmttok are a dict, and so not in `options`.
    option_records: dict[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    @property
    def is_version_3(self) -> bool:
        return self.versions[0].startswith("3.")

    @property
    def feature_names(self) -> list[str]:
        return feature_names(self.vocabs, "src")

    def option(self, name: str, default: Value) -> Value:
        """An option of the same type as its default, which also stands for None."""
        value = self.options.get(name)
        if value is None:
            return default
        kind: Any = type(default)
        if not isinstance(value, _NUMBERS.get(kind, kind)):
            raise VocabError(f"its option -{name} has the unusable value {short_repr(value)}.")
        converted: Value = kind(value)
        return converted

    def apply(self, steps: Iterable[Callable[[Checkpoint], Note | None]]) -> None:
        """Run the steps in order. Each gives a note on what it did, or None if it had no need."""
        for step in steps:
            if note := step(self):
                self.notes.append(note)

    def matching(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).search, self.weights))

    def drop(self, pattern: str) -> list[Tensor]:
        return [self.weights.pop(name) for name in self.matching(pattern)]

    def rename(self, pattern: str, replacement: str) -> list[str]:
        """Rename weights by a regular expression, and return the new names."""
        renamed = {name: re.sub(pattern, replacement, name) for name in self.matching(pattern)}
        self.weights = {renamed.get(name, name): tensor for name, tensor in self.weights.items()}
        return list(renamed.values())


def is_checkpoint(document: Document) -> bool:
    parts = entries(document.root)
    return "vocab" in parts and "decoder_type" in stored_options(parts)


def stored_options(parts: dict[str, Any]) -> dict[str, Any]:
    return members(parts.get("opt"))


def members(node: object) -> dict[str, Any]:
    """An object's attributes, or the entries of the dict that it was saved as."""
    return attributes(node) or entries(node)


def read_checkpoint(document: Document, vocabs: Bundle, versions: list[str]) -> Checkpoint:
    parts = entries(document.root)
    checkpoint = Checkpoint(_weights(parts), {}, vocabs, versions, parts.get("optim"))
    checkpoint.notes += vocabs.notes
    if others := [name for name in parts if name not in _ENTRIES]:
        message = f"entries that no target reads were left out: {examples(others, most=10)}."
        checkpoint.notes.append(Note("dropped-entries", message))
    checkpoint.option_records = stored_options(parts)
    for name, node in checkpoint.option_records.items():
        try:
            checkpoint.options[name] = option_value(node)
        except TypeError:
            checkpoint.omitted_options.append(name)
    checkpoint.transforms = named_transforms(stored_options(parts))
    return checkpoint


def _weights(parts: dict[str, Any]) -> dict[str, Tensor]:
    # Up to version 2 the output layer is the first of a Sequential.
    generator = {
        f"generator.{name.removeprefix('0.')}": node
        for name, node in entries(parts.get("generator")).items()
    }
    weights = {}
    for name, node in {**entries(parts.get("model")), **generator}.items():
        tensor = as_tensor(node)
        if tensor is None:
            raise VocabError(f"its weight {printable(name)} is not a dense tensor.")
        weights[name] = tensor
    return weights
