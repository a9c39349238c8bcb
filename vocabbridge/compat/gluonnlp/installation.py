"""What the installer needs to put this package under gluonnlp's import names."""

from __future__ import annotations

MODULES = {"gluonnlp": "vocabbridge.compat.gluonnlp"}


def prepare(version: str | None = None) -> None:
    """Register torch's safe globals."""
