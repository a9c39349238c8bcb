"""What the writer writes, as the standard unpickler loads it."""

import pickle
from argparse import Namespace
from collections import Counter, OrderedDict, defaultdict, deque

import pytest
from hypothesis import given

from tests.containers.pickles.plain_data import PROTOCOLS, WRITABLE, read, spelled
from vocabbridge.containers.pickles.records import Name, PickleError, Record, instance
from vocabbridge.containers.pickles.writer import write_pickle


@given(WRITABLE)
def test_plain_data(value):
    assert spelled(pickle.loads(write_pickle(value))) == spelled(value)


def test_more_than_one_batch_and_a_long_memo():
    words = [f"w{index}" for index in range(2001)]
    value = [words, {word: index * 40 for index, word in enumerate(words)}]
    assert spelled(pickle.loads(write_pickle(value))) == spelled(value)


class Outer:
    class Inner:
        pass


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_objects_that_were_read_are_written_back(protocol):
    ids = {"b": 0, "a": 1}
    value = [OrderedDict(ids), Counter(ids), defaultdict(int, ids), deque("ab"), {1}, bytearray(2)]
    value += [Namespace(size=3), Outer.Inner]
    loaded = pickle.loads(write_pickle(read(pickle.dumps(value, protocol))))
    assert loaded == value
    assert list(map(type, loaded)) == list(map(type, value))


def test_an_integer_too_long_to_print_is_no_number_to_us_and_is_written_back():
    root = read(pickle.dumps([10**3999, -(10**5000)]))
    assert list(map(type, root)) == [int, Record]
    assert pickle.loads(write_pickle(root)) == [10**3999, -(10**5000)]


def test_sharing_and_cycles_are_kept():
    inner = []
    holder = instance("argparse.Namespace", {"held": inner})
    loop = (inner, holder)
    inner.append(loop)
    loaded = pickle.loads(write_pickle(loop))
    assert loaded[0][0] is loaded
    assert loaded[1].held is loaded[0]


def test_equal_text_gives_equal_bytes():
    assert write_pickle(["ab", "".join("ab")]) == write_pickle(["ab"] * 2)


def test_a_name_cannot_carry_opcodes():
    with pytest.raises(PickleError, match="control character"):
        write_pickle(Name("builtins\nprint\n", "name"))


def test_what_cannot_be_written_is_refused():
    deep = []
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(PickleError, match="nested too deeply"):
        write_pickle(deep)
    with pytest.raises(PickleError, match="a set cannot"):
        write_pickle(set())
