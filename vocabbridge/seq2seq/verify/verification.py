"""What `verify` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from vocabbridge.core.notes import Note

# Two lines whose log-probabilities are this close can change places through rounding alone.
NEAR_TIE = 0.01

_HARMLESS = ("near-tie", "search")


class Finding(NamedTuple):
    """One difference. `line` counts from 1, and `gap` is by how much `expected` scores higher.

    `expected` is the line that was kept, or the original's. `found` is what stands against it.
    """

    kind: Literal["vocabulary", "log-probability", "line", "near-tie", "search"]
    message: str
    line: int | None = None
    source: str | None = None
    expected: str | None = None
    found: str | None = None
    gap: float | None = None

    @property
    def is_harmless(self) -> bool:
        return self.kind in _HARMLESS


@dataclass(repr=False)
class Verification:
    """The verdict is `identical`, `equivalent` or `different`. `ok` is true for the first two.

    `findings` has the differences that make it `different`, and `harmless` those that a near tie
    or another search explains. `compared` and `unproven` say in words what was and was not done.
    """

    findings: list[Finding] = field(default_factory=list)
    harmless: list[Finding] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)
    unproven: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def verdict(self) -> Literal["identical", "equivalent", "different"]:
        if self.findings:
            return "different"
        return "equivalent" if self.harmless else "identical"

    @property
    def ok(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        """True if it has findings, as a `Diff` is. `ok` is the opposite, and reads better."""
        return bool(self.findings)

    def __repr__(self) -> str:
        counts = f"{len(self.findings):,} findings, {len(self.harmless):,} harmless"
        return f"<Verification: {self.verdict}, {counts}>"


def record(verification: Verification, finding: Finding) -> None:
    (verification.harmless if finding.is_harmless else verification.findings).append(finding)
