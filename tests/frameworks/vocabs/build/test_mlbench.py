import runpy

import pytest

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import assert_same, cases
from tests.locations import FIXTURES

ENVIRONMENTS = ["mlbench"]

wmt16 = runpy.run_path(str(FIXTURES / "mlbench_import.py"))["import_wmt16"]()


def real_tokenizer(words, folder, precision="fp32"):
    (folder / wmt16.wmt16_config.VOCAB_FNAME).write_text("\n".join(words) + "\n", "utf-8")
    return wmt16.WMT16Tokenizer(folder, precision)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_build_equals_the_tokenizer(tmp_path):
    for case in cases(1200):
        precision, multiple = case.random.choice([("fp32", None), ("fp16", 8)])
        real = real_tokenizer(case.counts, tmp_path, precision)
        ours = vb.build(case.counts, like="mlbench", pad_to_multiple=multiple)
        assert_same(ours, map(real.idx2tok.get, range(real.vocab_size)), real.tok2idx.__getitem__)
        converted = vb.from_object(real)
        assert (ours, ours.specials) == (converted, converted.specials)


def test_encode_and_detokenize_equal_segment_and_detokenize(tmp_path):
    stems = ["un", "der", "stand", "ing", "é", "中", "@", "a@@b", "-", "."]
    pieces = [*stems, *(f"{stem}@@" for stem in stems)]
    real = real_tokenizer(pieces, tmp_path, "fp16")
    built = vb.build(dict.fromkeys(pieces, 1), like="mlbench", pad_to_multiple=8)
    converted = vb.from_object(real)
    for case in cases(1000):
        words = case.random.choices([*pieces, "new", "new@@"], k=case.random.randint(0, 12))
        ids = real.segment(" ".join(words))
        any_ids = case.random.choices(range(real.vocab_size), k=8)
        for ours in (built, converted):
            assert ours.encode(words, bos=True, eos=True) == ids
            assert ours.detokenize([*ids, 0, 0]) == real.detokenize([*ids, 0, 0])
            assert ours.detokenize(any_ids) == real.detokenize(any_ids)
