"""A dataset shard as a folder of text: a file for each field, and a line for each example."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import chain, count
from typing import Any

from vocabbridge.checkpoints.migration.contract import Request, Target
from vocabbridge.containers.arrays import as_sequence, as_tensor, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.opening import stat_input
from vocabbridge.containers.output import replacing_folder
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.wording import counted, examples
from vocabbridge.seq2seq.sources.shards import Shard, Split

_LONGEST_NAME = 50
_LINE_BREAK = re.compile(rb"\r\n|[\r\n]")
_SCALARS = {str, bytes, int, float, bool}


class _NotTextError(Exception):
    """A value is an image, a sound or some object."""


class _Lines:
    """Makes each value a line, and counts what would not come back from splitting it."""

    def __init__(self, stored_size: int) -> None:
        self._most = max(limits.UNPACKED_SIZE.most, stored_size * limits.UNPACKED_PER_PACKED_BYTE)
        self._size = 0
        self.with_spaces = 0

    def line(self, field: str, value: Any, tokens: Mapping[Any, Any] | None) -> bytes:
        value = unwrap_scalar(value)
        if value is None or type(value) in _SCALARS:
            return self._joined([value], b"")
        items = as_sequence(value)
        if items is None:
            items = self._of_ids(field, value, tokens)
        parts = [as_sequence(item) for item in items] if items and as_sequence(items[0]) else None
        if parts is None:
            line = self._joined(items, b" ")
            self.with_spaces += line.count(b" ") >= max(len(items), 1)
            return line
        if field == "align":  # Pairs of positions, in the form that OpenNMT-py read them from
            return b" ".join(self._joined(part, b"-") for part in parts)
        # A NestedField holds each word's characters, or each sentence's words.
        if all(type(t) is str and len(t) == 1 for part in parts for t in self._paid(part)):
            return b" ".join(self._joined(part, b"") for part in parts)
        return b"\t".join(self._joined(part, b" ") for part in parts)

    def _of_ids(self, field: str, value: Any, tokens: Mapping[Any, Any] | None) -> list[Any]:
        tensor = as_tensor(value)
        if tensor is None or len(tensor.shape) != 1 or "int" not in tensor.dtype:
            raise _NotTextError
        self._pay(tensor.elements)
        ids: list[int] = tensor.array().tolist()
        if tokens is None:
            return ids
        if not all(index in tokens for index in ids):
            raise VocabError(f"its {field} sentences have an id that its dictionary lacks.")
        # A target was stored between its start and end tokens.
        return [tokens[index] for index in (ids[1:-1] if field == "tgt" else ids)]

    def _joined(self, values: Any, separator: bytes) -> bytes:
        parts = []
        for value in unwrap_scalars(self._paid(values)):
            if value is not None and type(value) not in _SCALARS:
                raise _NotTextError
            parts.append(_bytes(value))
            self._pay(len(parts[-1]))
        return separator.join(parts)

    def _paid(self, values: Any) -> Any:
        if values is None:
            raise _NotTextError
        self._pay(len(values))
        return values

    def _pay(self, size: int) -> None:
        # A pickle stores a repeated value once, so a small file can expand to any amount of text.
        self._size += size
        if self._size > self._most:
            raise limits.UNPACKED_SIZE.error("its examples spell too much text", self._most)


def _bytes(value: Any) -> bytes:
    if type(value) is bytes:
        return value
    if type(value) is int and value.bit_length() > 64:
        raise _NotTextError
    return b"" if value is None else str(value).encode(errors="surrogatepass")


def _write(shard: Shard, request: Request) -> list[Note]:
    lines = _Lines(stat_input(request.source).st_size)
    written: dict[str, str] = {}
    dropped = []
    notes: list[Note] = []
    with replacing_folder(request.destination) as folder:
        for split_name, split in shard.items():
            notes += _order_notes(split, split_name)
            for field, column in split.columns.items():
                tokens = split.tokens.get(field)
                try:
                    texts = [lines.line(field, value, tokens) for value in column]
                except _NotTextError:
                    dropped.append(field)
                    continue
                name = _file_name(f"{split_name}.{field}", written)
                written[name.casefold()] = name
                with open(folder / name, "wb") as file:
                    file.writelines(_LINE_BREAK.sub(b" ", text) + b"\n" for text in texts)
                notes += _line_notes(name, column, texts)
        if not written:
            raise VocabError("its examples hold no text.", "--to weights-only keeps its tensors.")
    if dropped:
        message = f"the fields that hold no text ({examples(dropped)}) are left out."
        notes.append(Note("dropped-fields", message))
    if lines.with_spaces:
        message = (
            f"in {counted(lines.with_spaces, 'line')} a token holds a space, as if it were two."
        )
        notes.append(Note("spaces-in-tokens", message))
    message = f"it has {', '.join(written.values())}, with the tokens as they were preprocessed."
    return [*notes, Note("text-files", message, "info")]


def _file_name(wanted: str, taken: Mapping[str, str]) -> str:
    """A field's name may hold anything, even a path, so it is made safe as a file's name."""
    stem = re.sub(r"[^\w.-]", "_", wanted).lstrip(".-")[:_LONGEST_NAME] or "field"
    names = chain([f"{stem}.txt"], (f"{stem}.{number}.txt" for number in count(2)))
    return next(name for name in names if name.casefold() not in taken)


def _line_notes(name: str, column: list[Any], texts: list[bytes]) -> Iterator[Note]:
    if broken := [number for number, text in enumerate(texts, 1) if _LINE_BREAK.search(text)]:
        message = (
            f"in {name}, line breaks inside an example became spaces (line {examples(broken)})."
        )
        yield Note("line-breaks-replaced", message)
    if missing := [number for number, value in enumerate(column, 1) if value is None]:
        message = f"{name} has an empty line for an example without it (line {examples(missing)})."
        yield Note("missing-value", message)


def _order_notes(split: Split, name: str) -> Iterator[Note]:
    if split.tokens:
        message = (
            f"its {name} sentences were stored as ids and sorted by length, so the corpus's order"
            " is lost, and a word outside the vocabulary is <unk>."
        )
        yield Note("order-lost", message)
    elif split.lines and (absent := split.lines[-1] - split.lines[0] + 1 - split.size):
        message = (
            f"it lacks {counted(absent, 'line')} of the corpus, as when preprocessing drops those"
            " that are empty or too long. The others keep their order."
        )
        yield Note("lines-filtered", message, "info")


TARGET: Target[Shard] = Target(_write)
