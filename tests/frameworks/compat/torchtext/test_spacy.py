"""spaCy as a tokenizer, with the real spaCy and no downloaded model."""

import pickle

import pytest
import spacy

import vocabbridge as vb
from tests.frameworks.compat.torchtext.forking import in_own_process
from tests.frameworks.compat.torchtext.test_eras import installed

ENVIRONMENTS = ["onmt351"]

TEXT = "Don't stop,  Mr. O'Neil!"


@in_own_process
def test_gives_spacys_tokens_before_and_after_pickling(tmp_path):
    data = installed().data
    expected = [token.text for token in spacy.blank("en").tokenizer(TEXT)]
    field = data.Field(tokenize="spacy", tokenizer_language="blank:en")
    assert data.get_tokenizer("spacy", "blank:en")(TEXT) == field.preprocess(TEXT) == expected
    assert pickle.loads(pickle.dumps(field)).preprocess(TEXT) == expected
    # A short name of spaCy 2 leads to the model that it stood for, which is not installed here.
    with pytest.raises(OSError, match=r"E050.*de_core_news_sm"):
        data.get_tokenizer("spacy", "de")


@in_own_process
def test_a_saved_field_needs_no_model_unless_the_model_does_the_splitting(tmp_path):
    data = installed().data

    def saved(language):
        return pickle.loads(pickle.dumps(data.Field(tokenize="spacy", tokenizer_language=language)))

    for name in ("en", "de_core_news_sm"):
        expected = [token.text for token in spacy.blank(name[:2]).tokenizer(TEXT)]
        assert saved(name).preprocess(TEXT) == expected
    with pytest.raises(OSError, match=r"E050.*zh_core_web_sm"):
        saved("zh_core_web_sm").preprocess(TEXT)
    with pytest.raises(vb.VocabError, match="own way to split"):
        vb.Vocab(["a"]).with_tokenizer("spacy:zh_core_web_sm").tokenize(TEXT)
