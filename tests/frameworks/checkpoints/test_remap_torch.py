"""A remapped torch model gives its old scores for its old words."""

import random

import pytest
import safetensors.torch
import torch

import vocabbridge as vb
from tests.frameworks.checkpoints.torch_models import (
    LAYOUTS,
    LanguageModel,
    load_safely,
    load_trusted,
)

ENVIRONMENTS = ["torch", "torchtext0112"]

OLD = ["<unk>", "<pad>", *(f"old{index}" for index in range(21))]
NEW = random.Random(0).sample([*OLD, *(f"new{index}" for index in range(6))], 29)
PLACES = [NEW.index(word) for word in OLD]
SENTENCE = OLD[::-2]


def ids(words):
    return torch.tensor([words.index(word) for word in SENTENCE])


def assert_same_scores(old_model, new_model):
    expected = old_model.eval()(ids(OLD))
    torch.testing.assert_close(new_model.eval()(ids(NEW))[:, PLACES], expected)


def loaded_into_a_new_model(state, **options):
    model = LanguageModel(len(NEW), **options)
    model.load_state_dict(state)
    return model


def step(model, optimiser, words):
    """One update in which the new words play no part, so both models must take the same one."""
    optimiser.zero_grad()
    model(ids(words))[:, [words.index(word) for word in OLD]].square().sum().backward()
    optimiser.step()


@pytest.fixture
def remapped(tmp_path):
    def remap(content, saving=None, **options):
        torch.save(content, tmp_path / "in.pt", **(saving or {}))
        notes = vb.remap(tmp_path / "in.pt", tmp_path / "out.pt", vb.Vocab(NEW), **options)
        return load_trusted(tmp_path / "out.pt"), {note.code for note in notes}

    return remap


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_state_dict_beside_its_vocabulary(remapped, layout, tied):
    model = LanguageModel(len(OLD), tied=tied)
    loaded, _ = remapped({"model": model.state_dict(), "vocab": OLD}, LAYOUTS[layout])
    state = loaded["model"]
    assert loaded["vocab"] == NEW
    assert_same_scores(model, loaded_into_a_new_model(state, tied=tied))
    assert (state["fc.weight"].data_ptr() == state["encoder.weight"].data_ptr()) == tied
    torch.testing.assert_close(state["fc.bias"][NEW.index("new0")], model.fc.bias.mean().detach())


def test_a_pickled_module_that_holds_its_tokens(remapped):
    model = LanguageModel(len(OLD), tied=True, padding=1)
    model.itos, model.stoi = OLD, {word: index for index, word in enumerate(OLD)}
    loaded, _ = remapped(model)
    assert loaded.itos == list(loaded.stoi) == NEW
    assert_same_scores(model, loaded)
    assert loaded.fc.weight is loaded.encoder.weight
    assert loaded.fc.weight.requires_grad
    assert (loaded.encoder.num_embeddings, loaded.fc.out_features) == (len(NEW), len(NEW))
    assert loaded.encoder.padding_idx == NEW.index("<pad>")


@pytest.mark.parametrize("pickled", [False, True])
def test_training_goes_on_as_it_would_have(remapped, pickled):
    model = LanguageModel(len(OLD)).eval()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    step(model, optimiser, OLD)
    content = [model, optimiser] if pickled else [model.state_dict(), optimiser.state_dict()]
    (new_model, new_optimiser), codes = remapped(content, old=vb.Vocab(OLD))
    if not pickled:
        new_model, state = loaded_into_a_new_model(new_model).eval(), new_optimiser
        new_optimiser = torch.optim.Adam(new_model.parameters())
        new_optimiser.load_state_dict(state)
    step(model, optimiser, OLD)
    step(new_model, new_optimiser, NEW)
    assert_same_scores(model, new_model)
    assert "remapped-optimizer" in codes


def test_state_that_could_be_another_parameters_is_dropped(remapped):
    def twins(tokens):
        tables = {"words": torch.nn.Embedding(tokens, 4), "tags": torch.nn.Embedding(len(OLD), 4)}
        model = torch.nn.ModuleDict(tables)
        return model, torch.optim.Adam(model.parameters())

    def train(model, optimiser):
        sum(parameter.sum() for parameter in model.parameters()).backward()
        optimiser.step()

    model, optimiser = twins(len(OLD))
    train(model, optimiser)
    content = {"model": model.state_dict(), "optimizer": optimiser.state_dict()}
    loaded, codes = remapped(content, old=vb.Vocab(OLD), tensors=["words.weight"])
    assert "dropped-optimizer" in codes
    model, optimiser = twins(len(NEW))
    model.load_state_dict(loaded["model"])
    optimiser.load_state_dict(loaded["optimizer"])
    train(model, optimiser)


def test_the_mean_of_bfloat16_rows(remapped):
    table = torch.randn(len(OLD), 500).bfloat16()
    loaded, _ = remapped({"embedding.weight": table}, old=vb.Vocab(OLD))
    assert torch.equal(loaded["embedding.weight"][PLACES], table)
    mean = table.double().mean(0).float().bfloat16()
    assert torch.equal(loaded["embedding.weight"][NEW.index("new0")], mean)


def test_a_quantised_table_is_refused(remapped):
    table = torch.quantize_per_tensor(torch.rand(len(OLD), 4), 0.1, 0, torch.qint8)
    with pytest.raises(vb.VocabError, match="quantised"):
        remapped({"embedding.weight": table}, old=vb.Vocab(OLD))


def test_an_adaptive_softmax_is_refused(remapped):
    model = LanguageModel(len(OLD))
    model.fc = torch.nn.AdaptiveLogSoftmaxWithLoss(6, len(OLD), [5])
    with pytest.raises(vb.VocabError, match="adaptive softmax"):
        remapped(model.state_dict(), old=vb.Vocab(OLD))


@pytest.mark.env("torch")
@pytest.mark.parametrize(
    ("target", "load"),
    [
        ("weights-only", lambda path: load_safely(path)["model"]),
        ("safetensors", safetensors.torch.load_file),
    ],
)
def test_a_migrated_model(tmp_path, target, load):
    model = LanguageModel(len(OLD), tied=True)
    torch.save({"model": model, "vocab": {w: i for i, w in enumerate(OLD)}}, tmp_path / "in.pt")
    vb.migrate(tmp_path / "in.pt", tmp_path / "migrated", to=target)
    vb.remap(tmp_path / "migrated", tmp_path / "out", vb.Vocab(NEW))
    state = load(tmp_path / "out")
    assert torch.equal(state["fc.weight"], state["encoder.weight"])
    assert_same_scores(model, loaded_into_a_new_model(state, tied=True))
    assert list(vb.load(tmp_path / "out")) == NEW
