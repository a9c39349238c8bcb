"""A plain `load` is mostly start-up, so it imports nothing that only other work needs."""

import subprocess
import sys

import pytest

import vocabbridge as vb

FOR_OTHER_WORK = {"concurrent.futures", "dataclasses", "numpy", "pathlib", "shutil", "zipfile"}
PROGRAM = """
import sys
before = set(sys.modules)
import vocabbridge
vocabbridge.load(sys.argv[1])
print(*set(sys.modules) - before)
"""


@pytest.mark.parametrize("format", ["vocabbridge", "gluonnlp", "dict", "lines"])
def test_loading_imports_little(format, tmp_path):
    vb.save(vb.Vocab(["<unk>", "the", "cat"], unk_id=0), tmp_path / "file", format=format)
    command = [sys.executable, "-c", PROGRAM, tmp_path / "file"]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "vocabbridge.vocabs.load" in imported
    assert imported & FOR_OTHER_WORK == set()
