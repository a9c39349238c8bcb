"""Text files, and the JSON among them."""

from __future__ import annotations

import re

from vocabbridge.containers.document import Document
from vocabbridge.containers.json_file import InvalidJSONError, parse_json
from vocabbridge.model.errors import VocabError
from vocabbridge.model.span import Span

# `[PAD]` and `{` begin token lists too. No token list begins like this, so broken JSON is an error
# and is never taken for lines.
is_surely_json = re.compile(
    r"""\s*(\{\s*("[^\n]*"\s*:|'[^\n]*'\s*:|[0-9]+\s*:\s*["']|"[^\s"]|"?\Z)
          |\[\s*("[^\s"]|"[^\n]*"\s*,|'[^\n]*'\s*,|[\[{]\s*["\[{]\S|\{\s*"|null\s*,|[0-9]+\s*,|"?\Z)
          |\[\s*\[\s*"[^\s"]|\{\n[\ \t]+\S|\[\n[\ \t]+\S)""",
    re.VERBOSE,
).match
_MAYBE_JSON = re.compile(r'\s*[\[{"]')


def decode(data: bytes, encoding: str) -> str:
    """Text without its byte order mark."""
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        fact = f"it is no container that vocabbridge knows, nor {encoding} text ({error})."
        if getattr(error, "reason", None) == "unexpected end of data":
            fact = f"it is cut off inside a character, or is not {encoding} text."
        raise VocabError(
            fact,
            "if it is text in another encoding, name that: --encoding utf-16, cp1252, gbk ...",
        ) from None
    return text.removeprefix("\ufeff")


def lines_text(span: Span, encoding: str) -> str:
    """The text, with LF for each line ending."""
    text = decode(span.read(), encoding)
    # A lone CR inside a token stays, unless CR is the file's only line ending.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def read(span: Span, encoding: str) -> Document:
    text = lines_text(span, encoding)
    if _MAYBE_JSON.match(text):
        try:
            return Document("json", parse_json(text))
        except InvalidJSONError:
            if is_surely_json(text):
                raise
    return Document("text", text)
