import shlex
import subprocess
import sys

import pytest

from tests.systems import posix_only
from vocabbridge.core.shell import shell_line, with_variable


@posix_only("such shell")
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
        ('"&%PATH%$(x)`$y', '--retype-the-next-word "?&?PATH??(x)??y"'),
        ("--first-id=1", "--first-id=1"),
        (r"\\host\c$\a.pt", r'"\\host\c$\a.pt"'),
        ("[!?.]+$", '"[!?.]+$"'),
        ("", '""'),
    ],
)
def test_cmd_and_powershell_act_on_nothing(monkeypatch, word, quoted):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line("type", word) == f"type {quoted}"


def test_a_word_that_windows_cannot_quote_stops_the_command(monkeypatch, cli, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words").write_text("a\nb\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        line = shell_line("convert", "words", "out.json", "--prepend=%PAD%")
    result = cli(*shlex.split(line))
    assert (result.returncode, "--retype-the-next-word" in result.stderr) == (2, True)


def test_the_real_shell_passes_on_the_words_and_a_variable():
    words = ["it's here.pt", "a&b|c>d^e", "my folder\\", "[!?.]+$", "--name=a.b", ""]
    program = "import os, sys; print([os.environ['A'], *sys.argv[1:]])"
    command = with_variable("A=1", shell_line(sys.executable, "-c", program, *words))
    assert subprocess.check_output(command, shell=True, text=True) == f"{['1', *words]}\n"
