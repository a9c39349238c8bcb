"""An option means the same in each command that has it."""

import io
import json

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES

GLUON = FIXTURES / "gluonnlp-0.10.0" / "models"
FIELD = FIXTURES / "torchtext-0.6.0" / "field.pt"
CASES = [("--lower", True), ("--no-lower", False)]


def lowers(tokenizer_json):
    normalizer = json.dumps(json.loads(tokenizer_json.read_text("utf-8"))["normalizer"])
    return '"lowercase": true' in normalizer or '"Lowercase"' in normalizer


@pytest.mark.parametrize(("flag", "expected"), CASES)
@pytest.mark.parametrize("source", [FIXTURES / "tokenizers-0.23.3/vocab.txt", GLUON / "bert.json"])
def test_convert_overrides_the_guessed_case(source, flag, expected, cli, tmp_path):
    out = tmp_path / "tokenizer.json"
    assert "--no-lower" in cli("convert", source, out, "--to", "huggingface").stderr
    result = cli("convert", source, out, "--to", "huggingface", "--force", flag)
    assert "--no-lower" not in result.stderr
    assert lowers(out) == expected


@pytest.mark.parametrize(("flag", "expected"), CASES)
def test_migrate_overrides_the_guessed_case(flag, expected, cli, tmp_path):
    options = ["--to", "transformers", "--vocab", GLUON / "bert.json", "--heads", 4, flag]
    result = cli("migrate", GLUON / "bert.params", tmp_path / "out", *options)
    assert "--no-lower" not in result.stderr
    assert lowers(tmp_path / "out" / "tokenizer.json") == expected


def test_a_converted_field_keeps_the_stated_case(cli, tmp_path, monkeypatch):
    cli("convert", FIELD, tmp_path / "v.json", "--no-lower")
    assert vb.load(tmp_path / "v.json").tokenize("The") == ["The"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"The\n")))
    assert cli("encode", tmp_path / "v.json").stdout == "0\n"


@pytest.mark.parametrize(
    ("name", "line", "answer"), [("encode", "b c", "2 0"), ("decode", "2", "b")]
)
def test_a_stated_rule_holds_in_the_filters(name, line, answer, cli, tmp_path, monkeypatch):
    (tmp_path / "words.txt").write_text("a\nb\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((line).encode())))
    result = cli(name, tmp_path / "words.txt", "--prepend", "<unk>", "--unk-id", "0")
    assert result.stdout == f"{answer}\n"


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        (["inspect", "-"], "2 tokens"),
        (["convert", "-", "-", "--to", "list"], '"b"'),
        (["diff", "-", "words.txt"], "identical"),
    ],
)
def test_a_dash_is_stdin(words, fact, cli_process, tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    assert fact in cli_process(*words, input="a\nb\n", cwd=tmp_path).stdout


@pytest.mark.parametrize("command", ["convert {} out.json", "diff {} {}", "decode {}"])
def test_a_doubt_about_another_vocabulary_refuses_nothing(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"0\n")))
    (tmp_path / "two").write_text('{"itos": ["a", "b", "a"], "tag2id": {"O": 0, "B": 1}}')
    words = command.replace("{}", "two").split()
    assert cli(*words, "--name", "itos").returncode == 2
    assert cli(*words, "--name", "tag2id").returncode == 0
