"""Rescue NLP vocabularies and checkpoints from discontinued frameworks."""

from __future__ import annotations

import importlib as _importlib
import sys as _sys
import typing as _typing

from vocabbridge.core.stored_names import OldModuleImporter as _OldModuleImporter

if _typing.TYPE_CHECKING:
    from vocabbridge import compat as compat
    from vocabbridge.checkpoints.check import check as check
    from vocabbridge.checkpoints.migration.migrate import migrate as migrate
    from vocabbridge.checkpoints.remapping.remap import remap as remap
    from vocabbridge.compat.errors import DataError as DataError
    from vocabbridge.compat.pickling_patch import patch_pickling as patch_pickling
    from vocabbridge.compat.rebuilding.load_checkpoint import load_checkpoint as load_checkpoint
    from vocabbridge.compat.rebuilding.to_object import to_object as to_object
    from vocabbridge.containers.json_file import InvalidJSONError as InvalidJSONError
    from vocabbridge.core.attaching import Coverage as Coverage
    from vocabbridge.core.bundle import Bundle as Bundle
    from vocabbridge.core.errors import ArgumentError as ArgumentError
    from vocabbridge.core.errors import IdError as IdError
    from vocabbridge.core.errors import LimitError as LimitError
    from vocabbridge.core.errors import UnknownTokenError as UnknownTokenError
    from vocabbridge.core.errors import VocabError as VocabError
    from vocabbridge.core.notes import Note as Note
    from vocabbridge.core.notes import VocabWarning as VocabWarning
    from vocabbridge.core.span import UnreadableError as UnreadableError
    from vocabbridge.core.vocab import Vocab as Vocab
    from vocabbridge.seq2seq.translate.translator import Translator as Translator
    from vocabbridge.seq2seq.verify.verify import verify as verify
    from vocabbridge.vocabs.build.build import build as build
    from vocabbridge.vocabs.copy_attention.batch import CopyBatch as CopyBatch
    from vocabbridge.vocabs.copy_attention.vocab import CopyVocab as CopyVocab
    from vocabbridge.vocabs.diff import Diff as Diff
    from vocabbridge.vocabs.diff import diff as diff
    from vocabbridge.vocabs.kit.reading import NoVocabularyError as NoVocabularyError
    from vocabbridge.vocabs.live import from_object as from_object
    from vocabbridge.vocabs.load import load as load
    from vocabbridge.vocabs.load import load_all as load_all
    from vocabbridge.vocabs.nothing_found import OnlyWeightsError as OnlyWeightsError
    from vocabbridge.vocabs.save import save as save
    from vocabbridge.vocabs.vectors.glove import NotANumberError as NotANumberError
    from vocabbridge.vocabs.vectors.load_vectors import load_vectors as load_vectors

__version__ = "0.3.0"

_sys.meta_path.append(_OldModuleImporter())

# Each name is imported at first use, so that a lookup does not pay for the migration code.
_HOMES = {
    "ArgumentError": "core.errors",
    "Bundle": "core.bundle",
    "CopyBatch": "vocabs.copy_attention.batch",
    "CopyVocab": "vocabs.copy_attention.vocab",
    "Coverage": "core.attaching",
    "DataError": "compat.errors",
    "Diff": "vocabs.diff",
    "IdError": "core.errors",
    "InvalidJSONError": "containers.json_file",
    "LimitError": "core.errors",
    "NoVocabularyError": "vocabs.kit.reading",
    "NotANumberError": "vocabs.vectors.glove",
    "Note": "core.notes",
    "OnlyWeightsError": "vocabs.nothing_found",
    "Translator": "seq2seq.translate.translator",
    "UnknownTokenError": "core.errors",
    "UnreadableError": "core.span",
    "Vocab": "core.vocab",
    "VocabError": "core.errors",
    "VocabWarning": "core.notes",
    "build": "vocabs.build.build",
    "check": "checkpoints.check",
    "diff": "vocabs.diff",
    "from_object": "vocabs.live",
    "load": "vocabs.load",
    "load_all": "vocabs.load",
    "load_checkpoint": "compat.rebuilding.load_checkpoint",
    "load_vectors": "vocabs.vectors.load_vectors",
    "migrate": "checkpoints.migration.migrate",
    "patch_pickling": "compat.pickling_patch",
    "remap": "checkpoints.remapping.remap",
    "save": "vocabs.save",
    "to_object": "compat.rebuilding.to_object",
    "verify": "seq2seq.verify.verify",
}
__all__ = sorted(_HOMES)

if not _typing.TYPE_CHECKING:

    def __getattr__(name):
        if name == "compat":
            return _importlib.import_module(f"{__name__}.compat")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from vocabbridge.core.collector import collector_paused

        with collector_paused():
            value = getattr(_importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        globals()[name] = value
        return value

    def __dir__():
        return [*__all__, "__version__"]
