"""gluonnlp, MXNet and torchtext in one process: live objects pass between them with vectors."""

import pickle

import gluonnlp
import mxnet
import pytest
import torch
import torchtext

import vocabbridge as vb
from fixtures.asking import ask_classic, ask_gluonnlp, counts, rows
from tests.answers import assert_keeps_all, recorded, short_name
from tests.locations import FIXTURES

ENVIRONMENTS = ["gluonnlp"]

PICKLES = {
    path: entry["vocabs"]["vocab"]
    for folder in ("gluonnlp-0.5.0", "gluonnlp-0.10.0")
    for path, entry in recorded(folder).items()
    if path.suffix == ".pkl" and "refused" not in entry
}


def loaded(name):
    return pickle.loads((FIXTURES / "gluonnlp-0.10.0" / name).read_bytes())


def lookups(answer):
    return {key: answer[key] for key in ("tokens", "ids", "unknown", "vectors")}


@pytest.mark.parametrize("path", PICKLES, ids=short_name)
def test_reads_objects_of_both_layouts_without_changing_them(path):
    own = pickle.loads(path.read_bytes())
    before = pickle.dumps(own)
    assert_keeps_all(vb.from_object(own), PICKLES[path])
    assert pickle.dumps(own) == before


def test_never_iterates_a_vocab_since_that_never_ends():
    class Watched(gluonnlp.Vocab):
        def __iter__(self):
            pytest.fail("the Vocab was iterated")

    assert_keeps_all(vb.from_object(Watched(counts())), ask_gluonnlp(gluonnlp.Vocab(counts())))


def test_from_torchtext_to_gluonnlp_with_vectors():
    own = torchtext.vocab.Vocab(counts(), specials=["<pad>", "<s>", "<unk>"])
    own.vectors = torch.tensor(rows(len(own)))
    with pytest.warns(UserWarning, match="counts"):
        live = vb.to_object(vb.from_object(own), "gluonnlp")
    assert lookups(ask_gluonnlp(live)) == lookups(ask_classic(own))
    # The embedding has a table of its own, which must agree on unknown words too.
    by_word = live.embedding[["<pad>", "cat", "dog"]].asnumpy().tolist()
    assert by_word == own.vectors[[0, own.stoi["cat"], 2]].tolist()


def test_from_gluonnlp_to_torchtext_with_vectors():
    own = loaded("embedding_protocol4.pkl")
    live = vb.to_object(vb.from_object(own), "torchtext-classic")
    assert lookups(ask_classic(live)) == lookups(ask_gluonnlp(own))
    layer = torch.nn.Embedding.from_pretrained(live.vectors)
    assert layer(torch.tensor(live.stoi["cat"])).tolist() == [4, 5, 6.5]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("vocab.pkl", "gluonnlp"),
        ("unknown_moved.pkl", "gluonnlp"),
        ("no_unknown.pkl", "gluonnlp"),
        ("custom_role.pkl", "gluonnlp"),
        ("bert.pkl", "gluonnlp-bert"),
    ],
)
def test_our_vocab_does_what_its_own_does(name, format, tmp_path):
    own = loaded(name)
    vocab = vb.from_object(own)
    vb.save(vocab, tmp_path / name, format=format)
    for ours in (vb.to_object(vocab, format), pickle.loads((tmp_path / name).read_bytes())):
        assert type(ours) is type(own)
        assert ask_gluonnlp(ours) == ask_gluonnlp(own)
        assert set(ours.reserved_tokens) == set(own.reserved_tokens)
        assert ask_gluonnlp(type(own).from_json(ours.to_json())) == ask_gluonnlp(own)


def test_our_vocab_takes_a_new_embedding_and_its_embedding_can_be_saved(tmp_path):
    own = loaded("embedding_protocol4.pkl")
    ours = vb.to_object(vb.from_object(own), "gluonnlp")
    ours.embedding.serialize(str(tmp_path / "embedding.npz"))
    assert vb.load(tmp_path / "embedding.npz").vectors.tolist() == ask_gluonnlp(own)["vectors"]
    ours.embedding["cat"] = mxnet.nd.array([7, 8, 9])
    ours.set_embedding(own.embedding, ours.embedding)
    assert ours.embedding["cat"].asnumpy().tolist() == [4, 5, 6.5, 7, 8, 9]
