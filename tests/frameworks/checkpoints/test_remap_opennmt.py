"""OpenNMT-py translates as before after both of a model's vocabularies are shuffled."""

import lzma
import random

import onmt
import pytest
from onmt.bin import translate

import vocabbridge as vb
from tests.locations import FIXTURES

ENVIRONMENTS = ["onmt120", "onmt230", "onmt351"]

MODELS = ["rnn", "transformer"] if onmt.__version__ >= "3" else ["rnn", "shared", "copy"]


def translations(checkpoint, model):
    sentences = FIXTURES / "opennmt-inputs" / ("copy.src" if model == "copy" else "plain.src")
    output = checkpoint.with_suffix(".txt")
    words = ["-model", checkpoint, "-src", sentences, "-output", output, "-max_length", 20]
    translate.translate(translate._get_parser().parse_args(list(map(str, words))))
    return output.read_text("utf-8")


@pytest.mark.parametrize("model", MODELS)
def test_translations_do_not_change(tmp_path, model):
    path = FIXTURES / f"opennmt-{onmt.__version__}" / "models" / f"{model}.pt.xz"
    (tmp_path / "original.pt").write_bytes(lzma.decompress(path.read_bytes()))
    for side in ("src", "tgt"):
        tokens = vb.load(path, side).tokens
        # A new target word could be chosen, so only a source of its own gains one.
        words = [*tokens[1:], *(["quokka"] if side == "src" and model != "shared" else [])]
        new = vb.Vocab([tokens[0], *random.Random(0).sample(words, len(words))])
        vb.remap(path, tmp_path / f"{side}.pt", new, name=side)
        path = tmp_path / f"{side}.pt"
    expected = translations(tmp_path / "original.pt", model)
    assert len(set(expected.splitlines())) > 5
    assert translations(path, model) == expected
