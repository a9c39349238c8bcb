"""Find the options of a lost vocabulary, from the number of rows in its model's embedding.

Some size limit or high minimum count fits any number of rows, and so proves nothing. Only those
that a person would have typed are tried.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import printable

_MIN_FREQS = (*range(1, 21), 25, 30, 40, 50, 60, 75, 80, 100, 150, 200, 250, 300, 400, 500, 1000)
# A round size is a multiple of the step for the first of these bounds that it does not pass.
_ROUND_STEPS = ((100, 10), (300, 50), (2000, 100), (25_000, 500))
_LARGEST_STEP = 1000
_LEAST_POWER_OF_TWO = 64
# Specials and fillers put a vocabulary's size up to this far from its limit.
_MOST_EXTRA_TOKENS = 128


class Limits(NamedTuple):
    min_freq: int | None = None
    max_size: int | None = None

    def __str__(self) -> str:
        given = zip(("--min-freq", "--max-size"), self)
        return " ".join(f"{flag} {value}" for flag, value in given if value is not None)


def fit_to_rows(
    build: Callable[[Limits], Vocab], tables: Mapping[int, str], stated: Limits, specials: int
) -> tuple[Vocab, str]:
    """The one vocabulary that has a table's size, and a sentence on what gave it.

    `tables` names a tensor for each number of rows. What is `stated` is not searched for.
    `specials` is the number of special tokens.
    """
    search = _Search(cache(build), stated, specials)
    fits: dict[tuple[object, ...], tuple[int, Limits]] = {}
    # A minimum count that fits is evidence about this text. A round size fits any large text.
    for fitting in (search.fitting_counts, search.fitting_sizes):
        for rows in tables:
            for limits in fitting(rows):
                fits.setdefault(search.build(limits).tokens, (rows, limits))
        if fits:
            break
    if not fits:
        sizes = (f"{printable(name)} has {rows:,} rows" for rows, name in tables.items())
        nearest = (limits for rows in tables for limits in search.nearest(rows))
        tried = (
            f"{limits} gives {len(search.build(limits)):,}" for limits in dict.fromkeys(nearest)
        )
        raise VocabError(
            f"{', and '.join(sizes)}, which no minimum count or round maximum size gives. The"
            f" nearest: {', '.join(tried)}.",
            "count the text as the old program did: the same files and --text-column, its"
            " --tokenizer and --lower, and its --specials. If a function of yours split the text,"
            ' write its tokens as JSON lines, {"text": ["a", " "]}, and add --text-column text.',
        )
    if len(fits) > 1:
        ways = (f"{limits} ({printable(tables[rows])})" for rows, limits in fits.values())
        raise VocabError(
            f"several vocabularies fit it: {', '.join(ways)}.",
            "give the right options without --fit.",
        )
    ((rows, limits),) = fits.values()
    found = f"{limits} gives the {rows:,} rows of {printable(tables[rows])}."
    if len(search.build(limits._replace(max_size=None))) > rows:
        found += " Any large text would fill that size, so try the model on a known example."
    return search.build(limits), found


class _Search(NamedTuple):
    build: Callable[[Limits], Vocab]
    stated: Limits
    specials: int

    def fitting_counts(self, rows: int) -> Iterator[Limits]:
        # Fillers can give several minimum counts one size.
        for limits in self._min_freqs()[self._first_not_above(rows) :]:
            if len(self.build(limits)) != rows:
                break
            yield limits

    def nearest(self, rows: int) -> list[Limits]:
        place = self._first_not_above(rows)
        return self._min_freqs()[max(place - 1, 0) : place + 1]

    def _min_freqs(self) -> list[Limits]:
        tried = _MIN_FREQS if self.stated.min_freq is None else [self.stated.min_freq]
        return [self.stated._replace(min_freq=min_freq) for min_freq in tried]

    def _first_not_above(self, rows: int) -> int:
        choices = self._min_freqs()
        low, high = 0, len(choices)
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high) if len(self.build(choices[middle])) > rows else (low, middle)
            )
        return low

    def fitting_sizes(self, rows: int) -> Iterator[Limits]:
        """The limit is round, or was chosen so that the words or all the tokens are."""
        if self.stated.max_size is not None:
            return
        near = range(max(rows - self.specials - _MOST_EXTRA_TOKENS, 1), rows + 1)
        sizes = list(filter(_is_round, reversed(near)))
        if _is_round(rows) or _is_round(rows - self.specials):
            sizes += [rows, rows - self.specials]
        for size in sizes:
            limits = self.stated._replace(max_size=size)
            try:
                if len(self.build(limits)) == rows:
                    yield limits
                    return
            except ArgumentError:  # The framework has no such limit, or none that small.
                continue


def _is_round(size: int) -> bool:
    step = next((step for bound, step in _ROUND_STEPS if size <= bound), _LARGEST_STEP)
    return size > 0 and (size % step == 0 or (size >= _LEAST_POWER_OF_TWO and not size & size - 1))
