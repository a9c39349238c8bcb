"""The errors that only a stand-in raises. Where the real library raised, we raise its type."""

from __future__ import annotations

from typing import Any

from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.stored_names import public


@public
class DataError(VocabError, RuntimeError):
    """Vectors or a dataset are missing or unreadable. torchtext's programs catch `RuntimeError`."""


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


def import_optional(module: str) -> Any:
    """`import_extra`, with the type of error that programs catch when a package is missing."""
    try:
        return import_extra(module)
    except VocabError as error:
        raise ModuleNotFoundError(str(error), name=module.partition(".")[0]) from None
