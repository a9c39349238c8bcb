"""Home-made vocabularies come out of `remap` as their own classes would have built them."""

import random
from collections import Counter, OrderedDict, defaultdict

import numpy
import pytest
import torch

import vocabbridge as vb
from tests.frameworks.checkpoints.torch_models import LanguageModel, load_safely, load_trusted

ENVIRONMENTS = ["torch"]

OLD = ["<unk>", "<pad>", *(f"old{index}" for index in range(21))]
NEW = random.Random(0).sample([*OLD, "new0", "new1"], 25)


def ids(words):
    return {word: index for index, word in enumerate(words)}


def count(word):
    return 100 + OLD.index(word) if word in OLD else 0


class Words(list):
    pass


class Lexicon:
    def __init__(self, words):
        self.word2idx, self.idx2word = ids(words), dict(enumerate(words))
        self.words = tuple(words)
        self.idx = self.n_words = len(words)
        self.unk_idx, self.PAD_ID = words.index("<unk>"), words.index("<pad>")
        self.pad_length, self.hidden_size = 1, len(OLD)
        self.counts = [count(word) for word in words]
        self.counter = Counter({i: count(word) for i, word in enumerate(words) if word in OLD})

    def __eq__(self, other):
        return vars(self) == vars(other)


LAYOUTS = {
    "class": lambda words: {"vocab": Lexicon(words)},
    "dict": lambda words: {"vocab": OrderedDict(ids(words))},
    "tuple": lambda words: {"vocab": tuple(words)},
    "subclass": lambda words: {"itos": Words(words)},
    "pairs": lambda words: {"vocab": list(ids(words).items())},
    "text ids": lambda words: {"id2word": {str(i): word for i, word in enumerate(words)}},
    "strings": lambda words: {"itos": numpy.array(words), "stoi": ids(words)},
    "objects": lambda words: {"itos": numpy.array(words, object)},
    "ids beside": lambda words: {
        "stoi": ids(words),
        "unk_id": words.index("<unk>"),
        "pad_idx": words.index("<pad>"),
        "num_words": len(words),
        "size": len(OLD),
    },
    "twice": lambda words: {"vocab": list(words), "config": {"word2id": ids(words)}},
}


@pytest.fixture
def remapped(tmp_path):
    def remap(content, **options):
        torch.save(content, tmp_path / "in.pt")
        vb.remap(tmp_path / "in.pt", tmp_path / "out.pt", vb.Vocab(NEW), **options)
        return load_trusted(tmp_path / "out.pt")

    return remap


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_it_is_as_if_built_from_the_new_words(remapped, layout):
    loaded = remapped({"model": LanguageModel(len(OLD)).state_dict(), **layout(OLD)})
    LanguageModel(len(NEW)).load_state_dict(loaded.pop("model"))
    numpy.testing.assert_equal(loaded, layout(NEW))
    assert list(map(type, loaded.values())) == list(map(type, layout(NEW).values()))


def test_a_defaultdict_gives_the_new_unknown_id(remapped):
    stoi = defaultdict(int, ids(OLD))
    loaded = remapped({"model": LanguageModel(len(OLD)).state_dict(), "stoi": stoi})
    assert loaded["stoi"]["never seen"] == NEW.index("<unk>") != 0


def test_the_other_layers_of_a_model_that_holds_its_tokens_stay(remapped):
    model = LanguageModel(len(OLD), width=len(OLD), padding=1)
    model.tags = torch.nn.Embedding(len(OLD), 3, padding_idx=1)
    model.itos, model.vocab_size = OLD, len(OLD)
    loaded = remapped(model, tensors=["encoder.weight", "fc.weight"])
    assert (loaded.itos, loaded.vocab_size) == (NEW, len(NEW))
    assert (repr(loaded.tags), repr(loaded.rnn)) == (repr(model.tags), repr(model.rnn))
    assert torch.equal(loaded.tags.weight, model.tags.weight)


def test_a_weights_only_result_keeps_up_the_objects_attributes(tmp_path):
    content = {"model": LanguageModel(len(OLD)).state_dict(), "vocab": Lexicon(OLD)}
    torch.save(content, tmp_path / "in.pt")
    vb.migrate(tmp_path / "in.pt", tmp_path / "plain.pt", to="weights-only")
    vb.remap(tmp_path / "plain.pt", tmp_path / "out.pt", vb.Vocab(NEW))
    kept = load_safely(tmp_path / "out.pt")["vocab"]["attributes"]
    assert {"PAD_ID", "n_words", "words"} < set(kept)
    assert kept == {name: getattr(Lexicon(NEW), name) for name in kept}
