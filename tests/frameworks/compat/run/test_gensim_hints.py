"""gensim 4's renames: the real error, and the edit that its hint recommends."""

import pytest

from vocabbridge.compat.run.known_errors import hint_for

ENVIRONMENTS = ["gensim"]

MODELS = "from gensim.models import Doc2Vec, FastText, Word2Vec\n"
VECTORS = "Word2Vec([['a', 'b', 'b']], min_count=1, workers=1).wv"
# The program, words of its hint, and the program after that edit.
CASES = [
    ("Word2Vec(size=2)", "`vector_size=`", "Word2Vec(vector_size=2)"),
    ("Doc2Vec(iter=2)", "`epochs=`", "Doc2Vec(epochs=2)"),
    ("FastText(size=2)", "`vector_size=`", "FastText(vector_size=2)"),
    ("FastText(iter=2)", "`epochs=`", "FastText(epochs=2)"),
    (f"{VECTORS}.vocab['a'].index", "`.key_to_index`", f"assert {VECTORS}.key_to_index['a'] == 1"),
    (f"{VECTORS}.index2word", "`.index_to_key`", f"assert {VECTORS}.index_to_key == ['b', 'a']"),
    (f"{VECTORS}.index2entity", "`.index_to_key`", f"{VECTORS}.index_to_key"),
]


@pytest.mark.parametrize(("source", "words", "edited"), CASES)
def test_a_real_error_gets_its_hint(source, words, edited):
    with pytest.raises((AttributeError, TypeError)) as raised:
        exec(MODELS + source, {})
    assert words in hint_for(raised.value)
    exec(MODELS + edited, {})
