import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocabbridge import VocabError
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor, computed_span

VALUES = numpy.arange(24, dtype="<i4").reshape(2, 3, 4)


def storage(dtype="int32", data=None, **options):
    return Storage(dtype, Span.of(VALUES.tobytes() if data is None else data), **options)


def test_views_give_what_numpy_gives():
    tensor = Tensor.from_array(VALUES)
    for ours, theirs in [
        (tensor.rows(1, 2), VALUES[1:2]),
        (tensor.rows(2, 2), VALUES[2:2]),
        (tensor.swapped(2), VALUES.swapaxes(0, 2)),
        (tensor.swapped(1).rows(1, 3), VALUES.swapaxes(0, 1)[1:3]),
        (Tensor(storage(), (2, 2), (0, 5), 3), numpy.array([[3, 8], [3, 8]], "<i4")),
        (Tensor(storage(), (), offset=23), VALUES[-1, -1, -1]),
    ]:
        assert ours.array().tolist() == theirs.tolist()
        assert b"".join(ours.chunks()) == theirs.tobytes()


def test_big_endian_data_is_turned_round():
    tensor = Tensor(storage(data=VALUES.astype(">i4").tobytes(), big_endian=True), VALUES.shape)
    assert b"".join(tensor.chunks()) == VALUES.tobytes()


def test_bfloat16_widens_exactly():
    tensor = Tensor.from_array(numpy.array([0x3F80, 0xC049], "uint16"), "bfloat16")
    assert tensor.array().tolist() == [1.0, -3.140625]


@pytest.mark.parametrize(
    ("layout", "fact"),
    [
        (((25,),), "outside its data"),
        (((2,), (1,), 23), "outside its data"),
        (((2,), (-1,)), "damaged shape"),
        (((2.0,),), "damaged shape"),
        (((2, 2), (1,)), "different lengths"),
        (((2**20, 2**20), (0, 0)), "tensor elements limit"),
        (((0, 2**40, 2**40),), "tensor elements limit"),
    ],
)
def test_a_damaged_layout_is_refused(layout, fact):
    with pytest.raises(VocabError, match=fact):
        Tensor(storage(), *layout)


def test_a_few_bytes_cannot_stand_for_gigabytes():
    with pytest.raises(VocabError, match="unpacked size limit"):
        list(Tensor(storage(), (2**30,), (0,)).chunks())


@given(st.integers(0, 96), st.integers(0, 96))
def test_any_part_of_computed_rows(first, second):
    start, stop = sorted([first, second])
    span = computed_span("int32", VALUES.shape, lambda a, b: VALUES[a:b].tobytes())
    assert span.part(start, stop - start).read() == VALUES.tobytes()[start:stop]
