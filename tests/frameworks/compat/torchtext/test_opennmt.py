"""Unmodified OpenNMT-py 2.3.0 under `vocabbridge run -m`."""

import importlib.metadata
import json
import lzma
import random

import pytest
import torch

import vocabbridge as vb
from tests.compat.programs import RUN, python
from tests.locations import FIXTURES

ENVIRONMENTS = ["onmt230", "onmt230compat"]

MODELS = FIXTURES / "opennmt-2.3.0" / "models"
WORDS = ["one", "two", "three", "é", "日本"]
CORPUS = {
    "data": {"corpus_1": {"path_src": "train.txt", "path_tgt": "train.txt"}},
    "save_data": "./data",
    "src_vocab": "./src.vocab",
    "tgt_vocab": "./tgt.vocab",
}
TRAINING = (
    "-config corpus.json -copy_attn -src_words_min_frequency 5 -tgt_words_min_frequency 5 -seed 1"
    " -rnn_size 16 -word_vec_size 16 -layers 1 -encoder_type brnn -dropout 0 -batch_size 32"
    " -optim adam -learning_rate 0.02 -bucket_size 300 -save_model model -train_steps"
)


def opennmt(folder, command, options, launcher=RUN):
    done = python(folder, *launcher, "-m", f"onmt.bin.{command}", *options.split())
    assert done.returncode == 0, done.stderr


@pytest.fixture
def corpus(tmp_path):
    """Sentences to be repeated, each with a word that occurs nowhere else."""
    chance = random.Random(1)
    lines = [chance.sample([*WORDS, f"rare{n}"], chance.randint(2, 4)) for n in range(600)]
    text = "".join(" ".join(line) + "\n" for line in lines)
    (tmp_path / "train.txt").write_text(text, encoding="utf-8")
    (tmp_path / "corpus.json").write_text(json.dumps(CORPUS))
    opennmt(tmp_path, "build_vocab", "-config corpus.json -n_sample -1")
    return tmp_path


@pytest.mark.env("onmt230compat")
def test_builds_a_vocabulary_trains_and_translates_with_no_torchtext(corpus):
    with pytest.raises(importlib.metadata.PackageNotFoundError):
        importlib.metadata.version("torchtext")
    opennmt(corpus, "train", f"{TRAINING} 150")
    (corpus / "test.txt").write_text("two unheard one\né three\n", encoding="utf-8")
    opennmt(corpus, "translate", "-model model_step_150.pt -src test.txt -output out.txt")
    assert (corpus / "out.txt").read_bytes() == (corpus / "test.txt").read_bytes()
    assert set(vb.load(corpus / "model_step_150.pt", "src")) == {"<unk>", "<blank>", *WORDS}


@pytest.mark.env("onmt230compat")
def test_translates_an_existing_copy_checkpoint_as_it_did_with_torchtext(tmp_path):
    (tmp_path / "copy.pt").write_bytes(lzma.decompress((MODELS / "copy.pt.xz").read_bytes()))
    (tmp_path / "copy.src").write_bytes((FIXTURES / "opennmt-inputs" / "copy.src").read_bytes())
    opennmt(tmp_path, "translate", "-model copy.pt -src copy.src -output out.txt -max_length 20")
    assert (tmp_path / "out.txt").read_bytes() == (MODELS / "copy.beam5.txt").read_bytes()


@pytest.mark.env("onmt230")
def test_trains_to_the_same_weights_as_with_torchtext_and_saves_what_it_loads(corpus):
    checkpoints = []
    for launcher in [(), (*RUN, "--force")]:
        opennmt(corpus, "train", f"{TRAINING} 25", launcher)
        checkpoints.append(torch.load(corpus / "model_step_25.pt"))
    real, ours = checkpoints
    torch.testing.assert_close(ours["model"], real["model"], rtol=0, atol=0)
    for side in ("src", "tgt"):
        assert (
            ours["vocab"][side].base_field.vocab.itos == real["vocab"][side].base_field.vocab.itos
        )
