"""Live objects in and out, through the same descriptions as files."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from vocabbridge.containers.document import Document
from vocabbridge.core.bundle import Bundle, as_bundle, choose, notes_about
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.notes import issue_warnings, refuse_differences
from vocabbridge.core.vocab import Vocab
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.kit.format import Library
from vocabbridge.vocabs.kit.records_to_object import records_to_object
from vocabbridge.vocabs.load import read_bundle
from vocabbridge.vocabs.object_to_records import object_to_records
from vocabbridge.vocabs.round_trip import to_checked_records


def bundle_from_object(obj: object) -> Bundle:
    is_ours = isinstance(obj, Mapping) and obj and all(isinstance(v, Vocab) for v in obj.values())
    if isinstance(obj, Vocab) or is_ours:
        return as_bundle(obj)  # type: ignore[arg-type]
    if isinstance(obj, (str, bytes)):
        raise ArgumentError("from_object takes a live object, not text.", "open a file with load.")
    with prefix_errors(f"the {type(obj).__name__}"):
        bundle = read_bundle(Document("object", object_to_records(obj)))
        refuse_differences(bundle.notes)
    return bundle


def from_object(obj: object, name: str | None = None) -> Vocab:
    """The vocabulary of `obj`, a framework's live object, a dict or a list, left unchanged.

    `name` picks one of several.
    """
    bundle = bundle_from_object(obj)
    with prefix_errors(f"the {type(obj).__name__}"):
        vocab = choose(bundle, name)
    issue_warnings(notes_about(bundle, vocab))
    return vocab


def to_object(
    vocabs: Vocab | Mapping[str, Vocab],
    format: str,
    *,
    strict: bool = False,
    accept: Iterable[str] = (),
) -> Any:
    """A vocabulary, or `vocabs` by name, as the installed framework's own object.

    `format` names the object's format. A loss is a warning, or with `strict` an error. `accept` is
    as for `save`.
    """
    chosen = table.named(format)
    if chosen.live is None:
        names = ", ".join(other.name for other in table.FORMATS if other.live)
        raise VocabError(f"the {format!r} format has no live object.", f"these have one: {names}.")
    if chosen.live.library:
        _require(chosen.live.library, format)
    description, notes = to_checked_records(
        as_bundle(vocabs), chosen, chosen.live.writer, strict=strict
    )
    notes = refuse_differences(notes, accept)
    made = (chosen.live.make or records_to_object)(description)
    issue_warnings(notes)
    return made


def _require(library: Library, format: str) -> None:
    hint = f"pip install {library.requirement}, or write a file with save, which needs nothing."
    try:
        module = importlib.import_module(library.module)
    except Exception as error:  # A library built for another torch or numpy fails in any way.
        raise VocabError(
            f"a live {format!r} object needs {library.module}, which does not import: {error}.",
            hint,
        ) from error
    version = str(getattr(module, "__version__", ""))
    numbers = tuple(map(int, re.findall("[0-9]+", version)[:3]))
    if numbers and not library.oldest <= numbers < library.before:
        raise VocabError(f"{library.module} {version} has no {format!r} object.", hint)
