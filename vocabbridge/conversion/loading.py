"""Reading a file's vocabularies."""

from __future__ import annotations

import os

from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import open_document
from vocabbridge.conversion.search import find_vocabs
from vocabbridge.formats import table
from vocabbridge.model.bundle import Bundle, choose, notes_about
from vocabbridge.model.errors import VocabError, naming
from vocabbridge.model.notes import issue_warnings
from vocabbridge.model.vocab import Vocab


def load_all(
    path: str | os.PathLike[str], *, format: str | None = None, encoding: str | None = None
) -> Bundle:
    """Every vocabulary in a file, by name. Nothing in the file is imported or run.

    The content decides what the file is. `format` settles what it cannot, such as whether a text
    file of tokens and counts is fairseq's. `encoding` is for text, JSON and Python 2 strings.
    """
    with naming(path):
        return read_bundle(open_for(path, format, encoding), os.fspath(path), format)


def load(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
) -> Vocab:
    """The named vocabulary in a file, or its only one. Notes of warning level become warnings."""
    bundle = load_all(path, format=format, encoding=encoding)
    with naming(path):
        vocab = choose(bundle, name)
    issue_warnings(notes_about(bundle, vocab))
    return vocab


def open_for(path: str | os.PathLike[str], format: str | None, encoding: str | None) -> Document:
    as_text = format is not None and table.named(format).is_only_text
    return open_document(path, encoding, as_text=as_text)


def read_bundle(document: Document, path: str | None = None, format: str | None = None) -> Bundle:
    """The vocabularies in a document, or an error that says what it holds instead."""
    findings = find_vocabs(document, path=path, asked=format)
    if findings.bundle.format is None:
        from vocabbridge.conversion.nothing_found import explanation

        raise findings.passed_over[0] if findings.passed_over else explanation(document)
    if format is not None and not table.same_family(format, findings.bundle.format):
        raise VocabError(
            f"it was to be read as {format!r}, but its content is {findings.bundle.format!r}.",
            "leave the format out, and the content will decide.",
        )
    return findings.bundle
