"""Tensors, arrays and small values. Each is made whole from checked data, and takes no state."""

from __future__ import annotations

import datetime
import itertools
import math
import operator
import os
import pathlib
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from vocabbridge.compat.rebuilding.fixed_lists import has_torch
from vocabbridge.compat.rebuilding.states import require_type
from vocabbridge.compat.releases import parse_version
from vocabbridge.containers import numpy_records, torch_reading
from vocabbridge.containers.pickles.views import as_bytes, as_list, class_path, entries
from vocabbridge.containers.torch_reading import TorchStorage
from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.settings import FrozenDict
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import ITEM_SIZES, Storage, Tensor, checked_sizes

_GENERATOR_WORDS = 624


class ArrayReader:
    """Reads the arrays of a file of `stored_size` bytes. They share one limit, and keep ties."""

    def __init__(self, stored_size: int) -> None:
        self._most_bytes = stored_size * limits.UNPACKED_PER_PACKED_BYTE
        self._bytes_read = 0
        self._storages: dict[Storage, Any] = {}

    def _count_bytes(self, size: int) -> None:
        self._bytes_read += size
        fact = f"its arrays unpack to {self._bytes_read:,} bytes or more"
        limits.UNPACKED_SIZE.check(self._bytes_read, fact, scaled_limit=self._most_bytes)

    def _read(self, span: Span, allocate: Callable[[int], Any]) -> Any:
        """The bytes, in the array or tensor that `allocate` makes for their number."""
        import numpy

        self._count_bytes(span.size)
        if span.stored_size < span.size and not span.source.on_disk:
            deque(span.chunks(), 0)  # Compressed data may be shorter than it says.
        data = allocate(span.size)
        span.read_into(numpy.asarray(data).data)
        return data

    def torch_storage(self, storage: Storage) -> Any:
        """A storage's elements, as a flat tensor."""
        if isinstance(storage, TorchStorage) and storage.view_of:
            whole, offset = storage.view_of
            return self.torch_storage(whole)[offset : offset + storage.length]
        torch, size = import_extra("torch"), ITEM_SIZES[storage.dtype]
        if storage not in self._storages:
            allocate = partial(torch.empty, dtype=torch.uint8, device="cpu")
            data = self._storages[storage] = self._read(storage.span, allocate)
            if storage.big_endian:
                number_size = size // 2 if "complex" in storage.dtype else size
                data.numpy()[: storage.length * size].view(f"u{number_size}").byteswap(inplace=True)
            if parse_version(torch.__version__) < (1, 11):  # It cannot view bytes as a wider type.
                numbers = data.numpy()[: storage.length * size].view(storage.dtype)
                self._storages[storage] = torch.from_numpy(numbers)
        held = self._storages[storage]
        dtype = getattr(torch, storage.dtype)
        return held if held.dtype == dtype else held[: storage.length * size].view(dtype)

    def torch_tensor(self, tensor: Tensor) -> Any:
        flat = self.torch_storage(tensor.storage)
        # Zero strides let a few stored bytes stand for terabytes.
        fact = f"a tensor repeats its data to {tensor.nbytes:,} bytes"
        limits.UNPACKED_SIZE.check(tensor.nbytes, fact, scaled_limit=tensor.storage.span.size)
        offset = flat.storage_offset() + (tensor.offset if tensor.elements else 0)
        # `data` shares the memory, and is no view for autograd.
        return flat.as_strided(tensor.shape, tensor.strides, offset).data

    def pickled_tensor(self, node: Any) -> Any:
        """A tensor or a Parameter, or None for a kind that is not read, such as a quantised one."""
        torch = import_extra("torch")
        function, args = torch_reading.unwrapped(node)
        if function == "torch._utils._rebuild_sparse_tensor":
            made = self._sparse_tensor(*args)
        else:
            tensor = torch_reading.as_tensor(node)
            made = None if tensor is None else self.torch_tensor(tensor)
        path = class_path(node)
        if made is None:
            return None
        if path.endswith(("Parameter", "Variable")) or "_rebuild_parameter" in path:
            # Up to 0.3 the flag is in the state, after the data, the gradient and the hooks.
            flag = node.args[1:2] if node.args else node.state[3:4]
            if not path.endswith("Variable"):
                return torch.nn.Parameter(made, requires_grad=flag != (False,))
        else:
            flag = args[4:5]
        return made.requires_grad_(flag == (True,))

    def _sparse_tensor(self, layout: Any, parts: Any) -> Any:
        is_coordinates = layout.args == ("torch.sparse_coo",)
        tensors = [torch_reading.as_tensor(part) for part in parts[:2]]
        if not is_coordinates or None in tensors:
            return None
        shape = parts[2].args[0] if class_path(parts[2]) else parts[2]
        indices, values = map(self.torch_tensor, filter(None, tensors))
        made = import_extra("torch").sparse_coo_tensor(
            indices, values, shape, check_invariants=True
        )
        return made.coalesce() if parts[3:4] == (True,) else made

    def numpy_array(self, array: numpy_records.Array, items: list[Any] | None) -> Any:
        """`items` are the live elements of an array of objects."""
        import numpy

        count = math.prod(array.shape)
        if items is not None:
            dtype = numpy_dtype(array.stored_dtype, allows_objects=True)
            self._count_bytes(count * dtype.itemsize)
            flat = numpy.empty(count, dtype)
            for position, item in enumerate(items):
                flat[position] = item
            return flat.reshape(array.shape)  # numpy lists objects by row in either order.
        dtype = numpy_dtype(array.stored_dtype)
        if not isinstance(array.data, Span) or not dtype.itemsize:
            raise VocabError("one of its numpy arrays is damaged.")
        data = self._read(
            array.data.part(0, count * dtype.itemsize), partial(numpy.empty, dtype="uint8")
        )
        strides = [stride * dtype.itemsize for stride in numpy_records.strides_of(array)]
        return numpy.ndarray(array.shape, dtype, data, strides=strides)


