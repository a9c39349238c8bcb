"""The text files of byte-pair encoding (BPE): a line for each pair of symbols that is merged."""

from __future__ import annotations

import re

from vocabbridge.core.errors import VocabError

WORD_END = "</w>"
_HEADER = re.compile(r"#version: *([0-9.]+)")
# fastBPE adds each pair's count.
_MERGE = re.compile(r"([^ ]+ [^ ]+)( [0-9]+)?")


def read_merges(content: bytes) -> tuple[str | None, str] | None:
    """The version, if a file states one, and its merges as clean lines. None for another file."""
    try:
        lines = content.decode("utf-8-sig").split("\n")
    except UnicodeError:
        return None
    header = _HEADER.match(lines[0])
    rows = [line.strip("\r ") for line in (lines[1:] if header else lines)]
    merges = [_MERGE.fullmatch(row) for row in rows if row]
    if not merges or not all(merges):
        return None
    # Nothing is merged yet at the first line, which tells these from a table of words and counts.
    text = "\n".join(merge[1] for merge in merges if merge)
    first = text.partition("\n")[0].removesuffix(WORD_END).split(" ")
    is_counts = all(merge and merge[1].rpartition(" ")[2].isdigit() for merge in merges)
    if not header and (is_counts or max(map(len, first)) > 1):
        return None
    return header[1] if header else None, text


def pairs_in(merges: str) -> list[tuple[str, str]]:
    """Of a pair that is listed twice, the first counts."""
    rows = [line.split(" ") for line in dict.fromkeys(merges.split("\n"))]
    if any(len(row) != 2 or not all(row) for row in rows):
        raise VocabError("its BPE merges are damaged: each line must hold two symbols.")
    return [(left, right) for left, right in rows]


def symbols_in(pairs: list[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(s for left, right in pairs for s in (left, right, left + right)))
