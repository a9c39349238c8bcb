"""Headers that today's MXNet no longer writes, and damage. The rest is in tests/frameworks/."""

import struct

import pytest

from vocabbridge import VocabError
from vocabbridge.containers import mxnet_arrays
from vocabbridge.core.span import Span

ON_CPU_AS_FLOAT32 = struct.pack("<iii", 1, 0, 0)
VALUES = struct.pack("<2f", 1, 2)


def params(record):
    return (
        mxnet_arrays.PARAMS_MAGIC + struct.pack("<Q", 1) + record + struct.pack("<QQ", 1, 1) + b"w"
    )


def row_sparse(rows, row_id):
    shapes = struct.pack("<Iiiqqiqq", 0xF993FAC9, 1, 2, 1, 2, 2, rows, 2)
    index_descriptor = struct.pack("<iiq", 6, 1, 1)
    return shapes + ON_CPU_AS_FLOAT32 + index_descriptor + VALUES + struct.pack("<q", row_id)


def values_of(data):
    return mxnet_arrays.read_params(Span.of(data)).values[0].array().tolist()


@pytest.mark.parametrize(
    "header", [struct.pack("<Iiqq", 0xF993FAC8, 2, 1, 2), struct.pack("<III", 2, 1, 2)]
)
def test_older_headers(header):
    assert values_of(params(header + ON_CPU_AS_FLOAT32 + VALUES)) == [[1, 2]]


def test_sparse_rows_are_put_in_place():
    assert values_of(params(row_sparse(3, 1))) == [[0, 0], [1, 2], [0, 0]]


@pytest.mark.parametrize("row_id", [-1, 3])
def test_a_sparse_row_outside_the_array_is_refused(row_id):
    with pytest.raises(VocabError, match="damaged indices"):
        values_of(params(row_sparse(3, row_id)))


def test_a_huge_sparse_array_is_listed_but_not_unpacked():
    (tensor,) = mxnet_arrays.read_params(Span.of(params(row_sparse(2**30, 1)))).values
    assert tensor.shape == (2**30, 2)
    with pytest.raises(VocabError, match="unpacked size limit"):
        next(tensor.chunks())


def test_a_file_that_is_cut_anywhere_is_refused():
    data = params(row_sparse(3, 1))
    for length in range(len(data)):
        with pytest.raises(VocabError):
            values_of(data[:length])
