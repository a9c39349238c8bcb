"""`to_object`: a vocabulary as a framework's own object, or as our stand-in for one."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from vocabbridge.compat.rebuilding.allow import AllowList
from vocabbridge.compat.rebuilding.builder import Builder
from vocabbridge.compat.rebuilding.values import ArrayReader
from vocabbridge.core.bundle import as_bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import issue_warnings, refuse_differences
from vocabbridge.core.vocab import Vocab
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.kit.format import Library
from vocabbridge.vocabs.kit.records_to_object import records_to_object
from vocabbridge.vocabs.origins import notes_on_lacks
from vocabbridge.vocabs.round_trip import to_checked_records

_HAVE_STAND_INS = ("torchtext", "gluonnlp")
# The description is our own, so its size needs no limit.
_ANY_SIZE = 2**63


def to_object(
    vocabs: Vocab | Mapping[str, Vocab],
    format: str,
    *,
    strict: bool = False,
    accept: Iterable[str] = (),
) -> Any:
    """A vocabulary, or `vocabs` by name, as the installed framework's own object.

    `format` names the object's format. A loss is a warning, or with `strict` an error. `accept` is
    as for `save`. Without torchtext or gluonnlp, their objects are our stand-ins.
    """
    chosen = table.named(format)
    if chosen.live is None:
        names = ", ".join(other.name for other in table.FORMATS if other.live)
        raise VocabError(f"the {format!r} format has no live object.", f"these have one: {names}.")
    make = chosen.live.make or records_to_object
    if chosen.live.library and not _is_real(chosen.live.library, format):
        make = Builder(AllowList(()), ArrayReader(_ANY_SIZE)).build
    bundle = as_bundle(vocabs)
    description, notes = to_checked_records(bundle, chosen, chosen.live.writer, strict=strict)
    notes = refuse_differences([*notes_on_lacks(bundle), *notes], accept)
    made = make(description)
    issue_warnings(notes)
    return made


def _is_real(library: Library, format: str) -> bool:
    """Whether the real library makes the object. It refuses where no stand-in can either."""
    hint = f"pip install {library.requirement}, or write a file with save, which needs nothing."
    try:
        module = importlib.import_module(library.module)
    except Exception as error:  # A library built for another torch or numpy fails in any way.
        if library.module in _HAVE_STAND_INS:
            return False
        raise VocabError(
            f"a live {format!r} object needs {library.module}, which does not import: {error}.",
            hint,
        ) from error
    if module.__name__.startswith("vocabbridge."):
        return False
    version = str(getattr(module, "__version__", ""))
    numbers = tuple(map(int, re.findall("[0-9]+", version)[:3]))
    if numbers and not library.oldest <= numbers < library.before:
        raise VocabError(f"{library.module} {version} has no {format!r} object.", hint)
    return True
