"""Each known error, raised by the real library, and the edit that its hint recommends."""

import io
import os
import re

import numpy
import pytest
import torch

from tests.compat.programs import RUN, python, run_program, write_files
from tests.frameworks.compat.run.test_gensim_hints import CASES as WITH_GENSIM
from tests.locations import FIXTURES
from vocabbridge.compat.run import known_errors
from vocabbridge.compat.run.known_errors import KNOWN_ERRORS

ENVIRONMENTS = ["programs", "torchtext0112", "torchtext0120"]

LOAD_OBJECT = "torch.save(io.StringIO, file); file.seek(0); torch.load(file"
MASK = "torch.ones(2, dtype=torch.uint8)"
BIAS = "torch.nn.LSTM(1, 1).bias_hh_l0"
NCCL = "torch.distributed.init_process_group({!r}, store=torch.distributed.HashStore(), rank=0, "
BCE = "torch.nn.BCELoss()"
BERT = "import transformers; transformers.BertTokenizer"
CONVOLUTION = "torch.nn.Conv{}d(1, 1, (2, 3))(torch.ones(1, 1, 3, 3))"
COUNTS = "from sklearn.feature_extraction import text; text.CountVectorizer().fit(['cat'])"
CSV = "import pandas; pandas.read_csv(io.StringIO('a'), "
DETACH = "def detach(h): return h.data if {} else tuple(map(detach, h))\ndetach((x, x))"
FRAME = "import pandas; pandas.DataFrame([1])"
OLD_LSTM = "old = torch.nn.LSTM(1, 1); del old._flat_weights, old.proj_size; "
PYTHON_2_PICKLE = "import pickle; pickle.loads(b'U\\x02\\xc3\\xa9.'"
SPACY = "import spacy; spacy.blank('xx')"
SPECIAL_CASE = SPACY + ".tokenizer.add_special_case('a', [{{65: 'a', {}}}])"
TWO_LOSSES = (
    "layer = torch.nn.Linear(2, 2); step = torch.optim.SGD(layer.parameters()).step; "
    "loss = layer(layer(x)).sum(); loss.backward(retain_graph=True); "
)
UNPACKING = (
    "from transformers import BertConfig, BertModel; "
    "bert = BertModel(BertConfig(vocab_size=4, hidden_size=12, num_hidden_layers=1)); "
    "_, pooled = bert(ids[None], {}); torch.nn.Dropout()(pooled)"
)
# A package that lacks the old name.
KOBERT_0_2_4 = (
    "import sys, types; from unittest import mock\n"
    "with mock.patch.dict(sys.modules, kobert=types.ModuleType('kobert')): "
)
OLD_BERT = (
    "from transformers import BertConfig, BertModel; "
    "bert = BertModel(BertConfig(vocab_size=4, hidden_size=12, num_hidden_layers=1)); "
    "del bert.config._attn_implementation_internal; "
)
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
    ("assert(torch.cuda.is_available())", "Delete that `assert`", None),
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
    ("import kobert", "--no-deps git+", None),
    ("import kobert_tokenizer", "subdirectory=kobert_hf", None),
    (KOBERT_0_2_4 + "from kobert import get_tokenizer", "get_tokenizer_path", None),
    ("import transformers; transformers.XLNetTokenizer('spiece', vocab=[])", "KoBERTTok", None),
    (OLD_BERT + "bert(ids[None])", "--to weights-only", None),
    ("import pickle; pickle.loads(b'cio\\nTextMultiField\\n.')", "OpenNMT-py 1 or 2", None),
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
    ("import cPickle", "this is Python 2", None),
    (
        "torch.nn.ReLU().load_state_dict({'bert.embeddings.position_ids': ids})",
        'del state["bert.embeddings.position_ids"]',
        None,
    ),
    (
        OLD_LSTM + "old(x[:, None])",
        "old.state_dict()",
        OLD_LSTM + "torch.nn.LSTM(1, 1).load_state_dict(old.state_dict())",
    ),
    ("torch.nn.utils.rnn.pack_padded_sequence(x, ids.to('meta'))", "lengths.cpu()", None),
    ("torch.cat([x[0], x.sum()])", "torch.stack", "torch.stack([x[0], x.sum()])"),
    (
        DETACH.format("type(h) == torch.autograd.Variable"),
        "isinstance(h, torch.Tensor)",
        DETACH.format("isinstance(h, torch.Tensor)"),
    ),
    ("ids.expand(2).add_(1)", ".expand(...).clone()", "ids.expand(2).clone().add_(1)"),
    (
        TWO_LOSSES + "step(); loss.backward()",
        "move it after",
        TWO_LOSSES + "loss.backward(); step()",
    ),
    ("x.multinomial()", ".multinomial(1)", "x.multinomial(1)"),
    (CONVOLUTION.format(1), "nn.Conv2d", CONVOLUTION.format(2)),
    (f"{BCE}(x[:, None], x)", "view_as", f"{BCE}(x[:, None], x.view_as(x[:, None]))"),
    (f"{BCE}(x, torch.full((2,), 1))", "target.float()", f"{BCE}(x, torch.full((2,), 1).float())"),
    ("torch.nn.GRU(1, 1, bias=1)", "bias=bool(", "torch.nn.GRU(1, 1, bias=bool(1))"),
    ("torch.optim.Adam([x], betas=(0, 0.9))", "`0.0`", "torch.optim.Adam([x], betas=(0.0, 0.9))"),
    ("from spacy.en import English", "spacy.lang.en", "from spacy.lang.en import English"),
    ("import spacy; spacy.load('blank:en', parser=False)", "Take `parser=` out", None),
    (SPECIAL_CASE.format("'LEMMA': 'b'"), "take LEMMA out", SPECIAL_CASE.format("")),
    (f"{SPACY}('a')[0].string", "text_with_ws", f"{SPACY}('a')[0].text_with_ws"),
    (f"{SPACY}('a')[:].string", "text_with_ws", f"{SPACY}('a')[:].text_with_ws"),
    (f"{SPACY}.Defaults.create_tokenizer()", "`nlp.tokenizer`", f"{SPACY}.tokenizer('a')"),
    (f"{SPACY}.Defaults().create_tokenizer()", "`nlp.tokenizer`", None),
    ("import nltk.tokenize.moses", "sacremoses", None),
    ("from importlib.metadata import version; version('absent')", "absent must be installed", None),
    (f"{BERT}().encode_plus('a')", "transformers 5", None),
    (f"{BERT}().max_model_input_sizes", "model_max_length", f"{BERT}().model_max_length"),
    (UNPACKING.format(""), "return_dict=False", UNPACKING.format("return_dict=False")),
    (
        "import transformers.modeling_bert",
        "transformers.models.bert`",
        "import transformers.models.bert.modeling_bert",
    ),
    (
        "from transformers import WarmupLinearSchedule",
        "get_linear_schedule_with_warmup",
        "from transformers import get_linear_schedule_with_warmup",
    ),
    ("from sklearn.externals import joblib", "`import joblib`", "import joblib"),
    ("import sklearn.cross_validation", "model_selection", "import sklearn.model_selection"),
    (f"{COUNTS}.get_feature_names()", "_out()", f"{COUNTS}.get_feature_names_out().tolist()"),
    (f"{FRAME}.as_matrix()", ".to_numpy()", f"{FRAME}.to_numpy()"),
    (f"{FRAME}.ix[0]", ".iloc", f"{FRAME}.loc[0]"),
    (f"{FRAME}[0].iteritems()", ".items()", f"{FRAME}[0].items()"),
    (CSV + "error_bad_lines=False)", "on_bad_lines", CSV + "on_bad_lines='warn')"),
    (f"{FRAME}.applymap(str)", "pandas<3", None),
    (f"{FRAME}.fillna(method='ffill')", "pandas<3", None),
    ("get_ipython().run_line_magic('matplotlib', 'inline')", "the notebook itself", None),
    ("list(next(iter([])) for _ in x)", "ends a generator", None),
    ("open('.', 'rU')", "reads the same", None),
    ("import random; random.sample({1}, 1)", "tuple(items)", None),
    (PYTHON_2_PICKLE + ")", "Python 2 wrote", PYTHON_2_PICKLE + ", encoding='utf-8')"),
]
DESPITE_THE_FLAGS = [
    (LOAD_OBJECT + ", weights_only=True)", "the program itself"),
    ("torch.cuda.get_device_properties(0)", "no stand-in for this use"),
    ("assert torch.cuda.is_available()", "Delete that `assert`, or"),
]
WITH_A_REAL_TORCHTEXT = [
    ("from torchtext.legacy import data", "Leave out `--real`"),
    ("from torchtext.data import Field", "Leave out `--real`"),
    ("import torchtext; torchtext.data.Field", "Leave out `--real`"),
]
WITH_THE_STAND_IN = [
    (
        "field = data.Field(use_vocab=False, postprocessing=lambda ids, vocab, train: ids)\n"
        "field.process([[1]])",
        "--torchtext 0.2",
    ),
    (
        "import pathlib, torchtext\n"
        "for folder in map(pathlib.Path, ['here/AG_NEWS', 'here/datasets/AG_NEWS']):\n"
        "    folder.mkdir(parents=True, exist_ok=True)\n"
        "    (folder / 'test.csv').write_text('1,a,b')\n"
        "next(torchtext.datasets.AG_NEWS('here', split='test'))",
        "--torchtext 0.11",
    ),
    ("data.Field().build_vocab([['a']], wv_type='glove.6B', wv_dim=300)", "vectors="),
]
BUILT = "vocab.build_vocab_from_iterator([['a']])"
CLASSIC_FILE = FIXTURES / "torchtext-0.6.0" / "vocab.pt"
MODERN_FILE = FIXTURES / "torchtext-0.12.0" / "compiled.pt"
# A use of a vocabulary, the flag that suits it, and a release that lacks it.
IN_THE_OTHER_ERA = [
    (f"{BUILT}.stoi", "--torchtext 0.6", "0.12"),
    (f"{BUILT}.get_stoi()", "--torchtext 0.12", "0.6"),
    (f"{BUILT}.set_default_index(0)", "--torchtext 0.12", "0.6"),
    ("vocab.build_vocab_from_iterator([['a']], specials=[])", "--torchtext 0.12", "0.6"),
    ("vocab.Vocab(Counter('a'), min_freq=1)", "--torchtext 0.9", "0.12"),
]
FROM_THE_OTHER_ERA = [
    (CLASSIC_FILE, "--to torchtext`", "0.12", "get_stoi()"),
    (MODERN_FILE, "--to torchtext-classic`", "0.6", "stoi"),
]
WITH_PKG_RESOURCES = [
    ("torch==1.8.0", "install_requires"),
    ("absent==1", "install_requires"),
    ("gluonnlp==0.10.0", "vocabbridge wheels"),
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
    return known_errors.hint_for(raised.value)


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
    monkeypatch.setattr(known_errors, "is_option_on", lambda option: True)
    assert words in hint_after(source, tmp_path)


@pytest.mark.env("torchtext0120")
@pytest.mark.parametrize(("source", "words"), WITH_A_REAL_TORCHTEXT)
def test_the_hint_mends_a_torchtext_that_is_too_new(source, words, tmp_path):
    write_files(tmp_path, {"train.py": source})
    assert words in python(tmp_path, *RUN, "--real", "train.py").stderr.splitlines()[-1]
    assert python(tmp_path, *RUN, "train.py").returncode == 0


@pytest.mark.env("programs")
@pytest.mark.parametrize(("source", "words"), WITH_THE_STAND_IN)
def test_a_program_for_the_first_torchtexts_gets_its_hint(source, words, tmp_path):
    write_files(tmp_path, {"train.py": f"from torchtext import data\n{source}"})
    assert words in python(tmp_path, *RUN, "train.py").stderr.splitlines()[-1]
    if words.startswith("--"):
        assert python(tmp_path, *RUN, *words.split(), "train.py").returncode == 0


@pytest.mark.env("programs")
@pytest.mark.parametrize(("use", "flag", "wrong"), IN_THE_OTHER_ERA)
def test_the_wrong_release_gets_a_hint_with_the_right_one(use, flag, wrong, tmp_path):
    source = f"from collections import Counter\nfrom torchtext import vocab\n{use}"
    write_files(tmp_path, {"train.py": source})
    assert flag in python(tmp_path, *RUN, "--torchtext", wrong, "train.py").stderr.splitlines()[-1]
    assert python(tmp_path, *RUN, *flag.split(), "train.py").returncode == 0


@pytest.mark.env("programs")
@pytest.mark.parametrize(("path", "words", "release", "use"), FROM_THE_OTHER_ERA)
def test_a_file_of_the_other_era_is_to_be_converted(path, words, release, use, tmp_path):
    write_files(tmp_path, {"train.py": f"import sys, torch; torch.load(sys.argv[1]).{use}"})
    run = (*RUN, "--trust-pickles", "--torchtext", release, "train.py")
    hint = python(tmp_path, *run, path).stderr.splitlines()[-1]
    assert words in hint and "--torchtext" not in hint
    python(tmp_path, "-m", "vocabbridge", "convert", path, "new.pt", *words.strip("`").split())
    assert python(tmp_path, *run, "new.pt").returncode == 0


@pytest.mark.env("torchtext0112")
@pytest.mark.parametrize(("requirement", "words"), WITH_PKG_RESOURCES)
def test_a_program_that_checks_its_own_pins_is_told_to_drop_them(requirement, words, tmp_path):
    metadata, named = "old-1.dist-info/METADATA", "Name: old\nVersion: 1\n"
    program = "import pkg_resources; pkg_resources.require('old')"
    write_files(tmp_path, {"train.py": program, metadata: f"{named}Requires-Dist: {requirement}"})
    assert words in python(tmp_path, *RUN, "train.py").stderr.splitlines()[-1]
    write_files(tmp_path, {metadata: named})
    assert python(tmp_path, *RUN, "train.py").returncode == 0


@pytest.mark.env("programs")
def test_the_command_in_the_hint_gets_past_an_assert_of_cuda(tmp_path):
    source = "import torch; assert torch.cuda.is_available(); print(torch.ones(1).cuda().device)"
    assert run_program(tmp_path, source, launcher=["-O", *RUN, "--cpu"]).stdout == "cpu\n"


@pytest.mark.env("programs")
def test_every_known_error_has_a_case(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    given = [hint_after(source, tmp_path) for source, *_ in CASES]
    others = DESPITE_THE_FLAGS + WITH_A_REAL_TORCHTEXT + WITH_THE_STAND_IN + WITH_GENSIM
    others += IN_THE_OTHER_ERA + FROM_THE_OTHER_ERA + WITH_PKG_RESOURCES
    for known in KNOWN_ERRORS:
        pattern = re.escape(known.advice).replace("NAME", r"\S+")
        is_given = any(re.fullmatch(pattern, hint or "") for hint in given)
        assert is_given or any(words in known.advice for _, words, *_ in others), known.advice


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
