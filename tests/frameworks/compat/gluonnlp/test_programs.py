"""Each program prints the same under the real gluonnlp and under `vocabbridge run`.

`programs/NAME.txt` is what the real library printed.
"""

import subprocess
import sys
from pathlib import Path

import pytest

ENVIRONMENTS = ["gluonnlp", "py313", "torch"]

PROGRAMS = Path(__file__).parent / "programs"
NAMES = ["vocabularies", "embeddings", "preprocessing", "kobert", "batches"]


def assert_prints_as_recorded(name, folder, *launcher):
    command = [sys.executable, "-X", "utf8", *launcher, PROGRAMS / f"{name}.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert done.stdout == (PROGRAMS / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.env("gluonnlp")
@pytest.mark.parametrize("name", NAMES)
def test_the_real_library(name, tmp_path):
    launcher = [PROGRAMS / "with_old_sentencepiece.py"] if name == "kobert" else []
    assert_prints_as_recorded(name, tmp_path, *launcher)


@pytest.mark.env("py313", "torch")
@pytest.mark.parametrize("name", NAMES)
def test_the_stand_in_without_mxnet(name, tmp_path):
    assert_prints_as_recorded(name, tmp_path, "-m", "vocabbridge", "run", "--gluonnlp", "0.10")


@pytest.mark.env("gluonnlp")
def test_the_stand_in_with_the_real_mxnet(tmp_path):
    assert_prints_as_recorded("embeddings", tmp_path, "-m", "vocabbridge", "run", "--force")
