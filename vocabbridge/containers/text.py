"""Text files, and the JSON among them."""

from __future__ import annotations

import codecs
import re

from vocabbridge.containers.document import Document
from vocabbridge.containers.json_file import InvalidJSONError, is_printed, parse_json, parse_printed
from vocabbridge.core import thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span

# `[PAD]` and `{` begin token lists too. No token list begins like this, so broken JSON is an error
# and is never taken for lines.
is_surely_json = re.compile(
    r"""\s*(\{\s*("[^\n]*"\s*:|'[^\n]*'\s*:|[0-9]+\s*:\s*["']|"[^\s"]|"?\Z)
          |\[\s*("[^\s"]|"[^\n]*"\s*,|'[^\n]*'\s*,|[\[{]\s*["\[{]\S|\{\s*"|null\s*,|[0-9]+\s*,|"?\Z)
          |\[\s*\[\s*"[^\s"]|\{\n[\ \t]+\S|\[\n[\ \t]+\S)""",
    re.VERBOSE,
).match
_MAYBE_JSON = re.compile(r'\s*[\[{"]')
# What is taken for JSON and is not: how each starts, what it is, and the way forward.
_NEARLY_JSON = (
    (
        r"(\{[^\n]*\}|\[[^\n]*\]) *\n\s*[\[{]",
        "it is JSON Lines: a value on each line, as a dataset has.",
        "if the lines are a vocabulary's entries, make them one JSON list.",
    ),
)
_HEAD_BYTES = 2**16
# A vocabulary of characters may have a control character as the token at the start of a line.
_CONTROL = r"\x00|(?<=[^\n])[\x01-\x08\x0e-\x1a\x1c-\x1f]"


def text_or_bytes(data: bytes, encoding: str = "utf-8") -> str | bytes:
    """A token from a program that held bytes: text, unless it is none."""
    try:
        return data.decode(encoding)
    except UnicodeError:
        return data


def decode(data: bytes, encoding: str, *, is_whole: bool = True) -> str:
    """Text without its byte order mark."""
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data, is_whole)
    except UnicodeError as error:
        _refuse_binary(data[:_HEAD_BYTES].decode("latin-1"), data)
        fact = f"it is no container that vocabbridge knows, nor {encoding} text ({error})."
        if getattr(error, "reason", None) == "unexpected end of data":
            fact = f"it is cut off inside a character, or is not {encoding} text."
        raise VocabError(
            fact,
            "if it is text in another encoding, name that: --encoding utf-16, cp1252, gbk ...",
        ) from None
    return text.removeprefix("\ufeff")


def _refuse_binary(start: str, data: bytes) -> None:
    """`start` is what the start of `data` decodes to."""
    if len(re.findall(_CONTROL, start)) <= max(1, len(start) // thresholds.CHARACTERS_PER_NUL):
        return
    for encoding in ("utf-16-le", "utf-16-be"):
        text = data[:_HEAD_BYTES].decode(encoding, "replace")
        has_mark = text.startswith("\ufeff")
        if (has_mark or "\n" in text) and not re.search(f"{_CONTROL}|\ufffd.", text):
            name = "utf-16" if has_mark else encoding
            raise VocabError("it is UTF-16 text, full of NUL bytes.", f"add --encoding {name}.")
    raise VocabError(
        f"it is a binary file, and no container that vocabbridge knows: it starts {data[:8]!r}."
    )


def start_of(head: bytes, encoding: str) -> str:
    """The whole lines in the first part of a file, or the part of its only line."""
    text = _with_line_feeds(decode(head, encoding, is_whole=False))
    return text.rpartition("\n")[0] or text


def lines_text(span: Span, encoding: str) -> str:
    """The text, with LF for each line ending."""
    if span.size > _HEAD_BYTES:
        decode(span.head(_HEAD_BYTES), encoding, is_whole=False)  # Refuses without reading it all.
    text = _with_line_feeds(decode(span.read(), encoding))
    # Windows' copy ends the files that it joins with Ctrl-Z.
    return text[:-1] if text.endswith("\n\x1a") else text


def _with_line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    # csv.writer's CRLF, through a file that Windows had opened as text
    if 2 * text.count("\r\r\n") > text.count("\n") == text.count("\r\n"):
        text = text.replace("\r\r\n", "\r\n")
    # A lone CR inside a token stays, unless CR is the file's only line ending.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def read(span: Span, encoding: str) -> Document:
    head = span.head(_HEAD_BYTES)
    start = decode(head, encoding, is_whole=False)
    if "\0" in start:
        _refuse_binary(start, head)
    if is_surely_json(start):
        for pattern, fact, hint in _NEARLY_JSON:
            if re.match(pattern, start.replace("\r", "")):
                raise VocabError(fact, hint)
    text = lines_text(span, encoding)
    if _MAYBE_JSON.match(text):
        try:
            return Document("json", parse_json(text))
        except InvalidJSONError:
            if is_printed(text):
                return Document("json", parse_printed(text, encoding))
            if is_surely_json(text):
                raise
    return Document("text", text)
