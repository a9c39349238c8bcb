import numpy
import pytest
from numpy.testing import assert_array_equal

import vocabbridge as vb
from vocabbridge.core import limits

TARGET = vb.Vocab(["the", "<blank>", "</s>", "<unk>", "cat"], unk_id=3, specials={"eos": "</s>"})
# Copy ids from 2: (Zed, Abe, cat, the), (cat, purrs) and none.
SOURCES = [["the", "Zed", "cat", "Abe", "Zed"], ["purrs", "cat"], []]
TARGETS = [["Abe", "purrs", "cat"], ["purrs"], ["the"]]


def make(sources=SOURCES, target=TARGET, style="opennmt-2", **options):
    return vb.CopyBatch((vb.CopyVocab(s, style=style) for s in sources), target, **options)


def test_opennmt_2_is_time_first():
    batch = make()
    assert batch.src_indices().T.tolist() == [[5, 2, 4, 3, 2], [3, 2, 0, 0, 0], [0] * 5]
    assert batch.alignments(TARGETS).T.tolist() == [[0, 3, 0, 4, 0], [0, 3, 0, 0, 0], [0] * 5]
    assert (batch.src_map().shape, batch.width) == ((5, 3, 6), 5 + 6)


def test_opennmt_3_is_batch_first():
    batch = make(style="opennmt-3")
    assert batch.src_indices().tolist() == [[4, 5, 6, 7, 5], [4, 5, 0, 0, 0], [0] * 5]
    assert (batch.src_map().shape, batch.alignments(TARGETS).shape) == ((3, 5, 8), (3, 5))


@pytest.mark.parametrize("style", ["opennmt-2", "opennmt-3"])
def test_the_axis_order_can_be_chosen(style):
    rows, columns = (make(style=style, batch_first=first) for first in (True, False))
    assert len(rows.src_map()) == len(rows) == 3
    assert_array_equal(rows.src_map(), columns.src_map().swapaxes(0, 1))
    assert_array_equal(rows.extended_target(TARGETS), columns.extended_target(TARGETS).T)


def test_the_one_hot_map_tells_a_literal_unknown_from_padding():
    one_hot = make([["<unk>", "a"], ["a"]], batch_first=True).src_map()
    assert one_hot.tolist() == [[[1, 0, 0], [0, 0, 1]], [[0, 0, 1], [0, 0, 0]]]
    assert one_hot.dtype == numpy.float32


def test_like_sets_the_dtype_of_floats_only():
    halves, small_ids = numpy.zeros(1, numpy.float16), numpy.zeros(1, numpy.int8)
    assert make().src_map(like=halves).dtype == numpy.float16
    assert make().src_map(like=small_ids).dtype == numpy.float32
    assert make().src_indices(like=halves).dtype == numpy.int64


def test_a_batch_of_empty_sources_has_only_the_unknown_column():
    batch = make([[], []])
    assert (batch.src_map().shape, batch.extended_source().shape) == ((0, 2, 1), (0, 2))
    assert (batch.width, batch.extended_width) == (6, 5)
    assert_array_equal(batch.collapse(numpy.ones((2, 6))), numpy.ones((2, 6)))


def test_extended_ids_count_the_unknown_source_words_as_they_occur():
    batch = make(batch_first=True)
    assert batch.extended_source().tolist() == [[0, 5, 4, 6, 5], [5, 4, 1, 1, 1], [1] * 5]
    assert batch.extended_target(TARGETS, pad_id=-9).tolist() == [
        [6, 3, 4],
        [5, -9, -9],
        [0, -9, -9],
    ]
    assert batch.extended_width == 7


def test_extended_targets_with_both_marks_line_up_with_the_alignments():
    target = vb.Vocab(TARGET.tokens, unk_id=3, specials={"bos": "the", "eos": "</s>"})
    batch = make(target=target)
    ids = batch.extended_target(TARGETS, bos=True, eos=True)
    assert ids.shape == batch.alignments(TARGETS).shape
    assert ids[:, 1].tolist() == [0, 5, 2, 1, 1]


