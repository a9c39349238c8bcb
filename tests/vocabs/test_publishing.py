"""What is published holds no word without an id, and no folder of the training machine."""

import json

import pytest

import vocabbridge as vb
from vocabbridge.tokenizing.missing import missing
from vocabbridge.tokenizing.steps import with_steps
from vocabbridge.vocabs.publishing import for_publishing, without_folders


def test_only_words_with_ids_keep_their_counts_and_sharing_stays():
    vocab = vb.Vocab(["a", "b"], aliases={"A": 0}, counts={"a": 3, "A": 2, "secret": 1})
    published = for_publishing({"src": vocab, "tgt": vocab})
    assert published["src"] is published["tgt"]
    assert published["src"] == vocab
    assert published["src"].counts == {"a": 3, "A": 2}


@pytest.mark.parametrize("path", ["/home/secret/sp.model", "C:\\secret's\\sp.model", "secret/sp"])
def test_a_missing_model_keeps_only_its_own_name(path):
    vocab = vb.Vocab(["a"], settings={"tokenizer_language": path, "corpus": path})
    vocab = with_steps(vocab, [missing(f"the model {path!r} and {path!r}")])
    text = json.dumps(dict(for_publishing(vocab)["vocab"].settings))
    assert "secret" not in text
    assert "the model './sp" in text


@pytest.mark.parametrize(
    ("key", "value", "kept"),
    [
        ("x", "/home/ann/codes.txt", "codes.txt"),
        ("x", "/clinic", ""),
        ("x", "~/My Big Client/run", ""),
        ("x", "C:\\Users\\ann", ""),
        ("x", "\\\\server\\share", ""),
        ("x", "s3://bucket", ""),
        ("x", "$HOME/clinic", ""),
        ("x", "clinic/notes.csv", "notes.csv"),
        ("x", "a/clinic/run", ""),
        ("x", "python train.py --data=/srv/clinic --epochs 3", ""),
        ("data", "data-bin/iwslt14.tokenized.de-en", ""),
        ("data", "{'corpus_1': {'path_src': 'clinic/a'}}", ""),
        ("data", "clinic-bin", ""),
        ("save_model", "clinic/", ""),
        ("output_dir", "clinic", ""),
        ("stop_words", "/srv/clinic/stop.txt", "stop.txt"),
    ],
)
def test_a_path_is_cut_to_its_file(key, value, kept):
    assert without_folders({"opt": {key: [value]}}) == {"opt": {key: [kept]}}


def test_text_with_a_slash_is_no_path():
    options = {
        "classes": ["World", "Sci/Tech", "and/or/not"],
        "target_names": ["Sci/Tech", "N/A"],
        "tgt_suffix": "</s>",
        "token_pattern": r"\b\w\w+\b",
        "date": "2020/01/02",
        "loss/train": 0.5,
        "model_type": "text",
    }
    assert without_folders(options) == options


def test_paths_as_keys_stay_apart():
    scores = {"/a/best.pt": 1, "/b/best.pt": 2}
    assert without_folders(scores) == {"0:best.pt": 1, "1:best.pt": 2}
