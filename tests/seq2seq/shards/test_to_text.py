"""Odd and hostile examples. Those of the real libraries are in tests/frameworks/migration."""

import pickle

import numpy
import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from vocabbridge.core import limits


class Example:
    def __init__(self, **fields):
        vars(self).update(fields)


@pytest.fixture
def recover(tmp_path):
    def recover(*examples):
        (tmp_path / "shard").write_bytes(pickle.dumps(list(examples)))
        notes = vb.migrate(tmp_path / "shard", tmp_path / "out", to="text")
        files = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
        return files, {note.code for note in notes if note.level == "warning"}

    return recover


def test_lines_stay_aligned_whatever_an_example_holds(recover):
    files, codes = recover(Example(a=["x\ny", "z"], b=1), Example(a=["New York", b"\xff"]))
    assert files == {"a.txt": b"x y z\nNew York \xff\n", "b.txt": b"1\n\n"}
    assert codes == {"line-breaks-replaced", "missing-value", "spaces-in-tokens"}


def test_a_field_of_images_is_left_out(recover):
    files, codes = recover(Example(src=numpy.zeros((2, 2)), tgt=("a",), indices=0))
    assert (files, codes) == ({"tgt.txt": b"a\n"}, {"dropped-fields"})


def test_a_fields_name_is_never_a_path(recover):
    files, _ = recover(Example(**{"../up": "1", "/up": "2", "_UP": "3", "": "4"}))
    assert files == {
        "_up.txt": b"1\n",
        "_up.2.txt": b"2\n",
        "_UP.3.txt": b"3\n",
        "field.txt": b"4\n",
    }


def test_repeated_values_cannot_fill_the_disk(recover, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_SIZE", limits.Limit("unpacked size", 10**6))
    with pytest.raises(vb.LimitError, match="too much text"):
        recover(Example(text=[["x" * 1000] * 1000] * 1000))
    assert not (tmp_path / "out").exists()


def test_too_many_fields(recover):
    with pytest.raises(vb.LimitError, match="example fields"):
        recover(Example(**{f"f{number}": "" for number in range(1001)}))


def test_a_model_is_no_shard(tmp_path):
    with pytest.raises(vb.VocabError, match="not a dataset shard"):
        vb.migrate(FIXTURES / "opennmt-0.4.1" / "rnn.pt", tmp_path / "out", to="text")
