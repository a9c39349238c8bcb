"""Where a vocabulary was read, and what it lacks: the two facts that writing it must heed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from vocabbridge.containers.opening import stat_input
from vocabbridge.core.bundle import Bundle, distinct
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import origin_of, vector_shape
from vocabbridge.vocabs.kit.rules import Rule

_WITHOUT_VECTORS = ("vectors-missing", "vectors-misfit")
# Errors that leave each id right, so that they stop only the writing of a vocabulary.
INCOMPLETE = (*_WITHOUT_VECTORS, "vector-count")


class InputFile(NamedTuple):
    """A file or folder, and the options that it was read with."""

    path: str
    identity: tuple[int, ...]
    format: str | None
    encoding: str | None
    rule: Rule


class Origin(NamedTuple):
    """Every changed copy of a vocabulary keeps this. A live object has no `file`."""

    file: InputFile | None
    lacks: tuple[Note, ...]


# By path. A vocabulary that was built anew from another's tokens has no origin.
FILES_READ: dict[str, InputFile] = {}


def remember_input(
    path: str | os.PathLike[str], format: str | None, encoding: str | None, rule: Rule
) -> InputFile:
    file = InputFile(os.path.realpath(path), file_identity(path), format, encoding, rule)
    FILES_READ[file.path] = file
    return file


def file_identity(path: str | os.PathLike[str]) -> tuple[int, ...]:
    # A removed file's number is soon given to another, which its size and time tell apart.
    status = stat_input(path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def notes_on_lacks(bundle: Bundle) -> Iterator[Note]:
    """The errors on what reading left out, unless other vectors were attached since."""
    for name, vocab in distinct(bundle):
        origin = origin_of(vocab)
        for note in origin.lacks if origin else ():
            if note.code not in _WITHOUT_VECTORS or not vector_shape(vocab):
                yield note._replace(vocab=name if len(bundle) > 1 else None)
