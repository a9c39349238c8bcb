"""A command that is stopped leaves the old destination or the whole new one."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkpoints.toys import save, tables, words
from tests.locations import FIXTURES
from tests.systems import posix_only

VOCABULARY = FIXTURES / "torchtext-0.6.0" / "vocab.pt"
OPENNMT = FIXTURES / "opennmt-3.5.1" / "models" / "rnn.pt.xz"
COMMANDS = {
    "convert": ["convert", VOCABULARY, "out", "--to", "vocabbridge"],
    "migrate": ["migrate", "model", "out", "--to", "weights-only"],
    "migrate to a folder": ["migrate", OPENNMT, "out", "--to", "eole"],
    "remap": ["remap", "model", "out", "--new", "new.txt"],
}
# The real command, which signals itself when its result is written and not yet in place.
SIGNALLED = """
import os, signal, sys
from vocabbridge.cli.main import main
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
sys.addaudithook(
    lambda event, given: event == "os.rename" and str(given[1]).endswith("out")
    and os.kill(os.getpid(), {})
)
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("model", {"model": tables({"emb.weight": (20, 500)}), "vocab": words(20)})
    Path("new.txt").write_text("\n".join(words(25)))


def on_disk(path):
    if path.is_dir():
        return tuple((inner.name, on_disk(inner)) for inner in sorted(path.iterdir()))
    return path.read_bytes() if path.exists() else None


def states_during(run, path):
    """What a kill would leave at `path`, after each call that could change a file."""
    states = set()

    def look(frame, event, function):
        is_file_call = getattr(function, "__module__", "") in (os.name, "io", "_io")
        if event == "c_return" and (is_file_call or isinstance(function.__self__, io.IOBase)):
            states.add(on_disk(path))

    sys.setprofile(look)
    try:
        assert run().returncode == 0
    finally:
        sys.setprofile(None)
    return states


@pytest.mark.parametrize("name", COMMANDS)
def test_at_every_moment_the_destination_is_old_or_whole(name, cli):
    out, command = Path("out"), [*COMMANDS[name], "--force"]
    assert cli(*command).returncode == 0
    new = on_disk(out)
    for path in out.iterdir() if out.is_dir() else [out]:
        path.write_bytes(b"earlier")
    old = on_disk(out)
    between_two_renames = {None} if out.is_dir() else set()
    assert states_during(lambda: cli(*command), out) == {old, new} | between_two_renames
    out.rename("aside")
    assert states_during(lambda: cli(*command), out) == {None, new}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
@posix_only("such signals")
def test_a_real_signal_to_convert(name):
    stop = signal.Signals[name]
    Path("out").write_bytes(b"earlier")
    before = set(os.listdir())
    command = [sys.executable, "-c", SIGNALLED.format(int(stop)), *COMMANDS["convert"], "--force"]
    result = subprocess.run(command, capture_output=True)
    assert (result.returncode, result.stderr) == (-stop if stop == signal.SIGKILL else 130, b"")
    assert Path("out").read_bytes() == b"earlier"
    left = [Path(name).suffix for name in set(os.listdir()) - before]
    assert left == ([".partial"] if stop == signal.SIGKILL else [])


@pytest.mark.parametrize(
    "command",
    [
        ["inspect", VOCABULARY],
        ["encode", VOCABULARY],
        ["convert", VOCABULARY, "/dev/stdout", "--to", "lines"],
        ["--help"],
    ],
    ids=lambda command: command[0],
)
def test_a_closed_pipe_ends_quietly(command, cli_process):
    reading, writing = os.pipe()
    os.close(reading)
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    with open(writing, "wb") as pipe:
        streams = {"capture_output": False, "stdout": pipe, "stderr": subprocess.PIPE}
        result = cli_process(*command, input="the cat\n" * 9000, env=environment, **streams)
    assert (result.returncode, result.stderr) == (141, "")


def test_so_does_a_closed_pipe_for_messages(cli_process):
    reading, writing = os.pipe()
    os.close(reading)
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    with open(writing, "wb") as pipe:
        streams = {"capture_output": False, "stdout": pipe, "stderr": pipe}
        assert (
            cli_process("convert", "absent", "out.json", env=environment, **streams).returncode
            == 141
        )
