"""IWSLT's talks: unpack the publisher's archive, and turn its XML and tagged files into text."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from vocabbridge.compat.errors import DataError
from vocabbridge.compat.torchtext.datasets.later_form import choose_splits, list_folders, serve_rows
from vocabbridge.compat.torchtext.datasets.publications import read_lines
from vocabbridge.compat.torchtext.files import not_downloaded, unpack_until, unpack_whole
from vocabbridge.containers.output import replacing_file

ARCHIVE_2016 = "2016-01"
_ARCHIVE_2017 = "2017-01-trnmted"
_ALL_OF_2017 = "DeEnItNlRo-DeEnItNlRo"
# The publisher's page: pytorch/text, issues 1357 and 1903.
_PAGES = {ARCHIVE_2016: "https://wit3.fbk.eu/2016-01", _ARCHIVE_2017: "https://wit3.fbk.eu/2017-01"}
# A line of the training file that has one of these describes a talk, and is no sentence.
_TAGS = "<url <keywords <talkid <description <reviewer <translator <title <speaker <doc </doc"


def IWSLT2016(
    root: Any = None,
    split: Any = None,
    language_pair: Sequence[str] = ("de", "en"),
    valid_set: str = "tst2013",
    test_set: str = "tst2014",
) -> Any:
    pair = "-".join(language_pair)
    folder = prepare_folder(list_folders("IWSLT2016", root, "iwslt"), ARCHIVE_2016, pair, pair)
    stems = {"valid": f"IWSLT16.TED.{valid_set}", "test": f"IWSLT16.TED.{test_set}"}
    return _open_splits("IWSLT2016", folder, split, language_pair, stems)


def IWSLT2017(
    root: Any = None, split: Any = None, language_pair: Sequence[str] = ("de", "en")
) -> Any:
    homes = list_folders("IWSLT2017", root, None)
    folder = prepare_folder(homes, _ARCHIVE_2017, _ALL_OF_2017, "-".join(language_pair))
    stems = {"valid": "IWSLT17.TED.dev2010", "test": "IWSLT17.TED.tst2010"}
    return _open_splits("IWSLT2017", folder, split, language_pair, stems)


def _open_splits(
    name: str, folder: str, split: Any, languages: Sequence[str], stems: dict[str, str]
) -> Any:
    parts = []
    for each in choose_splits(name, split, ("train", "valid", "test")):
        stem = os.path.join(folder, f"{stems.get(each, each)}.{'-'.join(languages)}")
        paths = [f"{stem}.{language}" for language in languages]
        if not all(map(os.path.isfile, paths)):
            raise ValueError(f"{name} has no {os.path.basename(stem)} in {folder}.")
        count = sum(1 for _ in read_lines(paths[0]))
        parts.append(serve_rows(name, count, partial(_read_pairs, *paths)))
    return parts[0] if isinstance(split, str) else tuple(parts)


def _read_pairs(source: str, target: str) -> Iterator[tuple[str, str]]:
    return zip(read_lines(source), read_lines(target))


def prepare_folder(homes: Sequence[str], archive: str, part: str, pair: str) -> str:
    """The folder with the plain text of `pair`, such as `de-en`, in the first home that has it.

    The year's `archive` holds a smaller one for each `part`. Either will do.
    """
    for home in homes:
        if folder := _unpack(home, archive, part):
            _write_plain_text(Path(folder), pair)
            return folder
    place = os.path.join(homes[0], f"{archive}.tgz")
    raise not_downloaded(os.path.join(homes[0], part), {place: _PAGES[archive]})


def _unpack(home: str, archive: str, part: str) -> str | None:
    outer = os.path.join(home, part)
    inner = os.path.join(home, archive, "texts", *part.split("-"), part)

    def find_folder() -> str | None:
        return next(filter(os.path.isdir, (outer, inner)), None)

    names = (f"{archive}.tgz", f"{part}.tgz")
    downloads = {os.path.join(home, name): _PAGES[archive] for name in names}
    unpack_until(
        lambda: find_folder() or os.path.isfile(f"{inner}.tgz"), home, downloads, is_shared=True
    )
    if find_folder() is None:
        unpack_whole(f"{inner}.tgz", home)
    return find_folder()


def _write_plain_text(folder: Path, pair: str) -> None:
    for original in [*folder.glob(f"IWSLT*.{pair}.*.xml"), *folder.glob(f"train.tags.{pair}.*")]:
        is_xml = original.suffix == ".xml"
        path = folder / (original.stem if is_xml else original.name.replace(".tags", ""))
        if not path.exists():
            lines = _read_segments(original) if is_xml else _read_untagged(original)
            with replacing_file(path) as file:
                file.writelines(f"{line.strip()}\n".encode() for line in lines)


def _read_segments(path: Path) -> list[str]:
    try:
        talks = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise DataError(f"{path} is damaged: {error}.", "unpack its archive again.") from None
    return [segment.text or "" for segment in talks.iterfind("*/doc/seg")]


def _read_untagged(path: Path) -> Iterator[str]:
    tags = _TAGS.split()
    return (line for line in read_lines(str(path)) if not any(tag in line for tag in tags))
