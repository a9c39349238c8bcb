"""numpy's arrays and scalars as records, from a pickle or a .npy or .npz file, without numpy."""

from __future__ import annotations

import math
import re
import struct
from typing import TYPE_CHECKING, Any, NamedTuple

from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.machine import Hooks
from vocabbridge.containers.pickles.reader import Unpickler
from vocabbridge.containers.pickles.records import Name, Record, Table, call
from vocabbridge.containers.pickles.views import as_bytes, callee_path, class_path
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import (
    NUMPY_ITEM_SIZES,
    Storage,
    Tensor,
    checked_sizes,
    row_major_strides,
)
from vocabbridge.core.wording import examples

if TYPE_CHECKING:
    from vocabbridge.containers.zip_file import Members

_DTYPE = lazy_pattern(r"([<>|=]?)([A-Za-z])([0-9]{0,9})(\[\w+\])?")
_KINDS = {"b": "bool", "i": "int", "u": "uint", "f": "float", "c": "complex"}
_STRUCT_CODES = {
    "bool": "?",
    **dict(zip(("int8", "int16", "int32", "int64"), "bhiq")),
    **dict(zip(("uint8", "uint16", "uint32", "uint64"), "BHIQ")),
    **dict(zip(("float16", "float32", "float64"), "efd")),
}
_HOLDS_OBJECTS_FLAG = 0x01


class Dtype(NamedTuple):
    kind: str
    size: int
    big_endian: bool
    holds_objects: bool

    @property
    def name(self) -> str | None:
        """Our name for a numeric type."""
        name = "bool" if self.kind == "b" else f"{_KINDS.get(self.kind)}{8 * self.size}"
        return name if NUMPY_ITEM_SIZES.get(name) == self.size else None


class Array(NamedTuple):
    shape: tuple[int, ...]
    dtype: Dtype
    is_fortran: bool
    # The elements themselves, for an array of objects.
    data: Span | list[Any]
    # The record of the dtype, which also has any fields or unit of time.
    stored_dtype: Any
    # For each axis, its place among the stored ones, where that is neither C's order nor Fortran's.
    axis_order: tuple[int, ...] | None = None


def dtype_of(node: Any) -> Dtype | None:
    """A pickled dtype, or its text as in a .npy header."""
    state: Any = ()
    if callee_path(node).endswith("._convert_to_stringdtype_kwargs"):
        node = "O"  # numpy pickles an array of `StringDType` as it does one of objects.
    if class_path(node) == "numpy.dtype" and node.args:
        node, state = node.args[0], node.state if type(node.state) is tuple else ()
    match = _DTYPE.fullmatch(node) if isinstance(node, str) else None
    if match is None:
        return None
    order, kind, digits, _ = match.groups()
    size = int(digits or 0) * (4 if kind == "U" else 1)
    flags = 0
    if len(state) >= 8 and type(state[5]) is int and type(state[7]) is int:
        order, flags = state[1], state[7]
        size = checked_sizes([state[5]])[0] if state[5] >= 0 else size
    return Dtype(kind, size, order == ">", kind == "O" or bool(flags & _HOLDS_OBJECTS_FLAG))


def span_of(node: Any) -> Span | None:
    """Pickled bytes, which the reader may have left in the file."""
    if class_path(node) == "builtins.bytearray" and node.args and type(node.args[0]) is Span:
        node = node.args[0]
    if type(node) is Span:
        return node
    data = as_bytes(node)
    return None if data is None else Span.of(data)


def as_array(node: Any) -> Array | None:
    path = callee_path(node)
    if not path.startswith(("numpy.", "dill.")):
        return None
    if path.endswith("._frombuffer") and len(node.args) >= 4:  # Protocol 5
        data, dtype, shape, order = node.args[:4]
        array = _checked_array((shape, dtype, order == "F", data))
        if array is not None and order == "K" and len(node.args) > 4 and node.args[4] is not None:
            return _transpose_array(array, checked_sizes(node.args[4]))
        return array
    if path.endswith("._create_array") and len(node.args) >= 3:  # dill
        state = node.args[2]
    elif path.endswith("multiarray._reconstruct"):
        state = node.state
    else:
        return None
    return _checked_array(state[-4:]) if type(state) is tuple and len(state) in (4, 5) else None


