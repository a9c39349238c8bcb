"""Each known error, raised by the real library, and the edit that its hint recommends."""

import io
import os
import re

import numpy
import pytest
import torch

from tests.compat.programs import RUN, python, write_files
from vocabbridge.compat.running import hints
from vocabbridge.compat.running.known_errors import KNOWN_ERRORS

ENVIRONMENTS = ["programs", "torchtext0120"]

LOAD_OBJECT = "torch.save(io.StringIO, file); file.seek(0); torch.load(file"
MASK = "torch.ones(2, dtype=torch.uint8)"
BIAS = "torch.nn.LSTM(1, 1).bias_hh_l0"
NCCL = "torch.distributed.init_process_group({!r}, store=torch.distributed.HashStore(), rank=0, "
# The program, words of its hint, and the program after that edit.
CASES = [
    (LOAD_OBJECT + ")", "--trust-pickles", None),
    ("numpy.save(file, [{}]); file.seek(0); numpy.load(file)", "--trust-pickles", None),
    ("torch.nn.Embedding(3, 1).load_state_dict({'weight': x[:, None]})", "vocabbridge check", None),
    ("x.cuda()", "run --cpu", None),
    ("x.to(0)", "run --cpu", None),
    ("x.type(torch.cuda.FloatTensor)", "run --cpu", None),
    ("torch.cuda.set_device(0)", "run --cpu", None),
    ("torch.cuda.LongTensor([1])", "run --cpu", None),
    ("torch.ones(1, device=-1)", "run --cpu", None),
    ("with torch.cuda.device(0): pass", "run --cpu", None),
    ("assert torch.cuda.is_available()", "Delete that `assert`", None),
    (NCCL.format("nccl") + "world_size=1)", "gloo", None),
    ("x.to('cpu', async=True)", "non_blocking", "x.to('cpu', non_blocking=True)"),
    ("x.sum().data[0]", ".item()", "x.sum().item()"),
    ("x.sum().data.numpy()[0]", ".item()", "x.sum().item()"),
    (
        "torch.nn.Linear(2, 1)(torch.autograd.Variable(x, volatile=True)).numpy()",
        "no_grad",
        "with torch.no_grad(): torch.nn.Linear(2, 1)(x).numpy()",
    ),
    ("torch.zeros(1, volatile=True)", "no_grad", None),
    (f"x.masked_fill({MASK}, 0)", "mask.bool()", f"x.masked_fill({MASK}.bool(), 0)"),
    (f"x.masked_select({MASK})", "mask.bool()", f"x.masked_select({MASK}.bool())"),
    ("1 - (x > 0)", "~mask", "~(x > 0)"),
    ("(x > 0) - (x > 1)", "mask.long()", "(x > 0).long() - (x > 1).long()"),
    ("torch.ones(2, 3).t().view(-1)", "reshape", "torch.ones(2, 3).t().reshape(-1)"),
    ("x.index_select(0, ids.div(2))", "trunc", "x[ids.div(2, rounding_mode='trunc')]"),
    ("x.gather(0, ids / 2)", "//", "x.gather(0, ids // 2)"),
    ("x[ids / 2]", "//", "x[ids // 2]"),
    ("[0, 1][ids[0] / 2]", "//", "[0, 1][ids[0] // 2]"),
    ("torch.nn.Embedding(2, 1)(ids / 2)", "//", "torch.nn.Embedding(2, 1)(ids // 2)"),
    ("ids /= 2", "//", "ids //= 2"),
    (f"{BIAS}.chunk(4)[1].fill_(1)", ".data", f"{BIAS}.data.chunk(4)[1].fill_(1)"),
    (f"{BIAS}[1:2].fill_(1)", ".data", f"{BIAS}.data[1:2].fill_(1)"),
    ("import mxnet", "mxnet==1.9.1", None),
    ("import spacy; spacy.load('nb_core_news_sm')", "download nb_core_news_sm`", None),
    ("import nltk; nltk.data.find('corpora/rte', ['.'])", "downloader rte`", None),
    ("import pkg_resources", "setuptools<81", None),
    ("import torchdata.datapipes", "torchdata==0.9.0", None),
    ("import sacrebleu; sacrebleu.corpus_bleu(sys_stream=[], ref_streams=[])", "bleu<2", None),
    ("from transformers import AdamW", "transformers<4.50", None),
    ("import transformers; transformers.AdamW", "transformers<4.50", None),
    ("import yaml; yaml.load('a: 1')", "safe_load", "import yaml; yaml.safe_load('a: 1')"),
    ("import pandas; pandas.DataFrame().append({})", "pd.concat", None),
    ("numpy.array([[1], [1, 2]])", "dtype=object", "numpy.array([[1], [1, 2]], dtype=object)"),
    ("from tqdm.notebook import tqdm; tqdm.status_printer(None)", "ipywidgets", None),
    ("from google.colab import drive", "only Colab", None),
    ("import cPickle", "Python 2", None),
]
DESPITE_THE_FLAGS = [
    (LOAD_OBJECT + ", weights_only=True)", "the program itself"),
    ("torch.cuda.get_device_properties(0)", "no stand-in for this use"),
]
WITH_A_REAL_TORCHTEXT = [
    ("from torchtext.legacy import data", "--torchtext 0.9"),
    ("from torchtext.data import Field", "--torchtext 0.6"),
    ("import torchtext; torchtext.data.Field", "--torchtext 0.6"),
]
pytestmark = pytest.mark.filterwarnings("ignore")


