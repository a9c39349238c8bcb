"""Output is written beside its destination and renamed, so a failure leaves what was there."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from vocabbridge.model.errors import VocabError, naming


def _beside(destination: Path) -> Path:
    return destination.with_name(f".{destination.name[:40]}.{os.urandom(4).hex()}.partial")


@contextmanager
def replacing_file(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that becomes `path` when the block ends well, and vanishes otherwise."""
    with naming(path):
        if os.path.isdir(path):
            raise VocabError("it is a folder.", "give the name of a file to write.")
        if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device
            with open(path, "wb") as stream:
                yield stream
            return
        destination = Path(os.path.realpath(path))
        partial = _beside(destination)
        try:
            with open(partial, "xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(destination, partial)
                yield file
            os.replace(partial, destination)
        finally:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def replacing_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A folder that becomes `path` when the block ends well, and vanishes otherwise."""
    with naming(path):
        destination = Path(os.path.realpath(path))
        if destination.exists() and not destination.is_dir():
            raise VocabError("it is a file, and the result is a folder.", "choose another name.")
        partial = _beside(destination)
        try:
            partial.mkdir()
            yield partial
            if destination.is_dir() and any(destination.iterdir()):
                _refuse_losing_files(destination, partial)
                _swap(partial, destination)
            else:
                os.replace(partial, destination)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _refuse_losing_files(old: Path, new: Path) -> None:
    """Only an earlier result is replaced: a mistyped name must not cost a folder of other work."""
    others = sorted(set(os.listdir(old)) - set(os.listdir(new)))
    if others:
        raise VocabError(
            f"replacing the folder would remove other files in it, such as {others[0]!r}.",
            "choose a new folder, or remove this one first.",
        )


def _swap(first: Path, second: Path) -> None:
    if _exchanged_at_once(first, second):
        return
    aside = _beside(second)
    second.rename(aside)
    try:
        first.rename(second)
    except BaseException:
        aside.rename(second)
        raise
    aside.rename(first)


def _exchanged_at_once(first: Path, second: Path) -> bool:
    """Linux can swap two folders in one step, so that even a kill leaves a whole one."""
    import ctypes

    current_folder, exchange = -100, 2
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
    return bool(
        rename
        and rename(current_folder, bytes(first), current_folder, bytes(second), exchange) == 0
    )
