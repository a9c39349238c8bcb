"""A pickle that names a callable causes no import and no call."""

import gzip
import os
import pickle
import sys

import pytest

import vocabbridge as vb
from tests.bad_input.hostile import npy_header
from tests.fuzz.targets import in_torch_zip
from vocabbridge.containers.torch_reading import MAGIC_NUMBER

WORDS = ["<unk>", "the", "cat"]
WITNESS = """
open("imported", "w").close()

def call(*arguments):
    open("called", "w").close()
"""
# Each way in which a pickle asks for a call, and a call into a module that is imported already.
CALLS = {
    "REDUCE": b"cwitness\ncall\n)R",
    "STACK_GLOBAL": b"\x8c\x07witness\x8c\x04call\x93)R",
    "INST": b"(Niwitness\ncall\n",
    "OBJ": b"(cwitness\ncall\nNo",
    "mkdir": b"cos\nmkdir\n(Vcalled\ntR",
}


def vocabulary_beside(call):
    return pickle.dumps({"vocab": WORDS}, 2)[:-1] + b"Vextra\n" + call + b"s."


def torch_stream(data):
    headers = b"".join(pickle.dumps(header, 2) for header in (MAGIC_NUMBER, 1001, {}))
    return headers + data + pickle.dumps([], 2)


def npy(data):
    return npy_header("|O", ()) + data


@pytest.fixture(autouse=True)
def witness(tmp_path, monkeypatch):
    (tmp_path / "witness.py").write_text(WITNESS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("witness", None)


def traces():
    return {"imported", "called"} & set(os.listdir())


@pytest.mark.parametrize("call", CALLS)
def test_the_standard_unpickler_does_leave_a_trace(call):
    pickle.loads(vocabulary_beside(CALLS[call]))
    assert traces() == ({"called"} if call == "mkdir" else {"imported", "called"})


@pytest.mark.parametrize("container", [bytes, gzip.compress, in_torch_zip, torch_stream, npy])
def test_load(container, tmp_path):
    for call in CALLS.values():
        (tmp_path / "file").write_bytes(container(vocabulary_beside(call)))
        assert list(vb.load("file")) == WORDS
    assert not traces()


@pytest.mark.parametrize("words", [["inspect", "file"], ["convert", "file", "out.json"]])
def test_the_command(words, tmp_path, cli_process):
    # `python -m` puts the current folder on the path, so the witness is within reach.
    (tmp_path / "file").write_bytes(vocabulary_beside(b"(" + b"".join(CALLS.values()) + b"t"))
    result = cli_process(*words)
    assert result.returncode == 0
    assert "3 tokens" in result.stdout + result.stderr
    assert not traces()
