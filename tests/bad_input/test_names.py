"""Names and tokens from a file stay text: on the terminal, in commands and in paths."""

import json
import os
import pickle
import re
import subprocess

import pytest

from tests.checkpoints.toys import save, tables
from tests.systems import IS_WINDOWS, posix_only
from vocabbridge.containers.pickles.records import instance
from vocabbridge.containers.pickles.writer import write_pickle

CONTROL = "\x1b[2J\x9b1m\x07\r\u202e\u2028\nforged: line"
SHELL = "-$(touch ran)`touch ran`; touch ran '\" *"
MARKUP = "[red]x[bold]"
ESCAPING = "../../escaped"
NAMES = [SHELL, CONTROL, MARKUP + "[/blue]", ESCAPING]
WORDS = ["<unk>", "<pad>", *NAMES, *(f"w{index}" for index in range(14))]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "two" / "deep"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def arguments_of(command):
    """What a real shell passes to vocabbridge when the command is pasted."""
    script = "vocabbridge() { printf '%s\\0' \"$@\"; }; " + command
    return subprocess.check_output(["sh", "-c", script], text=True).split("\0")[:-1]


def with_hostile_class(state):
    """A pickled object whose module and class are named with control characters."""
    name = pickle.dumps(CONTROL, 2)[2:-1]
    return b"\x80\x04" + name + name + b"\x93)\x81" + write_pickle(state)[2:-1] + b"b."


def write_hostile_files(folder):
    ids = {word: index for index, word in enumerate(WORDS)}
    model = tables({f"{name}.embedding.weight": (len(WORDS), 3) for name in NAMES})
    holder = {"word2idx": ids, "pad_token": CONTROL}
    save("model", {"model": model, "vocab": holder, CONTROL: instance("a.B", {CONTROL: 1})})
    save("several", {name: {"vocab": [*WORDS, name * 2]} for name in NAMES})
    save("doubtful", {name: {"vocab": [*WORDS, name]} for name in NAMES})
    (folder / "object").write_bytes(with_hostile_class(holder))
    (folder / "nothing").write_bytes(with_hostile_class(dict.fromkeys(NAMES)))
    (folder / "other").write_text(json.dumps([*WORDS[::-1], CONTROL * 2]))


def test_control_characters_never_reach_the_terminal(cli, folder):
    write_hostile_files(folder)
    for code, *command in [
        (0, "inspect", "model", "several", "other", "object", "doubtful"),
        (2, "convert", "doubtful", "out.json"),
        (0, "inspect", "model", "several", "--json"),
        (2, "inspect", "nothing"),
        (2, "inspect", "several", "--name", "absent"),
        (2, "inspect", "\x1b[2J\r"),
        (0, "convert", "several", "out.json"),
        (2, "convert", "several", "out.txt"),
        (2, "convert", "other", "out.txt"),
        (2 if IS_WINDOWS else 0, "convert", "other", f"{CONTROL}.json"),  # No such name there
        (2, "convert", "model", "out", "--to", "dict", "--strict"),
        (1, "diff", "model", "other"),
        (1, "check", "model", "--vocab", "other"),
        (0, "migrate", "model", "plain", "--to", "weights-only"),
        (2, "remap", "model", "moved", "--new", "other"),
        (
            0,
            "remap",
            "model",
            "moved",
            "--new",
            "other",
            "--accept=role-not-stored",
            "--tensor",
            f"model.{CONTROL}.embedding.weight",
        ),
    ]:
        result = cli(*command)
        lines = (result.stdout + result.stderr).split("\n")
        assert result.returncode == code, (command, lines)
        assert [line for line in lines if not line.isprintable()] == [], command
        assert [line for line in lines if line.startswith("forged")] == [], command


@posix_only("pseudo-terminals")
def test_the_progress_bar_shows_markup_as_it_is(cli_process):
    save("model", tables({"weight": (2, 2)}))
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "200"}
    words = ["migrate", "model", f"{MARKUP}\x07", "--to", "weights-only"]
    streams = {"capture_output": False, "stdout": subprocess.DEVNULL, "stderr": terminal}
    assert cli_process(*words, env=environment, **streams).returncode == 0
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb"):
        assert rf"writing {MARKUP}\x07".encode() in shown.read(2**16)


@posix_only("sh")
def test_the_suggested_command_can_be_pasted(cli, folder):
    write_hostile_files(folder)
    os.rename("several", SHELL)
    before = files_in(folder)
    words = arguments_of(cli("inspect", f"--name={SHELL}", "--", SHELL).stdout.splitlines()[-1])
    assert cli(*words).returncode == 0
    assert files_in(folder) - before == {SHELL[1:] + ".json"}


@posix_only("sh")
def test_the_name_in_a_hint_can_be_pasted(cli, folder):
    write_hostile_files(folder)
    before = files_in(folder)
    (flag,) = re.findall(r"choose with (.*), or", cli("convert", "several", "out.txt").stderr)
    words = arguments_of(f"vocabbridge convert several out --to list {flag}")
    assert cli(*words).returncode == 0
    assert files_in(folder) - before == {"out"}


def test_only_the_named_output_is_written(cli, folder, tmp_path):
    write_hostile_files(folder)
    before = files_in(tmp_path)
    for command in [
        ["convert", "several", "all.json"],
        ["convert", "several", "one.json", "--name", ESCAPING],
        ["migrate", "model", "model.safetensors", "--to", "safetensors"],
    ]:
        assert cli(*command).returncode == 0
        before.add(f"two/deep/{command[2]}")
    assert files_in(tmp_path) == before
