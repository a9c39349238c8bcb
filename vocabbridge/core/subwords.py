"""Join subword pieces back into text."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from vocabbridge.core import thresholds
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.settings import BPE_SEPARATOR, SENTENCEPIECE, TOKENIZER, WORDPIECE_PREFIX
from vocabbridge.core.tokens import Token
from vocabbridge.core.wording import short_repr


class Marking(NamedTuple):
    style: Literal[
        "none",
        "suffix",
        "prefix",
        "sentencepiece",
        "mlbench",
        "bytes",
        "word-end",
        "characters",
        "joiner",
        "tfds",
    ]
    mark: str


_SPACE_MARK = "▁"
# OpenNMT's tokenizer puts this on the side where a piece touched its neighbour.
JOINER = "￭"
MARKINGS = {
    "@@": Marking("suffix", "@@"),
    "##": Marking("prefix", "##"),
    "sentencepiece": Marking("sentencepiece", _SPACE_MARK),
    "bytes": Marking("bytes", "Ġ"),
    "none": Marking("none", ""),
}
_MARKED_PIECE = {
    "@@": lazy_pattern(r"(?!@@\w).*[^@]@@"),  # AllenNLP's @@UNKNOWN@@ is no piece.
    "##": lazy_pattern(r"##\w+"),
    "sentencepiece": lazy_pattern(f"{_SPACE_MARK}.+"),
    "bytes": lazy_pattern("Ġ[!-~]*[a-z]{2}"),
}
# Byte-level BPE spells a printable byte as itself, and the others in turn from U+0100.
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_BYTE_OF = {chr(256 + _UNPRINTABLE.index(b) if b in _UNPRINTABLE else b): b for b in range(256)}
BYTE_CHARACTERS = "".join(_BYTE_OF)
# How OpenNMT's tokenizer spells a space inside a token.
_ESCAPED_CHARACTER = lazy_pattern("％([0-9A-C][0-9A-F]{3})")
_BYTE_PIECE = lazy_pattern(r"<0x[0-9A-F]{2}>")


def marking_named(marks: str) -> Marking:
    name = "sentencepiece" if marks == _SPACE_MARK else marks
    if name not in MARKINGS:
        raise ArgumentError(
            f"there are no subword marks called {short_repr(marks)}.",
            f"choose from {', '.join(MARKINGS)}.",
        )
    return MARKINGS[name]


def marking_of(tokens: Sequence[Token], settings: Mapping[str, Any]) -> Marking:
    """The marks that the settings name or, failing that, those that many of the tokens carry."""
    if TOKENIZER.among(settings) == "characters":
        return Marking("characters", "")
    if "ByteLevel" in str(TOKENIZER.among(settings)).split():
        return MARKINGS["bytes"]
    if SENTENCEPIECE.among(settings):
        return MARKINGS["sentencepiece"]
    if prefix := WORDPIECE_PREFIX.among(settings):
        return Marking("prefix", str(prefix))
    if separator := BPE_SEPARATOR.among(settings):
        return Marking("mlbench", str(separator))
    words = [token for token in tokens if isinstance(token, str)]
    text = "".join(words)  # One search for a mark is far quicker than a match for each word.
    if text.count(JOINER) > 1 and sum(JOINER in (w[:1], w[-1:]) for w in words) > 1:
        return Marking("joiner", JOINER)
    marked = {
        name: sum(1 for _ in filter(piece.fullmatch, words)) if MARKINGS[name].mark in text else 0
        for name, piece in _MARKED_PIECE.items()
    }
    name = max(marked, key=marked.__getitem__)
    is_marked = marked[name] > thresholds.MOST_SHARE_OF_CHANCE_MARKS * len(words)
    return MARKINGS[name if is_marked else "none"]


def has_continuations(tokens: Sequence[Token]) -> bool:
    return any(
        isinstance(token, str) and token.startswith("##") and token.strip("#") for token in tokens
    )


def joined(tokens: Sequence[Token], marking: Marking, dropped: Collection[Token]) -> str:
    style, mark = marking
    if style == "mlbench":
        # It edits the joined text, so a special token inside a sentence leaves two spaces.
        text = " ".join(map(as_text, tokens)).replace(f"{mark} ", "").replace(mark, "")
        for special in dropped:
            text = text.replace(as_text(special), "")
        return text.strip()
    if style == "tfds":
        # It pads with the unused id 0, and a byte is never a mark.
        kept = [token for token in tokens if token is not None and token not in dropped]
        return b"".join(_spaced_bytes(token, mark) for token in kept).decode(errors="replace")
    pieces = _kept_texts(tokens, dropped)
    if style == "sentencepiece":
        text = "".join(pieces)
        if "<0x" in text:
            runs = groupby(pieces, lambda piece: _BYTE_PIECE.fullmatch(piece) is not None)
            text = "".join(_decoded_bytes(r) if are_bytes else "".join(r) for are_bytes, r in runs)
        return text.replace(mark, " ").removeprefix(" ")
    if style == "bytes":
        # CLIP's has a mark for the end of a word, and none for a space.
        text = from_byte_characters(pieces)
        return text if mark == MARKINGS["bytes"].mark else text.replace(mark, " ").removesuffix(" ")
    if style == "word-end":
        return "".join(pieces).replace(mark, " ").removesuffix(" ")
    if style == "joiner":
        text = re.sub(f" ?{re.escape(mark)} ?", "", " ".join(pieces))
        return _ESCAPED_CHARACTER.sub(lambda escape: chr(int(escape[1], 16)), text)
    if style == "characters":
        return "".join(pieces)
    if style == "suffix":
        return (" ".join(pieces) + " ").replace(f"{mark} ", "").removesuffix(" ")
    if style == "prefix":
        spaced = (p[len(mark) :] if p.startswith(mark) and p != mark else f" {p}" for p in pieces)
        return "".join(spaced).removeprefix(" ")
    return " ".join(pieces)


def piece_texts(
    tokens: Sequence[Token], marking: Marking, dropped: Collection[Token]
) -> list[str | None]:
    """The text of each SentencePiece token. None for a byte, which is read with its neighbours."""

    def text_of(token: Token) -> str | None:
        if not isinstance(token, str) or (token[:3] == "<0x" and _BYTE_PIECE.fullmatch(token)):
            return None
        return "" if token in dropped else token.replace(marking.mark, " ")

    return [*map(text_of, tokens)]


def _kept_texts(tokens: Sequence[Token], dropped: Collection[Token]) -> list[str]:
    kept: list[Any] = [token for token in tokens if token not in dropped]
    try:
        "".join(kept)  # The quickest test that all are text.
    except TypeError:
        return [*map(as_text, kept)]
    return kept


def _spaced_bytes(token: Token, mark: str) -> bytes:
    if isinstance(token, bytes):
        return token
    text = str(token)
    return (text.removesuffix(mark) + " " if text.endswith(mark) else text).encode(errors="replace")


def from_byte_characters(pieces: Iterable[str]) -> str:
    """The text of byte-level tokens. One that was added later is spelled as plain text."""
    data = bytearray()
    for piece in pieces:
        is_bytes = all(character in _BYTE_OF for character in piece)
        data += (
            bytes(map(_BYTE_OF.__getitem__, piece)) if is_bytes else piece.encode(errors="replace")
        )
    return data.decode(errors="replace")


def as_text(token: Token) -> str:
    if token is None:
        raise ArgumentError("an id that no token uses has no text.")
    return token.decode("utf-8", "backslashreplace") if isinstance(token, bytes) else str(token)


def _decoded_bytes(pieces: Iterable[str]) -> str:
    return bytes(int(piece[1:-1], 16) for piece in pieces).decode("utf-8", "replace")
