"""`torchtext.legacy`, where 0.9 to 0.11 kept the classic interface.

Its modules hold the same objects as ours do, so a subclass or a patch is seen under both names.
They are mirrors, not aliases, because their use tells which names the program's pickles need.
"""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from vocabbridge.compat.torchtext import pickle_names
from vocabbridge.compat.torchtext.datasets import text_classification
from vocabbridge.compat.torchtext.vocab import classic, vectors

__all__ = ["data", "datasets", "utils", "vocab"]

if TYPE_CHECKING:  # The stub files beside this one describe the mirrors.
    from vocabbridge.compat.torchtext import utils
    from vocabbridge.compat.torchtext.legacy import data, datasets, vocab

# Parents come before their children.
MIRRORED = [
    "data",
    "data.batch",
    "data.dataset",
    "data.example",
    "data.field",
    "data.functional",
    "data.iterator",
    "data.metrics",
    "data.pipeline",
    "data.utils",
    "datasets",
    "datasets.babi",
    "datasets.imdb",
    "datasets.language_modeling",
    "datasets.nli",
    "datasets.sequence_tagging",
    "datasets.sst",
    "datasets.text_classification",
    "datasets.translation",
    "datasets.trec",
    "datasets.unsupervised_learning",
    "utils",
]


class _WatchedAttribute:
    """A module attribute that reports being read."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __get__(self, module: object, owner: object = None) -> object:
        pickle_names.follow_legacy_use()
        return self.value


def _mirror(path: str, members: dict[str, Any]) -> None:
    name = f"{__name__}.{path}"
    noticed = {
        key: _WatchedAttribute(value)
        for key, value in members.items()
        if not key.startswith("__") and not isinstance(value, ModuleType)
    }
    module = type("module", (ModuleType,), noticed)(name)
    module.__spec__ = ModuleSpec(name, None)
    module.__all__ = members.get("__all__") or [key for key in noticed if key[0] != "_"]
    if "__path__" in members:
        module.__path__ = []
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    # `data.batch` is a function as well as a module, and the function keeps the name.
    namesake = vars(type(sys.modules[parent])).get(child)
    setattr(sys.modules[parent], child, module if namesake is None else namesake.value)


# In `legacy` these names always have their classic meaning.
_CLASSIC_MEANINGS: dict[str, dict[str, Any]] = {
    "datasets": text_classification.DATASETS,
    "datasets.text_classification": {"LABELS": text_classification.number_labels(0)},
}
for _path in MIRRORED:
    _members = vars(importlib.import_module(f"..{_path}", __name__))
    _mirror(_path, {**_members, **_CLASSIC_MEANINGS.get(_path, {})})
_mirror(
    "vocab",
    {name: getattr(home, name) for home in (classic, vectors) for name in home.__all__},
)
