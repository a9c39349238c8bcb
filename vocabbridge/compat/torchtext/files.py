"""Find, unpack and read a dataset's files. Nothing here reaches the network."""

from __future__ import annotations

import csv
import errno
import gzip
import hashlib
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch.hub

from vocabbridge.compat.errors import DataError, missing_file_error
from vocabbridge.compat.torchtext import releases
from vocabbridge.core.shell import as_argument, shell_line

OLD_CACHE = "~/.torchtext/cache"
# The most that the csv module accepts on every platform.
_LONGEST_CELL = 2**31 - 1
_ARCHIVE_ENDING = re.compile(r"\.(tar\.gz|tgz|tar|zip|gz)$")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)

DRIVE = "https://drive.google.com/uc?export=download&id=0Bz8a_Dbh9Qhb"
MULTI30K = "https://raw.githubusercontent.com/neychev/small_DL_repo/master/datasets/Multi30k/"
_GLOVE_COPY = "https://huggingface.co/stanfordnlp/glove/resolve/main/"
_SHEFFIELD = "http://www.quest.dcs.shef.ac.uk/"
# The start of an address that is dead or unreliable, and the start of its copy's.
_COPIES = {
    # Its author's copy: ooples/AiDotNet, issue 1284, in 2026.
    "https://s3.amazonaws.com/research.metamind.io/wikitext/": "https://wikitext.smerity.com/",
    # pytorch/text, issues 1756 and 2221, up to 2025.
    f"{_SHEFFIELD}wmt16_files_mmt/": MULTI30K,
    f"{_SHEFFIELD}wmt17_files_mmt/mmt_task1_test2016": f"{MULTI30K}mmt16_task1_test",
    # Its publisher's copy: stanfordnlp/GloVe, issue 222, in 2024.
    "https://nlp.stanford.edu/data/glove.": f"{_GLOVE_COPY}glove.",
    # Their publisher's new place: tensorflow/datasets, issue 2004.
    "http://www.nyu.edu/projects/bowman/": "https://cims.nyu.edu/~sbowman/",
    # night-chen/DyGen, issue 1, in 2023.
    "http://cogcomp.org/": "https://cogcomp.seas.upenn.edu/",
}
# Google Drive often sends a page in place of the file: huggingface/datasets, issue 4005.
_COPIES_FROM_DRIVE = "https://s3.amazonaws.com/fast-ai-nlp/"
_NEEDS_A_BROWSER = ("https://drive.google.com/", "https://wit3.fbk.eu/")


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
    return last_cache_folder()


def last_cache_folder() -> str:
    return os.path.join(torch.hub._get_torch_home(), "text")


def not_downloaded(path: str, downloads: Mapping[str, str]) -> DataError:
    """`downloads` has the place of each file that would give `path`, and its address."""
    return missing_file_error(path, _how_to_fetch(downloads))


def _how_to_fetch(downloads: Mapping[str, str]) -> str:
    if not downloads:
        return "copy it from a machine that has it."
    sources = {place: _living_address(url, place) for place, url in downloads.items()}
    for place, url in sources.items():
        if url.startswith(_NEEDS_A_BROWSER):
            return f"download it in a browser from {url} and save it as {place}"
    # In PowerShell, `curl` is another command.
    words = ["curl.exe" if sys.platform == "win32" else "curl", "-fL", "--create-dirs"]
    for place, url in sources.items():
        words += ["-o", as_argument(place), url]
    return f"copy it from a machine that has it, or run: {shell_line(*words)}"


def _living_address(url: str, place: str) -> str:
    if url.startswith(DRIVE):
        return _COPIES_FROM_DRIVE + _ARCHIVE_ENDING.sub(".tgz", os.path.basename(place))
    for dead, living in _COPIES.items():
        # Programs write either `http` or `https`.
        address, start = url.partition("://")[2], dead.partition("://")[2]
        if address.startswith(start):
            return living + address.removeprefix(start)
    return url


def download_from_url(
    url: str,
    path: str | None = None,
    root: str = ".data",
    overwrite: bool = False,
    hash_value: str | None = None,
    hash_type: str = "sha256",
) -> str:
    """The place where torchtext would have saved `url`. The file must be there already."""
    place = os.path.join(root, os.path.basename(url)) if path is None else path
    if not os.path.exists(place):
        raise not_downloaded(place, {place: url})
    if hash_value:
        with open(place, "rb") as file:
            if not validate_file(file, hash_value, hash_type):
                message = f"{place} does not have the {hash_type} hash that the program expects."
                raise DataError(message, _how_to_fetch({place: url}))
    return place


