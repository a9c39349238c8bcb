"""Migrated checkpoints in the real OpenNMT-py 2.3.0 and 3.5.1."""

import json
from pathlib import Path

import onmt
import pytest
import torch
from onmt.bin import train, translate
from onmt.model_builder import build_base_model, load_test_model
from onmt.translate import Translator

import vocabbridge as vb
from tests.frameworks.seq2seq.targets import judging
from tests.locations import ROOT
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.editing import moments_by_weight
from tests.seq2seq.opennmt.scored import SCORED, scored_for
from tests.seq2seq.opennmt.toys import Toy, accepted_by

ENVIRONMENTS = ["onmt230", "onmt351"]

IS_3 = onmt.__version__.startswith("3")
TARGET = "opennmt-3" if IS_3 else "opennmt-2"
CORPUS = ROOT.parent / "shared" / "corpus"
MODEL_OF_2017 = CORPUS / "files" / "ckpt-onmt__OpenNMT__OpenNMT-py__test_model2.pt"
needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus is not beside the checkout"
)

RESUMED = [
    toy
    for toy in accepted_by(TARGET)
    if toy.name in ("rnn", "transformer", "features", "shared", "copy", "transformer_deep")
]


def run_translate(options):
    if not IS_3:
        translate.translate(translate._get_parser().parse_args([*options, "-with_score"]))
        return judging.read_output()
    # -with_score fails in 3.5.1, so the scores are taken from the engine that the command runs.
    options = translate._get_parser().parse_args(options)
    translate.ArgumentParser._get_all_transform_translate(options)
    scores, _ = translate.InferenceEnginePY(options).infer_file()
    return judging.read_output()[0], [best for (best,) in scores]


@pytest.mark.parametrize("toy", accepted_by(TARGET), ids=str)
def test_says_what_the_version_that_trained_it_said(toy):
    judging.assert_command_says_the_same(toy, TARGET, run_translate)


def forced_log_probs(source, scored, monkeypatch):
    return judging.forced_log_probs(source, TARGET, scored, Translator, run_translate, monkeypatch)


@pytest.mark.parametrize("scored", scored_for(TARGET), ids=str)
def test_gives_the_log_probabilities_of_the_release_that_built_it(scored, monkeypatch):
    found = forced_log_probs(scored.path, scored, monkeypatch)
    if found != pytest.approx(scored.log_probs, abs=1e-4):
        notes = vb.migrate(scored.path, "result", to=TARGET, accept=["cnn-attention-changed"])
        assert "cnn-attention-changed" in [note.code for note in notes if note.level == "warning"]


@pytest.mark.env("onmt351")
def test_average_attention_without_biases_loads_and_says_the_same(monkeypatch):
    from onmt.inputters.inputter import dict_to_vocabs

    scored = SCORED["3.4.3-silu"]
    parts = editing.parts_of(scored.path)
    editing.use_average_attention(parts)
    source = editing.saved(parts, Path("average.pt"))
    found = forced_log_probs(source, scored, monkeypatch)

    # Only its loader fails: the model that the options describe takes the weights as they are.
    stored = torch.load(source)
    options = translate.ArgumentParser.ckpt_model_opts(stored["opt"])
    model = build_base_model(options, dict_to_vocabs(stored["vocab"])).eval()
    model.load_state_dict(stored)
    src, tgt = vb.load(source, "src"), vb.load(source, "tgt")
    words = torch.tensor([src.encode(scored.source.split())])[..., None]
    gold = torch.tensor([tgt.encode(["<s>", *scored.target.split(), "</s>"])])[..., None]
    output, _ = model(words, gold, torch.tensor([words.shape[1]]))
    expected = model.generator(output).log_softmax(-1).gather(2, gold[:, 1:])
    assert found == pytest.approx(expected.flatten().tolist(), abs=1e-4)


@pytest.mark.env("onmt351")
@pytest.mark.parametrize("flag", ["-replace_unk", "-with_score"])
def test_the_flags_that_a_warning_names_do_fail_with_an_rnn(flag):
    options = judging.options_of(judging.migrated(SCORED["0.1-rnn"].path, TARGET))
    judging.write_lines("input.txt", ["w0 w3 w1", "w2"])
    with pytest.raises((AttributeError, IndexError, RuntimeError, TypeError)):
        translate.translate(translate._get_parser().parse_args([*options, flag]))


