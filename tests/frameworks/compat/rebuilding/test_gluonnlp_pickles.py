"""What the real gluonnlp pickles comes back from `load_checkpoint` as stand-ins that agree."""

import pickle

import gluonnlp

import vocabbridge as vb

ENVIRONMENTS = ["gluonnlp"]


def test_a_berts_text_pipeline(tmp_path):
    vocab = gluonnlp.vocab.BERTVocab(gluonnlp.data.count_tokens(["cat", "##s", "!"]))
    tokenizer = gluonnlp.data.BERTTokenizer(vocab, lower=True)
    real = gluonnlp.data.BERTSentenceTransform(tokenizer, 8, pair=False)
    (tmp_path / "file").write_bytes(pickle.dumps(real))
    loaded = vb.load_checkpoint(tmp_path / "file")
    assert type(loaded).__module__.startswith("vocabbridge.")
    assert [part.tolist() for part in loaded(["Cats nap!"])] == [
        part.tolist() for part in real(["Cats nap!"])
    ]
