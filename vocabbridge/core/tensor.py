"""A tensor that is only described until its values are asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from vocabbridge.core import limits
from vocabbridge.core.errors import VocabError
from vocabbridge.core.span import ByteSource, Span

if TYPE_CHECKING:
    from numpy.typing import NDArray

NUMPY_ITEM_SIZES = {
    "bool": 1,
    **{f"{kind}{8 * size}": size for kind in ("int", "uint") for size in (1, 2, 4, 8)},
    **{f"float{8 * size}": size for size in (2, 4, 8)},
    **{f"complex{8 * size}": size for size in (8, 16)},
}
ITEM_SIZES = {
    **NUMPY_ITEM_SIZES,
    **{f"float8_{kind}": 1 for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")},
    "bfloat16": 2,
    "complex32": 4,
}
_MOST_AXES = 32


class Storage:
    """A flat run of elements. Tensors that share one `Storage` object are tied."""

    __slots__ = ("big_endian", "dtype", "span")

    def __init__(self, dtype: str, span: Span, *, big_endian: bool = False) -> None:
        self.dtype = dtype
        self.span = span
        self.big_endian = big_endian

    @property
    def length(self) -> int:
        return self.span.size // ITEM_SIZES[self.dtype]


class _ComputedRows(ByteSource):
    def __init__(self, row_bytes: int, make: Callable[[int, int], bytes]) -> None:
        self._row_bytes = row_bytes
        self._make = make

    def read(self, start: int, size: int) -> bytes:
        if not size:
            return b""
        first, skipped = divmod(start, self._row_bytes)
        stop = -(-(start + size) // self._row_bytes)
        data = self._make(first, stop)[skipped : skipped + size]
        if len(data) != size:
            raise VocabError("a computed tensor has less data than its shape needs.")
        return data


def computed_span(dtype: str, shape: Sequence[int], make: Callable[[int, int], bytes]) -> Span:
    """A tensor's data that is made only as it is read. `make(start, stop)` gives those rows."""
    row_bytes = math.prod(shape[1:]) * ITEM_SIZES[dtype]
    return Span(_ComputedRows(row_bytes, make), 0, shape[0] * row_bytes)


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(
        math.prod(max(size, 1) for size in shape[axis + 1 :]) for axis in range(len(shape))
    )


def checked_sizes(sizes: object) -> tuple[int, ...]:
    """A shape or strides as a file gave them."""
    if (
        not isinstance(sizes, (tuple, list))
        or len(sizes) > _MOST_AXES
        or not all(type(size) is int and 0 <= size < 2**63 for size in sizes)
    ):
        raise VocabError("a tensor has a damaged shape.")
    return tuple(sizes)


class Tensor:
    """A strided view of a storage. `offset` and `strides` count elements."""

    __slots__ = ("offset", "shape", "storage", "strides")

    def __init__(
        self,
        storage: Storage,
        shape: Sequence[int],
        strides: Sequence[int] | None = None,
        offset: int = 0,
    ) -> None:
        self.storage = storage
        self.shape = checked_sizes(shape)
        # An empty axis must not hide absurd others, which numpy would still multiply.
        limits.TENSOR_ELEMENTS.check(
            math.prod(filter(None, self.shape)), f"a tensor has the shape {self.shape}"
        )
        self.strides = row_major_strides(self.shape) if strides is None else checked_sizes(strides)
        (self.offset,) = checked_sizes([offset])
        if len(self.strides) != len(self.shape):
            raise VocabError("a tensor's shape and strides have different lengths.")
        if self.elements and self.offset + self._extent > storage.length:
            raise VocabError("the file is cut off or damaged: a tensor lies outside its data.")

    @classmethod
    def from_array(cls, array: NDArray[Any], dtype: str | None = None) -> Tensor:
        """A tensor of an array's values or, given a `dtype` that numpy lacks, of its bits."""
        if (dtype or array.dtype.name) not in ITEM_SIZES:
            raise VocabError(f"an array of {array.dtype} cannot be stored as a tensor.")
        data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
        return cls(Storage(dtype or array.dtype.name, Span.of(data)), array.shape)

    @property
    def dtype(self) -> str:
        return self.storage.dtype

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.elements * ITEM_SIZES[self.dtype]

    @property
    def contiguous(self) -> bool:
        expected = row_major_strides(self.shape)
        return all(n == 1 or a == b for n, a, b in zip(self.shape, self.strides, expected))

    @property
    def _extent(self) -> int:
        if not self.elements:
            return 0
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides))

    def rows(self, start: int, stop: int) -> Tensor:
        """The view `self[start:stop]`."""
        shape = (stop - start, *self.shape[1:])
        return Tensor(self.storage, shape, self.strides, self.offset + start * self.strides[0])

    def swapped(self, axis: int) -> Tensor:
        """The view with `axis` and the first axis exchanged."""
        shape, strides = list(self.shape), list(self.strides)
        for sizes in (shape, strides):
            sizes[0], sizes[axis] = sizes[axis], sizes[0]
        return Tensor(self.storage, shape, strides, self.offset)

    def _span(self) -> Span:
        size = ITEM_SIZES[self.dtype]
        return self.storage.span.part(
            self.offset * size if self.elements else 0, self._extent * size
        )

    def bits(self) -> NDArray[Any]:
        """The elements unchanged, read-only. Types that numpy lacks come as unsigned integers."""
        import numpy

        size = ITEM_SIZES[self.dtype]
        # Zero strides let a few stored bytes stand for terabytes.
        limits.UNPACKED_SIZE.check(
            self.nbytes,
            f"a tensor repeats its data to {self.nbytes:,} bytes",
            scaled_limit=self._span().size,
        )
        dtype = numpy.dtype(self.dtype if self.dtype in NUMPY_ITEM_SIZES else f"u{size}")
        stored = dtype.newbyteorder(">" if self.storage.big_endian else "<")
        flat = numpy.frombuffer(self._span().read(), stored).astype(dtype, copy=False)
        strides = [
            stride * size if length > 1 and self.elements else 0
            for length, stride in zip(self.shape, self.strides)
        ]
        return numpy.lib.stride_tricks.as_strided(flat, self.shape, strides, writeable=False)

    def array(self) -> NDArray[Any]:
        """The values. bfloat16 widens to float32, which is exact."""
        if self.dtype == "bfloat16":
            widened: NDArray[Any] = (self.bits().astype("uint32") << 16).astype("uint32")
            return widened.view("float32")
        if self.dtype not in NUMPY_ITEM_SIZES:
            raise VocabError(f"numpy has no {self.dtype} type.")
        return self.bits()

    def chunks(self) -> Iterator[bytes]:
        """The little-endian, row-major bytes, streamed where the file holds them so."""
        if self.contiguous and not self.storage.big_endian:
            yield from self._span().chunks()
        else:
            bits = self.bits()
            yield bits.astype(bits.dtype.newbyteorder("<"), copy=False).tobytes()
