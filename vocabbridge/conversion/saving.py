"""Writing vocabularies to a file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from vocabbridge.containers import json_file, pickle_file, torch_writing
from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import read_document
from vocabbridge.containers.output import replacing_file
from vocabbridge.conversion.loading import read_bundle
from vocabbridge.conversion.round_trip import to_checked_records
from vocabbridge.format_kit.format import FileKind, Format, Writer, only
from vocabbridge.formats import native, table
from vocabbridge.model.bundle import Bundle, as_bundle
from vocabbridge.model.errors import VocabError, naming
from vocabbridge.model.notes import Note
from vocabbridge.model.span import Span
from vocabbridge.model.vocab import Vocab, id_table

_BY_SUFFIX = {".json": native.NAME, ".safetensors": native.NAME, ".txt": "lines"}


def save(
    vocabs: Vocab | Mapping[str, Vocab],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    strict: bool = False,
) -> list[Note]:
    """Write a vocabulary, a bundle or `{name: Vocab}`, replacing the file whole or not at all.

    A format that would change an id is refused. What else it drops is returned as notes, or with
    `strict` refused too. Without `format`, the suffix must be .json, .safetensors or .txt.
    """
    bundle, chosen = as_bundle(vocabs), format_for(path, format)
    with naming(path):
        writer = writer_for(chosen, Path(path).suffix.lower())
        description, notes = to_checked_records(bundle, chosen, writer, strict=strict)
        if chosen.is_plain and not _is_recognised(description, writer.kind, bundle):
            message = (
                f"its content could pass for something else: read it with --from {chosen.name}."
            )
            notes.append(Note("needs-format", message, "warning"))
    with replacing_file(path) as file:
        _write(description, writer.kind, file)
    return notes


def format_for(path: str | os.PathLike[str], name: str | None) -> Format:
    name = name or _BY_SUFFIX.get(Path(path).suffix.lower())
    if name is None:
        raise VocabError(
            f"{os.fspath(path)}: its suffix does not say which format to write.",
            "name one with --to FORMAT (format=... in Python); 'vocabbridge formats' lists them.",
        )
    return table.named(name)


def writer_for(format: Format, suffix: str) -> Writer:
    if not format.writers:
        kind = "a live object only; use to_object" if format.live else "read only"
        raise VocabError(
            f"the {format.name!r} format is {kind}.", "'vocabbridge formats' lists the others."
        )
    return next((w for w in format.writers if suffix in w.suffixes), format.writers[0])


def _is_recognised(description: Any, kind: FileKind, bundle: Bundle) -> bool:
    """Whether a plain file gives its tokens back when no format is named."""
    try:
        if kind == "text":
            document = read_document(Span.of(description.encode()))
        else:
            document = Document("pickle", description)
        return id_table(only(read_bundle(document))) == id_table(only(bundle))
    except VocabError:
        return False


def _write(description: Any, kind: FileKind, file: IO[bytes]) -> None:
    if kind == "text":
        file.write(description.encode())
    elif kind == "json":
        json_file.write(description, file)
    elif kind == "pickle":
        pickle_file.write(description, file)
    elif kind == "torch":
        torch_writing.write(description, file)
    else:
        native.write_safetensors(description, file)
