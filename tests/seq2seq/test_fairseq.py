"""With no torch and no fairseq, each model says what the fairseq that trained it said."""

import json
import re
import shutil
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.seq2seq.fairseq_toys import (
    FAIRSEQ_TOYS,
    SEARCHES,
    WITH_ARGS,
    WITH_CFG,
    FairseqToy,
    with_options,
)
from vocabbridge.core.tensor import Tensor

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SHARED = FairseqToy("0.12.2", "post_shared")
WITHOUT_LANGUAGES = FairseqToy("0.12.2", "post_tied")


def translator_of(toy):
    source = toy.path.with_name("dict.xx.txt") if toy == WITHOUT_LANGUAGES else None
    return vb.Translator(toy.path, vocab=source, threads=1)


def assert_says_the_same(model, toy, **options):
    results = vb.Translator(model, threads=1, **options).translate(toy.answers["sources"])
    assert [best.text for (best,) in results] == toy.best_lines()


@pytest.mark.parametrize("toy", FAIRSEQ_TOYS, ids=str)
def test_gives_fairseqs_log_probabilities_lists_and_scores(toy):
    translator, answers = translator_of(toy), toy.answers
    sources, targets, expected = zip(*answers["scored"])
    for found, log_probs in zip(translator.score(sources, targets), expected):
        assert found == pytest.approx(log_probs, abs=1e-4)
    for search, options in SEARCHES.items():
        results = translator.translate(
            answers["sources"], n_best=options.get("beam_size", 5), **options
        )
        for found, hypotheses in zip(results, answers[search]):
            texts, scores = zip(*hypotheses)
            assert tuple(result.text for result in found) == texts, search
            assert [result.score for result in found] == pytest.approx(scores, abs=1e-4)


def test_a_folder_needs_no_dictionary_and_passes_verify():
    notes = vb.migrate(WITH_CFG.path, "folder", to="onnx")
    assert {note.level for note in notes} == {"info"}
    result = vb.verify(
        "folder", sources=WITH_CFG.answers["sources"], expected=WITH_CFG.best_lines()
    )
    assert result.verdict == "identical"
    (line,), (_, (second, _), *_) = WITH_CFG.answers["sources"][:1], WITH_CFG.answers["beam"][0]
    (_, first_score), (_, second_score), *_ = WITH_CFG.answers["beam"][0]
    [finding] = vb.verify("folder", sources=[line], expected=[second]).findings
    assert finding.gap == pytest.approx(second_score - first_score, abs=1e-4)


def test_a_line_past_the_models_positions_is_refused():
    translator = translator_of(FairseqToy("0.12.2", "post_learned"))
    translator.translate(["w1 " * 15])
    with pytest.raises(vb.VocabError, match="line 1: it has 17 tokens, and the model takes 16"):
        translator.translate(["w1 " * 16])


def test_a_word_that_fairseq_would_mask_is_refused():
    translator = translator_of(WITH_CFG)
    with pytest.raises(vb.VocabError, match="line 2: it has the word <pad>"):
        translator.translate(["w1", "w1 <pad> w2"])
    with pytest.raises(vb.VocabError, match="target 1: it has the word <pad>"):
        translator.score(["w1"], ["W1 <pad> ."])


def test_an_overwritten_special_token_keeps_its_role():
    model = WITH_ARGS.edited(lambda parts: None)
    for path in Path().glob("dict.*.txt"):
        path.write_text(path.read_text().replace("madeupword0000 0", "</s> 0 #fairseq:overwrite"))
        assert vb.load(path)["</s>"] > 3
    assert_says_the_same(model, WITH_ARGS)
    with pytest.raises(vb.VocabError, match="spells out '</s>'"):
        vb.migrate(model, "folder", to="transformers")
    vb.migrate(model, "folder", to="transformers", accept=["vocab-changed"])
    assert json.loads(Path("folder/config.json").read_text())["eos_token_id"] == 2


def test_verify_takes_all_that_fairseq_generate_printed():
    sources, printed = WITH_CFG.answers["sources"], ["| [xx] dictionary: 24 types"]
    for number, hypotheses in reversed([*enumerate(WITH_CFG.answers["beam"])]):
        printed.append(f"S-{number}\t{sources[number]}")
        for text, score in hypotheses[:2]:
            printed += [f"H-{number}\t{score}\t{text}", f"D-{number}\t{score}\t{text.lower()}"]
    result = vb.verify(WITH_CFG.path, sources=sources, expected=printed, n_best=2)
    assert (result.verdict, result.compared) == ("identical", ["32 of 32 lines as expected"])
    assert not vb.verify(WITH_CFG.path, sources=sources[::-1], expected=printed, n_best=2).ok


