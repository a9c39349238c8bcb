"""The pickle reader and writer with our limits and our errors, for every container that has one."""

from __future__ import annotations

from collections.abc import Callable
from itertools import repeat
from typing import Any

from vocabbridge.containers.compression import UNPACK_HINT
from vocabbridge.containers.pickles.machine import Buffer, Hooks
from vocabbridge.containers.pickles.reader import read_pickle
from vocabbridge.containers.pickles.records import CutOffError, PickleError, TooManyOperationsError
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError


class Unpickler:
    """Reads the pickles that take `stored_size` bytes of a file. They share one limit."""

    def __init__(self, stored_size: int) -> None:
        scaled_limit = stored_size * limits.OPERATIONS_PER_PACKED_BYTE
        self._most = min(
            max(limits.PACKED_OPERATIONS.most, scaled_limit), limits.PICKLE_OPERATIONS.most
        )
        self._allowance = repeat(None, self._most)

    def read(self, data: Buffer, start: int, hooks: Hooks) -> tuple[Any, int]:
        """The records of the pickle at `start`, and the position after it."""
        try:
            return read_pickle(data, start, allowance=self._allowance, hooks=hooks)
        except TooManyOperationsError:
            fact = "its pickle goes on for too long"
            if self._most < limits.PICKLE_OPERATIONS.most:
                raise limits.PACKED_OPERATIONS.error(fact, self._most, UNPACK_HINT) from None
            raise limits.PICKLE_OPERATIONS.error(fact) from None
        except CutOffError as error:
            fact = f"its pickle is cut off: {error}."
            raise VocabError(fact, "copy or download it again.") from None
        except PickleError as error:
            raise VocabError(f"its pickle cannot be read: {error}.") from None


def pickled(root: object, substitute: Callable[[Any], Any]) -> bytes:
    from vocabbridge.containers.pickles.writer import write_pickle

    try:
        return write_pickle(root, substitute)
    except PickleError as error:
        raise VocabError(f"it cannot be written as a pickle: {error}.") from None
