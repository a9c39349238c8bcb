"""The text of shards that the real `onmt_preprocess` writes."""

import json
import random
import shlex
import subprocess
import sys

import pytest
import torch

import vocabbridge as vb

ENVIRONMENTS = ["onmt120"]

WORDS = ["the", "é", "中文", '"', "<b>", "1,000", "cat"]
TOO_LONG = 3


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The folder, and the lines of each field."""
    folder, choose = tmp_path_factory.mktemp("shards"), random.Random(0)
    sentences = [choose.choices(WORDS, k=60 if n == TOO_LONG else 1 + n % 5) for n in range(20)]
    lines = {
        "src": [" ".join(words) for words in sentences],
        "src_feat_0": [" ".join(str(len(word)) for word in words) for words in sentences],
        "tgt": [" ".join(reversed(words)) for words in sentences],
        "align": [f"0-{len(words) - 1}" for words in sentences],
    }
    featured = [" ".join(f"{word}￨{len(word)}" for word in words) for words in sentences]
    for name, content in {**lines, "src": featured}.items():
        (folder / name).write_text("\n".join(content) + "\n", "utf-8")
    flags = "-train_src src -train_tgt tgt -train_align align -save_data demo -dynamic_dict"
    command = [sys.executable, "-m", "onmt.bin.preprocess", *flags.split(), "-shard_size", "12"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder, lines


def texts(folder):
    return {path.stem: path.read_text("utf-8").splitlines() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("shard", "kept"), [(0, [n for n in range(12) if n != TOO_LONG]), (1, range(12, 20))]
)
def test_each_field_comes_back(prepared, shard, kept, tmp_path):
    folder, lines = prepared
    notes = vb.migrate(folder / f"demo.train.{shard}.pt", tmp_path / "out", to="text")
    assert texts(tmp_path / "out") == {name: [own[n] for n in kept] for name, own in lines.items()}
    assert ("lines-filtered" in [note.code for note in notes]) == (shard == 0)
    assert {note.level for note in notes} == {"info"}


def test_shuffled_examples_get_their_order_back(prepared, tmp_path):
    folder, lines = prepared
    dataset = torch.load(folder / "demo.train.1.pt")
    random.Random(0).shuffle(dataset.examples)
    dataset.save(tmp_path / "shuffled.pt")
    vb.migrate(tmp_path / "shuffled.pt", tmp_path / "out", to="text")
    assert texts(tmp_path / "out")["tgt"] == lines["tgt"][12:]


def test_inspect_suggests_a_command_that_works(prepared, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shard = prepared[0] / "demo.train.1.pt"
    with pytest.raises(vb.VocabError, match="dataset shard"):
        vb.load_all(shard)
    report = json.loads(cli("inspect", shard, "--json").stdout)
    assert (report["checkpoint"]["examples"], report["vocabs"]) == (8, {})
    assert cli(*shlex.split(report["command"])[1:]).returncode == 0
    assert texts(tmp_path / "demo.train.1-text")["src"] == prepared[1]["src"][12:]


class Dict:
    """As the OpenNMT-py of early 2017 had it. That is on no index."""

    def __init__(self, tokens):
        self.idxToLabel = dict(enumerate(tokens))
        self.labelToIdx = {token: index for index, token in enumerate(tokens)}


def test_sentences_that_were_stored_as_ids(tmp_path):
    words = Dict(["<blank>", "<unk>", "<s>", "</s>", "a", "b"])
    train = {"src": [torch.tensor([4, 1])], "tgt": [torch.tensor([2, 5, 3])]}
    torch.save({"dicts": {"src": words, "tgt": words}, "train": train}, tmp_path / "train.pt")
    notes = vb.migrate(tmp_path / "train.pt", tmp_path / "out", to="text")
    assert texts(tmp_path / "out") == {"train.src": ["a <unk>"], "train.tgt": ["b"]}
    assert "order-lost" in [note.code for note in notes]
