"""The real fairseq judges what the fixtures do not record."""

import io
import lzma
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from omegaconf import OmegaConf

import vocabbridge as vb
from fixtures import fairseq_models as real
from tests.seq2seq.fairseq_toys import FAIRSEQ_TOYS, WITH_CFG

ENVIRONMENTS = ["fairseq"]

SOURCES = [source for source, _ in real.sentences(12, seed=7)] + ["w1 unheard", "w2 " * 30]


def assert_agrees(path="checkpoint_last.pt", theirs=None, **ours):
    model, task = real.load(path, "data-bin")
    translator = vb.Translator(path, threads=1)
    expected = [real.translate(model, task, line, **theirs or {"beam_size": 5}) for line in SOURCES]
    results = translator.translate(SOURCES, n_best=len(expected[0]), **ours)
    for found, hypotheses in zip(results, expected):
        texts, scores = zip(*hypotheses)
        assert tuple(result.text for result in found) == texts
        assert [result.score for result in found] == pytest.approx(scores, abs=1e-4)
    targets = [hypotheses[-1][0] for hypotheses in expected]
    for found, *pair in zip(translator.score(SOURCES, targets), SOURCES, targets):
        assert found == pytest.approx(real.log_probs(model, task, *pair), abs=1e-4)


@pytest.mark.parametrize(
    "flags",
    [
        "--encoder-normalize-before --decoder-learned-pos",
        "--decoder-normalize-before --no-token-positional-embeddings --layernorm-embedding",
        "--arch transformer_iwslt_de_en --no-scale-embedding --encoder-layerdrop 0.1",
        "--decoder-embed-dim 24 --decoder-attention-heads 4 --activation-fn gelu_accurate",
    ],
)
def test_other_options_of_a_model(flags):
    real.train(flags, updates=40)
    assert_agrees()


def test_other_searches():
    real.train("", updates=30)
    assert_agrees(theirs={"beam_size": 12}, beam_size=12)
    assert_agrees(theirs={"beam_size": 2, "max_len_b": 1}, beam_size=2, max_length=1)
    assert_agrees(theirs={"beam_size": 4, "len_penalty": 2.5}, beam_size=4, alpha=2.5)
    assert_agrees(
        theirs={"beam_size": 3, "normalize_scores": False}, beam_size=3, length_penalty="none"
    )
    assert_agrees(theirs={"beam_size": 5, "unk_penalty": float("inf")}, ban_unk_token=True)
    # This toy seldom says <unk>, so only a reward shows the option.
    theirs = {"beam_size": 3, "unk_penalty": -5, "max_len_b": 9}
    assert_agrees(theirs=theirs, beam_size=3, unk_penalty=-5, max_length=9)


def test_options_that_omegaconf_or_hydra_stored():
    from fairseq.models.transformer import TransformerConfig

    real.train("--encoder-normalize-before --activation-fn gelu", updates=20)
    state = torch.load("checkpoint_last.pt")
    nested = OmegaConf.structured(TransformerConfig.from_namespace(state["cfg"]["model"]))
    nested = {**OmegaConf.to_container(nested, enum_to_str=True), "_name": "transformer"}
    stored = {
        "pickled.pt": real.checkpoint_utils.load_checkpoint_to_cpu("checkpoint_last.pt")["cfg"],
        "nested.pt": {**state["cfg"], "model": nested},
    }
    expected = vb.Translator("checkpoint_last.pt").translate(SOURCES)
    for name, cfg in stored.items():
        torch.save({**state, "cfg": cfg}, name)
        assert vb.Translator(name).translate(SOURCES) == expected


def test_raw_text_gives_what_fairseq_interactive_gives():
    from subword_nmt.learn_bpe import learn_bpe

    # These codes leave the toy's words whole, and split any other.
    with open("codes", "w") as codes:
        learn_bpe(io.StringIO(" ".join(f"w{n} W{n} V{n} " * 3 for n in range(13))), codes, 100)
    lines = ["w1 w12 w3.", "w4, w5 w113", "w7-w8 & w9"]
    model = Path("model.pt")
    model.write_bytes(lzma.decompress(WITH_CFG.path.read_bytes()))
    flags = (
        "--tokenizer moses --bpe subword_nmt --bpe-codes codes -s xx -t yy --cpu --path model.pt"
    )
    command = [
        sys.executable,
        "-m",
        "fairseq_cli.interactive",
        WITH_CFG.path.parent,
        *flags.split(),
    ]
    printed = subprocess.check_output(command, input="\n".join(lines), text=True)
    expected = [line.split("\t")[2] for line in printed.splitlines() if line.startswith("D-")]
    translator = vb.Translator(model, vocab=WITH_CFG.path.parent, tokenizer=["moses:xx:a", "codes"])
    assert [best.text for (best,) in translator.translate(lines)] == expected


def test_raw_text_with_sentencepiece_gives_what_fairseq_interactive_gives():
    import sentencepiece

    texts = [text for pair in real.sentences(300, seed=1) for text in pair] + ["é ü"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_prefix="sp", vocab_size=280, byte_fallback=True
    )
    encode = sentencepiece.SentencePieceProcessor("sp.model").encode
    for language in ("xx", "yy"):
        rows = encode([f"é {text}" for text in texts], out_type=str)
        Path(f"train.{language}").write_text("".join(" ".join(row) + "\n" for row in rows))
    real.run("preprocess", "-s xx -t yy --trainpref train --validpref train")
    real.run("train", f"data-bin {real.SIZES} {real.TRAINING} --max-update 60 --save-dir .")
    lines = ["w1 w12  W3.", "ｗ4 é 日本 w113", "V7"]
    flags = "data-bin --bpe sentencepiece --sentencepiece-model sp.model --path checkpoint_last.pt"
    command = [sys.executable, "-m", "fairseq_cli.interactive", "--cpu", *flags.split()]
    printed = subprocess.check_output(command, input="\n".join(lines), text=True)
    assert "<0xC3><0xA9>" in printed
    options = {"sources": lines, "expected": printed.splitlines(), "tokenizer": "sp.model"}
    assert vb.verify("checkpoint_last.pt", **options).verdict == "identical"
    [[best]] = vb.Translator("checkpoint_last.pt", tokenizer="sp.model").translate(lines[:1])
    assert best.text.startswith("é ")


@pytest.mark.parametrize("toy", FAIRSEQ_TOYS, ids=str)
def test_fairseq_loads_a_weights_only_file_unless_a_warning_says_otherwise(toy):
    notes = vb.migrate(toy.path, "plain.pt", to="weights-only")
    if "fairseq-cannot-load" in [note.code for note in notes]:
        with pytest.raises((AttributeError, TypeError)):
            real.load("plain.pt", toy.path.parent)
        return
    Path("data-bin").mkdir()
    Path("data-bin/train.xx-yy.xx.idx").touch()
    for dictionary in toy.path.parent.glob("dict.*"):
        shutil.copy(dictionary, "data-bin")
    model, task = real.load("plain.pt", "data-bin")
    for *pair, log_probs in toy.answers["scored"]:
        assert real.log_probs(model, task, *pair) == pytest.approx(log_probs, abs=1e-4)
