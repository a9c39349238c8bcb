import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocabbridge as vb
from vocabbridge.core.vocab import replace

ROLES = {"unk": "<unk>", "pad": "<pad>", "bos": "<s>", "eos": "</s>"}
VOCAB = vb.Vocab([*ROLES.values(), "a", "b"], unk_id=0, specials=ROLES)
BARE = vb.Vocab(["a", "b", None])


def batch(vocab, sentences, **options):
    return tuple(array.tolist() for array in vocab.encode_batch(sentences, **options))


def test_encode():
    assert VOCAB.encode(iter(["a", "new", "b"])) == [4, 0, 5]
    assert VOCAB.encode(["a"], bos=True, eos=True) == [2, 4, 3]


@given(st.lists(st.lists(st.sampled_from("abz"))), st.booleans(), st.booleans(), st.booleans())
def test_a_batch_is_each_sentence_encoded_and_padded(sentences, bos, eos, pad_first):
    ids, lengths = VOCAB.encode_batch(sentences, bos=bos, eos=eos, pad_first=pad_first)
    rows = [VOCAB.encode(sentence, bos=bos, eos=eos) for sentence in sentences]
    padding = [[1] * (max(map(len, rows)) - len(row)) for row in rows]
    assert ids.tolist() == [p + row if pad_first else row + p for row, p in zip(rows, padding)]
    assert lengths.tolist() == list(map(len, rows))
    assert (ids.ndim, ids.dtype, lengths.dtype) == (2, "int64", "int64")


def test_a_fixed_length_keeps_the_marks_and_the_arguments_override_the_settings():
    field = replace(VOCAB, settings={"fix_length": 3, "truncate_first": True, "pad_first": True})
    sentences = [["a", "a", "b"], []]
    assert batch(field, sentences, eos=True) == ([[4, 5, 3], [1, 1, 3]], [3, 1])
    options = {"length": 2, "pad_first": False, "truncate_first": False}
    assert batch(field, sentences, eos=True, **options) == ([[4, 3], [3, 1]], [2, 1])


def test_a_pad_id_is_needed_only_for_padding():
    assert batch(BARE, (iter(words) for words in ["ab", "ba"])) == ([[0, 1], [1, 0]], [2, 2])
    assert batch(BARE, [["b"], []], pad_id=-100) == ([[1], [-100]], [1, 0])


@pytest.mark.parametrize("convert", [list, tuple, iter, numpy.array, lambda x: list(numpy.int8(x))])
def test_decode_takes_any_sequence(convert):
    assert VOCAB.decode(convert([4, 0, 5])) == ["a", "<unk>", "b"]
    assert VOCAB.decode(convert([[4], [5]])) == [["a"], ["b"]]
    assert VOCAB.decode(convert([])) == []


def test_decode_stops_and_drops():
    ids = [2, 4, 0, 3, 5, 1]
    assert VOCAB.decode([*ids, -100], stop_at_eos=True) == ["<s>", "a", "<unk>"]
    assert VOCAB.decode(ids, skip_specials=True) == ["a", "<unk>", "b"]
    assert BARE.decode([2]) == [None]


@pytest.mark.parametrize("index", [-1, 6, 10**12])
def test_an_id_out_of_range_is_an_index_error(index):
    with pytest.raises(IndexError, match=f"id {index} is outside"):
        VOCAB.decode(numpy.array([4, index]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: VOCAB.encode("a b"), "single string"),
        (lambda: VOCAB.encode_batch(["a b"]), "single string"),
        (lambda: VOCAB.encode_batch([1, 2]), "list of sentences"),
        (lambda: VOCAB.encode_batch([[]], length=1, bos=True, eos=True), "at least 2"),
        (lambda: BARE.encode(["new"]), "'new' is not in"),
        (lambda: BARE.encode_batch([["new"]]), "'new' is not in"),
        (lambda: BARE.encode(["a"], bos=True), "no 'bos' token"),
        (lambda: BARE.encode_batch([["a"], []]), "pad_id"),
        (lambda: BARE.decode([0], stop_at_eos=True), "no 'eos' token"),
        (lambda: BARE.decode([0.0]), "must be an integer"),
        (lambda: BARE.decode([True]), "must be an integer"),
        (lambda: BARE.decode(0), "expected a list"),
        (lambda: BARE.detokenize([2]), "no token uses"),
        (lambda: BARE.detokenize([[0]]), "one sentence"),
        (lambda: BARE.detokenize([0], marks="++"), "choose from"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(vb.VocabError, match=message):
        call()


@pytest.mark.parametrize(
    ("pieces", "settings", "text"),
    [
        ("un@@ believ@@ able ! @@@ home cut@@", {}, "unbelievable ! @home cut"),
        ("un@@ done", {"bpe_separator": "@@"}, "undone"),
        ("play ##ing ## #1", {}, "playing ## #1"),
        ("play ~ing ##s", {"wordpiece_prefix": "~"}, "playing ##s"),
        ("▁Hel lo , ▁ <0xC3> <0xA9> ▁x", {}, "Hello, é x"),
        ("▁ a b", {"sentencepiece": True}, "ab"),
        ("just <unk> words", {}, "just <unk> words"),
    ],
)
def test_detokenize(pieces, settings, text):
    vocab = replace(VOCAB.extended(pieces.split()), settings=settings)
    ids = vocab.encode(pieces.split(), bos=True, eos=True)
    assert vocab.detokenize(numpy.array([*ids, 1])) == vocab.detokenize(pieces.split()) == text
    for longer in ([*ids, 4], vocab.decode([*ids, 4])):
        assert vocab.detokenize(longer, stop_at_eos=True) == text


def test_a_stray_mark_in_a_word_vocabulary_joins_nothing_unless_asked():
    vocab = vb.Vocab(["the", "##th", *map(str, range(100))])
    assert vocab.detokenize([0, 1]) == "the ##th"
    assert vocab.detokenize([0, 1], marks="##") == "theth"