def get_asset_local_path(asset_path: str, overwrite: bool = False) -> str:
    """A file's own path or, for an address, that of its copy in torchtext's cache."""
    if os.path.exists(asset_path):
        return asset_path
    if "://" not in os.fspath(asset_path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), asset_path)
    return download_from_url(asset_path, root=cache_folder())


def validate_file(file_obj: Any, hash_value: str, hash_type: str = "sha256") -> bool:
    if hash_type not in ("md5", "sha256"):
        raise ValueError(f"hash_type is 'md5' or 'sha256', not {hash_type!r}.")
    digest = hashlib.new(hash_type, usedforsecurity=False)
    while block := file_obj.read(2**20):
        digest.update(block)
    return digest.hexdigest() == hash_value


def reporthook(t: Any) -> Callable[..., None]:
    """A hook for `urllib.request.urlretrieve` that advances the tqdm bar `t`."""
    reported = 0

    def report(b: int = 1, bsize: int = 1, tsize: int | None = None) -> None:
        nonlocal reported
        if tsize is not None:
            t.total = tsize
        t.update((b - reported) * bsize)
        reported = b

    return report


def refuse_error_page(archive: str) -> None:
    """A download from a dead address often saves the server's message under the archive's name."""
    with open(archive, "rb") as file:
        start = file.read(512)
    if start.strip() and not re.search(rb"[\x00-\x08]", start):
        text = start.decode("utf-8-sig", "replace").strip()[:40]
        raise DataError(
            f"{archive} is no archive. It is a server's error page or other text: {text!r}.",
            "delete it, and run the program again to be told where the archive is.",
        )


def extract_archive(
    from_path: str, to_path: str | None = None, overwrite: bool = False
) -> list[str]:
    """Unpack a zip, tar or gz file, and return the paths of the files that it holds."""
    folder = os.path.dirname(from_path) if to_path is None else to_path

    def is_wanted(name: str) -> bool:
        return overwrite or not os.path.exists(os.path.join(folder, name))

    if _ARCHIVE_ENDING.search(from_path):
        refuse_error_page(from_path)
    if from_path.endswith((".tar", ".tar.gz", ".tgz")):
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
        raise NotImplementedError(f"{from_path} is not a .zip, .tar, .tar.gz, .tgz or .gz archive.")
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


def unpack_until(
    is_there: Callable[[], object],
    folder: str,
    downloads: Mapping[str, str],
    *,
    is_shared: bool = False,
) -> None:
    """Unpack the archives in `folder`, one at a time, until the wanted files are there.

    Copies of a dataset have many names, so every archive is tried. In a folder that `is_shared`
    with other data, only those are whose name starts as that of one of the `downloads`.
    """
    if is_there() or not os.path.isdir(folder):
        return
    usual = tuple(_ARCHIVE_ENDING.sub("", os.path.basename(place)) for place in downloads)
    archives = [name for name in os.listdir(folder) if _ARCHIVE_ENDING.search(name)]
    problems = []
    for name in sorted(archives, key=lambda name: (not name.startswith(usual), name)):
        # macOS leaves a file of metadata, `._NAME`, beside each one that it copies.
        if name.startswith(usual) or not (is_shared or name.startswith("._")):
            try:
                unpack_whole(os.path.join(folder, name), folder)
            except DataError as error:
                problems.append(error.message)
            if is_there():
                return
    if problems:
        raise DataError(problems[0], _how_to_fetch(downloads))


def unpack_whole(archive: str, folder: str) -> None:
    """Put in `folder` the archive's files that are not there yet, or none if it is damaged."""
    if not os.path.isfile(archive):
        return
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        try:
            extract_archive(archive, scratch)
        except _DAMAGE as error:
            raise DataError(f"{archive} cannot be unpacked: {error}.", "fetch it again.") from None
        for path in [each for each in Path(scratch).rglob("*") if each.is_file()]:
            place = os.path.join(folder, os.path.relpath(path, scratch))
            if not os.path.exists(place):
                os.makedirs(os.path.dirname(place), exist_ok=True)
                os.replace(path, place)
