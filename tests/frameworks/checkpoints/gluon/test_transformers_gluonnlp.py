"""Real gluonnlp makes each kind of model, and real transformers gives its outputs for raw text."""

import collections
import io
import shutil
from pathlib import Path

import gluonnlp
import mxnet
import numpy
import pytest
import sentencepiece
import tokenizers
import torch
import transformers
from gluonnlp.model import BERTClassifier, RoBERTaClassifier
from safetensors.torch import load_file

from fixtures import gluonnlp_models as old
from fixtures.kobert import write as notebook
from tests.frameworks.checkpoints.gluon import transformers_judging as judging
from tests.locations import FIXTURES

ENVIRONMENTS = ["gluonhf"]

SCHEMES = ["attributes", "prefixes", "export"]
TEXT = [text for pair in old.PAIRS for text in pair]
BERTS = {
    "BertModel-bare": lambda v: old.bert(v, pooler=False),
    "BertModel": old.bert,
    "BertForMaskedLM-bare": lambda v: old.bert(v, pooler=False, decoder=True),
    "BertForMaskedLM": lambda v: old.bert(v, decoder=True),
    "BertForNextSentencePrediction": lambda v: old.bert(v, classifier=True),
    "BertForPreTraining": lambda v: old.bert(v, decoder=True, classifier=True),
    "BertForSequenceClassification": lambda v: BERTClassifier(old.bert(v), 3, 0.1),
    "BertForSequenceClassification-regression": lambda v: BERTClassifier(old.bert(v), 1),
    "BertForQuestionAnswering": lambda v: old.BertForQA(old.bert(v, pooler=False)),
    "BertForTokenClassification": lambda v: old.BERTTagger(old.bert(v, pooler=False)),
    "BertModel-distilled": old.distilbert,
}
ROBERTAS = {
    "RobertaModel": old.roberta,
    "RobertaForMaskedLM": lambda v: old.roberta(v, decoder=True),
    "RobertaForSequenceClassification": lambda v: RoBERTaClassifier(old.roberta(v), 3, 0.1),
}


def assert_same_outputs(weights, kind, **options):
    assert judging.migrate_bert(weights, **options) == []
    assert type(judging.loaded()).__name__ == kind.partition("-")[0]
    assert judging.largest_error("net.npz") < 1e-4
    assert type(judging.run_readme()["model"]).__name__ == kind.partition("-")[0]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("kind", BERTS)
def test_bert(kind, scheme):
    vocab = old.bert_vocab()
    assert_same_outputs(old.write_bert("net", BERTS[kind](vocab), vocab, scheme=scheme), kind)
    assert judging.loaded().config.pad_token_id == vocab["[PAD]"]


@pytest.fixture
def byte_pairs(monkeypatch):
    """RoBERTa's kind of vocabulary, and gluonnlp's tokenizer on merges that it need not fetch."""
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator(TEXT * 2, vocab_size=290, show_progress=False)
    trained.save_model(".")
    counts = collections.Counter(list(trained.get_vocab()))
    specials = {"bos_token": "<s>", "eos_token": "</s>", "mask_token": "<mask>"}
    vocab = gluonnlp.Vocab(counts, token_to_idx={"<s>": 0, "<pad>": 1}, **specials)
    merges = Path("merges.txt")
    Path(gluonnlp.data.GPT2BPETokenizer.bpe_ranks_file_hash[0]).write_bytes(merges.read_bytes())
    monkeypatch.setattr(gluonnlp.data.transforms, "check_sha1", lambda path, digest: True)
    return vocab, gluonnlp.data.GPT2BPETokenizer(root=".")


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("kind", ROBERTAS)
def test_roberta(kind, scheme, byte_pairs):
    vocab, tokenizer = byte_pairs
    weights = old.write_bert("net", ROBERTAS[kind](vocab), vocab, tokenizer, scheme)
    assert_same_outputs(weights, kind, tokenizer="merges.txt")


