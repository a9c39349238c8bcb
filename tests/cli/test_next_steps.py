"""`inspect` says what any file or folder is, and each command that it gives works as pasted."""

import json
import os
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.answers import short_name
from tests.interface.json_keys import Example
from tests.locations import FIXTURES
from tests.systems import IS_WINDOWS, posix_only, split_command

# Each of these must be quoted, and kept from being read as an option.
NAME = "-it's &(a)" if IS_WINDOWS else "-it's $(a)"
GLUON = FIXTURES / "gluonnlp-0.10.0" / "models"
RNN = "opennmt-0.4.1/rnn.pt"
SCRIPT = "import os\nprint(os.sep)\n"
NOTEBOOK = json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
CORPUS = "".join(f"the cat number {n} sat on the mat today .\n" for n in range(30))
ALL_FIXTURES = [
    path
    for path in sorted(FIXTURES.glob("*/*"))
    if path.suffix not in (".py", ".md") and path.name not in ("answers.json", "__pycache__")
]
LABELLED = "".join(
    f"{['good', 'bad'][n % 2]},{line}\n" for n, line in enumerate(CORPUS.splitlines())
)
RECORDS = "".join(json.dumps({"text": line, "tag": "a"}) + "\n" for line in CORPUS.splitlines())
SERVING = ["convert", "migrate onnx", "verify", "translate"]


def copied(fixture):
    return lambda: shutil.copy(FIXTURES / fixture, NAME + (FIXTURES / fixture).suffix)


