"""Each program prints the same under the real torchtext and under `vocabbridge run`.

`programs/printed/NAME.txt` is what the real library printed.
"""

import os
from pathlib import Path

import pytest

from tests.compat.programs import RUN, python

ENVIRONMENTS = ["torch", "torchtext021", "torchtext023", "torchtext031", "torchtext060",
                "torchtext0112", "torchtext0120", "torchtext0180", "transformers"]  # fmt: skip

PROGRAMS = Path(__file__).parent / "programs"
# The program, the release that it needs named, if any, and where the real library runs it.
CASES = [
    ("classic_vocab", None, ["torchtext060"]),
    ("classic_fields", None, ["torchtext060"]),
    ("classic_batches", None, ["torchtext060"]),
    ("text_functions", None, ["torchtext060", "torchtext0120"]),
    ("modern", None, ["torchtext0120", "torchtext0180"]),
    ("last_release", None, ["torchtext0180"]),
    ("layers", None, ["torchtext0180"]),
    ("subwords", None, ["torchtext0180"]),
    ("legacy", None, ["torchtext0112"]),
    ("repeated_specials", "0.11", ["torchtext0112"]),
    ("first_releases", "0.2", ["torchtext023"]),
    ("first_releases", "0.3", ["torchtext031"]),
    ("earliest_release", "0.2.1", ["torchtext021"]),
    ("classic_datasets", "0.6", ["torchtext060"]),
    ("later_datasets", "0.11", ["torchtext0112"]),
    ("later_datasets", "0.12", ["torchtext0120"]),
    ("later_datasets", "0.18", ["torchtext0180"]),
]


def printed_by(name, folder, *launcher):
    # A stratified split follows the order of a set.
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    done = python(folder, *launcher, PROGRAMS / f"{name}.py", env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def recording(name, release):
    return PROGRAMS / "printed" / (f"{name}-{release}.txt" if release else f"{name}.txt")


@pytest.mark.parametrize(
    ("name", "release"),
    [pytest.param(name, release, marks=pytest.mark.env(*real)) for name, release, real in CASES],
)
def test_the_real_library(name, release, tmp_path):
    assert printed_by(name, tmp_path) == recording(name, release).read_text(encoding="utf-8")


# GPT-2's tokenizer runs on the tokenizers package.
ENGINES = {"subwords": "transformers"}


@pytest.mark.parametrize(
    ("name", "release"),
    [
        pytest.param(name, release, marks=pytest.mark.env(ENGINES.get(name, "torch")))
        for name, release, _ in CASES
    ],
)
def test_the_stand_in(name, release, tmp_path):
    options = ["--torchtext", release] if release else []
    printed = printed_by(name, tmp_path, *RUN, *options)
    assert printed == recording(name, release).read_text(encoding="utf-8")


@pytest.mark.env("torch")
@pytest.mark.parametrize(("name", "release"), [("modern", "0.12.0"), ("legacy", "0.11")])
def test_naming_the_release_changes_nothing_for_a_program_that_shows_it(name, release, tmp_path):
    printed = printed_by(name, tmp_path, *RUN, "--torchtext", release)
    assert printed == recording(name, None).read_text(encoding="utf-8")
