"""Gives the vocabularies found in one file the names that a user would guess."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from vocabbridge.core.bundle import LONE_NAME, Bundle
from vocabbridge.core.errors import VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab
from vocabbridge.vocabs.kit.oddities import oddities
from vocabbridge.vocabs.kit.reading import NoVocabularyError

# Words for the table itself, which say nothing of what it is for.
_GENERIC = lazy_pattern(
    r"(?i)_*((vocabs?|vocabulary|fields|itos|stoi|modules"
    r"|(word|token|tok|w)s?_?(2|to)_?(i|id|idx|ix|index)s?"
    r"|(i|id|idx|ix|index)s?_?(2|to)_?(word|token|tok|w)s?)_*)?"
)


class PathPart(NamedTuple):
    name: str
    kind: Literal["key", "attribute", "index"]
    # It leads to one of so many siblings that they are examples, not things saved together.
    is_one_of_many: bool = False


NodePath = tuple[PathPart, ...]


class Found(NamedTuple):
    path: NodePath
    bundle: Bundle


def merge_found(found: Sequence[Found], passed_over: Sequence[VocabError]) -> Bundle:
    """One bundle of all that was found, with each note under its vocabulary's final name."""
    entries = _without_repeats([(f, name) for f in found for name in f.bundle])
    vocabs: dict[str, Vocab] = {}
    notes = [
        Note(
            "passed-over",
            f"one part is passed over: {error.message}",
            "info" if isinstance(error, NoVocabularyError) else "warning",
        )
        for error in passed_over
    ]
    noted: set[int] = set()
    for (item, own_name), name in zip(entries, _names(entries)):
        vocab = vocabs[name] = item.bundle[own_name]
        if id(vocab) not in noted:
            noted.add(id(vocab))
            own = [note for note in item.bundle.notes if note.vocab == own_name]
            notes += [note._replace(vocab=name) for note in own + oddities(vocab)]
    bundles = list({id(item.bundle): item.bundle for item in found}.values())
    notes += [note for bundle in bundles for note in bundle.notes if note.vocab is None]
    formats = sorted((bundle.format for bundle in bundles), key=lambda name: name == "home-made")
    settings = {key: value for bundle in bundles for key, value in bundle.settings.items()}
    # The files of an archive come with their oddities noted.
    notes = list(dict.fromkeys(notes))
    return Bundle(vocabs, format=formats[0] if formats else None, notes=notes, settings=settings)


def _without_repeats(entries: list[tuple[Found, str]]) -> list[tuple[Found, str]]:
    """A shared vocabulary keeps its names side by side, and drops those deeper in the file."""
    depths: dict[int, int] = {}
    kept = []
    for item, name in entries:
        depth = depths.setdefault(id(item.bundle[name]), len(item.path))
        if depth == len(item.path):
            kept.append((item, name))
    return kept


def _names(entries: Sequence[tuple[Found, str]]) -> list[str]:
    if len(entries) == 1:
        (item, name), first = entries[0], entries[0][0].path[:1]
        is_keyed = name == LONE_NAME and len(item.path) == 1 and first[0].kind == "key"
        return [first[0].name if is_keyed and not _GENERIC.fullmatch(first[0].name) else name]
    spelled = [_words(item.path, name) for item, name in entries]
    names = [""] * len(spelled)
    # Each takes the shortest end of its path that no other shares.
    for length in range(1, max(map(len, spelled), default=0) + 1):
        ends = [".".join(words[-length:]) for words in spelled]
        uses = Counter(ends)
        names = [name or (end if uses[end] == 1 else "") for name, end in zip(names, ends)]
    taken: Counter[str] = Counter()
    for position, words in enumerate(spelled):
        name = base = names[position] or ".".join(words)
        while taken[name]:
            taken[base] += 1
            name = f"{base}_{taken[base]}"
        taken[name] += 1
        names[position] = name
    return names


def _words(path: NodePath, name: str) -> list[str]:
    telling = [part.name for part in path if not _GENERIC.fullmatch(part.name)]
    if name != LONE_NAME:
        return [*telling, name]
    return telling or [path[-1].name if path and path[-1].name else LONE_NAME]