def written(content, suffix=""):
    def write():
        with open(NAME + suffix, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return NAME + suffix

    return write


def migrated(fixture, target, **options):
    def write():
        vb.migrate(FIXTURES / fixture, NAME, to=target, **options)
        return NAME

    return write


def folder(*fixtures, pick=""):
    def write():
        os.mkdir(NAME)
        for fixture in fixtures:
            shutil.copy(FIXTURES / fixture, NAME)
        return os.path.join(NAME, pick)

    return write


def own_bytes():
    vb.save(vb.Vocab([b"\xff", "a"]), NAME + ".json")
    return NAME + ".json"


def shard():
    examples = [Example() for _ in CORPUS.splitlines()]
    for example, line in zip(examples, CORPUS.splitlines()):
        example.src = line.split()
    return written(pickle.dumps(examples))()


def shards_text():
    vb.migrate(shard(), "text", to="text")
    return "text"


VOCABULARIES = {
    "field": (copied("torchtext-0.6.0/field.pt"), "torchtext-field", ["convert"]),
    "two sides": (copied("opennmt-0.4.1/rnn.vocab.pt"), "opennmt-list", ["convert"]),
    "tokenizer.json": (copied("tokenizers-0.23.3/bpe.json"), "huggingface", ["convert"]),
    "pieces": (copied("sentencepiece-0.2.3/bpe.vocab"), "sentencepiece", ["convert"]),
    "word2vec": (copied("word-vectors/gensim.bin"), "word2vec", ["convert", "convert"]),
    "ids before pieces": (written("0 a\n1 Ġ\n2 Ġa\n3 b\n"), "4 tokens", ["convert"]),
    "bytes": (copied("vocabbridge-0.1.0/vocab.pkl"), "vocabbridge", ["convert"]),
    "bytes in our JSON": (own_bytes, "vocabbridge", ["convert"]),
    "project": (folder(RNN), "opennmt-list (folder)", ["convert", "inspect"]),
}
MODELS = {
    "opennmt": (copied(RNN), "rnn decoder", SERVING),
    "own model": (
        copied("torchtext-0.6.0/checkpoint.pt"),
        "checkpoint",
        ["convert", "migrate weights-only"],
    ),
    "bert": (copied(GLUON / "bert.params"), "BERT", ["migrate transformers", "check", "inspect"]),
    "mxnet": (copied(GLUON / "language_model.params"), "LSTM", ["migrate pytorch", "check"]),
    "shard": (shard, "dataset shard", ["migrate text"]),
    "to weights-only": (migrated(RNN, "weights-only"), "rnn decoder", SERVING),
    "to safetensors": (migrated(RNN, "safetensors"), "checkpoint", ["convert"]),
    "to opennmt-2": (migrated(RNN, "opennmt-2"), "rnn decoder", SERVING),
    "to opennmt-3": (migrated(RNN, "opennmt-3"), "rnn decoder", SERVING),
    "to eole": (migrated(RNN, "eole"), "made for      eole", ["convert", "check"]),
    "to pytorch": (migrated(GLUON / "bert.params", "pytorch"), "checkpoint", ["check", "inspect"]),
    "to transformers": (
        migrated(GLUON / "bert.params", "transformers", vocab=GLUON / "bert.json", heads=4),
        "made for      transformers",
        ["convert", "check"],
    ),
}
OTHERS = {
    "script": (written(SCRIPT, ".py"), "a Python script", ["run"]),
    "shebang": (written(f"#!/usr/bin/env python3\n{SCRIPT}"), "a Python script", ["run"]),
    "notebook": (written(NOTEBOOK, ".ipynb"), "a Jupyter notebook", ["run"]),
    "corpus": (written(CORPUS), "running text", ["build"]),
    "csv": (written(LABELLED, ".csv"), "running text", ["build", "build"]),
    "json lines": (written(RECORDS, ".jsonl"), "JSON Lines", ["build", "build"]),
    "json list": (
        written(json.dumps(list(map(json.loads, RECORDS.splitlines()))), ".json"),
        "records",
        ["build", "build"],
    ),
    "counts": (copied("torchtext-0.6.0/counts_only.pt"), "table of counts", ["build"]),
    "series": (copied("pandas-1.5.3/counts.pkl"), "table of counts", ["build"]),
    "glove": (copied("word-vectors/glove.txt"), "word vectors", ["convert"]),
    "codes": (written("#version: 0.2\nt h\nth e</w>\n"), "BPE merges", ["encode"]),
    "bare codes": (written("t h\r\nth e</w>\r\ni n\r\n"), "BPE merges", ["encode"]),
    "gpt-2 merges": (written("#version: 0.2\nĠ t\nh e\n"), "BPE merges", ["encode"]),
    "mxnet graph": (
        folder(
            GLUON / "export-symbol.json", GLUON / "export-0000.params", pick="export-symbol.json"
        ),
        "graph of an MXNet model",
        ["inspect"],
    ),
    "folder of weights": (folder(GLUON / "bert.params"), "it is a folder", ["inspect"]),
    "to text": (shards_text, "running text", ["inspect"]),
    "empty folder": (folder(), "it has none", []),
    "empty": (written(""), "the file is empty", []),
    "binary": (written(bytes(range(255, 0, -1))), "a binary file", []),
}
ALL = {**VOCABULARIES, **MODELS, **OTHERS}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def commands_in(result):
    lines = re.findall(r"(?m)^  vocabbridge (.*)", result.stdout + result.stderr)
    return [split_command(line.removesuffix(" < input.txt")) for line in lines]


def job_of(words):
    return f"migrate {words[words.index('--to') + 1]}" if words[0] == "migrate" else words[0]


@pytest.mark.parametrize("kind", ALL)
def test_says_what_it_is_and_what_to_do(kind, cli):
    make, fact, jobs = ALL[kind]
    result = cli("inspect", "--", make())
    assert result.returncode == (2 if kind in OTHERS else 0)
    assert fact in (result.stderr if kind in OTHERS else result.stdout)
    commands = commands_in(result)
    assert list(map(job_of, commands)) == jobs
    for words in commands:
        # The rest need an extra, a process of their own, or this very model's vocabulary.
        if job_of(words) not in (*SERVING[1:], "run", "encode") and kind != "mxnet":
            known = {"VOCABULARY": GLUON / "bert.json", "N": 4}
            words += ["--force"] * (words[0] == "build")
            outcome = cli(*(known.get(word, word) for word in words))
            assert outcome.returncode == (2 if kind == "to text" else 0), (words, outcome.stderr)


def test_a_script_is_run_by_its_command(cli, cli_process):
    (words,) = commands_in(cli("inspect", "--", written(SCRIPT, ".py")()))
    assert cli_process(*words).stdout == f"{os.sep}\n"


def test_a_stated_format_overrules_the_name(cli):
    assert "2 tokens" in cli("inspect", "--from=lines", "--", written("a\nb\n", ".py")()).stdout


def test_the_output_is_never_a_file_that_exists(cli):
    source = copied("torchtext-0.6.0/field.pt")()
    for _ in range(3):
        (words,) = commands_in(cli("inspect", "--", source))
        assert cli(*words).returncode == 0
    assert len(os.listdir()) == 4


def test_the_encoding_goes_into_every_command(cli):
    commands = commands_in(cli("inspect", FIXTURES / RNN, "--encoding", "latin-1"))
    assert [words[-1] for words in commands] == ["--encoding=latin-1"] * len(SERVING)


def suggested_conversions(cli, path, *flags):
    result = cli("inspect", path, *flags)
    assert result.returncode == 0, result.stderr
    return [words for words in commands_in(result) if words[0] in ("convert", "formats")]


@pytest.mark.parametrize("path", ALL_FIXTURES, ids=short_name)
def test_no_command_for_a_fixture_warns_or_is_refused(path, cli):
    result = cli("inspect", path)
    commands = commands_in(result)
    assert commands or result.returncode == 2
    for words in commands:
        if words[0] in ("convert", "migrate", "build") and "VOCABULARY" not in words:
            outcome = cli(*words)
            # Where the old output depended on its batch, no target can be without a warning.
            warnings = re.findall("warning: .*", outcome.stderr)
            assert (outcome.returncode, warnings) == (0, []), outcome.stderr


def test_a_file_of_word_vectors_keeps_them(cli):
    source = FIXTURES / "word-vectors" / "gensim.bin"
    words, _ = suggested_conversions(cli, source)
    assert cli(*words).returncode == 0
    assert vb.load(words[2]).vectors.tolist() == vb.load_vectors(source).vectors.tolist()


REPEATS = ["a", "b", "a", "c"]
WEIGHTS = numpy.array([b"a", b"c"], object)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (REPEATS, [[2, 3], [0, 3]]),
        ([WEIGHTS], [[2, 3], [1, 2]]),
        ({"a": 3, "b": 1, "c": 2}, [[3, 2]]),
        ({"itos": REPEATS, "tag2id": {"c": 0, "a": 1}}, [[2, 3], [0, 3], [1, 0]]),
    ],
)
def test_each_reading_of_a_doubtful_file_has_its_command(content, ids, cli):
    path = written(pickle.dumps(content))()
    with pytest.raises(vb.VocabError):
        vb.load_all(path)
    found = []
    for words in suggested_conversions(cli, f"./{path}"):
        result = cli(*words, "--force")
        assert (result.returncode, "warning:" in result.stderr) == (0, False)
        found.append(vb.load(words[2]).encode(["a", "c"]))
    assert found == ids


