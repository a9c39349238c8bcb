"""OpenNMT-py trains and translates with the vocabularies that we write."""

import io
import json
import lzma
from functools import partial
from pathlib import Path

import onmt
import pytest
import torch
from onmt.bin import train, translate

import vocabbridge as vb
from fixtures.asking import ask_classic, ask_opennmt_fields
from tests.answers import recorded, short_name
from tests.locations import FIXTURES

ENVIRONMENTS = ["onmt120", "onmt230", "onmt351"]

MAJOR = int(onmt.__version__[0])
FOLDER = FIXTURES / f"opennmt-{onmt.__version__}"
FORMAT = "opennmt-3" if MAJOR == 3 else "opennmt-fields"
MODELS = ["rnn"] if MAJOR == 3 else ["rnn", "features", "shared", "copy"]
INPUTS = {"features": "feats.src", "copy": "copy.src"}

with_fields = pytest.mark.env("onmt120", "onmt230")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def converted(source, *formats):
    """What OpenNMT-py loads after `source` has been written in each format in turn."""
    for format in formats:
        vb.save(vb.load_all(source), f"{format}.pt", format=format)
        source = f"{format}.pt"
    return torch.load(source)


def write_lines(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def source_options(model, feature):
    """Write `src`. Version 2 takes each feature from a file of its own."""
    text = (FIXTURES / "opennmt-inputs" / INPUTS.get(model, "plain.src")).read_text("utf-8")
    sentences = [[word.split("￨") for word in line.split()] for line in text.splitlines()]
    write_lines("tgt", (" ".join(word[0] for word in words) for words in sentences))
    if model != "features" or MAJOR == 1:
        write_lines("src", text.splitlines())
        return None
    write_lines("src", Path("tgt").read_text("utf-8").splitlines())
    write_lines("feat", (" ".join(word[1] for word in words) for words in sentences))
    return {feature: "feat"}


def translated(checkpoint, features):
    words = f"-model {checkpoint} -src src -output out -beam_size 1 -max_length 20".split()
    words += ["-src_feats", json.dumps(features)] if features else []
    translate.translate(translate._get_parser().parse_args(words))
    return Path("out").read_text("utf-8")


def with_our_vocabulary(model, *formats):
    """Write `model.pt`, a trained checkpoint whose vocabulary is replaced, and its inputs."""
    source = FOLDER / "models" / f"{model}.pt.xz"
    checkpoint = torch.load(io.BytesIO(lzma.decompress(source.read_bytes())))
    ours = checkpoint["vocab"] = converted(source, *formats)
    torch.save(checkpoint, "model.pt")
    return source_options(model, ours["src"].fields[-1][0] if MAJOR == 2 else None)


def as_first_translated(model):
    return (FOLDER / "models" / f"{model}.beam1.txt").read_text("utf-8")


@pytest.mark.parametrize("model", MODELS)
def test_translates_as_with_its_own_vocabulary(model):
    features = with_our_vocabulary(model, FORMAT)
    assert translated("model.pt", features) == as_first_translated(model)


@with_fields
@pytest.mark.parametrize("model", MODELS)
def test_translates_with_fields_made_from_an_old_style_list(model):
    features = with_our_vocabulary(model, "opennmt-list", FORMAT)
    assert translated("model.pt", features) == as_first_translated(model)


@pytest.mark.env("onmt120")
@pytest.mark.parametrize("model", MODELS)
def test_translates_with_an_old_style_list(model):
    features = with_our_vocabulary(model, "opennmt-list")
    assert translated("model.pt", features) == as_first_translated(model)


def data_options(features, copy):
    if MAJOR == 1:
        from onmt.bin import preprocess

        words = f"-train_src src -train_tgt tgt -save_data data -src_vocab {FORMAT}.pt".split()
        preprocess.preprocess(preprocess._get_parser().parse_args(words + ["-dynamic_dict"] * copy))
        return ["-data", "data"]
    corpus = {"path_src": "src", "path_tgt": "tgt"}
    # The vocabulary files must exist, but the checkpoint's Fields are the ones that are used.
    options = ["-src_vocab", "src", "-tgt_vocab", "tgt", "-bucket_size", "64"]
    if features:
        corpus |= {"src_feats": features, "transforms": ["filterfeats", "inferfeats"]}
        options += ["-src_feats_vocab", json.dumps(features)]
    return [*options, "-data", json.dumps({"corpus_1": corpus})]


@with_fields
@pytest.mark.parametrize("model", MODELS)
def test_trains_on_and_translates(model):
    features = with_our_vocabulary(model, FORMAT)
    words = "-train_from model.pt -save_model more -reset_optim all -train_steps 3 -batch_size 8"
    words += " -copy_attn" * (model == "copy")
    train.train(
        train._get_parser().parse_args(words.split() + data_options(features, model == "copy"))
    )

    before, after = torch.load("model.pt"), torch.load("more_step_3.pt")
    assert any(not torch.equal(after["model"][key], old) for key, old in before["model"].items())
    assert ask_opennmt_fields(after["vocab"]) == ask_opennmt_fields(before["vocab"])
    lines = translated("more_step_3.pt", features).splitlines()
    assert len(lines) == len(as_first_translated(model).splitlines())


def described(value):
    """A dict of Fields as plain data, down to each one's settings and functions."""
    if isinstance(value, dict):
        return {key: described(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [described(item) for item in value]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if hasattr(value, "stoi"):
        return ask_classic(value)
    if hasattr(value, "preprocess"):
        return [type(value), described(vars(value))]
    return value


@pytest.mark.env("onmt230")
@pytest.mark.parametrize("path", recorded("opennmt-2.3.0"), ids=short_name)
def test_our_fields_are_set_up_as_its_own(path):
    own, ours = described(torch.load(path)), described(converted(path, FORMAT))
    assert {name: ours.get(name) for name in own} == own


@with_fields
@pytest.mark.parametrize("name", ["0.4.1/feats_shared", "0.4.1/copy", "0.7.0/feats"])
def test_an_old_style_list_converts_to_fields_and_back(name):
    source = FIXTURES / f"opennmt-{name}.vocab.pt"
    original, back = torch.load(source), converted(source, FORMAT, "opennmt-list")
    assert described(back) == described(original)
    shared = dict(original)["src"] is dict(original)["tgt"]
    fields = torch.load(f"{FORMAT}.pt")
    assert (fields["src"].base_field.vocab is fields["tgt"].base_field.vocab) == shared
    assert (dict(back)["src"] is dict(back)["tgt"]) == shared
