"""Opening the checkpoints and vocabularies that the public functions are given."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Union

from vocabbridge.containers.document import WITHOUT_WEIGHTS, Document
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.output import refuse_replacing as refuse_replacing
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.collector import collector_paused
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.vocab import Vocab

FilePath = Union[str, "os.PathLike[str]"]
Vocabs = Union[Vocab, Mapping[str, Vocab], FilePath]
# Called with the bytes written so far and the bytes in all.
Progress = Callable[[int, int], None]


def no_progress(done: int, total: int) -> None:
    """The `Progress` of a caller who asked for none."""


def read_vocabs(path: FilePath, format: str | None, encoding: str | None) -> Bundle:
    """As `load_all`, but it leaves the errors among its notes to the caller's own gate."""
    from vocabbridge.vocabs.load import open_for, read_bundle

    with prefix_errors(path), collector_paused():
        return read_bundle(open_for(path, format, encoding), os.fspath(path), format)


def refuse_other_containers(document: Document) -> None:
    if document.container in WITHOUT_WEIGHTS:
        raise VocabError(
            f"it is a {document.container} file, and no checkpoint.",
            "to write a vocabulary in another format, use 'vocabbridge convert'.",
        )


@contextmanager
def rewriting(source: FilePath, destination: FilePath, encoding: str | None) -> Iterator[Document]:
    """The source, opened. An error in the block names it, unless it names the destination."""
    refuse_replacing(source, destination)
    about_destination = None
    with prefix_errors(source):
        try:
            yield open_document(source, encoding)
        except VocabError as error:
            if error.path is None or Path(error.path) != Path(destination):
                raise
            about_destination = error
    if about_destination:
        raise about_destination
