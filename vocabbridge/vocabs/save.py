"""Writing vocabularies to a file, which never replaces an input with less than it held."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from vocabbridge.containers import json_file
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.output import (
    descriptor_named,
    prefix_output_errors,
    replacing_file,
    replacing_folder,
)
from vocabbridge.containers.pickles.views import entries
from vocabbridge.containers.pickles.walking import SCALARS, children, walk
from vocabbridge.core import settings
from vocabbridge.core.bundle import Bundle, as_bundle, distinct
from vocabbridge.core.collector import collector_paused
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note, left_out, refuse_differences
from vocabbridge.core.vocab import Vocab, id_table, origin_of, vector_shape
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.formats import native, table
from vocabbridge.vocabs.kit.format import Format, Writer, only
from vocabbridge.vocabs.load import open_for, read_findings
from vocabbridge.vocabs.origins import FILES_READ, InputFile, file_identity, notes_on_lacks
from vocabbridge.vocabs.round_trip import WrittenFile, write_and_compare
from vocabbridge.vocabs.search import Findings

_BY_SUFFIX = {".json": native.NAME, ".safetensors": native.NAME, ".txt": "lines"}
# Their readers give the words, and leave the rest unread.
_READ_IN_PART = (*ARCHIVES, "torch7", "fasttext", "word2vec")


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
        _refuse_losing_input(bundle, written, os.fspath(path))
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


def _refuse_losing_input(bundle: Bundle, written: WrittenFile, path: str) -> None:
    """The file that `bundle` came from must lose nothing, and no other input its weights."""
    if descriptor_named(path) is not None or not (os.path.isfile(path) or os.path.isdir(path)):
        return
    own = [origin.file for origin in map(origin_of, bundle.values()) if origin and origin.file]
    real, identity = os.path.realpath(path), file_identity(path)
    for file in (*own, *list(FILES_READ.values())):
        # The identity shows it under a hard link, or after a renaming.
        is_read = identity == file.identity or (real + os.sep).startswith(file.path + os.sep)
        # gensim and joblib keep arrays beside a file, under names that start with its own.
        is_beside = real.startswith(file.path) and real.endswith((".npy", ".npz"))
        if is_read or is_beside:
            kept = written if is_read and file in own else None
            if lost := ", ".join(dict.fromkeys(_losses(path, file, kept))):
                raise VocabError(
                    f"writing it would replace the input, which also holds {lost}.",
                    "give the output a name of its own.",
                )
            return


def _losses(path: str, file: InputFile, written: WrittenFile | None) -> Iterator[str]:
    """What `path` holds now, and `written` does not. Without that, only weights count."""
    document, findings = None, None
    try:
        document = open_for(path, file.format, file.encoding, file.rule)
        findings = read_findings(document, path, file.format, file.rule)
    except VocabError:
        pass  # It has been replaced since, or is one of a folder's other files.
    if document is not None and _has_weights(document, findings):
        yield "weights"
    elif document is not None and findings is not None and written is not None:
        if _has_other_data(document, findings, written) or left_out(findings.bundle.notes):
            yield "other data"
        if "-" in (file.rule.columns or ()) or file.rule.skip_lines:
            yield "other columns or lines"
        yield from _lost_from_bundle(findings.bundle, written.read_back)


def _has_weights(document: Document, findings: Findings | None) -> bool:
    """Whether there are more tensors of real numbers than the vocabularies have as vectors."""
    tensors = (as_tensor(node) for node, _ in walk(document.root))
    real = {(t.storage, t.offset) for t in tensors if t and "float" in t.dtype and t.elements > 1}
    vocabs = distinct(findings.bundle) if findings else []
    return len(real) > sum(1 for _, vocab in vocabs if vector_shape(vocab))


def _has_other_data(document: Document, findings: Findings, written: WrittenFile) -> bool:
    """Whether anything lies outside the vocabularies, apart from their tokens and sizes."""
    if document.container == "folder" and isinstance(written.records, dict):
        files = written.records.items()
        return any(entries(document.root.json(name)).keys() - entries(new) for name, new in files)
    if document.container in _READ_IN_PART:
        return True
    # A home-made class counts as a place, and may hold anything beside its tables.
    places = (p for p in findings.places if not (p.is_guessed and children(p.node).attributes))
    seen = {id(place.node): place.node for place in places}
    pending = [] if document.container == "text" else [findings.searched.root]
    while pending:
        node = pending.pop()
        if type(node) in SCALARS:
            vocabs = findings.bundle.values()
            if node is not None and not any(node in v or node == len(v) for v in vocabs):
                return True
        elif id(node) not in seen:
            seen[id(node)] = node
            if (tensor := as_tensor(node)) is not None and "float" not in tensor.dtype:
                return True
            table, items, named = children(node)
            pending += [*(table.values if table else ()), *(items or ()), *named.values()]
    return False


def _lost_from_bundle(old: Bundle, new: Bundle) -> Iterator[str]:
    if old.settings.keys() - new.settings.keys():
        yield "settings"
    for name, vocab in distinct(old):
        kept = only(new) if len(distinct(old)) == len(distinct(new)) == 1 else new.get(name)
        if kept is None:
            yield "other vocabularies"
        else:
            yield from _lost_from_vocab(vocab, kept)


def _lost_from_vocab(old: Vocab, new: Vocab) -> Iterator[str]:
    """What is changed or added is no loss."""
    if id_table(old).keys() - id_table(new).keys():
        yield "other tokens"
    if (old.counts or {}).keys() - (new.counts or {}).keys():
        yield "counts"
    if vector_shape(old) and not vector_shape(new):
        yield "word vectors"
    if old.unk_id not in (None, new.unk_id):
        yield "an unknown id"
    if old.specials.keys() - new.specials.keys():
        yield "the roles of its special tokens"
    for setting in settings.in_force(old.settings):
        if setting.key not in new.settings:
            yield "a tokenizer" if setting.changes_ids else "settings"
