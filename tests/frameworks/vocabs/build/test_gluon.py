import gluonnlp
import mxnet
from mxnet.contrib.text.vocab import Vocabulary

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import SPECIALS, assert_refused, assert_same, cases

ENVIRONMENTS = ["gluonnlp"]

KEYWORDS = ["unknown_token", "padding_token", "bos_token", "eos_token", "mask_token", "cls_token"]


def test_build_equals_gluonnlp():
    built = 0
    for case in cases(2000):
        names = case.random.sample(KEYWORDS, case.random.randint(0, 3))
        keywords = {name: case.random.choice([None, "", *SPECIALS]) for name in names}
        options = {"max_size": case.max_size, "min_freq": case.min_freq}
        if case.chance(0.3):
            options["reserved_tokens"] = case.specials(2)
        try:
            tokens = gluonnlp.Vocab(case.counts, **options, **keywords).idx_to_token
        except AssertionError:
            assert_refused(case.counts, like="gluonnlp", specials=keywords, **options)
            continue
        if case.chance(0.4):
            size = len(set(tokens))
            moved = case.random.sample(sorted(set(tokens)), min(size, 3))
            options["token_to_idx"] = dict(zip(moved, case.random.sample(range(size), len(moved))))
        real = gluonnlp.Vocab(case.counts, **options, **keywords)
        ours = vb.build(case.counts, like="gluonnlp", specials=keywords, **options)
        assert_same(ours, real.idx_to_token, real.__getitem__)
        assert ours.specials.get("pad") == real.padding_token
        built += 1
    assert built >= 1000


def test_build_equals_mxnet():
    built = 0
    for case in cases(2000):
        unknown, reserved = case.random.choice(["<unk>", "<unk>", "[UNK]", None]), case.specials(2)
        options = {"like": "mxnet", "specials": {"unk": unknown}, "reserved_tokens": reserved}
        options |= {"max_size": case.max_size, "min_freq": case.min_freq}
        try:
            real = Vocabulary(case.counts, case.max_size, case.min_freq, unknown, reserved)
        except AssertionError:
            assert_refused(case.counts, **options)
            continue
        assert_same(vb.build(case.counts, **options), real.idx_to_token, real.to_indices)
        built += 1
    assert built >= 1000


def test_decode_takes_the_floats_of_an_mxnet_argmax():
    scores = mxnet.nd.array([[0, 1, 0], [0, 0, 1]])
    assert vb.Vocab(["a", "b", "c"]).decode(scores.argmax(axis=1)) == ["b", "c"]
