"""A tokenizer that a release stored, and that needs a package, gives the tokens that it gave."""

import pytest

import vocabbridge as vb
from tests.locations import ENVIRONMENT
from tests.released import PICKLED_TOKENIZERS, VOCABS, assert_splits_text, runnable, vocab_of

ENVIRONMENTS = ["splitting", "transformers", "onmt351"]

pytestmark = pytest.mark.filterwarnings("ignore::vocabbridge.VocabWarning")


@pytest.mark.parametrize("stored", runnable(VOCABS, ENVIRONMENT), ids=str)
def test_a_saved_vocab_splits_text_as_it_did(stored):
    assert_splits_text(vocab_of(stored), stored)


@pytest.mark.env("splitting")
@pytest.mark.parametrize("stored", runnable(PICKLED_TOKENIZERS, "splitting"), ids=str)
def test_a_pickled_vocab_splits_text_as_it_did(stored):
    assert_splits_text(stored.unpickled(), stored)
    assert_splits_text(vb.load(stored.path), stored)
