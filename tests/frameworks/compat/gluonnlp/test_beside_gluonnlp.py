"""The stand-in and the real gluonnlp read each other's files, and tokenize alike."""

import pickle
import random
import sys

import gluonnlp
import pytest
import torch

from tests.compat.programs import run_program
from vocabbridge.compat import gluonnlp as ours

ENVIRONMENTS = ["gluonnlp"]

VECTORS = "a 1 2\nb 3 4\n"


@pytest.fixture
def without_mxnet(tmp_path):
    """A program's folder in which MXNet, and so the real gluonnlp, fails to import."""
    (tmp_path / "mxnet.py").write_text("raise AttributeError('numpy has no bool')")
    (tmp_path / "vectors.txt").write_text(VECTORS)
    return tmp_path


def test_bert_tokenizer_on_random_unicode(monkeypatch):
    monkeypatch.setattr(ours.base, "release", (0, 10, 0))
    chance = random.Random(0)
    everything = [chr(code) for code in range(sys.maxunicode + 1)]
    pools = [everything, everything[:0x3100], everything[:0x250], "ab \t#Σ"]
    texts = [
        "".join(chance.choice(chance.choice(pools)) for _ in range(chance.randrange(40)))
        for _ in range(5000)
    ]
    pieces = [mark + piece for mark in ("", "##") for piece in [*everything[:0x400:2], "ab", "b"]]
    counts = gluonnlp.data.count_tokens(pieces)
    for lower in (True, False):
        real, stand_in = (
            library.data.BERTTokenizer(library.vocab.BERTVocab(counts), lower)
            for library in (gluonnlp, ours)
        )
        assert list(map(stand_in, texts)) == list(map(real, texts))


def test_a_direct_import_leaves_the_real_library_its_names():
    vocab = pickle.loads(pickle.dumps(ours.Vocab(ours.data.count_tokens("abb"))))
    assert type(vocab) is ours.Vocab is not gluonnlp.Vocab
    assert sys.modules["gluonnlp"] is gluonnlp
    assert vocab[["b", "z"]] == [4, 0]


def test_run_leaves_the_real_library_alone(tmp_path):
    done = run_program(tmp_path, "import gluonnlp; print(gluonnlp.__file__)")
    assert done.stdout.strip() == gluonnlp.__file__


def test_the_real_library_loads_what_the_stand_in_saves(without_mxnet):
    program = """
        import pickle, gluonnlp as nlp
        assert nlp.__name__ == "vocabbridge.compat.gluonnlp"
        embedding = nlp.embedding.TokenEmbedding.from_file("vectors.txt")
        embedding.serialize("embedding.npz")
        vocab = nlp.vocab.BERTVocab(nlp.data.count_tokens("abb"))
        vocab.set_embedding(embedding)
        transform = nlp.data.BERTSentenceTransform(nlp.data.BERTTokenizer(vocab), 6, pair=False)
        saved = vocab, transform, nlp.data.count_tokens("aa"), nlp.embedding.TokenEmbedding()
        for protocol in range(6):
            with open(f"saved{protocol}.pkl", "wb") as file:
                pickle.dump(saved, file, protocol)
    """
    assert "the installed gluonnlp fails to import" in run_program(without_mxnet, program).stderr
    embedding = gluonnlp.embedding.TokenEmbedding.from_file(str(without_mxnet / "vectors.txt"))
    assert embedding.deserialize(without_mxnet / "embedding.npz") == embedding
    expected = gluonnlp.vocab.BERTVocab(gluonnlp.data.count_tokens("abb"))
    expected.set_embedding(embedding)
    for protocol in range(6):
        saved = (without_mxnet / f"saved{protocol}.pkl").read_bytes()
        assert b"vocabbridge" not in saved
        vocab, transform, counts, empty = pickle.loads(saved)
        assert (type(vocab), vars(vocab)) == (type(expected), vars(expected))
        assert transform(["B z"])[0].tolist() == [1, 5, 0, 2, 4, 4]
        assert counts.discard(3, "<unk>") == {"<unk>": 2}
        empty["<unk>"] = embedding["b"]
        assert empty["z"].asnumpy().tolist() == [3, 4]


def test_the_stand_in_loads_what_the_real_library_saves(without_mxnet):
    vocab = gluonnlp.vocab.BERTVocab(gluonnlp.data.count_tokens("abb"), token_to_idx={"[UNK]": 3})
    vocab.set_embedding(gluonnlp.embedding.TokenEmbedding.from_file(without_mxnet / "vectors.txt"))
    torch.save({"vocab": vocab, "weights": torch.ones(2)}, without_mxnet / "model.pt")
    tokenizers = gluonnlp.data.BERTTokenizer(vocab), gluonnlp.data.BERTBasicTokenizer(lower=False)
    (without_mxnet / "tokenizers.pkl").write_bytes(pickle.dumps(tokenizers))
    program = """
        import pickle, torch
        vocab = torch.load("model.pt", weights_only=True)["vocab"]
        print(vocab[["a", "z"]], vocab.cls_token, vocab.embedding[["a", "z"]].asnumpy().tolist())
        with open("tokenizers.pkl", "rb") as file:
            print([tokenizer("A, b") for tokenizer in pickle.load(file)])
    """
    rows = vocab.embedding[["a", "z"]].asnumpy().tolist()
    assert run_program(without_mxnet, program).stdout.splitlines() == [
        f"[6, 3] [CLS] {rows}",
        str([tokenizer("A, b") for tokenizer in tokenizers]),
    ]
