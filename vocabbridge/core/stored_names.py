"""The names by which pickles refer to our classes, so that modules are free to move."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TypeVar

Class = TypeVar("Class", bound=type)

# Each module that a released pickle may name, and the module that has its classes now.
OLD_MODULES = {
    "vocabbridge.building.diff": "vocabbridge",
    "vocabbridge.comparing.diff": "vocabbridge",
    "vocabbridge.compat.gluonnlp.data.word_pieces": "vocabbridge.compat.gluonnlp.data.tokenizers",
    "vocabbridge.compat.gluonnlp.mxnet.context": "vocabbridge.compat.gluonnlp.mxnet",
    "vocabbridge.compat.torchtext.errors": "vocabbridge.compat.errors",
    "vocabbridge.conversion.nothing_found": "vocabbridge",
    "vocabbridge.copy_attention.batch": "vocabbridge",
    "vocabbridge.copy_attention.vocab": "vocabbridge.vocabs.copy_attention.vocab",
    "vocabbridge.format_kit.reading": "vocabbridge",
    "vocabbridge.model.attaching": "vocabbridge",
    "vocabbridge.model.bundle": "vocabbridge",
    "vocabbridge.model.errors": "vocabbridge",
    "vocabbridge.model.frozen": "vocabbridge.core.settings",
    "vocabbridge.model.notes": "vocabbridge",
    "vocabbridge.model.span": "vocabbridge",
    "vocabbridge.model.vocab": "vocabbridge",
    "vocabbridge.translating.engine": "vocabbridge.seq2seq.translate.translator",
    "vocabbridge.vectors.glove": "vocabbridge",
    "vocabbridge.verifying.verification": "vocabbridge.seq2seq.verify.verification",
}
_OLD_PACKAGES = {name.rpartition(".")[0] for name in OLD_MODULES}


def public(kind: Class) -> Class:
    """Mark a class that `vocabbridge` exports. Pickles then name it there, where it stays."""
    kind.__module__ = "vocabbridge"
    return kind


class OldModuleImporter:
    """On `sys.meta_path`, it lets `pickle` import the modules in `OLD_MODULES`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in OLD_MODULES or name in _OLD_PACKAGES:
            return ModuleSpec(name, self, is_package=name in _OLD_PACKAGES)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's plain module will do."""

    def exec_module(self, module: ModuleType) -> None:
        if home := OLD_MODULES.get(module.__name__):
            vars(module)["__getattr__"] = lambda name: getattr(importlib.import_module(home), name)
