"""safetensors files, lazily in and streamed out.

The `safetensors` library holds every tensor in memory to write one file, and has no bfloat16
without torch, so checkpoints go through here.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from typing import IO, Any

from vocabbridge.containers.document import Document
from vocabbridge.containers.json_file import parse_json
from vocabbridge.containers.pickles.records import Table
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import ITEM_SIZES, Storage, Tensor, checked_sizes
from vocabbridge.core.wording import counted, short_repr

DTYPE_CODES = {
    "bool": "BOOL",
    "bfloat16": "BF16",
    "float8_e4m3fn": "F8_E4M3",
    "float8_e5m2": "F8_E5M2",
    "float8_e4m3fnuz": "F8_E4M3FNUZ",
    "float8_e5m2fnuz": "F8_E5M2FNUZ",
    "float8_e8m0fnu": "F8_E8M0",
    "complex64": "C64",
    **{f"float{bits}": f"F{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"I{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"U{bits}" for bits in (8, 16, 32, 64)},
}
_DTYPES = {code: dtype for dtype, code in DTYPE_CODES.items()}
_LENGTH_BYTES = 8
_METADATA = "__metadata__"
# The safetensors library refuses a longer header.
MOST_HEADER_BYTES = 100_000_000


class OpaqueTensor:
    """A tensor of a type that we do not know, such as F4. It can only be copied to such a file."""

    def __init__(self, code: str, shape: tuple[int, ...], data: Span) -> None:
        self.dtype = code
        self.shape = shape
        self.nbytes = data.size
        self.chunks = data.chunks


def recognise(span: Span) -> bool:
    return span.head(_LENGTH_BYTES + 1)[4:] == b"\0\0\0\0{"


def read(span: Span) -> Document:
    length = int.from_bytes(span.head(_LENGTH_BYTES), "little")
    try:
        header = parse_json(span.part(_LENGTH_BYTES, length).read().decode())
    except UnicodeError:
        raise VocabError("its safetensors header is damaged.") from None
    metadata = header.pop(_METADATA, None) or {}
    if type(metadata) is not dict or not all(type(value) is str for value in metadata.values()):
        raise VocabError("its safetensors metadata is damaged.")
    data = span.part(_LENGTH_BYTES + length)
    tensors = [_tensor(name, entry, data) for name, entry in header.items()]
    _check_layout(sorted(tuple(entry["data_offsets"]) for entry in header.values()), data.size)
    return Document("safetensors", Table(header, tensors), metadata)


def _check_layout(offsets: list[tuple[int, int]], size: int) -> None:
    """The tensors must fill the data exactly. The format has no other guard against damage."""
    starts, ends = [start for start, _ in offsets], [0, *(end for _, end in offsets)]
    if starts != ends[:-1]:
        raise VocabError("its safetensors header is damaged: tensors overlap, or leave a gap.")
    if ends[-1] != size:
        raise VocabError(
            f"it is damaged: it is {counted(size - ends[-1], 'byte')} longer than its header says.",
            "copy or download it again, as binary: a transfer in text mode adds bytes.",
        )


def _tensor(name: str, entry: Any, data: Span) -> Tensor | OpaqueTensor:
    try:
        code, shape = entry["dtype"], entry["shape"]
        start, end = checked_sizes(entry["data_offsets"])
        is_known = code in _DTYPES
    except (KeyError, TypeError, ValueError):
        raise VocabError(f"its tensor {short_repr(name)} is damaged.") from None
    if not is_known:
        return OpaqueTensor(str(code), checked_sizes(shape), data.part(start, end - start))
    tensor = Tensor(Storage(_DTYPES[code], data.part(start, end - start)), shape)
    if tensor.nbytes != end - start:
        raise VocabError(
            f"its tensor {short_repr(name)} is damaged: its shape does not fit its data."
        )
    return tensor


def can_hold(name: str, tensor: Tensor | OpaqueTensor) -> bool:
    is_text = name.encode(errors="ignore").decode() == name
    return _code(tensor) is not None and name != _METADATA and is_text


def _code(tensor: Tensor | OpaqueTensor) -> str | None:
    return tensor.dtype if isinstance(tensor, OpaqueTensor) else DTYPE_CODES.get(tensor.dtype)


def _alignment(tensor: Tensor | OpaqueTensor) -> int:
    """The largest power of two, up to 8, that the size of its elements may be a multiple of."""
    if isinstance(tensor, OpaqueTensor):
        return math.gcd(tensor.nbytes, 8)
    return ITEM_SIZES[tensor.dtype]


def write(
    tensors: Mapping[str, Tensor | OpaqueTensor],
    metadata: Mapping[str, str],
    file: IO[bytes],
    progress: Callable[[int, int], None] | None = None,
) -> None:
    # Wider types go first, so that every tensor is aligned.
    ordered = sorted(tensors.items(), key=lambda item: -_alignment(item[1]))
    header: dict[str, Any] = {_METADATA: dict(metadata)} if metadata else {}
    total = 0
    for name, tensor in ordered:
        if not can_hold(name, tensor):
            raise VocabError(
                f"safetensors cannot hold the {tensor.dtype} tensor {short_repr(name)}."
            )
        offsets = [total, total + tensor.nbytes]
        header[name] = {
            "dtype": _code(tensor),
            "shape": tensor.shape,
            "data_offsets": offsets,
        }
        total += tensor.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > MOST_HEADER_BYTES:
        raise VocabError(f"safetensors cannot hold a header of {len(text):,} bytes.")
    file.write(len(text).to_bytes(_LENGTH_BYTES, "little") + text)
    done = 0
    for chunk in (chunk for _, tensor in ordered for chunk in tensor.chunks()):
        done += file.write(chunk)
        if progress:
            progress(done, total)
