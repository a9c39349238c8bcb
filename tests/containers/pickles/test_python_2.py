"""Pickles that Python 2.7 wrote, whose `str` may be text or bytes."""

import pytest

from tests.containers.pickles.plain_data import spelled
from tests.locations import FIXTURES
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.views import (
    as_bytes,
    as_set,
    as_table,
    attributes,
    class_path,
    entries,
)


@pytest.fixture(params=[f"{name}{number}" for name in ("pickle", "cPickle") for number in "012"])
def path(request):
    return FIXTURES / "python-2.7.18" / f"{request.param}.pkl"


def test_strings_are_text_where_they_decode_and_keep_their_bytes(path):
    sample = entries(open_document(path).root)
    assert sample["ascii"] == 'it\'s "quoted"\\\n'
    assert sample["unicode"] == "café \\ \n 🙂"
    assert sample["long text"] == "é" * 200
    assert (sample["utf-8"], as_bytes(sample["utf-8"])) == ("café", b"caf\xc3\xa9")
    assert sample["latin-1"] == b"caf\xe9"


def test_another_encoding_changes_only_byte_strings(path):
    sample = entries(open_document(path, "latin-1").root)
    assert (sample["latin-1"], as_bytes(sample["latin-1"])) == ("café", b"caf\xe9")
    assert sample["unicode"].startswith("café")


def test_numbers_containers_and_old_style_classes(path):
    sample = entries(open_document(path).root)
    assert spelled(sample["numbers"]) == spelled(
        [True, False, 0, 1, -1, 2**40, 2**70, -(2**70), 0.1]
    )
    assert sample["shared"] is sample["numbers"]
    assert spelled(as_table(sample["ordered"])) == spelled({"b": 0, "a": 1})
    assert as_set(sample["set"]) == ["only"]
    assert as_bytes(sample["bytearray"]) == b"\x00\xff"
    assert class_path(sample["old style"]) == "__main__.OldStyle"
    assert attributes(sample["old style"]) == {"size": 3}
    assert sample["with arguments"].args == (1, 2)


def test_protocol_0_written_as_text_on_windows(tmp_path):
    data = (FIXTURES / "python-2.7.18" / "cPickle0.pkl").read_bytes()
    (tmp_path / "file").write_bytes(data.replace(b"\n", b"\r\n"))
    assert entries(open_document(tmp_path / "file").root)["utf-8"] == "café"
