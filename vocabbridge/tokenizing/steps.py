"""A tokenizer is a list of steps, stored among a vocabulary's settings.

The readers of formats import this module, so it imports no tokenizer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Optional

from vocabbridge.core.notes import Note
from vocabbridge.core.settings import SPLITTING
from vocabbridge.core.subwords import Marking
from vocabbridge.core.vocab import Vocab, relabelled

if TYPE_CHECKING:
    from vocabbridge.tokenizing.pipeline import Pipeline

# JSON data: a `kind`, and that kind's own keys. A model is held by content, and never by path.
Step = dict[str, Any]
# The first step gets a list that holds the whole text.
Split = Callable[[list[str]], list[str]]
# The ids of each text, or None for a text that must be split and looked up as usual.
EncodeBatch = Callable[[list[str]], list[Optional[list[int]]]]

# The version of BERT's tokenizer that a BERTVocab was used with.
GLUONNLP = "gluonnlp"
# scikit-learn's own. Any other analyzer is a function.
ANALYZERS = ("word", "char", "char_wb")
_FEWEST_WORDS_FOR_SHARES, _FEWEST_CAPITAL_LETTERS, _MOST_ADDED_SHARE = 100, 5, 0.05


class StepKind(NamedTuple):
    """One kind of step: a row of `table.py`. Only `splitter` and `joiner` may need a library."""

    name: str
    splitter: Callable[[Step, Vocab, list[Note]], Split]
    # Adds the step to a `tokenizer.json`, or notes that one cannot do it.
    add_to_tokenizer_json: Callable[[Step, Pipeline], None]
    # The keys that a step must have.
    keys: Mapping[str, type] = {}
    # How a SPEC spells it, such as `moses:LANG`.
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
    # The step for what follows a SPEC's colon.
    from_spec: Callable[[str], Step] | None = None
    # A quicker way from many texts to the ids of a table, for when it is the only step.
    batch_encoder: Callable[[Step, Mapping[Any, int]], EncodeBatch | None] | None = None
    # Whether it only edits the text, and leaves the splitting to another step.
    only_edits: bool = False


def split_each(split: Callable[[str], list[str]]) -> Split:
    """A step that splits each string by itself."""

    def split_all(parts: list[str]) -> list[str]:
        if len(parts) == 1:
            return split(parts[0])
        return [token for part in parts for token in split(part)]

    return split_all


def rejoined(split: Callable[[str], list[str]]) -> Split:
    """A step that takes a sentence, and so gets an earlier step's words with spaces between."""
    return lambda parts: split(" ".join(parts))


def stored_tokenizer(vocab: Vocab) -> dict[str, Any]:
    stored = SPLITTING.of(vocab)
    return stored if isinstance(stored, dict) else {}


def stored_steps(vocab: Vocab) -> list[Step]:
    steps = stored_tokenizer(vocab).get("steps")
    return [step for step in steps if isinstance(step, dict)] if isinstance(steps, list) else []


def with_steps(vocab: Vocab, steps: Iterable[Mapping[str, Any]], **flags: bool) -> Vocab:
    """A copy that splits text by these steps. docs/formats.md lists the flags."""
    return with_stored(vocab, {"steps": list(map(dict, steps)), **flags})


def with_stored(vocab: Vocab, tokenizer: Mapping[str, Any]) -> Vocab:
    return relabelled(vocab, settings={**vocab.settings, SPLITTING.key: dict(tokenizer)})


def is_uncased(vocab: Vocab) -> bool:
    """Whether its words are in lower case, apart from a few that were added by hand."""
    words = [t for t in vocab.tokens if isinstance(t, str) and t[:1] not in "[<"]
    text = "".join(words)
    if text == text.lower():
        return True
    capitals = [word for word in words if word != word.lower()]
    if len(words) < _FEWEST_WORDS_FOR_SHARES:
        return capitals == words[-1:]
    # A cased WordPiece vocabulary has each capital letter as a token of its own.
    letters = sum(len(word) == 1 for word in capitals)
    return letters < _FEWEST_CAPITAL_LETTERS and len(capitals) < _MOST_ADDED_SHARE * len(words)


def lower_casing_note(vocab: Vocab) -> Note:
    if is_uncased(vocab):
        guess = "its words are in lower case, so BERT's tokenizer is taken to lower-case text."
    else:
        guess = "some words have capitals, so BERT's tokenizer is taken to keep case."
    way = "--lower or --no-lower overrides it (in Python, with_tokenizer('bert', lower=...))."
    return Note("guessed-case", f"{guess} {way}", "info")
