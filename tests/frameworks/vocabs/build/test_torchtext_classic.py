from collections import Counter

import pytest
import torchtext.vocab

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import assert_same, cases

ENVIRONMENTS = ["torchtext023", "torchtext031", "torchtext040", "torchtext060", "torchtext0112"]

try:
    from torchtext.legacy.data import Dataset, Example, Field
    from torchtext.legacy.vocab import Vocab
except ImportError:
    from torchtext.data import Dataset, Example, Field

    Vocab = torchtext.vocab.Vocab


def limits_of(case):
    return {"max_size": case.max_size, "min_freq": case.min_freq}


@pytest.mark.env("torchtext040", "torchtext060", "torchtext0112")
def test_build_equals_vocab():
    for case in cases(1500):
        options = limits_of(case)
        if case.chance(0.7):
            options |= {"specials": case.specials(), "specials_first": case.chance(0.5)}
        real = Vocab(case.counts, **options)
        ours = vb.build(case.counts, like="torchtext-classic", **options)
        assert_same(ours, real.itos, real.stoi.__getitem__)
        assert ours.counts == real.freqs


@pytest.mark.env("torchtext023", "torchtext031")
def test_the_oldest_releases_agree_when_unk_comes_first():
    for case in cases(1000):
        options = {**limits_of(case), "specials": ["<unk>", *case.specials()]}
        real = Vocab(case.counts, **options)
        ours = vb.build(case.counts, like="torchtext-classic", **options)
        assert_same(ours, real.itos, real.stoi.__getitem__)


def test_roles_are_ordered_as_a_field_orders_them():
    for case in cases(200):
        names = case.random.sample(["pad_token", "init_token", "eos_token"], 2)
        keywords = {name: case.random.choice([None, "<s>", "<pad>", "<unk>"]) for name in names}
        field = Field(**keywords)
        fields = [("text", field)]
        example = Example.fromlist([" ".join(case.counts.elements())], fields)
        field.build_vocab(Dataset([example], fields), **limits_of(case))
        ours = vb.build(case.counts, like="torchtext-classic", specials=keywords, **limits_of(case))
        assert_same(ours, field.vocab.itos, field.vocab.stoi.__getitem__)


@pytest.mark.env("torchtext060")
def test_encode_batch_equals_a_field():
    counts = Counter(["a", "a", "b", "c", "d"])
    for case in cases(300):
        bos, eos = case.chance(0.5), case.chance(0.5)
        settings = {
            "fix_length": case.random.choice([None, 3, 6]),
            "pad_first": case.chance(0.5),
            "truncate_first": case.chance(0.5),
        }
        marks = {"init_token": "<s>" if bos else None, "eos_token": "</s>" if eos else None}
        field = Field(batch_first=True, include_lengths=True, **marks, **settings)
        built = vb.build(counts, like="torchtext-classic", specials=marks)
        field.vocab = Vocab(counts, specials=["<unk>", "<pad>", *filter(None, marks.values())])
        ours = vb.Vocab(built.tokens, unk_id=0, specials=built.specials, settings=settings)
        batch = [case.random.choices("abcdz", k=case.random.randint(0, 8)) for _ in range(4)]
        real_ids, real_lengths = field.process(batch)
        ids, lengths = ours.encode_batch(batch, bos=bos, eos=eos)
        assert (ids.tolist(), lengths.tolist()) == (real_ids.tolist(), real_lengths.tolist())
        tokens = [[field.vocab.itos[index] for index in row] for row in real_ids]
        assert ours.decode(real_ids) == ours.decode(list(real_ids)) == tokens
        assert ours.decode(list(real_ids[0])) == tokens[0]


@pytest.mark.env("torchtext060")
def test_extended_adds_the_word_that_extend_skips():
    real = Vocab(Counter(["old"]))
    assert real.stoi["polluting"] == 0
    ours = vb.from_object(real).extended(["new", "polluting"])
    real.extend(Vocab(Counter(["new", "polluting"])))
    assert ours.tokens == (*real.itos, "polluting")
