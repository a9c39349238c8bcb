"""The wrong file gets one clear message from every command, and costs no existing output."""

import os

import pytest

from tests.locations import FIXTURES

GOOD = FIXTURES / "torchtext-0.6.0" / "vocab.pt"
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 1569\n"
MISTAKES = {
    "empty": (b"", "the file is empty"),
    "cut off": (GOOD.read_bytes()[:800], "cut off"),
    "pointer": (POINTER, "git lfs pull"),
    "pointer from Windows": (b"\xef\xbb\xbf" + POINTER.replace(b"\n", b"\r\n"), "git lfs pull"),
    "web page": (b'\n\n<!DOCTYPE html>\n<html lang="en">\n<head>\n', "saved web page"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "no container that vocabbridge knows"),
    "folder": (None, "it is a folder"),
    "missing": (None, "No such file"),
}
WRITE = ["out.json", "--force"]
COMMANDS = [
    ["inspect", "wrong"],
    ["convert", "wrong", *WRITE],
    ["convert", GOOD, *WRITE, "--vectors", "wrong"],
    ["diff", GOOD, "wrong"],
    ["check", "wrong"],
    ["encode", "wrong"],
    ["migrate", "wrong", *WRITE, "--to", "weights-only"],
    ["remap", "wrong", *WRITE, "--new", GOOD],
    ["remap", GOOD, *WRITE, "--new", "wrong"],
]


@pytest.fixture(autouse=True)
def _existing_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out.json").write_bytes(b"earlier")


def assert_refused(result, culprit, fact, tmp_path):
    assert (result.returncode, result.stdout) == (2, ""), result.args
    error, *rest = result.stderr.splitlines()
    assert error.startswith(f"error: {culprit}: "), result.args
    assert [line[:6] for line in rest] in ([], ["hint: "]), result.args
    assert fact in result.stderr, result.args
    assert set(os.listdir()) - {"wrong"} == {"out.json"}
    assert (tmp_path / "out.json").read_bytes() == b"earlier"


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_wrong_file(mistake, cli, tmp_path):
    content, fact = MISTAKES[mistake]
    if content is not None:
        (tmp_path / "wrong").write_bytes(content)
    elif mistake == "folder":
        (tmp_path / "wrong").mkdir()
    for command in COMMANDS:
        is_text_to_it = mistake == "picture" and "--vectors" in command
        assert_refused(cli(*command), "wrong", "line 1" if is_text_to_it else fact, tmp_path)


def test_a_token_that_the_target_cannot_hold(cli, tmp_path):
    (tmp_path / "wrong").write_text('["<unk>", "two\\nlines"]')
    result = cli("convert", "wrong", *WRITE, "--to", "lines")
    assert_refused(result, "out.json", r"'two\nlines'", tmp_path)
