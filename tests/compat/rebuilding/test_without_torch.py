"""torchtext's files load, and give torchtext's ids, where torch is not installed."""

import pickle
import re
import sys

import pytest

import vocabbridge as vb
from tests.answers import recorded, short_name
from tests.locations import FIXTURES

WITHOUT_TENSORS = {
    path: entry["vocabs"]["vocab"]
    for path, entry in recorded("torchtext-*").items()
    if list(entry.get("vocabs", ())) == ["vocab"]
    and not re.search(rb"constants\.pkl|\.experimental|Storage|VocabTransform", path.read_bytes())
}


@pytest.fixture(autouse=True)
def no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


@pytest.mark.parametrize("path", WITHOUT_TENSORS, ids=short_name)
def test_the_ids_are_torchtexts(path):
    loaded, answer = vb.load_checkpoint(path), WITHOUT_TENSORS[path]
    loaded = loaded["vocab"] if isinstance(loaded, dict) else loaded
    vocab = loaded if hasattr(loaded, "get_itos") else getattr(loaded, "vocab", loaded)
    is_modern = hasattr(vocab, "get_itos")
    assert (vocab.get_itos() if is_modern else vocab.itos) == answer["tokens"]
    assert vocab.lookup_indices(answer["tokens"]) == answer["ids"]
    ids = vocab if is_modern else vocab.stoi
    if answer["unknown"] is None:
        with pytest.raises(RuntimeError if is_modern else KeyError):
            ids["never seen"]
    else:
        assert ids["never seen"] == answer["unknown"]


def test_a_field_splits_text_and_says_what_needs_torch():
    field = vb.load_checkpoint(FIXTURES / "home-made" / "text.pt")
    assert field.preprocess("Funny, warm!") == ["funny", ",", "warm", "!"]
    with pytest.raises(AttributeError, match="pip install torch"):
        field.process([["funny"]])
    with pytest.raises(vb.VocabError, match="pip install torch"):
        pickle.dumps(field)


def test_tensors_do_need_it():
    with pytest.raises(vb.VocabError, match="pip install torch"):
        vb.load_checkpoint(FIXTURES / "home-made" / "model.pt", allow=[type("Classifier", (), {})])
