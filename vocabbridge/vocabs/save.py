"""Writing vocabularies to a file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from vocabbridge.containers import json_file
from vocabbridge.containers.output import prefix_output_errors, replacing_file, replacing_folder
from vocabbridge.core.bundle import as_bundle
from vocabbridge.core.collector import collector_paused
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.formats import native, table
from vocabbridge.vocabs.kit.format import Format, Writer
from vocabbridge.vocabs.origins import notes_on_lacks
from vocabbridge.vocabs.overwriting import refuse_losing_input
from vocabbridge.vocabs.round_trip import write_and_compare

_BY_SUFFIX = {".json": native.NAME, ".safetensors": native.NAME, ".txt": "lines"}


def save(
    vocabs: Vocab | Mapping[str, Vocab],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    strict: bool = False,
    accept: Iterable[str] = (),
) -> list[Note]:
    """Write `vocabs` to `path`, replacing the file whole or not at all.

    `vocabs` is a vocabulary, a bundle or `{name: Vocab}`. A format that would change an id is
    refused. What else it drops is returned as notes, or with `strict` refused too. Without
    `format`, the suffix must be .json, .safetensors or .txt. `accept` has the codes of the
    differences from the original that the caller takes on. The file that the vocabularies were read
    from is replaced only if the result holds all that it did.
    """
    bundle, chosen = as_bundle(vocabs), format_for(path, format)
    with prefix_output_errors(path), collector_paused():
        writer = writer_for(chosen, Path(path).suffix.lower())
        written = write_and_compare(bundle, chosen, writer, strict=strict)
        notes = [*notes_on_lacks(bundle), *written.notes]
        if format is None and Path(path).name == "tokenizer.json":
            message = (
                "a file of that name is usually Hugging Face's. Add --to huggingface, or --to"
                " vocabbridge for our own format (format=... in Python)."
            )
            notes.append(Note("misleading-name", message, "error"))
        notes = refuse_differences(notes, accept)
        refuse_losing_input(bundle, written, os.fspath(path))
    if writer.kind == "folder":
        _write_folder(written.records, path)
    else:
        with replacing_file(path) as file:
            file.write(written.content)
    return notes


def _write_folder(files: Mapping[str, object], path: str | os.PathLike[str]) -> None:
    with replacing_folder(path) as folder:
        for name, records in files.items():
            with open(folder / name, "wb") as file:
                json_file.write(records, file)


def format_for(path: str | os.PathLike[str], name: str | None) -> Format:
    name = name or _BY_SUFFIX.get(Path(path).suffix.lower())
    if name is None:
        raise VocabError(
            f"{printable(os.fspath(path))}: its suffix does not say which format to write.",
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
