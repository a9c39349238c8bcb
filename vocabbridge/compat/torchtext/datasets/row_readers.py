"""How each kind of published file becomes the rows that torchtext 0.9 and later gave."""

from __future__ import annotations

import tarfile
from collections.abc import Iterator
from itertools import groupby, islice, zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.files import unicode_csv_reader

IMDB_LABELS = {"neg": 1, "pos": 2}


def lines(path: str) -> Iterator[str]:
    with open(path, encoding="utf-8-sig") as file:
        yield from file


def treebank_lines(path: str) -> Iterator[str]:
    return lines(path) if releases.before(12) else map(str.strip, lines(path))


def sentence_pairs(source: str, target: str) -> Iterator[tuple[str, ...]]:
    for pair in zip(lines(source), lines(target)):
        yield pair if releases.before(12) else tuple(line.strip("\n") for line in pair)


def labelled_texts(path: str) -> Iterator[tuple[int, str]]:
    for label, *cells in filter(None, unicode_csv_reader(lines(path))):
        yield int(label), " ".join(cells)


def glue_sentences(path: str) -> Iterator[tuple[Any, ...]]:
    """The test file has a row number where the others have the sentence, and no label."""
    for row in filter(None, unicode_csv_reader(islice(lines(path), 1, None), delimiter="\t")):
        yield (row[1].strip(),) if Path(path).stem == "test" else (row[0].strip(), int(row[1]))


def tagged_sentences(
    path: str, separator: str = "\t", encoding: str = "utf-8-sig"
) -> Iterator[list[list[str]]]:
    """Each run of lines that are not empty, as its columns."""
    with open(path, encoding=encoding) as file:
        for has_words, sentence in groupby(map(str.strip, file), key=bool):
            if has_words:
                columns = zip_longest(*(line.split(separator) for line in sentence))
                yield [[cell for cell in column if cell is not None] for column in columns]


def reviews(path: str, split: str) -> Iterator[tuple[Any, str]]:
    """IMDB, from its archive or from a split's folder."""
    found = _reviews_in_folder(Path(path)) if Path(path).is_dir() else _packed_reviews(path, split)
    if releases.before(12):
        yield from found
        return
    for name, text in found:
        label = name if releases.before(14) else IMDB_LABELS[name]
        yield from ((label, line) for line in text.split("\n") if line)


def _packed_reviews(archive: str, split: str) -> Iterator[tuple[str, str]]:
    # torchtext's rows follow the archive's own order, which unpacking would lose.
    with tarfile.open(archive) as tar:
        for member in tar:
            folder = PurePosixPath(member.name).parent
            is_review = folder.parent.name == split and folder.name in IMDB_LABELS
            if is_review and (file := tar.extractfile(member)):
                yield folder.name, file.read().decode("utf-8-sig").replace("\r\n", "\n")


def _reviews_in_folder(folder: Path) -> Iterator[tuple[str, str]]:
    for label in IMDB_LABELS:
        place = folder / label
        # From 0.12 torchtext kept all the reviews of a label in one file.
        for file in [place] if place.is_file() else sorted(place.glob("*.txt")):
            yield label, file.read_text("utf-8-sig")