@pytest.mark.parametrize("splits_words_first", [False, True])
def test_a_sentencepiece_bert_whose_ids_are_not_the_models(splits_words_first, monkeypatch):
    # gluonnlp asks for a sample among 0 alternatives, which older releases took for the best.
    processor = sentencepiece.SentencePieceProcessor
    monkeypatch.setattr(processor, "SampleEncodeAsPieces", lambda p, s, *_: p.EncodeAsPieces(s))
    model = io.BytesIO()
    pairs = [("한국어 모델을 공유합니다.", "The cat!"), ("좋아요 ㅋㅠ", "猫")]
    lines = [*TEXT, *pairs[0], *pairs[1]]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=46, minloglevel=2
    )
    Path("pieces.model").write_bytes(model.getvalue())
    tokenizer, specs = gluonnlp.data.SentencepieceTokenizer("pieces.model"), ["pieces.model"]
    vocab = gluonnlp.vocab.BERTVocab(collections.Counter(tokenizer.tokens[3:]))
    if splits_words_first:
        tokenizer = gluonnlp.data.BERTSPTokenizer("pieces.model", vocab, lower=False)
        specs = ["bert", *specs]
    weights = old.write_bert("net", old.bert(vocab), vocab, tokenizer, pairs=pairs)
    assert_same_outputs(weights, "BertModel", tokenizer=specs)


def test_weights_saved_once_each():
    vocab = old.bert_vocab()
    weights = old.write_bert("net", old.bert(vocab, decoder=True), vocab, scheme="deduplicated")
    assert_same_outputs(weights, "BertForMaskedLM")


@pytest.mark.parametrize("activation", ["relu", "approx_gelu"])
def test_an_export_brings_its_heads_activation_and_epsilon(activation):
    vocab = old.bert_vocab()
    net = old.bert(vocab, activation=activation, layer_norm_eps=1e-3)
    assert_same_outputs(old.write_bert("net", net, vocab, scheme="export"), "BertModel", heads=None)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_head_of_the_users_own_is_kept_beside_the_model(scheme):
    vocab = old.bert_vocab()
    net = old.TokenHead(old.bert(vocab, pooler=False), ("body", "slots"), 6)
    weights = old.write_bert("net", net, vocab, scheme=scheme)
    assert_same_outputs(weights, "BertForTokenClassification", task="token-classification")
    assert judging.migrate_bert(weights, accept=["own-head"]) == ["own-head"]
    recorded = numpy.load("net.npz")
    inputs = judging.encoded(recorded)
    weight, bias = sorted(load_file("result/head.safetensors").values(), key=lambda t: -t.dim())
    states = judging.loaded()(**inputs).last_hidden_state.detach()
    first = torch.nn.functional.linear(states, weight, bias)[:, 0]
    numpy.testing.assert_allclose(first, recorded["arr_0"][:, 0], atol=1e-4)


def test_half_precision_weights_load_as_float32():
    vocab = old.bert_vocab()
    weights = old.write_bert("net", old.bert(vocab), vocab)
    mxnet.nd.save(weights, {n: a.astype("float16") for n, a in mxnet.nd.load(weights).items()})
    assert judging.migrate_bert(weights) == []
    assert judging.loaded().dtype == torch.float32
    assert judging.largest_error("net.npz") < 0.02


def test_a_training_step_and_a_pipeline():
    vocab = old.bert_vocab()
    judging.migrate_bert(old.write_bert("net", old.bert(vocab, decoder=True), vocab))
    (best,) = transformers.pipeline("fill-mask", "result")("the [MASK] sat", top_k=1)
    assert vocab.idx_to_token[best["token"]] == best["token_str"]
    inputs = judging.encoded(numpy.load("net.npz"))
    judging.assert_trains(judging.loaded(), inputs, inputs["input_ids"])


def test_koberts_notebook_on_sentences_that_no_fixture_has():
    shutil.copy(FIXTURES / "kobert" / "pieces.model", ".")
    texts = notebook.sentences(2, notebook.ODDITIES)
    vocab, inputs = notebook.gluonnlp_inputs(texts)
    Path("net.json").write_text(vocab.to_json())
    model = notebook.randomized(notebook.BERTClassifier(notebook.random_bert(transformers)))
    torch.save(model.state_dict(), "net.params")
    options = {"tokenizer": "pieces.model", "task": "text-classification"}
    assert judging.migrate_bert("net.params", **options) == []
    classify = transformers.pipeline("text-classification", "result", device="cpu")
    answers = classify(texts, function_to_apply="none", truncation=True, batch_size=50)
    old = model(*(torch.tensor(array).long() for array in inputs)).detach().max(1).values
    numpy.testing.assert_allclose([answer["score"] for answer in answers], old, atol=1e-4)
