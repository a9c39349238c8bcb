"""A BERT folder without tokenizer.json gives text the ids that transformers does."""

import json

import pytest
from transformers import AutoTokenizer

import vocabbridge as vb

ENVIRONMENTS = ["transformers"]

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "The", "cat", "Cat", "##s"]
TOKENS += ["cafe", "café", "中", "文", "##文", "<", ">"]
TEXT = "The Cats café Café 中文 [MASK] <E1> <e1> COVID covids"
MATCHED = {"content": "<E1>", "normalized": False, "special": True}


@pytest.mark.parametrize(
    ("config", "added"),
    [
        ({"do_lower_case": True}, {}),
        ({"do_lower_case": False}, {}),
        ({"do_lower_case": True, "strip_accents": False, "tokenize_chinese_chars": False}, {}),
        ({"do_lower_case": True}, {"covid": 18, "<e1>": 17}),
        ({"do_lower_case": True, "additional_special_tokens": ["<E1>"]}, {"<E1>": 17}),
        ({"do_lower_case": True, "added_tokens_decoder": {"17": MATCHED}}, {}),
    ],
)
def test_raw_text_gets_the_same_ids(config, added, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    (old / "vocab.txt").write_text("\n".join(TOKENS) + "\n", "utf-8")
    options = {"tokenizer_class": "BertTokenizer", **config}
    (old / "tokenizer_config.json").write_text(json.dumps(options))
    if added:
        (old / "added_tokens.json").write_text(json.dumps(added))
    real, vocab = AutoTokenizer.from_pretrained(old), vb.load(old)
    assert vocab.encode_text(TEXT) == real.encode(TEXT, add_special_tokens=False)
    vb.save(vocab, new, format="transformers")
    assert AutoTokenizer.from_pretrained(new)(TEXT, "cat") == real(TEXT, "cat")
