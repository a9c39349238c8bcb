import numpy
import pytest

import vocabbridge as vb

VOCAB = vb.Vocab(
    ["<unk>", "the", "Cat", "dog"],
    unk_id=0,
    specials={"unk": "<unk>"},
    aliases={"hound": 3},
    counts={"the": 3, "Cat": 2, "dog": 1},
    vectors=numpy.float32([[0], [1], [2], [3]]),
    settings={"lower": False},
)
SOURCE = {"the": [1, 2], "cat": [3, 4], "<unk>": [8, 9]}
SOURCES = [SOURCE, vb.Vocab(list(SOURCE), vectors=list(SOURCE.values()))]


def test_extended_keeps_ids_and_adds_each_new_token_once():
    grown = VOCAB.extended(["new", "the", "hound", "new", "last"], specials={"pad": "<pad>"})
    assert grown.tokens == (*VOCAB, "<pad>", "new", "last")
    assert grown.specials == {"unk": "<unk>", "pad": "<pad>"}
    assert (grown.counts, grown.settings) == (VOCAB.counts, VOCAB.settings)
    assert grown.vectors.ravel().tolist() == [0, 1, 2, 3, 0, 0, 0]
    assert grown.vectors.dtype == "float32"
    assert vb.diff(VOCAB, grown).verdict == "extended"


def test_extended_by_another_vocabulary_and_its_vectors():
    other = vb.Vocab(["the", None, "new"], vectors=[[7], [8], [9]])
    grown = VOCAB.extended(other, vectors=other)
    assert (grown.tokens, grown.vectors.ravel().tolist()) == ((*VOCAB, "new"), [0, 1, 2, 3, 9])


def test_no_new_word_takes_an_unknown_id_that_lay_past_the_end():
    assert vb.Vocab(["a"], unk_id=1).extended(["b"]).tokens == ("a", None, "b")


def test_truncated():
    cut = VOCAB.truncated(2)
    assert cut.encode(["the", "Cat", "hound"]) == [1, 0, 0]
    assert (len(cut), cut.vectors.tolist(), cut.counts) == (2, [[0], [1]], VOCAB.counts)
    assert VOCAB.truncated(99) == VOCAB


def test_truncated_to_cotks_frequent_words():
    vocab = vb.build({"often": 2, "rare": 1}, like="cotk", min_freq=2)
    assert vocab.truncated().encode(["often", "rare"]) == [4, 1]
    assert vocab.truncated(4).settings["frequent_size"] == 4


def test_a_repeated_token_whose_live_id_is_cut_becomes_unknown():
    assert vb.Vocab(["?", "a", "a"], unk_id=0, aliases={"a": 2}).truncated(2)["a"] == 0


def test_padded():
    padded = VOCAB.extended(["madeupword0001"]).padded(7)
    assert padded.tokens[4:] == ("madeupword0001", "madeupword0000", "madeupword0002")
    assert padded.vectors.shape == (7, 1)
    assert VOCAB.padded(4) == VOCAB
    assert VOCAB.padded(5, filler="<extra_{}>").tokens[-1] == "<extra_0>"


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("missing", "cat", "dog"),
    [
        ("zeros", [0, 0], [0, 0]),
        ("unk", [8, 9], [8, 9]),
        ("mean", [4.5, 5.5], [4.5, 5.5]),
        (7, [7, 7], [7, 7]),
        (numpy.array([5, 6]), [5, 6], [5, 6]),
        (lambda shape: numpy.arange(4).reshape(shape), [0, 1], [2, 3]),
    ],
)
def test_what_a_missing_word_gets(source, missing, cat, dog):
    vectors = VOCAB.with_vectors(source, missing=missing).vectors
    assert (vectors.tolist(), vectors.dtype) == ([[8, 9], [1, 2], cat, dog], "float32")


@pytest.mark.parametrize("source", SOURCES)
def test_sources_are_joined_by_column_and_a_fallback_is_tried_second(source):
    vocab = VOCAB.with_vectors(source, {"Cat": [5], "cat": [6]}, {"x": [7]}, fallback=str.lower)
    assert vocab.vectors.tolist() == [[8, 9, 0, 0], [1, 2, 0, 0], [3, 4, 5, 0], [0, 0, 0, 0]]
    assert vocab == VOCAB
    coverage = VOCAB.coverage(source, fallback=str.lower)
    assert (*coverage, coverage.share) == (("<unk>", "the"), ("Cat",), ("dog",), 0.75)


def test_a_source_with_an_unknown_id_does_not_cover_everything():
    assert vb.Vocab(["new", None]).coverage(VOCAB).missing == ("new",)
    assert vb.Vocab(["new", "hound"]).with_vectors(VOCAB, missing=7).vectors.tolist() == [[7], [3]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: VOCAB.extended("word"), "pass a list"),
        (lambda: VOCAB.extended({"a", "b"}), "in order"),
        (lambda: VOCAB.extended(["cat"], vectors=SOURCE), "have 2 numbers"),
        (lambda: vb.Vocab([]).extended(["cat"], vectors=SOURCE), "no vectors"),
        (lambda: VOCAB.truncated(), "cotk"),
        (lambda: VOCAB.truncated(-1), "at least 0"),
        (lambda: vb.build({"a": 1}, like="gluonnlp-1").truncated(1), "lose special tokens"),
        (lambda: VOCAB.padded(0), "at least 1"),
        (lambda: VOCAB.padded(10**12), "tokens limit"),
        (lambda: VOCAB.padded(8, filler="same"), "place for its number"),
        (lambda: VOCAB.with_vectors(), "at least one"),
        (lambda: VOCAB.with_vectors("glove.txt"), "load_vectors"),
        (lambda: VOCAB.with_vectors(vb.Vocab(["the"])), "no source"),
        (lambda: VOCAB.with_vectors({}), "how wide"),
        (lambda: VOCAB.with_vectors({"the": [1], "dog": [1, 2]}), "one length"),
        (lambda: VOCAB.with_vectors(SOURCE, missing="random"), "choose from"),
        (lambda: VOCAB.with_vectors(SOURCE, missing=[1, 2, 3]), "does not fill"),
        (lambda: VOCAB.with_vectors(SOURCE, missing="error"), "2 tokens: 'Cat', 'dog'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(vb.VocabError, match=message):
        call()
