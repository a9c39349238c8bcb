"""A file that was read is never replaced with one that holds less."""

import os
import pickle
import shutil
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.systems import needs_links

WORDS = ["<unk>", "the", "cat", "sat"]


@pytest.fixture(autouse=True)
def _with_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FIXTURES / "opennmt-0.4.1" / "rnn.pt", "model.pt")


def assert_refused(vocabs, path, lost, **options):
    before = Path(path).read_bytes()
    with pytest.raises(vb.VocabError, match=f"replace the input, which also holds .*{lost}"):
        vb.save(vocabs, path, **options)
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        lambda bundle: bundle,
        lambda bundle: bundle["tgt"],
        lambda bundle: {"src": bundle["src"].extended(["new"]).padded()},
        lambda bundle: bundle["src"].with_tokenizer("whitespace"),
        lambda bundle: vb.Vocab([*bundle["src"].tokens, "new"]),
        lambda bundle: pickle.loads(pickle.dumps(bundle["src"])),
    ],
)
def test_a_checkpoint_keeps_its_weights(change):
    assert_refused(change(vb.load_all("model.pt")), "model.pt", "weights", format="vocabbridge")


@pytest.mark.parametrize(
    "give_name", [pytest.param(os.symlink, marks=needs_links), os.link, os.rename]
)
def test_under_any_name(give_name):
    vocab = vb.load("model.pt", "src")
    give_name("model.pt", "other.pt")
    assert_refused(vocab, "other.pt", "weights", format="torchtext")


def test_after_the_working_folder_changed(monkeypatch):
    vocab = vb.load("model.pt", "src")
    os.mkdir("inner")
    monkeypatch.chdir("inner")
    assert_refused(vocab, "../model.pt", "weights", format="torchtext")


def test_in_a_folder_that_was_read():
    assert_refused(vb.load_all("."), "model.pt", "weights", format="opennmt-fields")


@pytest.mark.parametrize(
    ("parts", "lost"),
    [
        ({"counts": {"the": 9}}, "counts"),
        ({"vectors": numpy.ones((4, 2))}, "vectors"),
        ({"unk_id": 2}, "unknown id"),
        ({"specials": {"pad": "cat"}}, "roles"),
        ({"settings": {"lower": True}}, "tokenizer"),
    ],
)
def test_what_the_new_format_drops(parts, lost):
    vb.save(vb.Vocab(WORDS, **parts), "v.safetensors")
    assert_refused(vb.load("v.safetensors"), "v.safetensors", lost, format="list")


def test_tokens_other_vocabularies_and_other_data():
    vb.save({"src": vb.Vocab(WORDS), "tgt": vb.Vocab(WORDS[:2])}, "v.json")
    bundle = vb.load_all("v.json")
    assert_refused(bundle["src"], "v.json", "other vocabularies")
    assert_refused({**bundle, "src": bundle["src"].truncated(3)}, "v.json", "other tokens")
    Path("run.pkl").write_bytes(pickle.dumps({"itos": WORDS, "rate": 0.1}))
    assert_refused(vb.load("run.pkl"), "run.pkl", "other data", format="list")


def test_a_file_that_loses_nothing_is_replaced():
    vb.save(vb.Vocab(WORDS, unk_id=0, counts={"the": 9}), "v.json")
    for word in ("on", "mat"):
        vb.save(vb.load("v.json").extended([word]), "v.json")
    assert vb.load("v.json").tokens == (*WORDS, "on", "mat")


def test_a_tokenizer_folder_is_replaced_only_with_all_its_options():
    vb.save(vb.Vocab(WORDS, unk_id=0), "folder", format="transformers")
    vb.save(vb.load("folder"), "folder", format="transformers")
    config = Path("folder/tokenizer_config.json")
    config.write_text(config.read_text().replace("{", '{"chat_template": "mine",', 1))
    with pytest.raises(vb.VocabError, match="other data"):
        vb.save(vb.load("folder"), "folder", format="transformers")


def test_any_other_output_is_replaced():
    shutil.copy("model.pt", "copy.pt")
    vb.save({"a": vb.Vocab(WORDS), "b": vb.Vocab(["b"])}, "v.json")
    vb.load_all("v.json")
    vocab = vb.load("model.pt", "src")
    for path in ("copy.pt", "v.json"):
        vb.save(vocab, path, format="vocabbridge")
        assert vb.load(path) == vocab
