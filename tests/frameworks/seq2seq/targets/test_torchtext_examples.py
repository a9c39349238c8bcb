"""The text of examples that the real torchtext makes."""

import pickle

import pytest
import torch
from torchtext import data

import vocabbridge as vb

ENVIRONMENTS = ["torchtext031", "torchtext060"]

ROWS = [("The cat sat", "pos"), ("é !", "neg")]


def texts(folder):
    return {path.stem: path.read_text("utf-8").splitlines() for path in folder.iterdir()}


@pytest.fixture
def examples():
    text = [
        ("text", data.Field(lower=True)),
        ("chars", data.NestedField(data.Field(tokenize=list))),
    ]
    fields = [tuple(zip(*text)), ("label", data.LabelField())]
    return [data.Example.fromlist(row, fields) for row in ROWS]


@pytest.mark.parametrize("save", [torch.save, pickle.dump])
def test_a_list_of_examples(examples, save, tmp_path):
    with open(tmp_path / "examples", "wb") as file:
        save(examples, file)
    vb.migrate(tmp_path / "examples", tmp_path / "out", to="text")
    assert texts(tmp_path / "out") == {
        "text": ["the cat sat", "é !"],
        "chars": ["The cat sat", "é !"],
        "label": ["pos", "neg"],
    }


def test_splits_side_by_side(examples, tmp_path):
    torch.save({"train": examples, "valid": examples[1:], "seed": 1}, tmp_path / "data.pt")
    vb.migrate(tmp_path / "data.pt", tmp_path / "out", to="text")
    found = texts(tmp_path / "out")
    assert (found["train.label"], found["valid.label"]) == (["pos", "neg"], ["neg"])
