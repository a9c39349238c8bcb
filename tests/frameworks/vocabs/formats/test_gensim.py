"""Whatever way gensim saves a model, we read the keys and vectors that gensim reads."""

import pickle
from pathlib import Path

import numpy
import pytest
from gensim.corpora import Dictionary
from gensim.models import Doc2Vec, FastText, KeyedVectors, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath

import vocabbridge as vb

ENVIRONMENTS = ["gensim"]

SENTENCES = [line.split() for line in ["the cät sat", "a 🙂 sat on the mat", "日本語 x"]]
SMALL = {"vector_size": 4, "min_count": 1, "workers": 1}


def doc2vec(tags):
    return Doc2Vec([TaggedDocument(SENTENCES[i % 3], [t]) for i, t in enumerate(tags)], **SMALL)


MODELS = {
    "word2vec": lambda: Word2Vec(SENTENCES, **SMALL),
    "keyed vectors": lambda: Word2Vec(SENTENCES, **SMALL).wv,
    "as many documents as words": lambda: doc2vec([f"doc{index}" for index in range(9)]),
    "numbered documents": lambda: doc2vec(range(4)),
    "fasttext": lambda: FastText(SENTENCES, bucket=50, **SMALL),
    "fasttext vectors": lambda: FastText(SENTENCES, bucket=50, min_n=1, max_n=2, **SMALL).wv,
    "fasttext without n-grams": lambda: FastText(SENTENCES, max_n=0, **SMALL),
}


def assert_as_gensim(path, model):
    bundle = vb.load_all(path)
    parts = {"vocab": getattr(model, "wv", model)}
    if isinstance(model, Doc2Vec):
        parts = {"wv": model.wv, "dv": model.dv}
    assert (set(bundle), bundle.notes) == (set(parts), [])
    for name, keyed in parts.items():
        assert list(bundle[name].tokens) == keyed.index_to_key
        assert numpy.array_equal(bundle[name].vectors, keyed.vectors)


@pytest.mark.parametrize("sep_limit", [1, 10**7], ids=["side files", "one file"])
@pytest.mark.parametrize("name", ["m", "m.gz", "m.bz2"])
@pytest.mark.parametrize("kind", MODELS)
def test_a_saved_model(kind, name, sep_limit, tmp_path):
    model, path = MODELS[kind](), str(tmp_path / name)
    model.save(path, sep_limit=sep_limit)
    assert_as_gensim(path, type(model).load(path))


def test_a_model_that_was_loaded_from_side_files_and_pickled_whole(tmp_path):
    MODELS["word2vec"]().save(str(tmp_path / "first"), sep_limit=1)
    model = Word2Vec.load(str(tmp_path / "first"))
    (tmp_path / "second").write_bytes(pickle.dumps(model))
    assert_as_gensim(tmp_path / "second", model)


@pytest.mark.parametrize(
    ("kind", "side_file", "name"),
    [
        ("as many documents as words", "m.dv.vectors.npy", "dv"),
        ("fasttext", "m.wv.vectors_ngrams.npy", "vocab"),
    ],
)
def test_a_missing_side_file_is_named(kind, side_file, name, tmp_path):
    MODELS[kind]().save(str(tmp_path / "m"), sep_limit=1)
    (tmp_path / side_file).unlink()
    bundle = vb.load_all(tmp_path / "m")
    assert bundle[name].vectors is None
    assert [(n.code, side_file in n.message) for n in bundle.notes] == [("vectors-missing", True)]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("model-from-gensim-3.8.0.w2v", Word2Vec), ("old_keyedvectors_320.dat", KeyedVectors)],
)
def test_what_gensim_3_saved(name, kind):
    assert_as_gensim(Path(datapath(name)), kind.load(datapath(name)))


def test_a_filtered_dictionary(tmp_path):
    dictionary = Dictionary(SENTENCES)
    dictionary.filter_tokens([1, 3])
    dictionary.save(str(tmp_path / "m.gz"))
    vocab = vb.load(tmp_path / "m.gz")
    assert {token: vocab[token] for token in vocab} == dictionary.token2id
    assert dict(vocab.counts) == {dictionary[i]: count for i, count in dictionary.cfs.items()}
