import pytest

import vocabbridge as vb
from vocabbridge.vocabs.kit.oddities import oddities


@pytest.mark.parametrize("token", ["the", ",", "The", "don't", "的", "▁the", b"the"])
def test_an_unknown_word_that_gets_a_real_words_id_gets_a_note(token):
    (note,) = oddities(vb.Vocab([token, "cat"], unk_id=0))
    assert (note.code, note.level) == ("odd-unknown", "info")
    assert repr(token) in note.message


@pytest.mark.parametrize("token", ["<unk>", "<rare>", "RARE", "*rare*", "unknown", "Unk", ""])
def test_a_token_of_its_own_is_not(token):
    assert oddities(vb.Vocab([token, "cat"], unk_id=0)) == []


def test_a_word_that_is_stated_to_be_the_unknown_token_is_not():
    assert oddities(vb.Vocab(["rare", "cat"], unk_id=0, specials={"unk": "rare"})) == []
