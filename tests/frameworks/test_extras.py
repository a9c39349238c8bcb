"""Each extra in the README installs in an empty environment, and brings what it is for."""

import json
import re
import shlex
import subprocess
import sys
from importlib.metadata import metadata

import pytest

from tests.locations import FIXTURES, ROOT

ENVIRONMENTS = ["extras"]

DOCUMENTED = {
    extra: shlex.split(arguments)
    for arguments, extra in re.findall(
        r'`pip install ("\.\[(\w+)\]"[^`]*)`', (ROOT / "README.md").read_text("utf-8")
    )
}
CELL = {"cell_type": "code", "metadata": {}, "source": ["print(6 * 7)"]}
PRELUDE = f"""
import vocabbridge as vb
from vocabbridge.cli.main import main
FIXTURES = {str(FIXTURES)!r}
vocab = vb.Vocab(["[UNK]", "play", "##ing"], unk_id=0)
"""
# A program for each extra, and what it prints.
USES = {
    "onnx": (
        "model = vb.Translator(FIXTURES + '/opennmt-2.3.0/models/rnn.pt.xz')\n"
        "print(list(model.translate(['w1 w2 w3']))[0][0].text)",
        "W3 W2 W1 .",
    ),
    "tokenizers": (
        "import sentencepiece, subword_nmt.apply_bpe\n"
        "print(vocab.with_tokenizer('bert').encode_text('playing'))",
        "[1, 2]",
    ),
    "sentencepiece": (
        "import sentencepiece\n"
        "sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(['ab ba']),"
        " model_prefix='chars', model_type='char')\n"
        "print(*vb.load('chars.model').tokenize('ab'))",
        "▁ a b",
    ),
    "ctranslate2": (
        "vb.migrate(FIXTURES + '/opennmt-0.4.1/transformer.pt.xz', 'out', to='ctranslate2')\n"
        "import ctranslate2\nprint(ctranslate2.Translator('out').device)",
        "cpu",
    ),
    "torch": (
        "vb.compat.install()\nfrom torchtext.vocab import build_vocab_from_iterator as build\n"
        "print(len(build([['a', 'b']], specials=['<unk>'])))",
        "3",
    ),
    "notebook": ("main(['run', 'cells.ipynb'])", "42"),
    "torchtext": ("print(vb.to_object(vocab, 'torchtext-classic').stoi['play'])", "1"),
    "gluonnlp": ("print(vb.to_object(vocab, 'gluonnlp')['play'])", "1"),
}


def test_every_extra_is_documented():
    extras = set(metadata("vocabbridge").get_all("Provides-Extra"))
    assert set(DOCUMENTED) == extras - {"test", "dev"}


@pytest.mark.parametrize("extra", DOCUMENTED)
def test_in_an_empty_environment(extra, tmp_path):
    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "venv" / "bin" / "python"
    # The torch of the other environments, so that no second one is fetched.
    (tmp_path / "torch.txt").write_text("torch==2.13.0")
    install = ["pip", "install", "--python", python, "--constraint", tmp_path / "torch.txt"]
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run([*uv, *install, *DOCUMENTED[extra]], cwd=ROOT, check=True)
    notebook = {"cells": [CELL], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    (tmp_path / "cells.ipynb").write_text(json.dumps(notebook))
    program, expected = USES[extra]
    printed = subprocess.check_output([python, "-c", PRELUDE + program], cwd=tmp_path, text=True)
    assert printed.strip() == expected
