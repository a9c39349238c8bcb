"""A tokenizer's folder gives text the ids that `AutoTokenizer` does, with or without its JSON."""

import json
import shutil
from pathlib import Path

import pytest
import sentencepiece
import transformers
from huggingface_hub import snapshot_download
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer
from transformers import AutoTokenizer

import vocabbridge as vb
from tests.frameworks.tokenizing.judging import assert_same, through_our_format, trained
from tests.frameworks.tokenizing.lines import LINES, TRAINING

ENVIRONMENTS = ["transformers", "transformers4"]

IS_4 = transformers.__version__.startswith("4.")
TEXTS = ["The Cats café Café 中文 [MASK] <E1> <e1> COVID covids a<E1>b", *LINES[:300]]
FILES = [
    "config.json",
    "tokenizer*.json",
    "vocab.*",
    "merges.txt",
    "s*piece*.model",
    "*tokens*.json",
]
MATCHED = {"content": "<E1>", "normalized": False, "special": True}
BERT_CLASSES = [
    "ConvBert",
    "DistilBert",
    "Electra",
    "LayoutLM",
    "MobileBert",
    "SqueezeBert",
    "MPNet",
]


def assert_as_transformers(folder, tmp_path):
    real, vocab = AutoTokenizer.from_pretrained(folder), vb.load(folder)
    assert {token: vocab[token] for token in vocab.tokens} == real.get_vocab()
    # The two releases disagree on the space before <mask>, and on whether U+0085 is a space.
    lines = [line for line in TEXTS if ("\x85" if IS_4 else "<mask>") not in line]
    expected = real(lines, add_special_tokens=False).input_ids
    assert_same(vocab.encode_text(lines), expected, lines)
    notes = vb.save(through_our_format(vocab, tmp_path), tmp_path / "new", format="transformers")
    assert [note for note in notes if note.level != "info"] == []
    ours = AutoTokenizer.from_pretrained(tmp_path / "new")
    assert_same(ours(lines).input_ids, real(lines).input_ids, lines)
    assert ours("The cat", "sat").input_ids == real("The cat", "sat").input_ids


@pytest.mark.parametrize("has_json", [False] if IS_4 else [True, False])
@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-cased",
        "openai-community/gpt2",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
        "google-t5/t5-small",
    ],
)
def test_a_published_folder(name, has_json, tmp_path):
    (folder := tmp_path / "old").mkdir()
    for path in Path(snapshot_download(name, allow_patterns=FILES)).iterdir():
        if any(map(path.match, FILES)) and (has_json or path.name != "tokenizer.json"):
            shutil.copy(path, folder)
    assert_as_transformers(folder, tmp_path)


def toy_folder(folder, name, config, files=()):
    folder.mkdir()
    angled = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if name in ("XLMRoberta", "Camembert"):
        trained(folder / "sentencepiece.bpe.model")
    elif name in ("GPT2", "Roberta", "Bart", "Longformer"):
        trainer = ByteLevelBPETokenizer()
        trainer.train_from_iterator(TRAINING, 400, special_tokens=angled, show_progress=False)
        trainer.save_model(str(folder))
    else:
        trainer = BertWordPieceTokenizer(lowercase=False)
        trainer.train_from_iterator(TRAINING, 400, show_progress=False)
        trainer.save_model(str(folder))
    config = {"tokenizer_class": f"{name}Tokenizer", **config}
    for file, content in {"tokenizer_config.json": config, **dict(files)}.items():
        (folder / file).write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize(
    ("name", "config"),
    [
        *((name, {}) for name in (*BERT_CLASSES, "Bert", "GPT2", "Bart", "Longformer")),
        ("Bert", {"do_lower_case": False}),
        ("Bert", {"do_lower_case": True, "strip_accents": False, "tokenize_chinese_chars": False}),
        ("Bert", {"do_lower_case": False, "strip_accents": True}),
        ("Bert", {"additional_special_tokens": ["<E1>"]}),
        ("Bert", {"added_tokens_decoder": {"9000": MATCHED}}),
        ("Bert", {"split_special_tokens": True}),
        ("GPT2", {"add_prefix_space": True, "pad_token": "<E1>"}),
        ("Roberta", {"add_prefix_space": True, "additional_special_tokens": ["<E1>"]}),
        ("XLMRoberta", {"additional_special_tokens": ["<e1>"]}),
    ],
    ids=str,
)
def test_a_class_and_its_options(name, config, tmp_path):
    folder = toy_folder(tmp_path / "old", name, config)
    assert_as_transformers(folder, tmp_path)
    # A tokenizer.json that was saved without these options does not override them.
    usual = AutoTokenizer.from_pretrained(toy_folder(tmp_path / "usual", name, {}))
    usual.backend_tokenizer.save(str(folder / "tokenizer.json"))
    assert_as_transformers(folder, tmp_path)


@pytest.mark.parametrize("name", ["Bert", "GPT2", "Roberta"])
def test_added_tokens_in_files_of_their_own(name, tmp_path):
    size = len(AutoTokenizer.from_pretrained(toy_folder(tmp_path / "usual", name, {})))
    files = {
        "added_tokens.json": {"covid": size + 1, "<e1>": size},
        "special_tokens_map.json": {"pad_token": "<e1>"},
    }
    assert_as_transformers(toy_folder(tmp_path / "old", name, {}, files), tmp_path)


def test_a_class_that_is_not_known_gives_its_table_and_no_ids_for_raw_text(tmp_path):
    folder = toy_folder(tmp_path / "old", "Camembert", {})
    with pytest.raises(vb.VocabError, match=r"Camembert.*\.model"):
        vb.load(folder)
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "sentencepiece.bpe.model"))
    assert len(vb.load(folder / "sentencepiece.bpe.model")) == len(pieces)

    real = AutoTokenizer.from_pretrained(folder)
    real.save_pretrained(tmp_path / "saved")
    vocab = vb.load(tmp_path / "saved")
    assert vocab.encode(["▁the"]) == real.convert_tokens_to_ids(["▁the"])
    with pytest.raises(vb.VocabError, match=r"--tokenizer FOLDER/tokenizer\.json"):
        vocab.encode_text("the cat")
    given = vocab.with_tokenizer(tmp_path / "saved" / "tokenizer.json")
    assert given.encode_text("the cat") == real.encode("the cat", add_special_tokens=False)
