"""The rules for OUT, and for streams that fail."""

import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import vocabbridge as vb
from tests.checkpoints.toys import save, tables, words
from tests.locations import FIXTURES
from tests.systems import HAS_LINKS
from vocabbridge.containers.opening import STANDARD_INPUT

LINES = "".join(f"{word}\n" for word in words(20))
WRITERS = {
    "convert": "convert words.txt {} --to lines",
    "build": "build corpus.txt {} --like fairseq --to fairseq",
    "migrate": "migrate model {} --to weights-only",
    "remap": "remap model {} --new words.txt",
}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("model", {"model": tables({"emb.weight": (20, 4)}), "vocab": words(20)})
    Path("words.txt").write_text(LINES)
    Path("corpus.txt").write_text("the cat sat on the mat today\n")
    with zipfile.ZipFile("files.zip", "w") as archive:
        archive.writestr("vocab.txt", LINES)
        archive.writestr("weights.bin", bytes(100))
    Path("tagged.txt").write_text("cat\tnoun\nsat\tverb\n")
    Path("counted.txt").write_text("the 900\ncat 40\nsat 40\n")
    Path("titled.txt").write_text("My words\ntoken,id,pos\nthe,0,DT\ncat,1,NN\n")
    Path("glove.txt").write_text("w0 0.5 0.25\nw1 0.1 0.2\n")
    Path("data.pkl").write_bytes(pickle.dumps({"itos": words(20), "train": [[1, 2, 3] * 50]}))
    (os.symlink if HAS_LINKS else os.link)("model", "link")
    vb.save({"src": vb.Vocab(words(5)), "tgt": vb.Vocab(words(6))}, "two.json")
    for name in ("plain.pkl", "plain.pkl_01.npy", "plain.pkl_02.npy"):
        shutil.copy(FIXTURES / "joblib-0.9.4" / name, name)
    shutil.copy(FIXTURES / "torchtext-0.6.0" / "vectors.pkl", "vectors.pkl")


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "convert model model --to dict",
        "convert model link --to dict",
        "convert data.pkl data.pkl --to dict",
        "convert two.json two.json --name src",
        "convert vectors.pkl vectors.pkl --to lines",
        "convert tagged.txt tagged.txt --columns token,-",
        "convert counted.txt counted.txt --from counts",
        "convert titled.txt titled.txt --skip-lines 1",
        "convert words.txt words.txt --truncate 5",
        "convert files.zip files.zip --to dict",
        "convert words.txt glove.txt --vectors glove.txt",
        "migrate plain.pkl plain.pkl_01.npy --to weights-only",
        "build words.txt corpus.txt ./corpus.txt --like fairseq",
        "build words.txt corpus.txt --like cotk --test corpus.txt",
        "migrate link model --to weights-only",
        "migrate model words.txt --to weights-only --vocab words.txt",
        "remap model words.txt --new words.txt",
    ],
)
def test_no_input_that_holds_more_is_replaced(cli, command):
    before = files()
    result = cli(*command.split(), "--force")
    assert (result.returncode, files()) == (2, before)
    assert "would replace the input" in result.stderr


@pytest.mark.parametrize(
    ("name", "format"),
    [("words.txt", "dict"), ("two.json", "vocabbridge"), ("vectors.pkl", "torchtext-classic")],
)
def test_vocabularies_alone_are_converted_in_place(cli, name, format):
    before = [vocab.tokens for vocab in vb.load_all(name).values()]
    assert cli("convert", name, name, "--to", format, "--force").returncode == 0
    assert [vocab.tokens for vocab in vb.load_all(name).values()] == before


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_that_appears_during_the_work_is_kept(cli, monkeypatch, name):
    def random_while_another_job_ends(size):
        Path("out").write_text("another job's")
        return bytes(size)

    monkeypatch.setattr(os, "urandom", random_while_another_job_ends)
    assert cli(*WRITERS[name].format("out").split()).returncode == 2
    assert Path("out").read_text() == "another job's"


@pytest.mark.parametrize("stdout", ["-", "/dev/stdout", "/dev/fd/1"])
@pytest.mark.parametrize("name", WRITERS)
def test_stdout_gets_the_result_alone_after_what_it_has(cli, name, stdout):
    assert cli(*WRITERS[name].format("out").split()).returncode == 0
    Path("log").write_bytes(b"earlier\n")
    own = os.dup(1)
    with open("log", "ab") as log:
        os.dup2(log.fileno(), 1)
        try:
            result = cli(*WRITERS[name].format(stdout).split())
        finally:
            os.dup2(own, 1)
            os.close(own)
    assert (result.returncode, result.stdout) == (0, "")
    assert Path("log").read_bytes() == b"earlier\n" + Path("out").read_bytes()
    assert not Path("-").exists()


@pytest.mark.parametrize(
    ("stream", "command", "code"),
    [
        ("stdin", "encode words.txt", 2),
        ("stdin", "build - out.json --like fairseq", 2),
        ("stdin", "inspect words.txt", 0),
        ("stdout", "diff words.txt words.txt", 2),
    ],
)
def test_a_closed_stream_is_named(cli, monkeypatch, stream, command, code):
    with monkeypatch.context() as patch:
        patch.setattr(f"sys.{stream}", None)
        result = cli(*command.split())
    assert result.returncode == code
    assert (f"{stream} is closed" in result.stderr) == (code == 2)


@pytest.mark.parametrize("name", ["-", STANDARD_INPUT])
def test_no_other_file_is_read_in_place_of_a_closed_stdin(cli, monkeypatch, name):
    monkeypatch.setattr("sys.__stdin__", None)
    result = cli("diff", "words.txt", name)
    assert (result.returncode, result.stderr) == (2, "error: stdin is closed.\n")


@pytest.mark.skipif(sys.platform != "linux", reason="Linux has the device")
def test_a_full_stdout_is_one_error(cli_process):
    with open("/dev/full", "wb") as full:
        streams = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        result = cli_process("formats", env={**os.environ, "PYTHONUNBUFFERED": ""}, **streams)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_a_library_that_does_not_load_is_one_error(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "numpy", None)
    result = cli("convert", "vectors.pkl", "out.safetensors")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "numpy" in result.stderr


def test_running_out_of_memory_is_no_finding(cli, monkeypatch):
    monkeypatch.setattr("vocabbridge.cli.diff.run", lambda arguments: bytes(2**62))
    result = cli("diff", "words.txt", "words.txt")
    assert (result.returncode, result.stderr) == (2, "error: there is not enough memory.\n")


def test_a_cleanup_that_runs_out_of_memory_too_adds_no_traceback(cli, monkeypatch):
    def pieces():
        try:
            yield
        finally:
            bytes(2**62)

    def run(arguments):
        for _ in pieces():
            bytes(2**62)

    monkeypatch.setattr("sys.unraisablehook", sys.__unraisablehook__)
    monkeypatch.setattr("vocabbridge.cli.diff.run", run)
    result = cli("diff", "words.txt", "words.txt")
    assert (result.returncode, result.stderr) == (2, "error: there is not enough memory.\n")


def test_a_fingerprint_needs_no_library_that_full_memory_would_keep_out():
    program = """
import sys, vocabbridge, vocabbridge.cli.diff, vocabbridge.cli.main
def run(arguments):
    sys.modules.update(dict.fromkeys(["_hashlib", "_md5", "_sha3", "_blake2"]))
    return not vocabbridge.Vocab(["a"]).fingerprint
vocabbridge.cli.diff.run = run
sys.exit(vocabbridge.cli.main.main(["diff", "a", "b"]))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
