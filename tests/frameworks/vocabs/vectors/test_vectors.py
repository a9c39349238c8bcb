"""`with_vectors` beside torchtext's `load_vectors` and gluonnlp's `set_embedding`."""

import random
from collections import Counter

import gluonnlp
import numpy
import pytest
import torchtext.vocab
from numpy.testing import assert_array_equal

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import WORDS

ENVIRONMENTS = ["gluonnlp"]

pytestmark = pytest.mark.filterwarnings("ignore:.*(several rows|duplicate|header)")
ODD_WORDS = ["no\xa0break", "next\x85line", "#", '"']
COUNTS = Counter([*WORDS, *ODD_WORDS])


def vector_file(path, seed):
    """GloVe's or fastText's layout, with repeated words, and now and then a row for <unk>."""
    generator = random.Random(seed)
    width, is_fasttext = generator.randint(3, 7), generator.random() < 0.5
    words = generator.choices([*COUNTS, "<unk>", "<unk>", "other"], k=40)
    spellings = ["{:.5f}", "{!r}", "{:.3e}"]
    lines = [f"{len(words)} {width}"] if is_fasttext else []
    for word in words:
        numbers = (generator.choice(spellings).format(generator.gauss(0, 1)) for _ in range(width))
        lines.append(" ".join([word, *numbers]) + (" " if is_fasttext else ""))
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return str(path)


@pytest.fixture(params=range(15))
def files(request, tmp_path):
    return [vector_file(tmp_path / f"{n}.txt", 2 * request.param + n) for n in range(2)]


def test_equals_torchtext_on_text_and_on_its_cache(files, tmp_path):
    real = torchtext.vocab.Vocab(COUNTS)
    real.load_vectors([torchtext.vocab.Vectors(file, cache=str(tmp_path)) for file in files])
    vocab = vb.build(COUNTS, like="torchtext-classic")
    from_text = [vb.load_vectors(file, only=vocab, duplicates="last") for file in files]
    from_cache = [vb.load_vectors(f"{file}.pt", only=vocab) for file in files]
    for sources in (from_text, from_cache):
        assert_array_equal(vocab.with_vectors(*sources).vectors, real.vectors.numpy())


def test_equals_gluonnlp_on_text_and_on_its_npz(files):
    embeddings = [gluonnlp.embedding.TokenEmbedding.from_file(file) for file in files]
    for embedding, file, compress in zip(embeddings, files, (True, False)):
        embedding.serialize(f"{file}.npz", compress)
    real = gluonnlp.Vocab(COUNTS)
    real.set_embedding(*embeddings)
    vocab = vb.build(COUNTS, like="gluonnlp")
    for suffix in ("", ".npz"):
        sources = [vb.load_vectors(file + suffix, only=vocab) for file in files]
        ours = vocab.with_vectors(*sources, missing="unk")
        assert_array_equal(ours.vectors, real.embedding.idx_to_vec.asnumpy())


def test_the_first_word_keeps_the_vector_that_gluonnlp_loses(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("cat 1 2 3\nthe 4 5 6\n")
    nothing = dict.fromkeys(["unknown_token", "padding_token", "bos_token", "eos_token"])
    counts = Counter(the=2, cat=1)
    real = gluonnlp.Vocab(counts, **nothing)
    real.set_embedding(gluonnlp.embedding.TokenEmbedding.from_file(str(path)))
    ours = vb.build(counts, like="gluonnlp", specials=nothing).with_vectors(vb.load_vectors(path))
    assert real.embedding.idx_to_vec.asnumpy().tolist() == [[0, 0, 0], [1, 2, 3]]
    assert ours.vectors.tolist() == [[4, 5, 6], [1, 2, 3]]


def test_a_torchtext_cache_with_a_row_for_a_word_it_skipped(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_bytes(b"a 1 2 3\n\xff 4 5 6\nb 7 8 9\n")
    real = torchtext.vocab.Vectors(str(path), cache=str(tmp_path))
    ours = vb.load_vectors(f"{path}.pt")
    assert list(ours) == real.itos
    assert_array_equal(ours.vectors, numpy.stack([real[word].numpy() for word in real.itos]))
