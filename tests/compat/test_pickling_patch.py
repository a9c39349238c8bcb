"""`patch_pickling` where there is no torchtext to patch."""

import subprocess
import sys


def test_a_missing_torchtext_is_an_error_with_the_install_command():
    code = "import sys, vocabbridge; sys.modules['torchtext'] = None; vocabbridge.patch_pickling()"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "VocabError: patch_pickling needs torchtext 0.2 to 0.11" in error
    assert "pip install torchtext==0.6.0" in error
