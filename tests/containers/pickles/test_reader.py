"""The reader against the standard pickler, and on what no pickler writes."""

import pickle
import pickletools
import struct
from collections import Counter, OrderedDict, defaultdict
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.containers.pickles.plain_data import PROTOCOLS, READABLE, read, spelled
from vocabbridge.containers.pickles.reader import read_pickle
from vocabbridge.containers.pickles.records import CutOffError, PickleError, TooManyOperationsError
from vocabbridge.containers.pickles.views import (
    as_list,
    as_table,
    attributes,
    class_name,
    class_path,
)


@settings(max_examples=150)
@given(READABLE)
def test_plain_data_in_every_protocol(value):
    for protocol in PROTOCOLS:
        data = pickle.dumps(value, protocol)
        assert spelled(read(data)) == spelled(value)
        assert spelled(read(pickletools.optimize(data))) == spelled(value)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_tables_long_enough_for_every_fast_path(protocol):
    words = [f"w{index}" for index in range(2500)] + ["é", "", "\ud800", "x" * 300, "j" * 106]
    # Each width of integer, and bytes within them that look like opcodes.
    numbers = [0x6A, 0x6A6A, 0x6A6A6A6A, -1, 0x94, 0x8C, 0x72, 2**31, None]
    value = [
        {word: index * 37 for index, word in enumerate(words)},
        words,
        {word: numbers[index // 7 % len(numbers)] for index, word in enumerate(words)},
        dict(enumerate(words)),
        {word.upper(): index * 37 for index, word in enumerate(words)},
        [f"new {word}" for word in words],
    ]
    assert spelled(read(pickle.dumps(value, protocol))) == spelled(value)


# In UTF-8 these hold, or end in, the opcodes between two strings; or their lengths are opcodes.
LOOK_ALIKES = ["플", "플\x01a", "\x94\x8c", "—", "\x8c", "\n", "", "\ud800"]
LOOK_ALIKES += ["x" * length for length in (0x8C, 0x94, 255, 256)] + ["—" * 49 + "x", "플" * 85]


@settings(max_examples=40)
@given(
    st.dictionaries(st.integers(0, 1499), st.lists(st.sampled_from(LOOK_ALIKES), max_size=3)),
    st.randoms(use_true_random=True),
)
def test_runs_of_strings_with_look_alikes_anywhere(odd_ones, chance):
    words = [f"w{index}" for index in range(1500)]
    for position, pieces in odd_ones.items():
        words[position] = "".join(pieces)
    value = [words, dict(zip(words, sorted(chance.sample(range(80_000), len(words)))))]
    assert spelled(read(pickle.dumps(value, 4))) == spelled(value)


def test_runs_across_frames_and_at_the_very_end():
    words = tuple(f"{LOOK_ALIKES[index % 5] * (index % 97 == 0)}{index}" for index in range(30_000))
    data = pickle.dumps((words, words[::-1]), 4)
    assert len(data) > 4 * 2**16
    assert read(data) == (words, words[::-1])
    assert read(b"\x8c\x01a\x94\x8c\x01b\x94.") == "b"
    assert read(b"K\x07\x94j\0\0\0\0j\0\0\0\0.") == 7


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_sharing_and_cycles_are_kept(protocol):
    inner = []
    loop = (inner,)
    inner.append(loop)
    first, second = read(pickle.dumps([loop, inner], protocol))
    assert first[0] is second
    assert second[0] is first


class Plain:
    def __init__(self):
        self.size = 3


class Listed(list):
    pass


class Mapped(dict):
    pass


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_objects_look_alike_in_every_protocol(protocol):
    ids = {"b": 0, "a": 1}
    mappings = [Mapped(ids), OrderedDict(ids), Counter(ids), defaultdict(int, ids)]
    plain, listed, *tables = read(pickle.dumps([Plain(), Listed("ab"), *mappings], protocol))
    assert (class_path(plain), attributes(plain)) == (f"{__name__}.Plain", {"size": 3})
    assert as_list(listed) == ["a", "b"]
    assert [class_name(table) for table in tables] == [type(m).__name__ for m in mappings]
    assert [spelled(as_table(table)) for table in tables] == [spelled(ids)] * len(mappings)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_pickle_cut_anywhere_says_so(protocol):
    words = [f"w{index}" for index in range(260)]
    ids = dict(zip(words[-4:], [1, 300, 70_000, 2**70]))
    data = pickle.dumps([words, ids, words[-3:], 1.5, b"\xff", "é", Plain()], protocol)
    for length in [*range(60), *range(len(data) - 300, len(data))]:
        with pytest.raises(CutOffError):
            read(data[:length])


@pytest.mark.parametrize(
    ("data", "fact"),
    [
        (b"\x80\x06N.", "protocol 6"),
        (b"\x80\x02\x82\x01.", "extension code"),
        (b"\x80\x05\x97.", "out-of-band"),
        (b"\x80\x02\xff.", "no pickle operation"),
        (b"\x80\x02.", "lacks its operand"),
        (b"N(\x85.", "lacks its operand"),
        (b"]Ne.", "lacks its mark"),
        (b"h\x00.", "never stored"),
        (b"Np-1\n.", "out of range"),
        (b"NNa.", "not a list"),
        (b"]NNs.", "not a mapping"),
        (b"}(Nu.", "not a mapping"),
        (b"ca\nb\n}b.", "not an object"),
        (b"ca\nb\nNR.", "not a tuple"),
        (b"NN\x93.", "not text"),
        (b"L" + b"9" * 5000 + b"\n.", "number"),
        (b"\x8c\x01\xff.", "not valid text"),
        (b"Sword\n.", "quotes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused(data, fact):
    with pytest.raises(PickleError, match=fact):
        read(data)


def test_memo_indices_may_come_in_any_order():
    put, get = (
        lambda index, opcode=opcode: opcode + struct.pack("<I", index) for opcode in (b"r", b"j")
    )
    steps = [b"\x8c\x01a\x94", b"\x8c\x01b", put(2**31), b"\x8c\x01c", put(0), b"\x8c\x01d\x94"]
    data = b"\x80\x04(" + b"".join([*steps, get(2**31), get(0), get(2)]) + b"l."
    assert read(data) == list("abcdbcd")


@pytest.mark.parametrize("operation", [b"N", b"\x8c\x01a\x94", b"j\0\0\0\0"])
def test_operations_are_counted_in_bulk_too(operation):
    data = b"N\x94(" + operation * 5000 + b"l."
    allowance = repeat(None, 9000)
    assert len(read_pickle(data, allowance=allowance)[0]) == 5000
    with pytest.raises(TooManyOperationsError):
        read_pickle(data, allowance=allowance)
