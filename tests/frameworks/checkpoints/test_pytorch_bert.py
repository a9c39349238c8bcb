"""A migrated PyTorch BERT gives its old logits for raw text, in real transformers."""

import json

import numpy
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

import vocabbridge as vb
from fixtures.kobert import write as notebook
from tests.frameworks.checkpoints.gluon import transformers_judging as judging
from tests.locations import FIXTURES

ENVIRONMENTS = ["transformers", "transformers4"]

KOBERT = FIXTURES / "kobert"
RECORDED = numpy.load(KOBERT / "inputs.npz")
TEXTS = RECORDED["texts"].tolist()
INPUTS = [torch.tensor(RECORDED[key]).long() for key in ("ids", "lengths", "segments")]
IS_TOKEN = torch.arange(notebook.MAX_LEN) < INPUTS[1][:, None]
CUT = {"truncation": True, "max_length": notebook.MAX_LEN}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


def migrate(source, **options):
    if isinstance(source, (dict, torch.nn.Module)):
        torch.save(source, source := "in.pt")
    tokenizer = ["bert", KOBERT / "pieces.model"]
    options = {"vocab": KOBERT / "vocab.json", "tokenizer": tokenizer, **options}
    notes = vb.migrate(source, "result", to="transformers", **options)
    assert [note for note in notes if note.level != "info"] == []


def pipeline_logits():
    classify = transformers.pipeline("text-classification", "result", device="cpu")
    answers = classify(TEXTS, top_k=None, function_to_apply="none", batch_size=50, **CUT)
    labels = classify.model.config.id2label.values()
    return [[next(a["score"] for a in row if a["label"] == n) for n in labels] for row in answers]


def encoded():
    tokenizer = transformers.AutoTokenizer.from_pretrained("result")
    return tokenizer(TEXTS, padding="max_length", return_tensors="pt", **CUT)


@pytest.mark.parametrize("source", sorted(KOBERT.glob("*.pt")), ids=lambda path: path.stem)
def test_each_earlier_releases_file(source):
    release, kind = source.stem.rsplit(".", 1)
    migrate(source, task="text-classification", heads=4 if kind == "state" else None)
    old = json.loads((KOBERT / f"{release}.json").read_text())
    assert_allclose(pipeline_logits(), old, atol=1e-4)


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("vocab", ["vocab.json", "pieces.model"])
def test_this_releases_file(whole, vocab):
    options = {"hidden_act": "relu", "layer_norm_eps": 1e-2} if whole else {}
    bert = notebook.random_bert(transformers, **options)
    model = notebook.randomized(notebook.BERTClassifier(bert))
    content = model if whole else model.state_dict()
    migrate(content, vocab=KOBERT / vocab, task="text-classification", heads=None if whole else 4)
    assert encoded()["input_ids"].tolist() == RECORDED["ids"].tolist()
    assert_allclose(pipeline_logits(), model(*INPUTS).detach(), atol=1e-4)
    assert judging.run_readme()["model"].config.num_labels == 3


def test_a_head_on_each_token():
    model = notebook.BERTClassifier(notebook.random_bert(transformers))
    model.classifier = torch.nn.Linear(notebook.UNITS, 5, bias=False)
    migrate(notebook.randomized(model).state_dict(), task="token-classification", heads=4)
    old = model.classifier(model.bert(INPUTS[0], IS_TOKEN)[0])
    assert torch.allclose(judging.loaded()(**encoded()).logits[IS_TOKEN], old[IS_TOKEN], atol=1e-4)


@pytest.mark.parametrize("saving", ["whole", "save_pretrained"])
@pytest.mark.parametrize(
    "kind", ["SequenceClassification", "TokenClassification", "QuestionAnswering", "PreTraining"]
)
def test_a_stock_class_needs_no_flags_and_keeps_its_labels(kind, saving):
    config = notebook.random_bert(transformers, id2label={0: "bad", 1: "good"}).config
    model = notebook.randomized(getattr(transformers, f"BertFor{kind}")(config))
    model.save_pretrained("old")
    migrate(model if saving == "whole" else "old/model.safetensors")
    new, inputs = judging.loaded(), {"input_ids": INPUTS[0][:4]}
    assert type(new) is type(model)
    assert all(map(torch.allclose, new(**inputs).to_tuple(), model(**inputs).to_tuple()))
    assert kind == "PreTraining" or new.config.id2label == config.id2label


def test_an_activation_in_the_head_is_refused():
    model = notebook.BERTClassifier(notebook.random_bert(transformers))
    model.classifier = torch.nn.Sequential(torch.nn.ReLU(), model.classifier)
    with pytest.raises(vb.VocabError, match=r"no stock class has the head .*'classifier\.0'"):
        migrate(model, task="text-classification")


def test_another_encoder_with_berts_names_is_refused():
    sizes = notebook.random_bert(transformers).config.to_diff_dict()
    del sizes["model_type"]
    with pytest.raises(vb.VocabError, match="its model_type is 'roberta'"):
        migrate(transformers.RobertaModel(transformers.RobertaConfig(**sizes)))
