"""The errors that only the stand-in raises. Where torchtext raised, we raise its built-in type."""

from __future__ import annotations

from vocabbridge.compat.errors import DataError as DataError
from vocabbridge.core.errors import VocabError


class _MissingFileError(DataError, FileNotFoundError):
    """Programs catch either of the built-in errors that torchtext raised for it."""


def not_downloaded(path: str, what: str, place: str | None = None) -> DataError:
    """`place` is where the download goes, if that is not `path` itself."""
    where = "there" if place in (None, path) else f"at {place}"
    return _MissingFileError(
        f"{path} is missing, and vocabbridge downloads nothing.",
        f"fetch {what} yourself and put it {where}, or copy it from a machine that has it.",
    )


def ask_for_release(what: str, otherwise: str) -> VocabError:
    return VocabError(
        f"{what}, and nothing tells which this program was written for.",
        "name its release, as in `vocabbridge run --torchtext 0.6` or `--torchtext 0.12` "
        f"(`vocabbridge.compat.install(torchtext='0.6')` in Python), or {otherwise}.",
    )
