"""The files of a folder, a tar or a zip, read where they lie. Nothing is extracted."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from vocabbridge.containers import text
from vocabbridge.containers.json_file import parse_json
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.span import Span, SpanFile
from vocabbridge.core.wording import printable

if TYPE_CHECKING:
    from vocabbridge.containers.zip_file import Members

_TAR_BLOCK_BYTES = 512
# Each file's name, and what opens it.
_Listing = Iterable[tuple[str, Callable[[], Span]]]


class Archive:
    """Files by their paths, which have / between their parts. Hidden files are left out."""

    def __init__(self, listing: _Listing, encoding: str, members: Members | None = None) -> None:
        self.encoding = encoding
        self._members = members
        self._files: dict[str, tuple[str, Callable[[], Span]]] = {}
        for stored_name, opener in listing:
            name = posixpath.normpath(stored_name.replace("\\", "/")).lstrip("/")
            if not any(map(_is_hidden, name.split("/"))):
                self._files[name] = stored_name, opener
        self.names = sorted(self._files)

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def span(self, name: str) -> Span:
        return self._files[name][1]()

    def part(self, folder: str, names: Iterable[str]) -> Archive:
        """Some of the files under a folder, by their paths from there."""
        part = Archive((), self.encoding, self._members)
        part._files = {name.removeprefix(folder).lstrip("/"): self._files[name] for name in names}
        part.names = sorted(part._files)
        return part

    def count_as_read(self, name: str) -> None:
        """The members of a zip that are unpacked whole share one limit."""
        if self._members is not None:
            self._members.count_as_read(self._files[name][0])

    def text(self, name: str) -> str:
        self.count_as_read(name)
        with prefix_errors(printable(name)):
            return text.lines_text(self.span(name), self.encoding)

    def json(self, name: str) -> Any:
        """None where there is no such file."""
        if name not in self:
            return None
        content = self.text(name)
        with prefix_errors(printable(name)):
            return parse_json(content)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def _check_entries(count: int) -> None:
    limits.ARCHIVE_ENTRIES.check(
        count, "it holds too many files to search", hint="give the one file or folder inside it."
    )


def of_folder(path: str, encoding: str, open_file: Callable[[str], Span]) -> Archive:
    return Archive(_folder_listing(path, open_file), encoding)


def _folder_listing(path: str, open_file: Callable[[str], Span]) -> _Listing:
    count, unlisted = 0, [path]
    while unlisted:
        with os.scandir(unlisted.pop()) as entries:
            for entry in entries:
                count += 1
                _check_entries(count)
                # A link to a file is followed, since Hugging Face's cache is made of them.
                if entry.is_file():
                    yield os.path.relpath(entry.path, path), partial(open_file, entry.path)
                elif entry.is_dir(follow_symlinks=False) and not _is_hidden(entry.name):
                    unlisted.append(entry.path)


def of_zip(members: Members, encoding: str) -> Archive:
    _check_entries(len(members.names))
    files = (name for name in members.names if not name.endswith("/"))
    return Archive(((name, partial(members.span, name)) for name in files), encoding, members)


def of_tar(span: Span, encoding: str) -> Archive:
    return Archive(_tar_listing(span), encoding)


def _tar_listing(span: Span) -> Iterator[tuple[str, Callable[[], Span]]]:
    import tarfile

    damaged = VocabError(
        "it is a tar archive that is cut off or damaged.", "copy or download it again."
    )
    try:
        with tarfile.open(fileobj=SpanFile(span), mode="r:", encoding="utf-8") as archive:
            for count, member in enumerate(archive, 1):
                _check_entries(count)
                if member.isreg() and not member.issparse():
                    yield member.name, partial(span.part, member.offset_data, member.size)
            end = span.part(archive.offset).head(_TAR_BLOCK_BYTES)
    except VocabError:
        raise
    except Exception as error:  # tarfile reports damage through errors of every type.
        raise damaged from error
    # tarfile takes a damaged header for the end, and would hide the files after it.
    if end != bytes(_TAR_BLOCK_BYTES):
        raise damaged