def execute(source, folder):
    path = folder / f"{len(os.listdir(folder))}.py"
    path.write_text(source)
    names = {"io": io, "numpy": numpy, "torch": torch, "file": io.BytesIO()}
    exec(compile(source, path, "exec"), {**names, "x": torch.ones(2), "ids": torch.tensor([3])})


def hint_after(source, folder):
    with pytest.raises(Exception) as raised:
        execute(source, folder)
    return hints.hint_for(raised.value)


@pytest.mark.env("programs")
@pytest.mark.parametrize(("source", "words", "edited"), CASES)
def test_a_real_error_gets_its_hint(source, words, edited, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert words in hint_after(source, tmp_path)
    if edited is not None:
        execute(edited, tmp_path)


@pytest.mark.env("programs")
@pytest.mark.parametrize(("source", "words"), DESPITE_THE_FLAGS)
def test_a_flag_that_was_given_is_not_recommended(source, words, tmp_path, monkeypatch):
    options = {"cpu": True, "trust_pickles": True, "torchtext": None}
    monkeypatch.setattr(hints, "options_in_force", lambda: options)
    assert words in hint_after(source, tmp_path)


@pytest.mark.env("torchtext0120")
@pytest.mark.parametrize(("source", "words"), WITH_A_REAL_TORCHTEXT)
def test_the_flag_in_the_hint_mends_a_torchtext_that_is_too_new(source, words, tmp_path):
    assert words in hint_after(source, tmp_path)
    write_files(tmp_path, {"train.py": source})
    assert python(tmp_path, *RUN, *words.split(), "train.py").returncode == 0


def test_every_known_error_has_a_case():
    cases = CASES + DESPITE_THE_FLAGS + WITH_A_REAL_TORCHTEXT
    words = {re.sub(r"(download\w*) \w+`", r"\1 NAME`", case[1]) for case in cases}
    assert [k.advice for k in KNOWN_ERRORS if not any(word in k.advice for word in words)] == []


@pytest.mark.env("programs")
@pytest.mark.parametrize(
    "source",
    [
        "assert not torch.cuda.is_available() and x is None",
        "x.view(3)",
        "numpy.array(1)[0]",
        "import absent",
        "try: x.cuda()\nexcept Exception: 1 / 0",
        "import vocabbridge; raise vocabbridge.VocabError('Weights only load failed', 'its own')",
    ],
)
def test_another_error_gets_none(source, tmp_path):
    assert hint_after(source, tmp_path) is None


@pytest.mark.env("programs")
def test_a_wrong_shape_points_to_the_reshape_that_was_lost(tmp_path):
    program = """
        import torch
        def unused(y):
            y.data.t_()
        x = torch.ones(3, 2)
        x.data.t_()
        torch.nn.functional.cross_entropy(x, torch.tensor([0, 1]))
    """
    write_files(tmp_path, {"train.py": program})
    hint = python(tmp_path, *RUN, "train.py").stderr.splitlines()[-1]
    assert hint.endswith(
        "line 6: `x.data.t_()` no longer changes `x`. Write `x.data = x.data.t_()`."
    )
    x = torch.ones(3, 2)
    x.data = x.data.t_()
    assert x.shape == (2, 3)
