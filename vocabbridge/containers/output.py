"""Output is written beside its destination and renamed, so a failure leaves what was there.

Every result goes through `replacing_file` or `replacing_folder`.
"""

from __future__ import annotations

import errno
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.span import UnreadableError, let_go_of

STANDARD_OUTPUT = "/dev/stdout"
_STREAMS = {STANDARD_OUTPUT: 1, "/dev/stderr": 2}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,9})")
_WEIGHTS = (".safetensors", ".bin", ".onnx")
_planned: ContextVar[str | None] = ContextVar("planned", default=None)
_kept: ContextVar[Path | None] = ContextVar("kept", default=None)


def descriptor_named(path: str | os.PathLike[str]) -> int | None:
    """The open stream that a name such as /dev/stdout stands for."""
    name = Path(path).as_posix()
    match = _DESCRIPTOR.fullmatch(name)
    return int(match[1]) if match else _STREAMS.get(name)


@contextmanager
def naming_closed_pipes() -> Iterator[None]:
    """Windows reports a write to a closed pipe as an invalid argument, with no file's name."""
    try:
        yield
    except OSError as error:
        if os.name == "nt" and error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError from error
        raise


def refuse_replacing(source: str | os.PathLike[str], destination: str | os.PathLike[str]) -> None:
    """Refuse a destination that is an input under any name, its folder or a part of it."""
    if not os.path.exists(destination) or not os.path.exists(source):
        return
    read, written = Path(os.path.realpath(source)), Path(os.path.realpath(destination))
    is_same = os.path.samefile(source, destination)
    if is_same or read.parent == written or read in written.parents:
        raise VocabError(
            f"writing {os.fspath(destination)} would replace the input {os.fspath(source)}.",
            "an input is never changed, so give the output a name of its own.",
        )


@contextmanager
def set_destination(path: str) -> Iterator[None]:
    """In this block, `protect_side_file` knows where the result is to go."""
    token = _planned.set(path)
    try:
        yield
    finally:
        _planned.reset(token)


def protect_side_file(side_file: str) -> None:
    """`refuse_replacing` for an input that nobody named, and that a reader found beside one."""
    destination = _planned.get()
    if destination is not None:
        refuse_replacing(side_file, destination)


@contextmanager
def no_overwrite(path: str | os.PathLike[str]) -> Iterator[None]:
    """In this block, a result takes the name `path` only if nothing has it by then."""
    token = _kept.set(Path(os.path.realpath(path)))
    try:
        yield
    finally:
        _kept.reset(token)


@contextmanager
def prefix_output_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """As `prefix_errors`, but an input that fails as it is copied is not blamed on the output."""
    with prefix_errors(path):
        try:
            yield
        except UnreadableError as error:
            about_input = error
        else:
            return
    raise about_input


@contextmanager
def replacing_file(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that becomes `path` when the block ends well, and vanishes otherwise."""
    with prefix_output_errors(path):
        if os.path.isdir(path):
            raise VocabError("it is a folder.", "give the name of a file to write.")
        descriptor = descriptor_named(path)
        if descriptor is not None:
            # Opening it again by its name would empty a file that the shell appends to.
            with naming_closed_pipes(), open(descriptor, "wb", closefd=False) as stream:
                yield stream
            return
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
                if destination.exists():  # Otherwise a power cut could lose both files.
                    file.flush()
                    os.fsync(file.fileno())
            if destination == _kept.get():
                _take_free_name(partial, destination)
            else:
                _replace(os.replace, partial, destination)
        finally:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def replacing_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A folder that becomes `path` when the block ends well, and vanishes otherwise."""
    with prefix_output_errors(path):
        if descriptor_named(path) is not None:
            raise VocabError("it is a stream, and the result is a folder.", "name a folder.")
        destination = Path(os.path.realpath(path))
        if destination.exists() and not destination.is_dir():
            raise VocabError("it is a file, and the result is a folder.", "choose another name.")
        partial = _beside(destination)
        try:
            partial.mkdir()
            yield partial
            if not destination.is_dir():
                partial.rename(destination)  # This replaces no file, and no folder that has one.
            elif destination == _kept.get():
                raise _appeared()
            else:
                _refuse_losing_files(destination, partial)
                _sync_folder(partial)
                _replace(_swap, partial, destination)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _beside(destination: Path) -> Path:
    return destination.with_name(f".{destination.name[:40]}.{os.urandom(4).hex()}.partial")


def _appeared() -> VocabError:
    return VocabError(
        "it appeared during the work, and is kept.", "choose another name, or add --force."
    )


def _take_free_name(partial: Path, destination: Path) -> None:
    try:
        os.link(partial, destination)  # Unlike a rename, this fails if the name is taken.
    except OSError:
        if destination.exists():
            raise _appeared() from None
        partial.rename(destination)  # A file system without hard links


def _replace(move: Callable[[Path, Path], None], partial: Path, destination: Path) -> None:
    try:
        move(partial, destination)
    except PermissionError:  # Windows, while a vocabulary still has its vectors in the old file
        let_go_of(destination)
        move(partial, destination)


def _sync_folder(folder: Path) -> None:
    is_posix = os.name == "posix"
    for path in [*folder.rglob("*"), folder]:
        # Windows syncs no folder, and only a file that is open for writing.
        if is_posix or path.is_file():
            descriptor = os.open(path, os.O_RDONLY if is_posix else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _refuse_losing_files(old: Path, new: Path) -> None:
    """Only an earlier result is replaced, so that a mistyped name removes no other work."""
    weights = [path.name for path in new.iterdir() if path.suffix in _WEIGHTS]
    # Any project may have a README.md or a config.json. A model's has weights beside it.
    is_other_work = bool(weights) and not any((old / name).exists() for name in weights)
    for name in (path.relative_to(old) for path in old.rglob("*")):
        if is_other_work or not (new / name).exists():
            raise VocabError(
                f"replacing the folder would remove other files in it, such as {str(name)!r}.",
                "choose a new folder, or remove this one first.",
            )


def _swap(first: Path, second: Path) -> None:
    aside = _beside(second)
    try:
        second.rename(aside)
        first.rename(second)
    finally:
        # The old folder goes back if the work was stopped between the two renames.
        if aside.exists():
            aside.rename(first if second.exists() else second)
