import copy
import pickle

import numpy
import pytest

import vocabbridge as vb
from vocabbridge.core.arguments import DeferredCounts


def test_lookups_leave_it_unchanged():
    vocab = vb.Vocab(["<unk>", "a", None], unk_id=0)
    assert (vocab["a"], vocab["new"], len(vocab)) == (1, 0, 3)
    assert "new" not in vocab
    assert None not in vocab
    assert list(vocab) == list(reversed(vocab))[::-1] == ["<unk>", "a", None]


def test_without_an_unknown_id_a_miss_is_a_key_error():
    with pytest.raises(KeyError, match="'new' is not in the vocabulary"):
        vb.Vocab([])["new"]


def test_a_repeated_token_has_its_first_id_unless_an_alias_says_otherwise():
    assert vb.Vocab(["a", "b", "a"])["a"] == 0
    vocab = vb.Vocab(["a", "b", "a"], aliases={"a": 2, "b": 1, "B": 1})
    assert (vocab["a"], vocab["B"], vocab.aliases) == (2, 1, {"a": 2, "B": 1})


def test_equality_is_that_of_lookups():
    vocab = vb.Vocab(["a", "b"], unk_id=0)
    dressed = vb.Vocab(vocab, unk_id=0, specials={"pad": "b"}, counts={}, settings={"lower": True})
    assert (vocab, hash(vocab), vocab.fingerprint) == (dressed, hash(dressed), dressed.fingerprint)
    for other in (vb.Vocab(vocab), vb.Vocab(vocab, unk_id=0, aliases={"A": 0})):
        assert vocab != other
        assert vocab.fingerprint != other.fingerprint


def test_the_fingerprint_never_changes():
    tokens = ["<unk>", "é", "😀", 7, b"\xff", None, "\ud800"]
    vocab = vb.Vocab(tokens, unk_id=0, aliases={"z": 1, "E": 1})
    assert vocab.fingerprint == "86b06a837fef1ee42fb979f7b526071518dcede120fd429cb8aa80f0efd8c35c"


def test_it_is_immutable_and_shares_nothing_with_the_caller():
    vectors, counts = numpy.ones((1, 2)), {"a": 1}
    vocab = vb.Vocab(["a"], vectors=vectors, counts=counts, settings={"stop_words": ["x"]})
    vectors[0] = counts["a"] = 5
    vocab.settings["stop_words"].append("y")
    assert (vocab.vectors.tolist(), vocab.counts) == ([[1, 1]], {"a": 1})
    assert vocab.settings == {"stop_words": ["x"]}
    with pytest.raises(TypeError):
        vocab.counts["a"] = 2
    with pytest.raises(ValueError, match="read-only"):
        vocab.vectors[0] = 2
    with pytest.raises(AttributeError):
        vocab.unk_id = 0


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))])
def test_copies_keep_everything(clone):
    counts = DeferredCounts(lambda: [("a", 3)])
    parts = {"specials": {"unk": "a"}, "vectors": [[1.0]], "settings": {"lower": True}}
    vocab = clone(vb.Vocab(["a"], unk_id=0, counts=counts, **parts))
    assert (vocab.encode(["new"]), vocab.counts, vocab.vectors.tolist()) == ([0], {"a": 3}, [[1]])
    assert (vocab.specials, vocab.settings) == (parts["specials"], parts["settings"])


def test_numpy_values_become_plain_ones():
    vocab = vb.Vocab([numpy.str_("a"), numpy.int64(3)], unk_id=numpy.int32(0))
    assert [type(value) for value in (*vocab, vocab.unk_id)] == [str, int, int]


@pytest.mark.parametrize(
    ("tokens", "options"),
    [
        ("ab", {}),
        ({"a": 0}, {}),
        ([1.5], {}),
        ([2**70], {}),
        (["a"], {"unk_id": True}),
        (["a"], {"aliases": {"b": 1}}),
        (["a"], {"specials": {"pad": "b"}}),
        (["a"], {"counts": {"a": "1"}}),
        (["a"], {"vectors": [[1], [2]]}),
        (["a"], {"vectors": [["x"]]}),
        (["a"], {"settings": {"tokenizer": str.split}}),
    ],
)
def test_refusals(tokens, options):
    with pytest.raises(vb.VocabError):
        vb.Vocab(tokens, **options)
