"""The tensors in CTranslate2's model.bin, which stay unread."""

from __future__ import annotations

from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span, SpanFile
from vocabbridge.core.tensor import Storage, Tensor

# From this version on, each tensor states its type by its place in _DTYPES.
_VERSIONS = range(4, 7)
_DTYPES = ("float32", "int8", "int16", "int32", "float16", "bfloat16")
_DAMAGED = "the file is cut off or damaged, or is no model of CTranslate2 2 to 4."


def read(span: Span) -> dict[str, Tensor]:
    file = SpanFile(span)

    def take(size: int) -> bytes:
        data = file.read(size)
        if len(data) != size:
            raise VocabError(_DAMAGED)
        return data

    def number(size: int) -> int:
        return int.from_bytes(take(size), "little")

    def text() -> str:
        return take(number(2))[:-1].decode("utf-8", "replace")

    if number(4) not in _VERSIONS:
        raise VocabError(_DAMAGED)
    text(), number(4)  # The model's class and its revision
    tensors = {}
    for _ in range(number(4)):
        name = text()
        shape = [number(4) for _ in range(number(1))]
        kind, size, start = number(1), number(4), file.tell()
        if kind >= len(_DTYPES) or start + size > span.size:
            raise VocabError(_DAMAGED)
        tensors[name] = Tensor(Storage(_DTYPES[kind], span.part(start, size)), shape)
        file.seek(start + size)
    for _ in range(number(4)):
        alias, name = text(), text()
        if name not in tensors:
            raise VocabError(_DAMAGED)
        tensors[alias] = tensors[name]
    return tensors
