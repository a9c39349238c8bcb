"""torchtext loads a remapped checkpoint, and its own vocabulary then leads to the old scores."""

import random
from collections import Counter

import pytest
import torch
import torchtext

import vocabbridge as vb
from tests.frameworks.checkpoints.torch_models import LAYOUTS, LanguageModel, load_trusted

ENVIRONMENTS = ["torchtext031", "torchtext060", "torchtext0112", "torchtext0120"]

CLASSIC = ("torchtext031", "torchtext060", "torchtext0112")
COMPILED = ("torchtext0112", "torchtext0120")
WORDS = [f"word{index}" for index in range(20)]
SENTENCE = [*WORDS[::3], "never seen"]


def classic():
    return getattr(torchtext, "legacy", torchtext)


def shuffled(tokens):
    return random.Random(1).sample([*tokens, "quokka", "numbat"], len(tokens) + 2)


@pytest.fixture(params=LAYOUTS.values(), ids=LAYOUTS)
def remapped(request, tmp_path):
    def remap(content, new):
        torch.save(content, tmp_path / "in.pt", **request.param)
        vb.remap(tmp_path / "in.pt", tmp_path / "out.pt", new)
        return load_trusted(tmp_path / "out.pt")

    return remap


def scores(model, lookup):
    ids = [lookup[word] for word in SENTENCE]
    return model.eval()(torch.tensor(ids))[:, [lookup[word] for word in WORDS]]


@pytest.mark.env(*CLASSIC)
def test_a_classic_vocab_whose_vectors_are_the_embedding(remapped):
    vocab = classic().vocab.Vocab(Counter(WORDS), specials=["<unk>", "<pad>"])
    model, tokens = LanguageModel(len(vocab)), shuffled(vocab.itos)
    vocab.vectors = model.encoder.weight.data
    expected = scores(model, vocab.stoi)
    loaded = remapped({"model": model, "vocab": vocab}, vb.Vocab(tokens))
    new = loaded["vocab"]
    assert (type(new), new.itos, new.freqs) == (type(vocab), tokens, vocab.freqs)
    assert new.vectors.data_ptr() == loaded["model"].encoder.weight.data_ptr()
    torch.testing.assert_close(scores(loaded["model"], new.stoi), expected)


@pytest.mark.env("torchtext060", "torchtext0112")
def test_a_field_pads_with_its_renamed_token(remapped):
    field = classic().data.Field(eos_token="<eos>")
    field.build_vocab([WORDS])
    model = LanguageModel(len(field.vocab))
    tokens = shuffled(["[PAD]" if token == "<pad>" else token for token in field.vocab.itos])
    new = vb.Vocab(tokens, specials={"pad": "[PAD]"})
    loaded = remapped({"model": model, "TEXT": field}, new)
    batch = [SENTENCE, WORDS[:2]]
    embedded = loaded["model"].encoder(loaded["TEXT"].process(batch))
    assert torch.equal(embedded, model.encoder(field.process(batch)))


@pytest.mark.env(*COMPILED)
@pytest.mark.parametrize("inside", [False, True])
def test_a_compiled_vocab(remapped, inside):
    vocab = torchtext.vocab.build_vocab_from_iterator([WORDS], specials=["<unk>", "<pad>"])
    vocab.set_default_index(0)
    model, tokens = LanguageModel(len(vocab)), shuffled(vocab.get_itos())
    if inside:
        model.vocab = vocab
    loaded = remapped({"model": model, "vocab": vocab}, vb.Vocab(tokens))
    assert loaded["vocab"].get_itos() == tokens
    torch.testing.assert_close(scores(loaded["model"], loaded["vocab"]), scores(model, vocab))
