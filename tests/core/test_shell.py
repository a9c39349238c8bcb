import shlex
import sys

import pytest

from vocabbridge.core.shell import shell_line


def test_a_posix_shell_gets_the_same_words():
    words = ["vocabbridge", "it's here.pt", "$(rm x)", ""]
    assert shlex.split(shell_line(*words)) == words


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("C:\\models\\a.pt", "C:\\models\\a.pt"),
        ("it's here.pt", '"it\'s here.pt"'),
        ("a&b,c", '"a&b,c"'),
        ("my folder\\", '"my folder\\\\"'),
        ('"&%PATH%$(x)`', '"?&?PATH??(x)?"'),
        ("", '""'),
    ],
)
def test_cmd_and_powershell_act_on_nothing(monkeypatch, word, quoted):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line("type", word) == f"type {quoted}"
