import copy
import pickle

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocabbridge as vb

SOURCE = ["b", "a", "Zed", "b", "é", "</s>", "a", "b", "c"]
TARGET = ["a", "q", "c", "<blank>", "</s>"]
STYLES = ["opennmt-2", "opennmt-3"]


def test_opennmt_2_orders_by_count_then_code_point():
    vocab = vb.CopyVocab(SOURCE)
    assert vocab.tokens == ("<unk>", "<blank>", "b", "a", "</s>", "Zed", "c", "é")
    assert vocab.src_map == [2, 3, 5, 2, 7, 4, 3, 2, 6]
    assert vocab.alignment(TARGET) == [0, 3, 0, 6, 1, 4, 0]


def test_opennmt_3_orders_by_occurrence_after_four_specials():
    vocab = vb.CopyVocab(SOURCE, style="opennmt-3")
    assert vocab.tokens == ("<unk>", "<blank>", "<s>", "</s>", "b", "a", "Zed", "é", "c")
    assert vocab.src_map == [4, 5, 6, 4, 7, 3, 5, 4, 8]
    assert vocab.alignment(TARGET) == [0, 5, 0, 8, 1, 3, 0]


@given(st.lists(st.text(max_size=2) | st.sampled_from(["<unk>", "<s>"])), st.sampled_from(STYLES))
def test_the_map_spells_the_source(source, style):
    vocab = vb.CopyVocab(iter(source), style=style)
    assert [vocab.itos[index] for index in vocab.src_map] == list(vocab.source_tokens) == source
    assert vocab.alignment(source) == [0, *vocab.src_map, 0]
    assert [vocab.stoi[token] for token in vocab] == list(range(len(vocab)))


def test_named_specials_replace_the_usual_ones():
    vocab = vb.CopyVocab(["[PAD]", "<unk>", "[UNK]"], unk_token="[UNK]", pad_token="[PAD]")
    assert vocab.tokens == ("[UNK]", "[PAD]", "<unk>")
    assert vocab.src_map == [1, 2, 0]
    assert vocab.alignment(["absent"]) == [0, 0, 0]
    assert vocab.specials == {"unk": "[UNK]", "pad": "[PAD]"}


def test_an_empty_source_has_only_the_specials():
    vocab = vb.CopyVocab([])
    assert (vocab.tokens, vocab.src_map, vocab.alignment([])) == (("<unk>", "<blank>"), [], [0, 0])


def test_tokens_may_be_integers_from_an_array():
    vocab = vb.CopyVocab(numpy.array([70, 9, 70, 8]))
    assert vocab.tokens[2:] == (70, 8, 9)
    assert vocab.alignment(numpy.array([9, 5])) == [0, 4, 0, 0]


def test_nothing_changes_it():
    vocab = vb.CopyVocab(SOURCE)
    assert vocab.stoi["absent"] == vocab["absent"] == 0
    vocab.itos.clear()
    vocab.src_map.clear()
    with pytest.raises(TypeError):
        vocab.stoi["absent"] = 9
    assert "absent" not in vocab
    assert list(vocab.stoi) == vocab.itos
    assert vocab == vb.CopyVocab(SOURCE)
    assert vb.CopyVocab([]).tokens == ("<unk>", "<blank>")


def test_equality_takes_in_the_order_of_the_sentence():
    assert len({vb.CopyVocab(["a", "b"]), vb.CopyVocab(("a", "b")), vb.CopyVocab(["b", "a"])}) == 2


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("style", STYLES)
def test_it_pickles(style, protocol):
    vocab = vb.CopyVocab(SOURCE, style=style, unk_token="[UNK]")
    again, stoi = pickle.loads(pickle.dumps((vocab, vocab.stoi), protocol))
    assert again == vocab == copy.deepcopy(vocab)
    assert again.alignment(TARGET) == vocab.alignment(TARGET)
    assert again.stoi["absent"] == stoi["absent"] == 0


def test_its_pickle_is_little_more_than_the_sentence():
    source = [f"word{number}" for number in range(20)]
    assert len(pickle.dumps(vb.CopyVocab(source))) < len(pickle.dumps(source)) + 150


@pytest.mark.parametrize("style", STYLES)
def test_it_converts_to_a_vocab(style):
    copy_vocab = vb.CopyVocab(SOURCE, style=style)
    vocab = copy_vocab.to_vocab()
    assert vocab == vb.Vocab(copy_vocab.tokens, unk_id=0)
    assert vocab.encode(TARGET) == copy_vocab.alignment(TARGET)[1:-1]
    assert vocab.specials["pad"] == "<blank>"
    assert vocab.counts["b"] == 3


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("a b", {}, "list of tokens, not a str"),
        ({"a"}, {}, "not a set"),
        (None, {}, "not a NoneType"),
        (["a", None], {}, "holds None"),
        ([["a"]], {}, "one here is a list"),
        (["a", 1], {}, "no order"),
        (["a"], {"style": "fairseq"}, "'opennmt-2', 'opennmt-3'"),
        (["a"], {"pad_token": "<unk>"}, "differ"),
        (["a"], {"unk_token": None}, "must all be named"),
        (["a"], {"style": "opennmt-3", "pad_token": "</s>"}, "differ"),
    ],
)
def test_bad_arguments_are_refused(source, options, message):
    with pytest.raises(vb.VocabError, match=message):
        vb.CopyVocab(source, **options)


def test_an_unsplit_target_is_refused():
    with pytest.raises(vb.VocabError, match="split"):
        vb.CopyVocab(SOURCE).alignment("a q c")
