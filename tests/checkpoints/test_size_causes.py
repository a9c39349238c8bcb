"""The likely cause of a difference between a tensor's rows and a vocabulary's size."""

import pytest

import vocabbridge as vb
from vocabbridge.checkpoints.size_causes import evident_cause, likely_cause


@pytest.mark.parametrize("like", ["fairseq", "opennmt-3"])
def test_each_framework_s_fillers_are_known(like):
    vocab = vb.build({"a": 2}, like=like)
    assert len(vocab) == 8
    assert "padded with 3 unused ids" in likely_cause(5, vocab)
    assert "unused" not in likely_cause(4, vocab)


COUNTS = {f"w{index:04}": 1 + index % 5 for index in range(1500)}
COUNTED = vb.build(COUNTS, like="torchtext-classic")
UNCOUNTED = vb.Vocab(COUNTED.tokens)


@pytest.mark.parametrize(
    ("rows", "vocab", "cause"),
    [
        (602, COUNTED, "those seen 4 times or more"),
        (602, UNCOUNTED, "starts again at id 602"),
        (1002, COUNTED, "a maximum size of 1,000"),
        (500, UNCOUNTED, "a maximum size of 500"),
        (1502, UNCOUNTED.extended(["<sep>", "[MASK]"]), "('<sep>', '[MASK]') were added"),
        (1502, vb.Vocab(list(COUNTS)), "two special tokens missing"),
        (1502, vb.Vocab(["<unk>", *COUNTS]), "which has no <pad>"),
        (1504, COUNTED, "padded to a multiple of 8"),
    ],
)
def test_a_cause_is_named_with_its_evidence(rows, vocab, cause):
    assert cause in evident_cause(rows, vocab)


@pytest.mark.parametrize("rows", [601, 603, 1496, 1501, 1503, 1600])
@pytest.mark.parametrize("vocab", [COUNTED, UNCOUNTED], ids=["counted", "uncounted"])
def test_no_cause_is_named_without_evidence(rows, vocab):
    assert evident_cause(rows, vocab) is None
