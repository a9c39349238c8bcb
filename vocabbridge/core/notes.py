"""Notes: every loss and every guess, as data."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from vocabbridge.core.errors import ArgumentError, refusal
from vocabbridge.core.stored_names import public
from vocabbridge.core.wording import printable


@public
class Note(NamedTuple):
    """Something that the caller should know.

    `code` is a stable name to test for, such as `dropped-counts`, and `message` says it in words.
    The `level` is `error` where the result would not be the original's, which stops the work,
    `warning` for a loss that the caller chose, and `info` for what changes no result. `vocab` names
    the vocabulary that it concerns.
    """

    code: str
    message: str
    level: Literal["info", "warning", "error"] = "warning"
    vocab: str | None = None

    def __str__(self) -> str:
        return f"{printable(self.vocab)}: {self.message}" if self.vocab else self.message


def with_readings(fact: str, readings: Mapping[str, str]) -> str:
    """The message for a file that can be read in several ways.

    `readings` maps the flags that choose each, as a shell takes them, to what they mean.
    """
    lines = (f"\n    {flags}  ({meaning})" for flags, meaning in readings.items())
    return f"{fact} Say how to read it:{''.join(lines)}"


def readings_in(message: str) -> dict[str, str]:
    """The `readings` that `with_readings` was given, so that `inspect` has a command for each."""
    lines = (line.strip() for line in message.split("\n") if line.startswith("    --"))
    return {flags: rest[:-1] for flags, _, rest in (line.partition("  (") for line in lines)}


# The errors that no further fact can settle, so that the caller may take the difference on.
ACCEPTABLE = (
    "arithmetic-differs",
    "assumed-arithmetic",
    "cnn-attention-changed",
    "inherited-setting",
    "own-head",
    "prepare-input",
    "role-not-stored",
    "stale-optimizer",
    "stale-option",
    "subscript-differs",
    "tokenizer-differs",
    "unknown-not-stored",
    "vector-count",
    "vectors-misfit",
    "vectors-missing",
    "vocab-changed",
    "vocab-unchanged",
    "words-in-text",
)


def refuse_differences(notes: Iterable[Note], accept: Iterable[str] = ()) -> list[Note]:
    """The gate that every result passes before it is returned or written.

    It refuses if any note is an error whose code is not in `accept`. Otherwise it gives the notes
    back, with the accepted errors as warnings.
    """
    accepted = accepted_codes(accept)
    notes = [
        note._replace(level="warning") if note.level == "error" and note.code in accepted else note
        for note in notes
    ]
    errors = list(dict.fromkeys(note for note in notes if note.level == "error"))
    if not errors:
        return notes
    codes = list(dict.fromkeys(note.code for note in errors))
    hint = None
    if set(codes) <= set(ACCEPTABLE):
        flags = " ".join(f"--accept {code}" for code in codes)
        hint = f"to take that difference on, add {flags} (accept={codes} in Python)."
    error = refusal("the result may not be the original's", list(map(str, errors)), hint)
    error.notes = errors
    raise error


def accepted_codes(accept: Iterable[str]) -> tuple[str, ...]:
    codes = (accept,) if isinstance(accept, str) else tuple(accept)
    for code in codes:
        if code not in ACCEPTABLE:
            raise ArgumentError(
                f"{code!r} is not a difference that can be accepted.",
                f"these are: {', '.join(ACCEPTABLE)}.",
            )
    return codes


# The notes with which a reader says that a file held something that the result lacks.
_LEFT_OUT = frozenset(
    {
        "dropped-columns",
        "duplicate-vectors",
        "negative-ids",
        "passed-over",
        "role-without-token",
        "table-replaced",
        "undecodable-vectors",
        "unknown-not-read",
        "vectors-misfit",
        "vectors-missing",
    }
)


def left_out(notes: Iterable[Note]) -> list[Note]:
    """The losses among a reading's notes. A guess is no loss."""
    return [note._replace(level="warning") for note in notes if note.code in _LEFT_OUT]


@public
class VocabWarning(UserWarning):
    """A note of warning level, from a function that has nowhere to return it."""


def issue_warnings(notes: Iterable[Note]) -> None:
    """Warn on behalf of the public function that calls this."""
    for note in notes:
        if note.level == "warning":
            warnings.warn(str(note), VocabWarning, stacklevel=3)
