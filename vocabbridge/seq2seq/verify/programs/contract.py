"""What `verify` asks of a program. Both are JSON data, since they cross between processes."""

from __future__ import annotations

from typing import NamedTuple, Protocol


class Line(NamedTuple):
    """A source sentence."""

    # Split already, and lower-cased if the program will not do that.
    words: list[str]
    # For each feature, its value for each word.
    features: list[list[str]]
    # The most tokens that its translation may have.
    longest: int
    # What a model's own tokenizer gets in place of the words, if that is to be tried.
    text: str | None

    def with_inline_features(self) -> list[str]:
        return ["￨".join(columns) for columns in zip(self.words, *self.features)]


class Setup(NamedTuple):
    path: str
    feature_names: list[str]
    # Only for a checkpoint, since OpenNMT-py 3 overrides the one that it has.
    self_attn_type: str | None
    # A finished line's log-probability is divided by its length to this power.
    length_power: float
    threads: int | None


class Runner(Protocol):
    """A migrated model in its program, one sentence at a time.

    A program's module imports the program, and has a class `Runner` that is made from a `Setup`.
    """

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        """Of each id, given those before it. The last is the end, which `tokens` leaves out."""

    def best(self, line: Line, beam_size: int) -> list[str]:
        """The tokens that the program's own search finds."""
