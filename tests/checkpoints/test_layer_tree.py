"""`inspect --layers`, and the layers' settings in a safetensors file. Neither needs torch."""

import json

import pytest
import safetensors

import vocabbridge as vb
from tests.checkpoints.toys import save, table, tables, words
from tests.locations import FIXTURES
from vocabbridge.containers.pickles.records import instance

FOLDERS = sorted(FIXTURES.glob("torch-*"))


def layers_of(cli, path):
    report = json.loads(cli("inspect", path, "--layers", "--json").stdout)
    return {layer["name"]: layer for layer in report["layers"]}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_whole_model_shows_what_its_constructor_was_given(cli, folder):
    shown = cli("inspect", folder / "recurrent.pt", "--layers").stdout
    for line in [
        "\n  own_models.Recurrent\n    window = 4711\n",
        "\n    embedding: nn.Embedding(num_embeddings=10, embedding_dim=4, padding_idx=1,",
        "num_layers=2, bias=True, batch_first=True, dropout=0.25, bidirectional=True",
        "nonlinearity='relu')\n    cells: nn.ModuleList()\n      0: nn.GRUCell(",
    ]:
        assert line in shown
    has_source = "\n      def forward(self, ids):\n" in shown
    assert has_source == (folder.name != "torch-1.11.0")


def test_arguments_that_lie_in_a_layers_parts(cli):
    layers = layers_of(cli, FIXTURES / "torch-1.4.0/attentive.pt")
    assert layers["encoder.layers.1"]["arguments"] == {
        "d_model": 4,
        "nhead": 2,
        "dim_feedforward": 6,
        "dropout": 0.1,
        "activation": "<torch.nn.functional.gelu>",
        "layer_norm_eps": 1e-5,
        "bias": True,
    }
    assert layers["attention"]["arguments"]["add_bias_kv"] is True


@pytest.mark.parametrize("name", ["recurrent", "convolutional", "attentive", "bags"])
def test_what_a_state_dict_shows_agrees_with_the_whole_model(cli, tmp_path, name):
    whole = FIXTURES / f"torch-1.11.0/{name}.pt"
    vb.migrate(whole, tmp_path / "state", to="safetensors")
    stored = layers_of(cli, whole)
    inferred = {
        n: layer for n, layer in layers_of(cli, tmp_path / "state").items() if layer["class"]
    }
    assert inferred
    for key, layer in inferred.items():
        true = stored[key]["arguments"]
        assert layer["class"][3:] in stored[key]["class"]
        if true.get("groups", 1) == 1:
            assert all(true[name] in (value, [value]) for name, value in layer["arguments"].items())
    assert name != "recurrent" or {"embedding", "lstm", "gru", "rnn", "cells.0"} <= inferred.keys()


def test_a_projected_lstm_and_a_matrix_that_proves_nothing(cli, tmp_path):
    shapes = {"r.weight_ih_l0": (20, 7), "r.weight_hh_l0": (20, 2), "r.weight_hr_l0": (2, 5)}
    layers = layers_of(
        cli, save(tmp_path / "model", {"state": tables({**shapes, "a.weight": (3, 4)})})
    )
    assert layers["state.r"]["class"] == "nn.LSTM"
    assert [layers["state.r"]["arguments"][key] for key in ("hidden_size", "proj_size")] == [5, 2]
    assert (layers["state.a"]["class"], layers["state.a"]["tensors"]) == (None, {"weight": [3, 4]})


def module(**attributes):
    registries = {"_parameters": {"weight": table(9, 2)}, "_buffers": {}, "_modules": {}}
    return instance("__main__.Net", {**registries, **attributes})


def test_safetensors_keeps_the_settings_and_no_training_text_or_folder(tmp_path):
    options = instance("argparse.Namespace", {"hidden": 4711, "train": "/home/someone/train.txt"})
    counts = {"secret": 1, "w0": 9}
    model = module(args=options, itos=words(9), word2count=counts, rare_words=["secret"])
    vb.migrate(save(tmp_path / "model", model), tmp_path / "out", to="safetensors")
    metadata = safetensors.safe_open(tmp_path / "out", "numpy").metadata()
    (layer,) = json.loads(metadata["layers"])
    assert layer["attributes"]["args"] == {"hidden": 4711, "train": "train.txt"}
    assert "secret" not in str(metadata)


def test_a_files_text_stays_text(cli, tmp_path):
    model = module(**{"\x1b[2J": "\x1b[2J"})
    model.state["_modules"] = {"\x1b[2J": module()}
    assert "\x1b" not in cli("inspect", save(tmp_path / "model", model), "--layers").stdout


def test_a_configs_placeholders_are_no_vocabulary(tmp_path):
    def config(*labels):
        ids = {label: index for index, label in enumerate(labels)}
        return instance(
            "transformers.BertConfig", {"label2id": ids, "id2label": dict(enumerate(ids))}
        )

    with pytest.raises(vb.OnlyWeightsError):
        vb.load(save(tmp_path / "model", module(config=config("LABEL_0", "LABEL_1"))))
    assert list(vb.load(save(tmp_path / "named", module(config=config("no", "yes"))))) == [
        "no",
        "yes",
    ]
