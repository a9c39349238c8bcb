"""What files record of their tokenizer is used. tests/frameworks holds it to the real libraries."""

import json
import shutil

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from vocabbridge.tokenizing.opennmt_transforms import add_affixes, with_transforms

BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = ["the", "cat", "##s", *(f"word{number}" for number in range(300))]


@pytest.mark.parametrize(
    ("words", "lowers"),
    [
        ([*WORDS[:3], "COVID"], True),
        (["COVID", "NaCl", *WORDS, "A"], True),
        (["The", *WORDS[:3]], False),
        ([*"ABCDEFG", *WORDS], False),
    ],
)
def test_a_few_added_capitals_do_not_make_a_bert_cased(words, lowers):
    vocab = vb.Vocab([*BERT, *words], unk_id=1).with_tokenizer("bert:gluonnlp-0.9")
    assert vocab.tokenize("Cats") == (["cat", "##s"] if lowers else ["[UNK]"])


@pytest.mark.parametrize(("release", "token"), [("0.6.0", "Café"), ("0.10.0", "Cafe")])
def test_the_layout_of_a_cased_bert_vocab_says_whether_accents_stay(release, token, tmp_path):
    stored = json.loads((FIXTURES / f"gluonnlp-{release}/models/bert.json").read_text("utf-8"))
    stored["idx_to_token"] += ["Café", "Cafe", "##é"]
    stored["token_to_idx"] = {token: index for index, token in enumerate(stored["idx_to_token"])}
    (tmp_path / "vocab.json").write_text(json.dumps(stored))
    vocab = vb.load(tmp_path / "vocab.json")
    assert vocab.tokenize("Café") == vocab.with_tokenizer("bert").tokenize("Café") == [token]


def test_an_allennlp_model_states_which_namespaces_are_in_lower_case(tmp_path):
    shutil.copytree(FIXTURES / "allennlp-2.10.1/vocabulary", tmp_path / "vocabulary")
    indexers = {"words": {"type": "single_id", "lowercase_tokens": True}}
    config = {"dataset_reader": {"base_reader": {"token_indexers": indexers}}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    bundle = vb.load_all(tmp_path)
    assert [name for name, vocab in bundle.items() if vocab.settings.get("lower")] == ["tokens"]
    assert bundle["tokens"].with_tokenizer("whitespace").tokenize("The CAT") == ["the", "cat"]


@pytest.mark.parametrize("lower", [True, False])
def test_parlai_states_its_case_beside_the_dictionary(lower, tmp_path):
    shutil.copy(FIXTURES / "parlai-1.7.2/model.dict", tmp_path)
    (tmp_path / "model.dict.opt").write_text(json.dumps({"dict_lower": lower}))
    vocab = vb.load(tmp_path / "model.dict").with_tokenizer("whitespace")
    assert vocab.tokenize("The") == ["the" if lower else "The"]


def recorded(transforms, *corpora):
    shared = vb.Vocab(["<unk>", "<2de>", "<2fr>", "a", "b"], unk_id=0)
    data = {str(i): {"transforms": transforms, **corpus} for i, corpus in enumerate(corpora)}
    bundle = vb.Bundle({"src": shared, "tgt": shared}, format="opennmt-3")
    return with_transforms(bundle, {"data": data})


def test_a_prefix_goes_on_its_own_side_of_a_shared_vocabulary_and_only_once():
    sides = recorded(["prefix"], {"src_prefix": "<2de>", "tgt_prefix": ""})
    assert sides["src"].encode_text(["a b", "<2de> a b"]) == [[1, 3, 4]] * 2
    assert add_affixes(sides["src"], ["a"]) == ["<2de>", "a"]
    assert add_affixes(sides["tgt"], ["a"]) == ["a"]


def test_split_text_must_bring_a_prefix_that_the_subword_model_split():
    source = recorded(["prefix", "sentencepiece"], {"src_prefix": "<2de>"})["src"]
    assert add_affixes(source, ["▁<", "2de>", "▁a"]) == ["▁<", "2de>", "▁a"]
    with pytest.raises(vb.VocabError, match="--tokenizer"):
        add_affixes(source, ["▁a"])


def test_opennmt_3_numbers_a_list_without_its_repeats(tmp_path):
    tokens = ["<unk>", "<blank>", "<s>", "</s>", "a", "a", "b"]
    (tmp_path / "vocab.json").write_text(json.dumps({"src": tokens, "tgt": tokens}))
    assert vb.load(tmp_path / "vocab.json", "src")["b"] == 5


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("pyonmttok:joiner_annotate", "MODE is one of"),
        ("pyonmttok:aggressive,joiner_anotate", "no option 'joiner_anotate'"),
        ("pyonmttok:{'mode': open('x')}", "is written as"),
        ("threshold:many:counts", "is written as"),
        ("threshold:2:counts", "must follow"),
        ("threshold:9:counts", "no piece has a count of 9"),
        ("threshold:2:codes", "line 1 is not a piece and its count"),
        ("bert:0.8", "is written as"),
    ],
)
def test_a_bad_spec_is_explained(spec, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "counts").write_text("a@@ 3\n")
    (tmp_path / "codes").write_text("a b\n")
    with pytest.raises(vb.VocabError, match=said):
        vb.Vocab(["a"]).with_tokenizer(spec)
