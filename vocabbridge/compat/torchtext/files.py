"""Find, unpack and read a dataset's files. Nothing here reaches the network."""

from __future__ import annotations

import csv
import gzip
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch.hub

from vocabbridge.compat.errors import DataError, not_downloaded
from vocabbridge.compat.torchtext import releases

OLD_CACHE = "~/.torchtext/cache"
# The most that the csv module accepts on every platform.
_LONGEST_CELL = 2**31 - 1


def unicode_csv_reader(unicode_csv_data: Iterable[str], **kwargs: Any) -> Iterator[list[str]]:
    """`csv.reader`, for cells as long as a whole document."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    return csv.reader(unicode_csv_data, **kwargs)


def cache_folder() -> str:
    """Where the program's release kept its downloads, from 0.9 on."""
    if releases.before(11):
        return ".data"
    if releases.before(13):
        return os.path.expanduser(OLD_CACHE)
    return os.path.join(torch.hub._get_torch_home(), "text")


def download_from_url(
    url: str, path: str | None = None, root: str = ".data", *_: Any, **__: Any
) -> str:
    """The place where torchtext would have saved `url`. The file must be there already."""
    place = os.path.join(root, os.path.basename(url)) if path is None else path
    if not os.path.exists(place):
        raise not_downloaded(place, url)
    return place


def extract_archive(
    from_path: str, to_path: str | None = None, overwrite: bool = False
) -> list[str]:
    """Unpack a zip, tar.gz or gz file, and return the paths of the files that it holds."""
    folder = os.path.dirname(from_path) if to_path is None else to_path

    def is_wanted(name: str) -> bool:
        return overwrite or not os.path.exists(os.path.join(folder, name))

    if from_path.endswith((".tar.gz", ".tgz")):
        with tarfile.open(from_path) as tar:
            names = [member.name for member in tar if member.isfile()]
            for member in tar:
                if is_wanted(member.name):
                    _extract(tar, member, folder)
    elif from_path.endswith(".zip"):
        with zipfile.ZipFile(from_path) as archive:
            names = [member.filename for member in archive.infolist() if not member.is_dir()]
            archive.extractall(folder, [name for name in archive.namelist() if is_wanted(name)])
    elif from_path.endswith(".gz"):
        names = [os.path.basename(from_path).removesuffix(".gz")]
        if is_wanted(names[0]):
            with gzip.open(from_path) as packed, open(os.path.join(folder, names[0]), "wb") as out:
                shutil.copyfileobj(packed, out)
    else:
        raise NotImplementedError(f"{from_path} is not a .zip, .tar.gz, .tgz or .gz archive.")
    return [os.path.join(folder, name) for name in names]


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: str) -> None:
    """As `filter="data"`, which Python before 3.9.17 and 3.11.4 lacks. A link becomes a copy."""
    path = Path(folder, member.name).resolve()
    if not path.is_relative_to(Path(folder).resolve()):
        if hasattr(tarfile, "OutsideDestinationError"):
            raise tarfile.OutsideDestinationError(member, str(path))
        raise tarfile.TarError(f"{member.name!r} would be unpacked outside {folder!r}.")
    (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
    try:
        content = tar.extractfile(member)
    except KeyError:
        raise tarfile.TarError(f"{member.name!r} is a link out of the archive.") from None
    if content is not None:
        with content, open(path, "wb") as file:
            shutil.copyfileobj(content, file)


def unpack_whole(archive: str) -> None:
    """Put beside an archive the files that are not there yet, and none of them if it is damaged.

    Anything else, such as a plain download or a file that is missing, is left alone.
    """
    if not archive.endswith((".gz", ".tgz", ".zip")) or not os.path.isfile(archive):
        return
    home = os.path.dirname(archive) or "."
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        try:
            extract_archive(archive, scratch)
        except (
            tarfile.TarError,
            zipfile.BadZipFile,
            gzip.BadGzipFile,
            zlib.error,
            EOFError,
        ) as error:
            raise DataError(f"{archive} cannot be unpacked: {error}.", "fetch it again.") from None
        for path in [each for each in Path(scratch).rglob("*") if each.is_file()]:
            place = os.path.join(home, os.path.relpath(path, scratch))
            if not os.path.exists(place):
                os.makedirs(os.path.dirname(place), exist_ok=True)
                os.replace(path, place)
