import pytest
from torchtext.vocab import build_vocab_from_iterator

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import assert_refused, assert_same, cases

ENVIRONMENTS = ["torchtext0120", "torchtext0180"]


def test_build_equals_build_vocab_from_iterator():
    built = 0
    for case in cases(150):
        specials, first = case.specials(), case.chance(0.5)
        options = {"like": "torchtext", "specials": specials, "specials_first": first}
        options |= {"max_size": case.max_size, "min_freq": case.min_freq}
        try:
            real = build_vocab_from_iterator(
                [case.counts.elements()], case.min_freq, specials, first, case.max_size
            )
        except (AssertionError, RuntimeError):
            assert_refused(case.counts, **options)
            continue
        assert_same(
            vb.build(case.counts, **options), real.get_itos(), real.__getitem__, RuntimeError
        )
        built += 1
    assert built >= 100


@pytest.mark.parametrize("first", [True, False])
def test_naming_the_unk_role_sets_the_default_index(first):
    real = build_vocab_from_iterator([["b", "a"]], specials=["<pad>", "<unk>"], special_first=first)
    real.set_default_index(real["<unk>"])
    roles = {"pad": "<pad>", "unk": "<unk>"}
    ours = vb.build({"b": 1, "a": 1}, like="torchtext", specials=roles, specials_first=first)
    assert_same(ours, real.get_itos(), real.__getitem__, RuntimeError)
