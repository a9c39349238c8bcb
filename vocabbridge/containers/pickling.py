"""The pickle reader and writer with our limits and our errors, for every container that has one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from vocabbridge.model import limits
from vocabbridge.model.errors import VocabError
from vocabbridge.pickles.machine import Buffer, Hooks
from vocabbridge.pickles.reader import read_pickle
from vocabbridge.pickles.records import CutOffError, PickleError, TooManyOperationsError


def unpickle(data: Buffer, start: int, hooks: Hooks) -> tuple[Any, int]:
    """The records of the pickle at `start`, and the position after it."""
    try:
        return read_pickle(data, start, most_operations=limits.PICKLE_OPERATIONS.most, hooks=hooks)
    except TooManyOperationsError:
        raise limits.PICKLE_OPERATIONS.error("its pickle goes on for too long") from None
    except CutOffError as error:
        raise VocabError(f"its pickle is cut off: {error}.", "copy or download it again.") from None
    except PickleError as error:
        raise VocabError(f"its pickle cannot be read: {error}.") from None


def pickled(root: object, substitute: Callable[[Any], Any]) -> bytes:
    from vocabbridge.pickles.writer import write_pickle

    try:
        return write_pickle(root, substitute)
    except PickleError as error:
        raise VocabError(f"it cannot be written as a pickle: {error}.") from None