def _checked_array(state: tuple[Any, ...]) -> Array | None:
    shape, dtype = checked_sizes(state[0]), dtype_of(state[1])
    if dtype is None:
        return None
    data = state[3] if type(state[3]) is list else span_of(state[3])
    if data is None or (type(data) is list and len(data) != math.prod(shape)):
        raise VocabError("one of its numpy arrays is damaged.")
    return Array(shape, dtype, bool(state[2]), data, state[1])


def _transpose_array(array: Array, axes: tuple[int, ...]) -> Array:
    if sorted(axes) != list(range(len(array.shape))):
        raise VocabError("one of its numpy arrays has a damaged order of axes.")
    return array._replace(shape=tuple(array.shape[axis] for axis in axes), axis_order=axes)


def strides_of(array: Array) -> list[int]:
    usual = range(len(array.shape))
    axes = array.axis_order or (usual[::-1] if array.is_fortran else usual)
    stored = row_major_strides([size for _, size in sorted(zip(axes, array.shape))])
    return [stored[axis] for axis in axes]


def as_tensor(node: object) -> Tensor | None:
    array = as_array(node)
    if array is None or array.dtype.name is None or not isinstance(array.data, Span):
        return None
    storage = Storage(array.dtype.name, array.data, big_endian=array.dtype.big_endian)
    return Tensor(storage, array.shape, strides_of(array))


def elements(array: Array) -> list[Any] | None:
    """An array's elements as Python values, in the order in which they are stored."""
    if isinstance(array.data, list):
        return array.data
    count = math.prod(array.shape)
    limits.TOKENS.check(count, f"an array has {count:,} elements")
    if count > 1 and not array.dtype.size:  # Any number of them would fit in no bytes.
        raise VocabError("one of its numpy arrays is damaged.")
    return _decode_elements(array.data.part(0, count * array.dtype.size).read(), array.dtype, count)


def _decode_elements(data: bytes, dtype: Dtype, count: int) -> list[Any] | None:
    if dtype.kind in "SU":
        cells = (data[index * dtype.size : (index + 1) * dtype.size] for index in range(count))
        if dtype.kind == "S":
            return [cell.rstrip(b"\0") for cell in cells]
        codec = "utf-32-be" if dtype.big_endian else "utf-32-le"
        try:
            return [cell.decode(codec, "surrogatepass").rstrip("\0") for cell in cells]
        except UnicodeError:
            raise VocabError("one of its numpy strings is damaged.") from None
    code = _STRUCT_CODES.get(dtype.name or "")
    if code is None:
        return None
    return list(struct.unpack(f"{'>' if dtype.big_endian else '<'}{count}{code}", data))


def scalar(node: Any) -> Any:
    """A numpy scalar as the Python value; any other node as it is."""
    if not callee_path(node).endswith("multiarray.scalar") or len(node.args) != 2:
        return node
    dtype, data = dtype_of(node.args[0]), as_bytes(node.args[1])
    if dtype is not None and data is not None and dtype.kind in "SU":
        dtype = dtype._replace(size=len(data))
    if dtype is None or data is None or len(data) != dtype.size:
        return node
    return (_decode_elements(data, dtype, 1) or [node])[0]


def dtype_record(text: str) -> Record:
    """The record of a dtype such as `<f4` or `<U12`."""
    dtype = dtype_of(text)
    if dtype is None:
        raise VocabError("one of its numpy arrays has a damaged type.")
    order = text[0] if text[0] in "<>" else "|"
    sizes = (dtype.size, 1) if dtype.kind in "SUV" else (-1, -1)
    state = (3, order, None, None, None, *sizes, 0)
    return call("numpy.dtype", text.lstrip("<>|="), False, True, state=state)


