"""JSON, and the dicts and lists that Python prints, with our errors."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import IO, Any

from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.stored_names import public
from vocabbridge.core.wording import short_repr

# One of its first strings has single quotes.
_PRINTED_START = lazy_pattern(
    r"""\s*[\[{][\s\[({]*(([0-9]+L?|u?"(\\.|[^"\\\n])*")[\s:,()\[\]]+){0,8}"""
    r"""u?'(\\.|[^'\\\n])*' *[:,]"""
)
_PRINTED_VALUE = lazy_pattern(
    r"""(?P<unicode>u?)(?P<string>'[^'\\\n]*(\\.[^'\\\n]*)*'|"[^"\\\n]*(\\.[^"\\\n]*)*")"""
    r"|(?P<integer>-?[0-9]+)L?(?=(?P<is_key>\s*:)?)|None|True|False|[()]|,\s*(?=[\]})])"
    r"""|(?P<unclosed>['"])"""
)
_JSON_SPELLINGS = {"None": "null", "True": "true", "False": "false", "(": "[", ")": "]"}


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


def is_printed(text: str) -> bool:
    """Whether text that is no JSON starts as Python prints a dict or a list, and no token list."""
    return _PRINTED_START.match(text) is not None


def parse_printed(text: str, encoding: str) -> Any:
    """A dict or a list as Python's `str` prints it. Python 2's strings are in `encoding`."""

    def as_json(found: re.Match[str]) -> str:
        if found["unclosed"]:  # Stop at once: each later quote would search to the end of the line.
            raise ValueError
        if found["string"]:
            return json.dumps(_string_value(found["string"], bool(found["unicode"]), encoding))
        if found["integer"]:
            return f'"{found["integer"]}"' if found["is_key"] else found["integer"]
        return _JSON_SPELLINGS.get(found[0], "")  # JSON has no comma after the last item.

    try:
        return parse_json(_PRINTED_VALUE.sub(as_json, text))
    except (InvalidJSONError, SyntaxError, ValueError):
        raise InvalidJSONError(
            "it starts as Python prints a dict or a list, and is cut off or holds more than text"
            " and numbers.",
            "if it is whole, read it in Python and save it with json.dump.",
        ) from None


def _string_value(literal: str, is_unicode: bool, encoding: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    import ast

    value: str = ast.literal_eval(literal)
    # Python 3 prints these characters as they are, so their escapes are Python 2's bytes.
    is_bytes = not is_unicode and literal.isascii() and re.search("[\xa1-\xac\xae-\xff]", value)
    return value.encode("latin-1").decode(encoding) if is_bytes else value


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
