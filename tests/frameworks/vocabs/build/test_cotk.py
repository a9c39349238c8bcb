from collections import OrderedDict

from cotk.dataloader import GeneralVocab

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import SPECIALS, WORDS, assert_same, cases, random_counts
from vocabbridge.vocabs.formats.cotk import vocabulary_hash

ENVIRONMENTS = ["cotk"]


def both_vocabs(case):
    mapping = None
    if case.chance(0.4):
        roles = ["pad", "unk", "go", "eos", *case.random.sample(["sep", "cls", "mask"], 1)]
        case.random.shuffle(roles)
        mapping = OrderedDict(zip(roles, case.random.sample(SPECIALS, len(roles))))
    test_counts, rare = random_counts(case.random), case.random.choice([None, 0, 2, 5])
    real = GeneralVocab(case.min_freq, rare, mapping, special_appeared_in_data=True)
    real.add_tokens(list(case.counts.elements()), "train")
    real.add_tokens(list(test_counts.elements()), "test")
    real.build_vocab()
    ours = vb.build(
        case.counts,
        like="cotk",
        specials=mapping,
        min_freq=case.min_freq,
        min_rare_freq=rare,
        test_counts=test_counts,
    )
    return ours, real


def test_build_equals_build_vocab():
    for case in cases(1200):
        ours, real = both_vocabs(case)
        assert_same(ours, real.all_vocab_list, lambda t, v=real: v.convert_tokens_to_ids([t])[0])
        assert ours.settings["frequent_size"] == real.frequent_vocab_size
        assert ours.encode([], bos=True, eos=True) == [real.go_id, real.eos_id]
        assert vocabulary_hash(ours) == real.get_vocab_hash()


def test_both_encodings_of_a_built_and_a_converted_vocabulary():
    sentence = [*WORDS, *SPECIALS, "unseen"]
    for case in cases(200):
        built, real = both_vocabs(case)
        for ours in (built, vb.from_object(real)):
            assert ours.encode(sentence) == real.convert_tokens_to_ids(sentence)
            frequent = ours.truncated()
            assert frequent.encode(sentence) == real.convert_tokens_to_ids(sentence, True)
            assert list(frequent) == real.frequent_vocab_list
            assert vocabulary_hash(ours) == real.get_vocab_hash()
