"""Hostile and cut-off files, given to the real command under a memory cap."""

import os

import pytest

from tests.answers import recorded
from tests.bad_input.hostile import CASES
from tests.locations import FIXTURES
from tests.systems import IS_WINDOWS
from vocabbridge.vocabs.load import open_for


def _cap():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    # Only so that a hang fails the test. It measures nothing.
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))


@pytest.fixture
def capped(cli_process, tmp_path):
    # OpenBLAS reserves address space for each core as numpy is imported.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    cap = None if IS_WINDOWS else _cap  # Windows has no such limits.
    options = {"cwd": tmp_path, "preexec_fn": cap, "env": environment, "timeout": 600}
    return lambda *words: cli_process(*words, **options)


def errors_of(result):
    """Each file's message, from a run that must have refused them all."""
    assert (result.returncode, result.stdout) == (2, "")
    assert "memory" not in result.stderr
    lines = [line for line in result.stderr.splitlines() if not line.startswith("hint: ")]
    assert [line for line in lines if not line.startswith("error: ")] == []
    return dict(line.split(": ", 2)[1:] for line in lines)


@pytest.mark.parametrize("name", CASES)
def test_a_hostile_file_is_refused(name, capped, tmp_path):
    make, fact = CASES[name]
    if IS_WINDOWS and "lzma dictionary" in name:
        fact = "cut off"  # With no cap, the dictionary is reserved and never filled.
    (tmp_path / "file").write_bytes(make())
    assert fact in errors_of(capped("inspect", "file"))["file"]


def test_every_binary_or_json_fixture_is_refused_when_cut_short(capped, tmp_path):
    models = FIXTURES.glob("opennmt-*/models/rnn.pt.xz")
    ours = FIXTURES.glob("vocabbridge-*/bundle.*")
    names = []
    for path in [*recorded(), *models, *ours]:
        # A fastText model's words are whole without the vectors after them.
        if open_for(path, None, None).container not in ("text", "folder", "fasttext"):
            data = path.read_bytes().rstrip(b"\n")
            for length in (24, len(data) // 3, len(data) * 2 // 3, len(data) - 1):
                names.append(f"{path.parent.name}-{path.name}-{len(names)}")
                (tmp_path / names[-1]).write_bytes(data[:length])
    errors = {}
    for start in range(0, len(names), 500):  # A command on Windows has at most 32,767 characters.
        errors |= errors_of(capped("inspect", *names[start : start + 500]))
    assert list(errors) == names
    assert len(names) > 700
    assert {name: error for name, error in errors.items() if "cut off" not in error} == {}
