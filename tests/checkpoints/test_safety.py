"""The input is never changed, and no failure leaves a partial output."""

import os
import signal
import subprocess
import sys

import pytest

import vocabbridge as vb
from tests.checkpoints.toys import save, tables, words
from tests.systems import HAS_LINKS, posix_only

# The real command, which signals itself once part of the output is written.
STOPPED_MIDWAY = """
import contextlib, os, sys
from vocabbridge.cli import main, terminal
terminal.progress = lambda _: contextlib.nullcontext(lambda *_: os.kill(os.getpid(), {}))
sys.exit(main.main(sys.argv[1:]))
"""
COMMANDS = {
    "weights-only": ["migrate", "--to", "weights-only"],
    "safetensors": ["migrate", "--to", "safetensors"],
    "remap": ["remap", "--new", "new.txt"],
}


@pytest.fixture(params=COMMANDS)
def command(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = tables({"emb.weight": (20, 500), "out.weight": (20, 500)})
    save(tmp_path / "in", {"model": model, "vocab": words(20)})
    (tmp_path / "new.txt").write_text("\n".join(words(25)))
    (tmp_path / "out").write_bytes(b"earlier")
    return [*COMMANDS[request.param], "--force", "in"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_input_is_no_destination_under_any_name(command, cli, tmp_path):
    (os.symlink if HAS_LINKS else os.link)("in", "soft")
    os.link("in", "hard")
    before = contents(tmp_path)
    for name in ("in", "./in", "soft", "hard", "."):
        result = cli(*command, name)
        assert (result.returncode, "would replace the input" in result.stderr) == (2, True)
    assert contents(tmp_path) == before


def test_nor_is_the_new_vocabulary_a_destination(tmp_path):
    (tmp_path / "new.txt").write_text("a\n")
    with pytest.raises(vb.VocabError, match="would replace the input"):
        vb.remap(tmp_path / "in", tmp_path / "new.txt", tmp_path / "new.txt")


@posix_only("limit on the size of files")
def test_a_full_disk_leaves_what_was_there(command, cli_process, tmp_path):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    before, environment = contents(tmp_path), {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    result = cli_process(*command, "out", preexec_fn=limit_file_size, env=environment)
    assert (result.returncode, result.stderr) == (2, "error: out: File too large.\n")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
@posix_only("such signals")
def test_a_kill_leaves_the_old_destination(command, tmp_path, name):
    stop, before = signal.Signals[name], contents(tmp_path)
    script = STOPPED_MIDWAY.format(int(stop))
    result = subprocess.run([sys.executable, "-c", script, *command, "out"], capture_output=True)
    after = contents(tmp_path)
    if stop == signal.SIGKILL:  # Nothing can tidy up after this one.
        after = {name: data for name, data in after.items() if not name.endswith(".partial")}
    assert (result.returncode, result.stderr) == (130 if stop == signal.SIGTERM else -stop, b"")
    assert after == before
