import pickle

from fairseq.data import Dictionary

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import SPECIALS, assert_same, cases

ENVIRONMENTS = ["fairseq"]


def test_build_equals_finalize():
    for case in cases(1500):
        roles = case.random.sample(["unk", "eos", "pad", "bos"], case.random.randint(0, 2))
        specials = {role: case.random.choice(SPECIALS) for role in roles}
        extra, multiple = case.specials(2), case.random.choice([None, None, 1, 5])
        real = Dictionary(**specials, extra_special_symbols=extra)
        for word, count in case.counts.items():
            real.add_symbol(word, count)
        given = {"nwords": case.max_size, "padding_factor": multiple}
        real.finalize(case.min_freq, **{k: v for k, v in given.items() if v is not None})
        ours = vb.build(
            case.counts,
            like="fairseq",
            specials=specials,
            reserved_tokens=extra,
            max_size=case.max_size,
            min_freq=case.min_freq,
            pad_to_multiple=multiple,
        )
        assert_same(ours, real.symbols, real.index)
        assert ours.encode([], bos=True, eos=True) == [real.bos(), real.eos()]


def test_padded_equals_pad_to_multiple():
    for case in cases(100):
        real = Dictionary()
        for word in case.counts:
            real.add_symbol(word)
        ours = vb.Vocab(real.symbols).padded(8)
        real.pad_to_multiple_(8)
        assert list(ours) == real.symbols


def test_a_row_that_overwrites_a_special_does_not_take_its_role(tmp_path):
    rows = [f"{token} 0 #fairseq:overwrite" for token in ("<unk>", "<s>", "</s>", "<pad>")]
    (tmp_path / "dict.txt").write_text("\n".join([*rows, "a 2", ""]))
    real, ours = Dictionary.load(str(tmp_path / "dict.txt")), vb.load(tmp_path / "dict.txt")
    expected = real.encode_line("a </s> new", add_if_not_exist=False).tolist()
    assert ours.encode(["a", "</s>", "new"], bos=True, eos=True) == [real.bos(), *expected]
    assert ours.encode_batch([["a"], []])[0][1, 0] == real.pad()
    vb.save(ours, tmp_path / "dict.pkl", format="fairseq")
    again = pickle.loads((tmp_path / "dict.pkl").read_bytes())
    assert (again.bos(), again.pad(), again.eos(), again.unk()) == (0, 1, 2, 3)
