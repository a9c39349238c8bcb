import pytest

import vocabbridge as vb
from tests.cli.filters import filter_runner, vocab_of

VOCAB = vocab_of("un@@", "é", "a\n\x1b[2J", None)


@pytest.fixture
def decode(cli, tmp_path):
    return filter_runner("decode", cli, tmp_path)


@pytest.mark.parametrize("text", ["4 5 0\n\n5\n", "\ufeff[4, 5, 0]\r\n[]\r\n5"])
def test_one_line_of_text_for_each_line(decode, text):
    result = decode(VOCAB, text)
    assert (result.returncode, result.stdout) == (0, "un@@ é <unk>\n\né\n")
    assert result.stderr == "unknown: 1 of 4 words (25.0%)\n"


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ([], "<s> un@@ é </s> é"),
        (["--stop-at-eos"], "<s> un@@ é"),
        (["--skip-specials"], "un@@ é é"),
        (["--detokenize", "--stop-at-eos"], "uné"),
        (["--marks", "none"], "un@@ é é"),
    ],
)
def test_options(decode, flags, text):
    assert decode(VOCAB, "2 4 5 3 5\n", *flags).stdout == f"{text}\n"


def test_a_token_cannot_break_the_line_or_drive_a_terminal(decode):
    result = decode(VOCAB, "6\n")
    assert result.stdout == "a\\n\\x1b[2J\n"
    assert "written as escapes" in result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("8", "id 8 is outside"),
        ("-1", "id -1 is outside"),
        ("7", "no token has the id 7"),
        ("0_4", "'0_4' is not an id"),
        ("٤", "'٤' is not an id"),
        ("4.0", "'4.0' is not an id"),
    ],
)
def test_a_bad_id_names_its_line(decode, line, message):
    result = decode(VOCAB, f"5\n{line}\n")
    assert (result.returncode, result.stdout) == (2, "é\n")
    assert f"line 2: {message}" in result.stderr


def test_stopping_needs_an_end_token(decode):
    assert "leave out --stop-at-eos" in decode(vb.Vocab(["a"]), "0\n", "--stop-at-eos").stderr
