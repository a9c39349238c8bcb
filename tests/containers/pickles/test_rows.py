"""Rows that are decoded in bulk give what one operation at a time gives, errors included."""

import pickle
import random
from itertools import repeat

import pytest

from tests.containers.pickles.plain_data import read, spelled
from vocabbridge.containers.pickles import reader, rows
from vocabbridge.containers.pickles.records import PickleError, TooManyOperationsError
from vocabbridge.containers.pickles.writer import write_pickle

ODD_WORDS = ["é", "플—", "a\nb", "\\", "\\u0041", "it's", "", "\ud800", "x" * 47, "x" * 48, "e"]
ODD_NUMBERS = [0x65, 0x6565, -1, 2**31, 10**18, True, None, float("inf"), 1e-300, -0.0]


def samples(size):
    chance = random.Random(0)
    words = [f"w{index}" for index in range(size)]
    for word in ODD_WORDS:
        words[chance.randrange(size)] = word

    def mostly(number):
        return chance.choice(ODD_NUMBERS) if chance.random() < 0.01 else number

    def some(make):
        return [mostly(make()) for _ in range(chance.randrange(6))]

    return {
        "ids": {word: mostly(index * 37) for index, word in enumerate(words)},
        "both ways": [dict(enumerate(words)), {word: mostly(chance.random()) for word in words}],
        "floats": [mostly(chance.gauss(0, 1)) for _ in words],
        "pairs": [(word, mostly(index)) for index, word in enumerate(words)],
        "wide": [(word, index, 0.5, index) for index, word in enumerate(words)],
        "vectors": {word: some(chance.random) for word in words},
        "examples": [(some(lambda: chance.randrange(10**5)), len(word)) for word in words],
        "dicts": [{"id": index, "word": word} for index, word in enumerate(words)],
        "texts": [[word, word.upper()] for word in words],
    }


@pytest.fixture
def decoded_rows(monkeypatch):
    """Rows are looked for from the start, and counted."""
    counts, decode = [], rows.RowDecoder._decode_rows

    def counting(decoder, position):
        end, count = decode(decoder, position)
        counts.append(count)
        return end, count

    monkeypatch.setattr(reader, "FIRST_SEARCH_BYTES", 0)
    monkeypatch.setattr(rows, "_FIRST_WAIT_BYTES", 64)
    monkeypatch.setattr(rows, "_WINDOW_BYTES", 2**11)
    monkeypatch.setattr(rows.RowDecoder, "_decode_rows", counting)
    return counts


@pytest.mark.parametrize("protocol", [0, 2, 4])
@pytest.mark.parametrize("name", samples(20))
def test_rows_are_read_rightly_and_in_bulk(name, protocol, decoded_rows):
    value = samples(1200)[name]
    first, again = read(pickle.dumps([value, list(value)], protocol))
    assert spelled([first, again]) == spelled([value, list(value)])
    assert sum(decoded_rows) > 500
    if type(value) is list and type(value[0]) in (list, tuple, dict):
        assert all(row is same for row, same in zip(first, again))


def test_python_2_strings(decoded_rows):
    words = [
        *(b"w%d" % index for index in range(99)),
        b"caf\xc3\xa9",
        b"\xe9",
        b"it's",
        b"\\\n",
    ] * 3
    quoted = b"(l" + b"".join(b"S%b\na" % repr(word)[1:].encode() for word in words) + b"."
    counted = b"](" + b"".join(b"U%c%b" % (len(word), word) for word in words) + b"e."
    for data in (quoted, counted):
        assert read(data) == [word if word == b"\xe9" else word.decode() for word in words]
    assert sum(decoded_rows) > 400


def outcome(data):
    try:
        root, end = reader.read_pickle(data, allowance=repeat(None))
        return write_pickle(root), end
    except PickleError as error:
        return type(error), str(error)


@pytest.mark.parametrize("protocol", [0, 2, 4])
def test_damage_has_the_same_outcome_in_bulk(protocol, decoded_rows, monkeypatch):
    chance = random.Random(protocol)
    for value in samples(100).values():
        whole = pickle.dumps(value, protocol)
        for _ in range(8):
            data = bytearray(whole)
            data[chance.randrange(len(data))] = chance.choice(whole)
            monkeypatch.setattr(reader, "FIRST_SEARCH_BYTES", 0)
            in_bulk = outcome(bytes(data))
            monkeypatch.setattr(reader, "FIRST_SEARCH_BYTES", len(data) + 1)
            assert in_bulk == outcome(bytes(data))
    assert sum(decoded_rows) > 2000


@pytest.mark.parametrize("protocol", [0, 4])
def test_each_operation_and_number_is_counted(protocol, decoded_rows):
    data = pickle.dumps([[index] * 10 for index in range(1000)], protocol)
    with pytest.raises(TooManyOperationsError):
        reader.read_pickle(data, allowance=repeat(None, 12_000))
    assert sum(decoded_rows) > 500
