from argparse import Namespace

from onmt.inputters.inputter import build_vocab
from onmt.opts import data_prepare_opts
from onmt.utils.parse import ArgumentParser

import vocabbridge as vb
from tests.frameworks.vocabs.build.cases import assert_same, cases

ENVIRONMENTS = ["onmt351"]


def default_options():
    parser = ArgumentParser()
    data_prepare_opts(parser, build_vocab_only=False)
    defaults = {action.dest: action.default for action in parser._actions}
    return {**defaults, "share_vocab": True, "data_task": "seq2seq"}


def trained_vocab(counts, path, options, extra=()):
    """What training makes of the file that `onmt_build_vocab` writes."""
    path.write_text("".join(f"{word}\t{n}\n" for word, n in counts.most_common()), "utf-8")
    opt = Namespace(**{**options, "src_vocab": str(path)})
    return build_vocab(opt, {"src": list(extra)})["src"]


def test_build_equals_build_vocab(tmp_path):
    defaults = default_options()
    for case in cases(1200):
        theirs = {**defaults, "src_words_min_frequency": case.min_freq}
        ours = {"min_freq": case.min_freq, "reserved_tokens": case.specials(2)}
        if case.max_size is not None:
            theirs["src_vocab_size"] = ours["max_size"] = max(case.max_size, 0)
        if case.chance(0.3):
            theirs["vocab_size_multiple"] = ours["pad_to_multiple"] = case.random.choice([1, 3, 16])
        if case.chance(0.3):
            theirs["default_specials"] = ours["specials"] = case.specials()
        real = trained_vocab(case.counts, tmp_path / "vocab", theirs, ours["reserved_tokens"])
        built = vb.build(case.counts, like="opennmt-3", **ours)
        assert_same(built, real.ids_to_tokens, real.lookup_token)


def test_the_default_size_limit_applies(tmp_path):
    counts = next(cases(1)).counts
    counts.update({f"word{number}": 1 + number % 3 for number in range(40_000)})
    real = trained_vocab(counts, tmp_path / "vocab", default_options())
    assert len(real) < len(counts)
    assert_same(vb.build(counts, like="opennmt-3"), real.ids_to_tokens, real.lookup_token)