def test_reads_the_names_that_the_first_releases_gave_the_weights():
    def as_in_2018(parts):
        weights = parts["model"]
        for name in [name for name in weights if ".q_proj." in name]:
            joined = [weights.pop(name.replace("q_proj", f"{k}_proj")).array() for k in "qkv"]
            weights[name.replace("q_proj.", "in_proj_")] = Tensor.from_array(
                numpy.concatenate(joined)
            )
        for name in [name for name in weights if name.startswith("encoder.layers")]:
            old = name.replace("self_attn_layer_norm", "layer_norms.0")
            weights[old.replace("final_layer_norm", "layer_norms.1")] = weights.pop(name)
        weights["decoder.embed_out"] = weights.pop("decoder.output_projection.weight")

    assert_says_the_same(WITH_ARGS.edited(as_in_2018), WITH_ARGS)


@pytest.mark.parametrize("folder", ["data-bin", "data-bin/corpus.xx-yy"])
def test_finds_the_dictionaries_in_data_bin(folder):
    model = WITH_ARGS.edited(with_options(data="/old/machine/data-bin/corpus.xx-yy/"))
    Path(folder).mkdir(parents=True)
    for name in ("dict.xx.txt", "dict.yy.txt"):
        shutil.move(name, folder)
    assert_says_the_same(model, WITH_ARGS)


@pytest.mark.parametrize("toy", [WITH_CFG, SHARED], ids=str)
def test_dictionaries_in_another_place_must_be_given(toy, cli):
    model = shutil.copy(toy.path, ".")
    with pytest.raises(vb.VocabError, match=r"(?s)dict\.xx\.txt and dict\.yy\.txt.*--vocab"):
        vb.Translator(model)
    assert_says_the_same(model, toy, vocab=toy.path.parent)
    assert_says_the_same(model, toy, vocab=toy.path.with_name("dict.xx.txt"))
    assert cli("migrate", model, "out", "--to", "onnx", "--vocab", toy.path.parent).returncode == 0
    assert_says_the_same("out", toy)


def test_languages_that_were_not_recorded_are_not_guessed():
    shutil.copytree(WITHOUT_LANGUAGES.path.parent, "model")
    with pytest.raises(vb.VocabError, match=r"(?s)does not record its languages.*--vocab"):
        vb.Translator("model/model.pt.xz")
    Path("model/train.xx-yy.xx.idx").touch()
    assert_says_the_same("model/model.pt.xz", WITHOUT_LANGUAGES)


def test_another_models_dictionaries_are_refused():
    with pytest.raises(vb.VocabError, match=r"source embeddings have 24 rows, and .* gives 48 ids"):
        vb.Translator(WITH_CFG.path, vocab=SHARED.path.parent)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (with_options(arch="lightconv"), "--arch 'lightconv'"),
        (with_options(task="multilingual_translation"), "--task 'multilingual_translation'"),
        (with_options(activation_fn="tanh"), "--activation-fn 'tanh'"),
        (with_options(adaptive_softmax_cutoff="10"), "--adaptive-softmax-cutoff"),
        (with_options(cross_self_attention=True), "--cross-self-attention"),
        (with_options(quant_noise_scalar=0.5), "--quant-noise-scalar"),
        (with_options(decoder_output_dim=8), "--decoder-output-dim"),
        (with_options(decoder_attention_heads=3), "size of 16 does not fit 3 heads"),
        (with_options(encoder_learned_pos=True), "encoder.embed_positions.weight"),
        (lambda parts: parts["model"].pop("decoder.layers.1.fc2.bias"), "layers.1.fc2.bias"),
    ],
)
def test_what_is_not_proven_is_refused_by_name(edit, reason, cli):
    model = WITH_ARGS.edited(edit)
    with pytest.raises(vb.VocabError, match=re.escape(reason)):
        vb.Translator(model)
    summary = json.loads(cli("inspect", model, "--json").stdout)["checkpoint"]
    assert reason in " ".join(summary["refused"]["onnx"])
    assert "rnn" not in str(summary["refused"])


def test_inspect_names_it_and_gives_the_next_command(cli):
    shown = cli("inspect", WITH_ARGS.path).stdout
    assert "fairseq" in shown
    assert "post-norm" in shown
    assert "vocabbridge translate" in shown


def test_a_weights_only_copy_is_still_read():
    vb.migrate(WITH_ARGS.path, "plain.pt", to="weights-only")
    assert_says_the_same("plain.pt", WITH_ARGS, vocab=WITH_ARGS.path.parent)


def test_another_programs_args_are_not_called_fairseqs(cli):
    def as_another_program(parts):
        del parts["optimizer_history"], parts["model"]["decoder.version"]

    assert "fairseq" not in cli("inspect", WITH_ARGS.edited(as_another_program)).stdout


@pytest.mark.parametrize(
    ("name", "message"), [("nothing", "there is no"), ("dict.yy.txt", "its target's dictionary")]
)
def test_a_wrong_vocab_is_not_passed_over_for_the_files_beside_it(name, message):
    with pytest.raises(vb.VocabError, match=message):
        vb.Translator(WITH_CFG.path, vocab=WITH_CFG.path.with_name(name))
