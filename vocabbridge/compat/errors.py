"""The errors that only a stand-in raises. Where the real library raised, we raise its type."""

from __future__ import annotations

from typing import Any

from vocabbridge.compat.releases import full_version
from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.stored_names import public

# The libraries that the program has imported through one of our wheels.
WHEELS_IN_USE: set[str] = set()


@public
class DataError(VocabError, RuntimeError):
    """Vectors or a dataset are missing or unreadable. torchtext's programs catch `RuntimeError`."""


class _MissingFileError(DataError, FileNotFoundError):
    """Programs catch either of the built-in errors that torchtext raised for it."""


def missing_file_error(path: str, hint: str) -> DataError:
    return _MissingFileError(f"{path} is missing, and vocabbridge downloads nothing.", hint)


def ask_for_release(
    what: str, *examples: str, library: str = "torchtext", otherwise: str | None = None
) -> VocabError:
    """`what` differs between the library's releases. `examples` has one release of each kind."""
    hint = how_to_name_release(*examples, library=library) + (
        f" Or {otherwise}." if otherwise else ""
    )
    return VocabError(f"{what}, and nothing tells which this program was written for.", hint)


def how_to_name_release(*examples: str, library: str = "torchtext") -> str:
    if library in WHEELS_IN_USE:
        pins = " or ".join(f"`{library}=={full_version(library, each)}`" for each in examples)
        return f"pin the program's release, as in {pins}, and `pip install -f FOLDER` it again."
    flags = " or ".join(f"`--{library} {each}`" for each in examples)
    return (
        f"give `vocabbridge run` the program's release, as in {flags} "
        f"(`vocabbridge.compat.install({library}={examples[0]!r})` in Python)."
    )


def import_optional(module: str) -> Any:
    """`import_extra`, with the type of error that programs catch when a package is missing."""
    try:
        return import_extra(module)
    except VocabError as error:
        raise ModuleNotFoundError(str(error), name=module.partition(".")[0]) from None
