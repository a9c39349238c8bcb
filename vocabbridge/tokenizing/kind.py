"""What a row of the table of tokenizers says."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import Marking
from vocabbridge.core.vocab import Vocab

if TYPE_CHECKING:
    from vocabbridge.tokenizing.pipeline import Pipeline

# JSON data: a `kind`, and that kind's own keys. A model is held by content, and never by path.
Step = dict[str, Any]
# The first step gets a list that holds the whole text.
Split = Callable[[list[str]], list[str]]


class Kind(NamedTuple):
    """One kind of step. Only `splitter` and `joiner` may need a library."""

    name: str
    splitter: Callable[[Step, Vocab, list[Note]], Split]
    # Adds the step to a `tokenizer.json`, or warns that one cannot do it.
    describe: Callable[[Step, Pipeline], None]
    # The keys that a step must have.
    keys: Mapping[str, type] = {}
    # How a SPEC spells it, such as `moses:LANG`. What follows the colon is its first key.
    spec: str | None = None
    # The step for a file's content, or None for a file of another kind.
    from_file: Callable[[bytes], Step | None] | None = None
    # The tokens that its model gives, against which a vocabulary is checked.
    pieces: Callable[[Step], Iterable[str]] | None = None
    # How its tokens are joined again, and what is then done to the text.
    marking: Callable[[Step], Marking] | None = None
    joiner: Callable[[Step], Callable[[str], str]] | None = None
    # The tokens that it calls special, which are no part of a text.
    specials: Callable[[Step], Iterable[str]] = lambda step: ()
    # Whether nothing depends on what lies beyond a space, so that words can be remembered.
    is_by_word: bool = False
    # Whether it goes by capitals, so that lower-casing comes after it.
    reads_case: bool = False


def each(split: Callable[[str], list[str]]) -> Split:
    """A step that splits each string by itself."""

    def split_all(parts: list[str]) -> list[str]:
        if len(parts) == 1:
            return split(parts[0])
        return [token for part in parts for token in split(part)]

    return split_all


def rejoined(split: Callable[[str], list[str]]) -> Split:
    """A step that takes a sentence, and so gets an earlier step's words with spaces between."""
    return lambda parts: split(" ".join(parts))
