import subprocess
import sys

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import vocabbridge as vb

TOKENS = ["the", "<blank>", "cat", "<unk>", "</s>"]
TARGET = vb.Vocab(TOKENS, unk_id=3)
BATCH = vb.CopyBatch([vb.CopyVocab(["Zed", "the"]), vb.CopyVocab(["cat"])], TARGET)


def collapsed_by_hand(row, vocab, target):
    row = row.copy()
    for copy_id, word in enumerate(vocab.tokens[: len(row) - len(target)]):
        if copy_id and word in target and target[word] != target.unk_id:
            row[target[word]] += row[len(target) + copy_id]
            row[len(target) + copy_id] = 1e-10
    return row


def test_a_copy_moves_to_its_target_id_even_when_that_is_0():
    collapsed = BATCH.collapse(numpy.ones((2, 9)))
    assert collapsed[0].tolist() == [2, 2, 1, 1, 1, 1, 1e-10, 1, 1e-10]
    assert collapsed[1].tolist() == [1, 2, 2, 1, 1, 1, 1e-10, 1e-10, 1]


@given(
    sources=st.lists(st.lists(st.sampled_from([*TOKENS, "kitty", "Zed", "<s>"])), min_size=1),
    style=st.sampled_from(["opennmt-2", "opennmt-3"]),
    unk_id=st.sampled_from([0, 3, None, 5]),
    data=st.data(),
)
def test_any_hypotheses_in_any_order_collapse_as_each_would_alone(sources, style, unk_id, data):
    target = vb.Vocab(TOKENS, unk_id=unk_id, aliases={"kitty": 2})
    vocabs = [vb.CopyVocab(source, style=style) for source in sources]
    batch = vb.CopyBatch(vocabs, target)
    sentences = data.draw(st.lists(st.integers(0, len(batch) - 1)))
    scores = numpy.random.default_rng(0).random((len(sentences), batch.width), numpy.float32)
    collapsed = batch.collapse(scores, sentences)
    assert (collapsed.shape, collapsed.dtype) == (scores.shape, scores.dtype)
    for row, before, sentence in zip(collapsed, scores, sentences):
        assert_array_equal(row, collapsed_by_hand(before, vocabs[sentence], target))
    assert target.tokens == tuple(TOKENS) and "Zed" not in target


def test_the_sentence_axis_follows_the_batch_unless_it_is_named():
    steps = numpy.random.default_rng(0).random((2, 2, 9))
    expected = numpy.stack([BATCH.collapse(step) for step in steps])
    assert_array_equal(BATCH.collapse(steps), expected)
    assert_array_equal(BATCH.collapse(steps[None], batch_dim=-2), expected[None])
    assert_array_equal(BATCH.collapse(steps.swapaxes(0, 1), batch_dim=0), expected.swapaxes(0, 1))
    vocabs = [vb.CopyVocab(["Zed", "the"]), vb.CopyVocab(["cat"])]
    batch_first = vb.CopyBatch(vocabs, TARGET, batch_first=True)
    assert_array_equal(batch_first.collapse(steps.swapaxes(0, 1)), expected.swapaxes(0, 1))


def test_scores_change_only_in_place_and_then_through_a_view_too():
    scores = numpy.ones((9, 2))
    view = scores.T
    expected = BATCH.collapse(view)
    assert (scores == 1).all()
    assert BATCH.collapse(view, in_place=True) is view
    assert_array_equal(scores.T, expected)


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (numpy.ones((2, 8)), {}, r"width 9 \(5 target ids, then 4 copy ids\)"),
        (numpy.ones((2, 10)), {}, "width 9"),
        (numpy.ones(9), {}, "an axis of sentences"),
        (numpy.ones((2, 9), int), {}, "floating-point"),
        ([[1.0], [1.0, 2.0]], {}, "numpy array or a torch tensor|not object"),  # By numpy's release
        (numpy.ones((1, 9)), {}, "sentences="),
        (numpy.ones((2, 9)), {"sentences": [0]}, "for 1 sentence"),
        (numpy.ones((2, 9)), {"sentences": [0, 2]}, "no sentence 2"),
        (numpy.ones((2, 9)), {"sentences": [-1, 0]}, "no sentence -1"),
        (numpy.ones((2, 9)), {"sentences": numpy.array([True, False])}, "must be an integer"),
        (numpy.ones((2, 9)), {"batch_dim": -1}, "other than the last"),
        (numpy.ones((2, 9)), {"batch_dim": 2}, "other than the last"),
        ([[1.0] * 9] * 2, {"in_place": True}, "writable"),
        (numpy.broadcast_to(1.0, (2, 9)), {"in_place": True}, "writable"),
    ],
)
def test_bad_scores_are_refused(scores, options, message):
    with pytest.raises(vb.VocabError, match=message):
        BATCH.collapse(scores, **options)


def test_a_copy_vocab_needs_no_numpy():
    code = "import sys, vocabbridge as vb; vb.CopyVocab(['a']); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
