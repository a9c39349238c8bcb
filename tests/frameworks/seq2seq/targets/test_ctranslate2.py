"""Migrated transformers in the real CTranslate2."""

import ast
import resource
from pathlib import Path

import ctranslate2
import numpy
import pytest

import vocabbridge as vb
from tests.checkpoints.migration.test_damage import WEIGHTS, assert_refused, damaged_checkpoint
from tests.frameworks.seq2seq.targets import judging
from tests.seq2seq.fairseq_toys import FAIRSEQ_TOYS, WITH_ARGS, with_options
from tests.seq2seq.opennmt.editing import parts_of, saved
from tests.seq2seq.opennmt.scored import SCORED, scored_for
from tests.seq2seq.opennmt.toys import Toy, accepted_by

ENVIRONMENTS = ["onmt351", "lowest"]


@pytest.mark.parametrize("toy", accepted_by("ctranslate2"), ids=str)
def test_says_what_the_version_that_trained_it_said(toy):
    call = ast.parse(judging.migrated(toy.copied_to(Path()), "ctranslate2"), mode="eval").body
    options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    if toy.version == "3.5.1":  # As its answers were recorded
        options["length_penalty"] = 0
    translator = ctranslate2.Translator("result", intra_threads=1)
    sentences = [line.split() for line in toy.source_lines()]

    def translate(beam):
        changed = {"beam_size": beam, "max_decoding_length": 20, "return_scores": True}
        results = translator.translate_batch(sentences, **{**options, **changed})
        return [" ".join(r.hypotheses[0]) for r in results], [r.scores[0] for r in results]

    judging.assert_says_the_same(toy, translate)


@pytest.mark.parametrize("scored", scored_for("ctranslate2"), ids=str)
def test_gives_the_log_probabilities_of_the_release_that_built_it(scored):
    vb.migrate(scored.path, "result", to="ctranslate2")
    translator = ctranslate2.Translator("result", intra_threads=1)
    (result,) = translator.score_batch([scored.source.split()], [scored.target.split()])
    assert result.log_probs == pytest.approx(scored.log_probs, abs=1e-4)


@pytest.mark.parametrize(("weight", "layer", "heads"), [(0.05, -2, 1), (0.05, 1, 0), (0.0, -2, 2)])
@pytest.mark.env("onmt351")
def test_aligns_by_the_heads_that_its_own_converter_takes(weight, layer, heads):
    scored = SCORED["3.0.4-tr"]
    parts = parts_of(scored.path)
    parts["opt"].update(lambda_align=weight, alignment_layer=layer, alignment_heads=heads)
    source = saved(parts, Path("aligned.pt"))
    vb.migrate(source, "ours", to="ctranslate2")
    converter = ctranslate2.converters.OpenNMTPyConverter(str(source), unsafe_deserialization=True)
    converter.convert("theirs")

    def attention(folder):
        translator = ctranslate2.Translator(folder, intra_threads=1)
        options = {"return_attention": True, "min_decoding_length": 4, "max_decoding_length": 4}
        return translator.translate_batch([scored.source.split()], **options)[0].attention

    numpy.testing.assert_allclose(attention("ours"), attention("theirs"), atol=1e-5)


def test_a_full_disk_leaves_nothing():
    source = Toy("1.2.0", "transformer_deep").copied_to(Path())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(vb.VocabError, match=r"^result: File too large"):
            vb.migrate(source, "result", to="ctranslate2")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(Path().iterdir()) == [source]


def test_a_model_file_that_is_cut_off_is_named():
    vb.migrate(SCORED["3.0.4-rot"].path, "result", to="ctranslate2")
    weights = Path("result/model.bin")
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(vb.VocabError, match=r"model\.bin: the file is cut off"):
        vb.check("result")


@pytest.mark.parametrize(("part", "name"), WEIGHTS)
def test_one_flipped_bit_in_a_weight_is_refused(part, name, cli, tmp_path):
    path = damaged_checkpoint(tmp_path, part, name)
    assert_refused(cli("migrate", path, tmp_path / "out", "--to", "ctranslate2"), tmp_path)


@pytest.mark.parametrize("toy", FAIRSEQ_TOYS, ids=str)
def test_says_what_fairseq_said(toy):
    vocab = toy.path.with_name("dict.xx.txt")
    notes = vb.migrate(toy.path, "result", to="ctranslate2", vocab=vocab)
    call = ast.parse(notes[-1].message.partition("run: ")[2], mode="eval").body
    options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    translator = ctranslate2.Translator("result", intra_threads=1)
    for source, target, log_probs in toy.answers["scored"]:
        [result] = translator.score_batch([source.split()], [target.split()])
        assert result.log_probs == pytest.approx(log_probs, abs=1e-4)
    sources = toy.answers["sources"]
    results = translator.translate_batch(
        [line.split() for line in sources], **{**options, "beam_size": 1}
    )
    assert [" ".join(result.hypotheses[0]) for result in results] == toy.best_lines("greedy")
    assert vb.verify(toy.path, "result", vocab=vocab, threads=1).ok
    assert {note.level for note in vb.check("result")} == {"info"}


def test_a_fairseq_decoder_with_its_own_heads_and_tanh_gelu():
    model = WITH_ARGS.edited(with_options(decoder_attention_heads=4, activation_fn="gelu_fast"))
    vb.migrate(model, "result", to="ctranslate2")
    assert vb.verify(model, "result", max_length=8, threads=1).ok
