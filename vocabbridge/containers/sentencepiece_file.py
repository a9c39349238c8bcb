"""A SentencePiece `.model`, which is a protocol buffer of a few known fields."""

from __future__ import annotations

import struct
from collections.abc import Container, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError

_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_SELF_TEST = 4
_SCORE = struct.Struct("<f")
# The fields that hold paths, in the trainer's, the normalizer's and the denormalizer's settings.
_PATHS = {2: (1, 2, 54), 3: (6,), 5: (6,)}


class PieceType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class Piece(NamedTuple):
    text: str
    score: float
    type: int


class Model(NamedTuple):
    pieces: list[Piece]
    algorithm: str
    # By role, as the trainer was told them. One that was turned off is no control piece.
    specials: dict[str, str]
    has_byte_fallback: bool
    marks_word_ends: bool
    normalization: str
    character_map: bytes
    adds_first_space: bool
    squeezes_spaces: bool


def recognise(head: bytes) -> bool:
    """It begins with a piece: its text, and then its score."""
    is_piece = len(head) > 4 and head[0] == head[2] == ord("\n") and head[1] - head[3] in (7, 9)
    return is_piece and head[4 + head[3] :].startswith(b"\x15")


def parse(data: bytes) -> Model:
    try:
        return _model(data)
    except (IndexError, KeyError, TypeError, ValueError, struct.error):
        raise VocabError("it is a SentencePiece model that is cut off or damaged.") from None


def _model(data: bytes) -> Model:
    pieces, specs = [], {}
    for number, value, _ in _stored_fields(data):
        if number == 1:
            pieces.append(_piece(value))
        elif number in _PATHS:
            specs[number] = dict(_fields(value))
    limits.TOKENS.check(len(pieces), f"it has {len(pieces):,} pieces")
    # They follow the pieces, so a file that is cut off between two pieces lacks them.
    trainer, normalizer = specs[2], specs[3]
    spelled = {"bos": (46, b"<s>"), "eos": (47, b"</s>"), "pad": (48, b"<pad>")}
    return Model(
        pieces,
        algorithm={1: "unigram", 2: "bpe", 3: "word", 4: "char"}[trainer.get(3, 1)],
        specials={role: str(trainer.get(*field), "utf-8") for role, field in spelled.items()},
        has_byte_fallback=bool(trainer.get(35)),
        marks_word_ends=bool(trainer.get(24)),
        normalization=str(normalizer.get(1, b""), "utf-8"),
        character_map=b"" + normalizer.get(2, b""),
        adds_first_space=bool(normalizer.get(3, True)),
        squeezes_spaces=bool(normalizer.get(4, True)),
    )


def _piece(data: bytes) -> Piece:
    # Nearly all are a short text and a score. Reading those in place is several times quicker.
    if 7 < len(data) < 0x80 and (data[0], data[1], data[-5]) == (0x0A, len(data) - 7, 0x15):
        return Piece(str(data[2:-5], "utf-8"), _SCORE.unpack(data[-4:])[0], PieceType.NORMAL)
    fields = dict(_fields(data))
    score = _SCORE.unpack(fields.get(2, bytes(4)))[0]
    return Piece(str(fields[1], "utf-8"), score, PieceType(fields.get(3, 1)))


def without_training_data(data: bytes) -> bytes:
    """The same model, less the paths of its training and the sentences of its self-test."""
    parse(data)
    kept = []
    for number, value, stored in _stored_fields(data):
        if number in _PATHS and isinstance(value, bytes):
            inner = b"".join(raw for n, _, raw in _stored_fields(value) if n not in _PATHS[number])
            kept.append(_varint_bytes(number * 8 + _SIZED) + _varint_bytes(len(inner)) + inner)
        elif number != _SELF_TEST:
            kept.append(stored)
    return b"".join(kept)


def with_only_pieces(data: bytes, frequent: Container[str]) -> bytes:
    """The same model with its other pieces unused, as SentencePiece's `SetVocabulary` leaves it."""
    pieces, kept = iter(parse(data).pieces), []
    for number, value, stored in _stored_fields(data):
        piece = next(pieces) if number == 1 else None
        is_plain = piece is not None and piece.type == PieceType.NORMAL and len(piece.text) > 1
        if piece is not None and is_plain and piece.text not in frequent:
            inner = value + bytes([3 * 8 + _VARINT, PieceType.UNUSED])
            kept.append(bytes([8 + _SIZED]) + _varint_bytes(len(inner)) + inner)
        elif number != _SELF_TEST:
            kept.append(stored)
    return b"".join(kept)


def _varint_bytes(value: int) -> bytes:
    rest, low = divmod(value, 0x80)
    return bytes([low | 0x80]) + _varint_bytes(rest) if rest else bytes([low])


def _fields(data: bytes) -> Iterator[tuple[int, Any]]:
    return (field[:2] for field in _stored_fields(data))


def _stored_fields(data: bytes) -> Iterator[tuple[int, Any, bytes]]:
    """Each field's number, its value, and the bytes that store both."""
    position = 0
    while position < len(data):
        start = position
        key, position = _varint(data, position)
        number, encoding = divmod(key, 8)
        if encoding == _VARINT:
            value, position = _varint(data, position)
            yield number, value, data[start:position]
            continue
        if encoding == _SIZED:
            size, position = _varint(data, position)
        else:
            size = _FIXED_SIZES[encoding]
        if position + size > len(data):
            raise ValueError
        yield number, data[position : position + size], data[start : position + size]
        position += size


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    if data[position] < 0x80:
        return data[position], position + 1
    for shift in range(0, 70, 7):
        byte = data[position]
        value, position = value | (byte & 0x7F) << shift, position + 1
        if byte < 0x80:
            return value, position
    raise ValueError
