"""The likely cause of a difference between a tensor's rows and a vocabulary's size."""

import pytest

import vocabbridge as vb
from vocabbridge.checkpoints.size_causes import likely_cause


@pytest.mark.parametrize("like", ["fairseq", "opennmt-3"])
def test_each_framework_s_fillers_are_known(like):
    vocab = vb.build({"a": 2}, like=like)
    assert len(vocab) == 8
    assert "padded with 3 unused ids" in likely_cause(5, vocab)
    assert "unused" not in likely_cause(4, vocab)
