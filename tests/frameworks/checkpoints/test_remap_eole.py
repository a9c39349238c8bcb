"""The real eole trains a model, and trains on from the folder that `remap` makes of it."""

import json
from pathlib import Path

import pytest
import torch
from eole.bin.run.train import train
from eole.config.run import TrainConfig
from safetensors.torch import load_file

import vocabbridge as vb

ENVIRONMENTS = ["eole"]

WORDS = [f"w{index}" for index in range(12)]


def trained(path, steps, is_shared, **training):
    lines = [" ".join(WORDS[start : start + 4]) + "\n" for start in range(9)]
    for side, change in [("src", str.lower), ("tgt", str.lower if is_shared else str.upper)]:
        Path(f"train.{side}").write_text(change("".join(lines)))
        Path(f"{side}.vocab").write_text(change("".join(f"{word}\t1\n" for word in WORDS)))
    config = TrainConfig(
        seed=1,
        src_vocab="src.vocab",
        tgt_vocab="tgt.vocab",
        share_vocab=is_shared,
        data={"corpus_1": {"path_src": "train.src", "path_tgt": "train.tgt"}},
        # Both vocabularies and every layer have the size 16, so no shape tells which is which.
        model={
            "architecture": "transformer",
            "layers": 1,
            "heads": 2,
            "hidden_size": 16,
            "transformer_ff": 16,
            "embeddings": {"word_vec_size": 16},
            "share_embeddings": is_shared,
            "share_decoder_embeddings": is_shared,
        },
        training={
            "model_path": path,
            "train_steps": steps,
            "optim": "adam",
            "learning_rate": 0.01,
            "batch_size": 9,
            "bucket_size": 9,
            "num_workers": 0,
            "dropout": [0.0],
            "attention_dropout": [0.0],
            "compute_dtype": "fp32",
            **training,
        },
    )
    train(config)
    return load_file(f"{path}/model.00.safetensors")


@pytest.fixture(params=[False, True], ids=["separate", "shared"])
def is_shared(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained("model", 3, request.param)
    return request.param


def test_training_goes_on_as_if_the_words_had_not_moved(is_shared):
    old = vb.load("model/vocab.json", "tgt")
    new = vb.Vocab([*old.tokens[:4], *reversed(old.tokens[4:])], unk_id=0)
    notes = vb.remap("model", "reversed", new, name="tgt")
    assert [note for note in notes if note.level == "warning"] == []

    expected = trained("unmoved", 5, is_shared, train_from="model")
    found = trained("resumed", 5, is_shared, train_from="reversed")
    moved = ("tgt_emb", "generator", *(["src_emb"] if is_shared else []))
    for name, weight in expected.items():
        rows = new.encode(old) if name.startswith(moved) and ".pe." not in name else slice(None)
        torch.testing.assert_close(found[name][rows], weight, atol=1e-5, rtol=0)


def test_training_goes_on_with_more_words(is_shared):
    new = vb.load("model/vocab.json", "tgt").extended(["okapi", "quokka", "numbat"])
    vb.remap("model", "larger", new, name="tgt")
    weights = trained("resumed", 5, is_shared, train_from="larger")
    assert len(weights["generator.bias"]) == 19
    assert json.loads(Path("resumed/vocab.json").read_text())["tgt"] == list(new)
    state = torch.load("resumed/optimizer.pt")["optimizer"]["state"]
    assert {int(each["step"]) for each in state.values()} == {5}