def array_record(shape: tuple[int, ...], dtype: Record, is_fortran: bool, data: Any) -> Record:
    arguments = (Name("numpy", "ndarray"), (0,), b"b")
    state = (1, shape, dtype, is_fortran, data)
    return call("numpy.core.multiarray._reconstruct", *arguments, state=state)


def become_array(wrapper: Record, array: object) -> None:
    """Change one of joblib's wrappers in place, so that all that refer to it have the array."""
    if type(array) is not Record:
        raise VocabError("one of its joblib arrays is damaged.")
    wrapper.callee, wrapper.args, wrapper.state = array.callee, array.args, array.state
    wrapper.new = False


def to_records(tensor: Tensor) -> Record:
    array = tensor.array()
    return array_record(tensor.shape, dtype_record(array.dtype.str), False, array.tobytes())


NPY_MAGIC = b"\x93NUMPY"
# The header is a Python literal. Patterns read it without handing a file's text to a compiler.
_HEADER_DTYPE = lazy_pattern(rb"'descr': *'([ -&(-~]{1,40})'")
_HEADER_SHAPE = lazy_pattern(rb"'shape': *\(([0-9L, ]{0,700})\)")
_HEADER_FORTRAN = lazy_pattern(rb"'fortran_order': *True")
_HEADER_BYTES = 10_000


def read_npy(span: Span, encoding: str) -> Any:
    """The array, as the record that numpy would have pickled."""
    return _npy_array(*_header_and_data(span), encoding, Unpickler(span.stored_size))


def _header_and_data(span: Span) -> tuple[bytes, Span]:
    length_size = 2 if span.part(len(NPY_MAGIC), 1).read() == b"\x01" else 4
    length = int.from_bytes(span.part(len(NPY_MAGIC) + 2, length_size).read(), "little")
    header_start = len(NPY_MAGIC) + 2 + length_size
    return span.part(header_start, length).head(_HEADER_BYTES), span.part(header_start + length)


def _npy_array(header: bytes, data: Span, encoding: str, unpickler: Unpickler) -> Any:
    dtype, shape = _HEADER_DTYPE.search(header), _HEADER_SHAPE.search(header)
    if dtype is None or shape is None:
        raise VocabError("it holds a numpy array with named fields or a damaged header.")
    if b"O" in dtype[1]:
        return unpickler.read(data.read(), 0, Hooks(encoding))[0]
    is_fortran = bool(_HEADER_FORTRAN.search(header))
    return array_record(_sizes(shape[1]), dtype_record(dtype[1].decode()), is_fortran, data)


def _is_whole_array_of_numbers(header: bytes, size: int) -> bool:
    text, shape = _HEADER_DTYPE.search(header), _HEADER_SHAPE.search(header)
    dtype = dtype_of(text[1].decode()) if text else None
    if dtype is None or dtype.name is None or shape is None:
        return False
    return size == dtype.size * math.prod(_sizes(shape[1]))


def _sizes(text: bytes) -> tuple[int, ...]:
    return tuple(map(int, re.findall(rb"[0-9]+", text)))


def is_npz(members: Members) -> bool:
    return all(name.endswith(".npy") or _is_npy(members, name) for name in members.names)


def _is_npy(members: Members, name: str) -> bool:
    return members.unchecked_span(name).head(len(NPY_MAGIC)) == NPY_MAGIC


def read_npz(members: Members, encoding: str) -> Document:
    arrays, unpickler = Table(), Unpickler(members.stored_size)
    for name in members.names:
        span = members.span(name)
        if not _is_npy(members, name):
            raise VocabError(
                f"it is a zip archive of other files ({examples(members.names)}).",
                "unpack it, and give the vocabulary or checkpoint file inside.",
            )
        header, data = _header_and_data(members.unchecked_span(name))
        if _is_whole_array_of_numbers(header, data.size):
            data = span.part(span.size - data.size)
        else:
            # Damage to a header could make it an array that nobody reads, so it is checked now.
            members.count_as_read(name)
            header, data = _header_and_data(span)
        arrays.keys.append(name.removesuffix(".npy"))
        arrays.values.append(_npy_array(header, data, encoding, unpickler))
    return Document("npz", arrays)
