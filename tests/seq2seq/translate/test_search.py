import numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from vocabbridge.seq2seq.translate.search import best_extensions


@settings(max_examples=30)
@given(st.integers(1, 4), st.integers(1, 6), st.integers(1, 6), st.integers(0, 99))
def test_the_best_extensions_are_those_that_sorting_finds(sentences, rows, width, seed):
    random = numpy.random.default_rng(seed)
    log_probs = -random.random((sentences * rows, 7), "float32")
    so_far = -random.random(sentences * rows, "float32")
    totals = (log_probs + so_far[:, None]).reshape(sentences, -1)

    parents, tokens, found = best_extensions(log_probs.copy(), so_far, sentences, width)
    assert found.tolist() == (-numpy.sort(-totals)[:, :width]).ravel().tolist()
    assert found.tolist() == (log_probs[parents, tokens] + so_far[parents]).tolist()
