"""Rescue NLP vocabularies and checkpoints from discontinued frameworks."""

from __future__ import annotations

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from vocabbridge.building.build import build as build
    from vocabbridge.checkpoints.check import check as check
    from vocabbridge.checkpoints.migration.migrate import migrate as migrate
    from vocabbridge.checkpoints.remapping.remap import remap as remap
    from vocabbridge.comparing.diff import Diff as Diff
    from vocabbridge.comparing.diff import diff as diff
    from vocabbridge.compat.errors import DataError as DataError
    from vocabbridge.compat.pickling_patch import patch_pickling as patch_pickling
    from vocabbridge.containers.json_file import InvalidJSONError as InvalidJSONError
    from vocabbridge.conversion.live import from_object as from_object
    from vocabbridge.conversion.live import to_object as to_object
    from vocabbridge.conversion.loading import load as load
    from vocabbridge.conversion.loading import load_all as load_all
    from vocabbridge.conversion.nothing_found import OnlyWeightsError as OnlyWeightsError
    from vocabbridge.conversion.saving import save as save
    from vocabbridge.copy_attention.batch import CopyBatch as CopyBatch
    from vocabbridge.copy_attention.vocab import CopyVocab as CopyVocab
    from vocabbridge.format_kit.reading import NoVocabularyError as NoVocabularyError
    from vocabbridge.model.attaching import Coverage as Coverage
    from vocabbridge.model.bundle import Bundle as Bundle
    from vocabbridge.model.errors import ArgumentError as ArgumentError
    from vocabbridge.model.errors import IdError as IdError
    from vocabbridge.model.errors import LimitError as LimitError
    from vocabbridge.model.errors import UnknownTokenError as UnknownTokenError
    from vocabbridge.model.errors import VocabError as VocabError
    from vocabbridge.model.notes import Note as Note
    from vocabbridge.model.notes import VocabWarning as VocabWarning
    from vocabbridge.model.span import UnreadableError as UnreadableError
    from vocabbridge.model.vocab import Vocab as Vocab
    from vocabbridge.translating.translator import Translator as Translator
    from vocabbridge.vectors.glove import NotANumberError as NotANumberError
    from vocabbridge.vectors.load_vectors import load_vectors as load_vectors
    from vocabbridge.verifying.verify import verify as verify

__version__ = "0.2.0"

# Each name is imported at first use, so that a lookup does not pay for the migration code.
_HOMES = {
    "ArgumentError": "model.errors",
    "Bundle": "model.bundle",
    "CopyBatch": "copy_attention.batch",
    "CopyVocab": "copy_attention.vocab",
    "Coverage": "model.attaching",
    "DataError": "compat.errors",
    "Diff": "comparing.diff",
    "IdError": "model.errors",
    "InvalidJSONError": "containers.json_file",
    "LimitError": "model.errors",
    "NoVocabularyError": "format_kit.reading",
    "NotANumberError": "vectors.glove",
    "Note": "model.notes",
    "OnlyWeightsError": "conversion.nothing_found",
    "Translator": "translating.translator",
    "UnknownTokenError": "model.errors",
    "UnreadableError": "model.span",
    "Vocab": "model.vocab",
    "VocabError": "model.errors",
    "VocabWarning": "model.notes",
    "build": "building.build",
    "check": "checkpoints.check",
    "diff": "comparing.diff",
    "from_object": "conversion.live",
    "load": "conversion.loading",
    "load_all": "conversion.loading",
    "load_vectors": "vectors.load_vectors",
    "migrate": "checkpoints.migration.migrate",
    "patch_pickling": "compat.pickling_patch",
    "remap": "checkpoints.remapping.remap",
    "save": "conversion.saving",
    "to_object": "conversion.live",
    "verify": "verifying.verify",
}
__all__ = sorted(_HOMES)

if not _typing.TYPE_CHECKING:

    def __getattr__(name):
        if name == "compat":
            return _importlib.import_module(f"{__name__}.compat")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from vocabbridge.model.collector import collector_paused

        with collector_paused():
            value = getattr(_importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        globals()[name] = value
        return value

    def __dir__():
        return [*__all__, "__version__"]
