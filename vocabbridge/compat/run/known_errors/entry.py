"""One row of the table: how to know an error, and the advice for it."""

from __future__ import annotations


class KnownError:
    """In a text, `...` is anything, and NAME is a name that the advice repeats.

    `line` must be in the line that failed. `unless` is the option that the advice recommends.
    """

    def __init__(self, *texts: str, advice: str, line: str = "", unless: str | None = None) -> None:
        self.texts = texts
        self.advice = advice
        self.line = line
        self.unless = unless