@needs_corpus
@pytest.mark.env("onmt351")
def test_the_model_of_2017_gives_its_published_output_and_trains_on():
    # It lists <unk> twice, and a token list can name only one id so.
    options = judging.options_of(judging.migrated(MODEL_OF_2017, TARGET, accept="vocab-changed"))
    source = CORPUS / "test_model2" / "input.txt"
    lines, _ = run_translate([*options, "-src", str(source), "-beam_size", "10"])
    published = (CORPUS / "test_model2" / "published.txt").read_text("utf-8").splitlines()
    assert len(lines) == len(published) == 200
    assert sum(map(str.__eq__, lines, published)) >= 198
    assert resume(source.read_text("utf-8").splitlines(), published, steps=7321)


def resume(sources, targets, steps, extra=()):
    """Train `result` up to a step, and return the checkpoint that is saved there."""
    corpus = {"path_src": "train.src", "path_tgt": "train.tgt", "transforms": ["filtertoolong"]}
    options = ["-num_workers", "0"] if IS_3 else []
    if "￨" in sources[0]:
        corpus["transforms"] = ["inferfeats"] if IS_3 else ["filterfeats", "inferfeats"]
        if IS_3:
            options += ["-n_src_feats", "1"]
        else:
            name = list(vb.load_all("result"))[1]
            rows = [[word.split("￨") for word in line.split()] for line in sources]
            sources = [" ".join(word for word, _ in row) for row in rows]
            judging.write_lines("train.feat", [" ".join(feat for _, feat in row) for row in rows])
            corpus["src_feats"] = {name: "train.feat"}
            options += ["-src_feats_vocab", json.dumps({name: "unused"})]
    judging.write_lines("train.src", sources)
    judging.write_lines("train.tgt", targets)
    judging.write_lines("unused", ["word\t1"])
    words = f"-train_from result -save_model resumed -train_steps {steps} -batch_size 40 -seed 1"
    words += " -src_vocab unused -tgt_vocab unused -bucket_size 40"
    options += [*words.split(), "-data", json.dumps({"corpus_1": corpus}), *extra]
    train.train(train._get_parser().parse_args(options))
    return torch.load(f"resumed_step_{steps}.pt")


@pytest.mark.parametrize("toy", RESUMED, ids=str)
def test_resumes_training_where_it_stopped(toy):
    vb.migrate(toy.copied_to(Path()), "result", to=TARGET)
    before = torch.load("result")
    start = (before.get("optim") or {"training_step": 1})["training_step"]
    assert (start > 100) == (toy.name != "transformer_deep"), "that one was saved without a step"
    extra = ["-copy_attn"] if "copy" in toy.name else []
    after = resume(
        toy.source_lines(),
        toy.translations(1),
        start + 1,
        [*extra, "-optim", "adam", "-learning_rate", "0.01"],
    )

    assert after["optim"]["training_step"] == start + 2
    assert dict(vb.load_all(f"resumed_step_{start + 1}.pt")) == dict(vb.load_all("result"))
    changes = [(after["model"][name] - old).abs().max() for name, old in before["model"].items()]
    assert 0 < max(changes) < 0.1


@pytest.mark.parametrize(
    "toy",
    [Toy("0.4.1", "transformer"), Toy("1.2.0", "transformer"), Toy("1.2.0", "shared")],
    ids=str,
)
def test_each_weight_keeps_its_own_optimizer_state(toy):
    source = toy.copied_to(Path())
    vb.migrate(source, "result", to=TARGET)
    options = translate._get_parser().parse_args(["-model", "result", "-src", "unused"])
    _, model, _ = load_test_model(options)
    state = torch.load("result")["optim"]["optimizer"]["state"]
    old = moments_by_weight(source)

    names = [name.replace("generator.0.", "generator.") for name, _ in model.named_parameters()]
    assert len(names) == len(old) == len(state)
    for position, name in enumerate(names):
        assert (state[position]["exp_avg"].numpy() == old[name]).all(), name