def test_a_tokenizer_is_not_sent_to_hugging_faces_name(cli):
    shutil.copy(FIXTURES / "torchtext-0.6.0" / "field.pt", "tokenizer.pt")
    (words,) = suggested_conversions(cli, "tokenizer.pt")
    assert cli(*words).returncode == 0


@posix_only("bash, and no such names")
@pytest.mark.parametrize("name", ["\u0645\u06cc\u200c\u0631\xa01", "a\nb\x1b'", "\udcff"])
def test_a_command_names_the_file_whatever_its_name(name, cli):
    Path(name).write_text("the\ncat\n")
    command = cli("inspect", name).stdout.splitlines()[-1]
    echoed = subprocess.check_output(["bash", "-c", f'vocabbridge() {{ cat "$2"; }}; {command}'])
    assert echoed == b"the\ncat\n"


def test_each_reading_in_a_folder_has_a_command_that_is_quiet(cli):
    os.mkdir("run")
    Path("run/vocab.txt").write_text("the 900\ncat 40\nsat 40\non 3\n")
    Path("run/labels.json").write_text(json.dumps(REPEATS))
    commands = suggested_conversions(cli, "run")
    assert {words[3] for words in commands} == {"--name=vocab", "--name=labels"}
    for words in commands:
        result = cli(*words)
        assert (result.returncode, "warning:" in result.stderr) == (0, False), result.stderr


def test_a_reading_takes_the_place_of_the_flag_that_it_narrows(cli, tmp_path):
    (tmp_path / "vocab").write_text("the 9\n0800\xa0555 7\ncat 3\n", "utf-8")
    for flags in ([], ["--from", "pointer-generator"]):
        output = cli("inspect", tmp_path / "vocab", *flags).stdout
        commands = re.findall("vocabbridge convert .*pointer-generator-py.*", output)
        assert [command.count("--from") for command in commands] == [1, 1]


def test_a_vocabulary_with_none_among_its_tokens_is_described(cli):
    result = cli("inspect", FIXTURES / "gluonnlp-0.10.0" / "mxnet_none_unknown.pkl")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_projects_largest_files_include_the_weights_in_a_subfolder(cli, tmp_path):
    sizes = {f"script{index}.py": 10 for index in range(9)}
    sizes.update({"saved/best.pt": 100, ".git/pack": 900, "env/pyvenv.cfg": 1, "env/lib/big": 900})
    for name, size in sizes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"\xff" * size)
    result = cli("inspect", tmp_path)
    command = (result.stdout + result.stderr).split("vocabbridge inspect ")[1]
    assert command.index("best.pt") < command.index("script0.py")
    assert "pack" not in command
    assert "big" not in command