def test_a_literal_unknown_token_keeps_its_target_id():
    assert make([["<unk>", "Zed"]], batch_first=True).extended_source().tolist() == [[3, 5]]


def test_extended_ids_are_padded_with_the_targets_own_token():
    target = vb.Vocab(["a", "<blank>", "[PAD]"], specials={"pad": "[PAD]"})
    assert make([["a"], []], target).extended_source().tolist() == [[0, 2]]
    with pytest.raises(vb.VocabError, match="pad_id="):
        make(target=vb.Vocab(["a"])).extended_source()


def test_the_decoder_is_fed_the_unknown_id_for_a_copied_word():
    ids = numpy.array([[0, 5], [4, 99]], dtype=numpy.int32)
    fed = make().decoder_input(ids)
    assert (fed.tolist(), fed.dtype) == ([[0, 3], [4, 3]], numpy.int32)
    assert ids[0, 1] == 5


@pytest.mark.parametrize("unk_id", [None, len(TARGET)])
def test_an_unknown_id_is_asked_for_only_where_it_is_needed(unk_id):
    batch = make(target=vb.Vocab(TARGET.tokens, unk_id=unk_id))
    assert_array_equal(batch.extended_source(), make().extended_source())
    with pytest.raises(vb.VocabError, match="'purrs' needs an unknown id"):
        batch.extended_target(TARGETS)
    with pytest.raises(vb.VocabError, match="needs an unknown id"):
        batch.decoder_input([5])


def test_decoding_in_both_numberings():
    assert make().decode([0, 7, 8, 5], 0) == ["the", "Zed", "Abe", "<unk>"]
    assert make().decode(numpy.array([8, 4]), numpy.int64(1)) == ["purrs", "cat"]
    assert make().decode([0, 5, 6], 0, extended=True) == ["the", "Zed", "Abe"]
    assert make().decode(iter(numpy.array([5])), 1, extended=True) == ["purrs"]
    assert make().decode([], 2) == []


def test_decoding_stops_at_an_end_token_generated_or_copied():
    assert make().decode([0, 2, 4], 0) == ["the", "</s>", "cat"]
    assert make().decode([0, 2, -1], 0, stop_at_eos=True) == ["the"]
    assert make([["</s>"]]).decode([0, 7, 4], 0, stop_at_eos=True) == ["the"]


@pytest.mark.parametrize(("index", "extended"), [(9, False), (6, True), (-1, False)])
def test_an_id_past_a_sentences_own_words_is_refused(index, extended):
    with pytest.raises(vb.VocabError, match=rf"id {index} is outside .* of sentence 1"):
        make().decode([index], 1, extended=extended)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make([]), "one or more CopyVocab"),
        (lambda: vb.CopyBatch(SOURCES, TARGET), "one or more CopyVocab"),
        (lambda: make(target={"a": 0}), "from_object"),
        (
            lambda: vb.CopyBatch([vb.CopyVocab([]), vb.CopyVocab([], style="opennmt-3")], TARGET),
            "mix the styles 'opennmt-2', 'opennmt-3'",
        ),
        (lambda: make().alignments(TARGETS[:2]), "3 sentences was given 2 targets"),
        (lambda: make().extended_target(["a b", "c", "d"]), "not a str"),
        (lambda: make().src_map(like="cuda"), "like= takes"),
        (lambda: make().decoder_input(["the"]), "must be numbers"),
        (lambda: make().decode([0], 3), "no sentence 3"),
        (lambda: make().decode([0.5], 0), "must be an integer"),
        (lambda: make().decode(numpy.zeros((2, 2), int), 0), "one row of integers"),
        (lambda: make().decode(4, 0), "expected a list"),
        (lambda: make().extended_target(TARGETS, bos=True), "no 'bos' token"),
        (lambda: make().src_indices(pad_id=0.5), "pad_id must be an integer"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(vb.VocabError, match=message):
        call()


def test_a_one_hot_map_past_the_limit_is_refused_before_it_is_made():
    batch = make([range(int(limits.TENSOR_ELEMENTS.most**0.5) + 1)], style="opennmt-3")
    with pytest.raises(vb.VocabError, match="tensor elements limit"):
        batch.src_map()
