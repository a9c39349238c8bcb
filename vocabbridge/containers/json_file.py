"""JSON, with our errors."""

from __future__ import annotations

import json
from collections import Counter
from typing import IO, Any

from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.stored_names import public
from vocabbridge.core.wording import short_repr


@public
class InvalidJSONError(VocabError):
    """Text is not JSON at all, as opposed to JSON that we refuse."""


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except RecursionError:
        raise limits.NESTING.error("its JSON is nested too deeply") from None
    except ValueError as error:
        raise InvalidJSONError(f"its JSON is cut off or not valid: {error}.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) != len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise VocabError(
            f"its JSON has the key {short_repr(key)} twice in one object, so one value would"
            " be lost.",
            "remove the entry that is wrong.",
        )
    return entries


def write(root: object, file: IO[bytes]) -> None:
    # All ASCII, so that a program that opens it in Windows' default encoding gets the same tokens.
    file.write(json.dumps(root).encode())
    file.write(b"\n")