def numpy_dtype(node: Any, *, allows_objects: bool = False) -> Any:
    """A pickled dtype. Raw bytes must never get one with objects, as they would be pointers."""
    dtype = _make_dtype(node, itertools.count())
    if dtype.hasobject and not allows_objects:
        raise VocabError("one of its numpy arrays is damaged.")
    return dtype


def _make_dtype(node: Any, counter: Iterator[int]) -> Any:
    import numpy

    limits.ARRAY_FIELDS.check(next(counter), "one of its numpy arrays has too many fields")
    described = numpy_records.dtype_of(node)
    if described is None:
        raise VocabError("one of its numpy arrays has a damaged type.")
    kind, size, order = described.kind, described.size, ">" if described.big_endian else "<"
    state = as_list(getattr(node, "state", None)) or ()
    if kind == "V" and len(state) > 4 and (fields := entries(state[4])):
        formats = [_make_dtype(field[0], counter) for field in fields.values()]
        offsets = [field[1] for field in fields.values()]
        dtype = numpy.dtype(
            {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
        )
    elif kind == "V" and len(state) > 2 and state[2] is not None:  # A field that is an array
        dtype = numpy.dtype((_make_dtype(state[2][0], counter), checked_sizes(state[2][1])))
    elif kind in "Mm" and len(state) > 8:
        unit, steps = state[8][-1][:2]
        dtype = numpy.dtype(f"{order}{kind}8[{steps:d}{(as_bytes(unit) or b'').decode()}]")
    else:
        dtype = numpy.dtype(
            "O" if kind == "O" else f"{order}{kind}{size // 4 if kind == 'U' else size}"
        )
    return dtype


def numpy_scalar(dtype: Any, data: Any) -> Any:
    import numpy

    raw = as_bytes(data)
    if not raw:
        return numpy_dtype(dtype).type("")
    return numpy.frombuffer(raw, numpy_dtype(dtype))[0]


def numpy_random_state(state: Any) -> Any:
    """A `RandomState`, which scikit-learn's and gensim's objects hold."""
    import numpy

    if type(state) is dict:  # From numpy 1.17
        inner, gauss = state["state"], (state["has_gauss"], state["gauss"])
        state = (state["bit_generator"], inner["key"], inner["pos"], *gauss)
    _, key, position, *_ = require_type(state, tuple)
    # numpy checks neither, and would read past the end of its key.
    if require_type(key, numpy.ndarray).shape != (_GENERATOR_WORDS,) or not (
        0 <= require_type(position, int) <= _GENERATOR_WORDS
    ):
        raise ValueError("its key is damaged")
    made = numpy.random.RandomState()
    made.set_state(state)
    return made


def _call_when_imported(module: str, name: str) -> Callable[..., Any]:
    return lambda *args: getattr(import_extra(module), name)(*args)


def _make_device(*parts: Any) -> Any:
    """Options often hold one. Without torch it is its name, such as `cuda:0`."""
    name = ":".join(str(require_type(part, str, int)) for part in parts)
    return import_extra("torch").device(name) if has_torch() else name


def _find_logger(name: str = "") -> Any:
    """`logging` keeps each start of a dotted name, so a long name would fill the memory."""
    return import_extra("logging").getLogger(name[:200])


def _make_fraction(*args: Any) -> Any:
    """Its text may not have an exponent, which would be multiplied out."""
    numbers = args[0].split("/") if isinstance(args[0], str) else args
    return import_extra("fractions").Fraction(*map(int, numbers))


def _from_state_bytes(kind: Any) -> Callable[..., Any]:
    """Python 2 spells the bytes of a date as text."""
    return lambda state, *zone: kind(as_bytes(state), *zone)


# Calls whose arguments are all plain data.
PLAIN_CALLS: dict[str, Callable[..., Any]] = {
    "builtins.complex": complex,
    "builtins.int": lambda digits, base: int(digits, 16),  # As the reader keeps a long one
    "builtins.range": range,
    "builtins.xrange": range,
    "builtins.slice": slice,
    "builtins.SliceType": slice,
    "datetime.date": _from_state_bytes(datetime.date),
    "datetime.datetime": _from_state_bytes(datetime.datetime),
    "datetime.time": _from_state_bytes(datetime.time),
    "datetime.timedelta": datetime.timedelta,
    "datetime.timezone": datetime.timezone,
    "decimal.Decimal": _call_when_imported("decimal", "Decimal"),
    "fractions.Fraction": _make_fraction,
    "logging.getLogger": _find_logger,
    "operator.itemgetter": operator.itemgetter,
    "time.struct_time": time.struct_time,
    "re._compile": lambda pattern, flags: re.compile(pattern, flags & ~re.DEBUG),
    "torch.torch_version.TorchVersion": str.__str__,  # `str` would import a stored codec.
    "torch.device": _make_device,
    "torch.Size": _call_when_imported("torch", "Size"),
    "torch.nn.backends.thnn._get_thnn_function_backend": lambda: None,
    "torch.backends.cudnn.rnn.Unserializable": lambda: None,
    "vocabbridge.core.settings.FrozenDict": FrozenDict,
    "vocabbridge.model.frozen.FrozenDict": FrozenDict,
    **{
        f"{module}.{name}": kind
        for module in ("pathlib", "pathlib._local")
        for name, kind in {
            "PosixPath": pathlib.Path if os.name == "posix" else pathlib.PurePosixPath,
            "WindowsPath": pathlib.Path if os.name == "nt" else pathlib.PureWindowsPath,
            "PurePosixPath": pathlib.PurePosixPath,
            "PureWindowsPath": pathlib.PureWindowsPath,
        }.items()
    },
}
