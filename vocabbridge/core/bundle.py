"""Several named vocabularies, as one file or object holds them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from vocabbridge.core.errors import ArgumentError, UnknownTokenError, VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import FrozenDict, settings_to_json
from vocabbridge.core.stored_names import public
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, printable, short_repr

LONE_NAME = "vocab"


@public
class Bundle(Mapping[str, Vocab]):
    """A read-only mapping of name to `Vocab`. A shared one is one object under two names.

    `vocabs` is that mapping. `format` names the format that it was read from, `notes` are those of
    that reading, and `settings` is JSON data that belongs to no single vocabulary.
    """

    def __init__(
        self,
        vocabs: Mapping[str, Vocab],
        *,
        format: str | None = None,
        notes: Iterable[Note] = (),
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._vocabs = dict(vocabs)
        if not all(isinstance(n, str) and isinstance(v, Vocab) for n, v in self._vocabs.items()):
            raise ArgumentError(
                "a bundle maps names to Vocab objects.",
                "turn a plain dict or a framework's object into one with from_object(...).",
            )
        self._format = format
        self._notes = tuple(notes)
        # Stored pickles hold it as this text.
        self._settings = settings_to_json(settings)

    @classmethod
    def from_object(cls, obj: object) -> Bundle:
        """Every vocabulary in the live object `obj`, such as a list or a dict of Fields."""
        from vocabbridge.vocabs.live import bundle_from_object

        return bundle_from_object(obj)

    @property
    def format(self) -> str | None:
        """The name of the format that it was read from."""
        return self._format

    @property
    def notes(self) -> list[Note]:
        """What was odd, guessed or left out while it was read."""
        return list(self._notes)

    @property
    def settings(self) -> Mapping[str, Any]:
        """JSON data that belongs to no single vocabulary."""
        return FrozenDict(json.loads(self._settings))

    def __getitem__(self, name: str) -> Vocab:
        if name not in self._vocabs:
            raise UnknownTokenError(
                f"there is no vocabulary named {short_repr(name)}.",
                f"the names are {listed(self)}.",
            )
        return self._vocabs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._vocabs)

    def __len__(self) -> int:
        return len(self._vocabs)

    def __repr__(self) -> str:
        return f"<Bundle of {listed(self)}, format={self._format!r}>"


def as_bundle(vocabs: Vocab | Mapping[str, Vocab]) -> Bundle:
    if isinstance(vocabs, Bundle):
        return vocabs
    if not isinstance(vocabs, Mapping):
        return Bundle({LONE_NAME: vocabs})
    return Bundle(vocabs)


def first_names(bundle: Mapping[str, Vocab]) -> dict[str, str]:
    """For each name, the first under which the same shared vocabulary stands."""
    firsts: dict[int, str] = {}
    return {name: firsts.setdefault(id(vocab), name) for name, vocab in bundle.items()}


def change_each(
    bundle: Mapping[str, Vocab], change: Callable[[str, Vocab], Vocab]
) -> dict[str, Vocab]:
    """`change(name, vocab)` of each vocabulary, once, so that shared ones stay shared."""
    firsts = first_names(bundle)
    changed = {first: change(first, bundle[first]) for first in dict.fromkeys(firsts.values())}
    return {name: changed[first] for name, first in firsts.items()}


def distinct(bundle: Bundle) -> list[tuple[str, Vocab]]:
    """Each vocabulary once, under its first name."""
    return [(name, bundle[name]) for name, first in first_names(bundle).items() if name == first]


def listed(bundle: Bundle) -> str:
    return ", ".join(map(printable, bundle))


def choose(bundle: Bundle, name: str | None) -> Vocab:
    """The named vocabulary, or the only one."""
    if name is not None:
        return bundle[name]
    if len(bundle) != 1:
        raise VocabError(
            f"it holds {counted(len(bundle), 'vocabulary', 'vocabularies')} ({listed(bundle)}).",
            "choose one with --name NAME (name=... in Python).",
        )
    return next(iter(bundle.values()))


def notes_about(bundle: Bundle, vocab: Vocab) -> list[Note]:
    """The notes on one vocabulary, under any of its names, and those on the whole bundle."""
    return [note for note in bundle.notes if note.vocab is None or bundle.get(note.vocab) is vocab]


def narrowed(bundle: Bundle, name: str) -> Bundle:
    """Just one of its vocabularies, with the notes on that one under `name`."""
    notes = [n._replace(vocab=n.vocab and name) for n in notes_about(bundle, bundle[name])]
    return Bundle({name: bundle[name]}, format=bundle.format, notes=notes, settings=bundle.settings)
