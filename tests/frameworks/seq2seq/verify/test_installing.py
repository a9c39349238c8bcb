"""In an empty environment, the command in the error is all that `verify` lacks."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import vocabbridge as vb
from tests.locations import ROOT
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.checkpoints.migration.table import programs

ENVIRONMENTS = ["installs"]


@pytest.fixture
def shell(tmp_path):
    """Runs a line in a new virtual environment, which takes gigabytes until it is removed."""
    folder = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    (tmp_path / "constraints.txt").write_text("torch==2.13.0\n")
    variables = {
        **os.environ,
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_CONSTRAINT": str(tmp_path / "constraints.txt"),
        "PIP_NO_COMPILE": "0",  # This is how pip spells --no-compile.
        "CHECKOUT": str(ROOT),
    }
    yield lambda line: subprocess.run(
        line, shell=True, cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    shutil.rmtree(folder)


@pytest.mark.parametrize("target", programs())
def test_the_install_command_is_enough(target, shell, tmp_path):
    model = Toy("2.3.0", "transformer").copied_to(tmp_path)
    vb.migrate(model, tmp_path / "result", to=target)
    extra = "" if target == "onnx" else "[onnx]"
    installed = shell(f'pip install "$CHECKOUT{extra}"')
    assert installed.returncode == 0, installed.stderr

    command = f"vocabbridge verify {model.name} result"
    missing = shell(command)
    assert missing.returncode == 2, missing.stdout
    install = re.search("pip install .*", missing.stderr)[0]
    assert install == programs()[target].install
    installed = shell(install)
    assert installed.returncode == 0, installed.stderr

    verified = shell(command)
    assert (verified.returncode, verified.stdout[:9]) == (0, "identical"), verified.stderr
