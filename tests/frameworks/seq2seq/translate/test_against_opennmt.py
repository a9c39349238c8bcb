"""Each decoding option, in batches here, against the real 2.3.0 and 3.5.1 at batch size 1."""

from pathlib import Path

import onmt
import pytest
import torch
from onmt.bin import translate

import vocabbridge as vb
from tests.frameworks.seq2seq.targets import judging
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.core.tensor import Tensor

ENVIRONMENTS = ["onmt230", "onmt351"]

IS_3 = onmt.__version__.startswith("3")
OPTIONS = [
    {},
    {"n_best": 5},
    {"beam_size": 12, "n_best": 3},
    {"beam_size": 1},
    {"n_best": 3, "min_length": 9},
    {"n_best": 3, "max_length": 4},
    {"n_best": 3, "length_penalty": "none"},
    {"n_best": 3, "length_penalty": "avg", "alpha": 0.6 if IS_3 else 1.0},
    {"n_best": 3, "length_penalty": "wu", "alpha": 2.0},
    {"n_best": 3, "min_length": 12, "block_ngram_repeat": 1},
    {"n_best": 3, "min_length": 12, "block_ngram_repeat": 2},
    {"n_best": 3, "min_length": 12, "block_ngram_repeat": 3},
    {"n_best": 3, "min_length": 12, "block_ngram_repeat": 2, "ignore_when_blocking": ["<unk>"]},
    {"n_best": 3, "ban_unk_token": True},
]
# With an RNN these fail in 3.5.1.
WITH_ATTENTION = [
    {"n_best": 3, "replace_unk": True},
    {"n_best": 3, "coverage_penalty": "wu", "beta": 0.4},
    {"n_best": 3, "coverage_penalty": "summary", "beta": 2.0, "length_penalty": "wu", "alpha": 0.9},
    {"n_best": 3, "coverage_penalty": "summary", "beta": 2.0, "stepwise_penalty": True},
    {"n_best": 3, "coverage_penalty": "wu", "beta": 0.4, "stepwise_penalty": True},
]
RATIOS = [{"n_best": 2, "min_length": 30, "max_length_ratio": ratio} for ratio in (0, 0.5)]


def make_unsure(parts):
    """A flatter output, with <unk> among the likely tokens, so that every option has work."""
    generator = parts["generator"]
    weight, bias = (next(n for n in generator if n.endswith(kind)) for kind in ("weight", "bias"))
    biases = generator[bias].array() / 2
    biases[0] += 3
    generator[bias] = Tensor.from_array(biases)
    if not parts["opt"]["share_decoder_embeddings"]:
        generator[weight] = Tensor.from_array(generator[weight].array() / 2)


if IS_3:
    CASES = [("transformer", options) for options in OPTIONS + WITH_ATTENTION + RATIOS]
    CASES += [("rnn", options) for options in OPTIONS[:3] + RATIOS]
else:
    CASES = [(name, options) for name in ("rnn", "copy") for options in OPTIONS + WITH_ATTENTION]
    CASES += [("transformer", options) for options in OPTIONS[:3] + WITH_ATTENTION]
    CASES += [("copy_reused", OPTIONS[1]), ("sparse_attention", WITH_ATTENTION[0])]


def flags(options):
    for name, value in options.items():
        yield f"-{name}"
        if value is not True:
            yield from map(str, value if isinstance(value, list) else [value])


def real_results(model, lines, options):
    """The lines and the scores of each n-best list."""
    judging.write_lines("input.txt", lines)
    words = ["-model", str(model), "-src", "input.txt", "-output", "output.txt", "-batch_size", "1"]
    parsed = translate._get_parser().parse_args([*words, *flags(options)])
    if not IS_3:
        parsed.with_score = True
        translate.translate(parsed)
        return judging.read_output()
    translate.ArgumentParser._get_all_transform_translate(parsed)
    scores, _ = translate.InferenceEnginePY(parsed).infer_file()
    return judging.read_output()[0], [score for best in scores for score in best]


@pytest.mark.parametrize(
    ("name", "options"), CASES, ids=[f"{name}{''.join(flags(o))}" for name, o in CASES]
)
def test_n_best_lists_and_scores_are_the_real_ones(name, options):
    toy = Toy(onmt.__version__, name, make_unsure)
    model, lines = toy.copied_to(Path()), toy.source_lines()[:10]
    # A word that no vocabulary has, and one that only the target's may have.
    lines += [f"unheard {lines[0]} W3 unheard"]
    if "min_length" in options and "max_length_ratio" not in options:
        options = {**options, "max_length": 20}
    texts, scores = real_results(model, lines, options)

    translator = vb.Translator(model, threads=1)
    results = [each for best in translator.translate(lines, **options) for each in best]
    assert [result.text for result in results] == texts
    assert [result.score for result in results] == pytest.approx(scores, abs=2e-4)
    if "replace_unk" in options:
        kept = translator.translate(lines, n_best=options["n_best"])
        assert [result.text for best in kept for result in best] != texts


@pytest.mark.env("onmt230")
@pytest.mark.parametrize("beam_size", [1, 5])
def test_a_cnn_says_what_it_says_at_batch_size_1(beam_size):
    toy, options = Toy("1.2.0", "cnn"), {"beam_size": beam_size, "max_length": 20}
    model = toy.copied_to(Path())
    vb.migrate(model, "migrated.pt", to="opennmt-2")
    texts, scores = real_results("migrated.pt", toy.source_lines(), options)
    translator = vb.Translator(model, threads=1)
    # Each step moves the kernels, and 2.3 takes more steps than the release of this model.
    translator._engine.config = translator._engine.config._replace(search="2.3")
    results = translator.translate(toy.source_lines(), **options)
    assert [best.text for (best,) in results] == texts
    assert [best.score for (best,) in results] == pytest.approx(scores, abs=1e-3)


@pytest.mark.env("onmt230")
@pytest.mark.parametrize("name", ["rnn", "copy"])
def test_a_field_lowers_and_cuts_the_source_as_it_did(name):
    toy, options = Toy("2.3.0", name, make_unsure), {"n_best": 3, "replace_unk": True}
    checkpoint = torch.load(toy.copied_to(Path()))
    field = checkpoint["vocab"]["src"].base_field
    field.lower = True
    field.tokenize.keywords["truncate"] = 3
    torch.save(checkpoint, "model.pt")
    lines = [line.upper() for line in toy.source_lines()[:10]]
    texts, _ = real_results("model.pt", lines, options)
    results = vb.Translator("model.pt", threads=1).translate(lines, **options)
    assert [result.text for best in results for result in best] == texts
