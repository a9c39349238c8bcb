"""Published tokenizers keep their behaviour, and `AutoTokenizer` loads the folders we write."""

from string import ascii_lowercase

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, decoders
from transformers import AutoTokenizer

import vocabbridge as vb
from tests.frameworks.tokenizing.judging import (
    assert_same,
    ids_from,
    judge,
    through_our_format,
    trained,
    written,
)
from tests.frameworks.tokenizing.lines import LINES, PLAIN
from tests.locations import FIXTURES
from vocabbridge.tokenizing.opennmt_transforms import with_transforms

ENVIRONMENTS = ["transformers"]

PUBLISHED = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
]


def folder_for(vocab, tmp_path):
    vb.save(vocab, tmp_path / "folder", format="transformers")
    return AutoTokenizer.from_pretrained(tmp_path / "folder")


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_tokenizer_goes_through_our_format_and_back(name, tmp_path):
    path = hf_hub_download(name, "tokenizer.json")
    real, vocab = Tokenizer.from_file(path), through_our_format(vb.load(path), tmp_path)
    rows = ids_from(real, LINES)
    assert_same(vocab.encode_text(LINES), rows, LINES)
    ours, said = written(vocab, tmp_path)
    assert not said
    for pair in zip(LINES, reversed(LINES)):
        mine, theirs = ours.encode(*pair), real.encode(*pair)
        assert (mine.ids, mine.type_ids) == (theirs.ids, theirs.type_ids)
        assert mine.offsets == theirs.offsets
        assert ours.decode(mine.ids) == real.decode(theirs.ids)
    words = list(filter(set(real.get_added_tokens_decoder()).isdisjoint, rows))
    if "/bert" in name:
        real.decoder = decoders.WordPiece(cleanup=False)  # We leave a space before punctuation.
    assert_same(list(map(vocab.detokenize, words)), real.decode_batch(words), words)


@pytest.mark.parametrize("name", PUBLISHED[:2])
def test_berts_vocab_txt_gives_its_pairs_and_padding(name, tmp_path):
    real = AutoTokenizer.from_pretrained(name)
    ours = folder_for(vb.load(hf_hub_download(name, "vocab.txt")), tmp_path)
    assert ours.special_tokens_map == real.special_tokens_map
    assert ours(LINES, LINES[::-1], padding=True) == real(LINES, LINES[::-1], padding=True)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "FacebookAI/roberta-base"])
def test_a_folder_keeps_the_roles_and_the_added_tokens(name, tmp_path):
    real = AutoTokenizer.from_pretrained(name, padding_side="left", model_max_length=512)
    real.save_pretrained(tmp_path / "saved")
    ours = folder_for(through_our_format(vb.load(tmp_path / "saved"), tmp_path), tmp_path)
    assert ours.special_tokens_map == real.special_tokens_map
    assert ours(LINES, padding=True) == real(LINES, padding=True)
    assert (ours.model_max_length, ours.padding_side) == (512, "left")


def test_a_published_sentencepiece_model(tmp_path):
    import sentencepiece

    path = hf_hub_download("google-t5/t5-small", "spiece.model")
    judge(vb.load(path), sentencepiece.SentencePieceProcessor(model_file=path).encode, tmp_path)


def test_a_fields_folder_adds_and_pads_as_the_field_did(tmp_path):
    vocab = vb.load(FIXTURES / "torchtext-0.6.0" / "field.pt")
    lines = ["The CAT<pad> <eos>", *PLAIN, ""]
    sentences = list(map(vocab.tokenize, lines))
    expected = vocab.encode_batch(sentences, bos=True, eos=True)[0].tolist()
    assert folder_for(vocab, tmp_path)(lines, padding="max_length").input_ids == expected


@pytest.mark.parametrize("prefixes", [["<2de> so"], ["<2de>", "<2fr>"]], ids=str)
@pytest.mark.parametrize(
    "names",
    [
        ["prefix", "suffix"],
        ["prefix", "sentencepiece", "suffix"],
        ["sentencepiece", "prefix"],
        ["bpe", "prefix", "suffix"],
    ],
    ids=str,
)
def test_a_folder_adds_the_prefix_that_opennmt_recorded(names, prefixes, tmp_path):
    model = trained(tmp_path / "sentencepiece")
    (tmp_path / "bpe").write_text("#version: 0.2\nt h\n")
    pieces = model.id_to_piece(list(range(len(model))))
    tokens = [*pieces, "<2de>", "<2fr>", "so", "th@@", *(f"{c}@@" for c in ascii_lowercase)]
    vocab = vb.Vocab(list(dict.fromkeys(tokens)), unk_id=0, specials={"eos": "</s>"})
    corpora = {p: {"transforms": names, "src_prefix": p, "src_suffix": "so"} for p in prefixes}
    bundle = vb.Bundle({"src": vocab}, format="opennmt-3")
    source = with_transforms(bundle, {"data": corpora})["src"]
    for name in {"sentencepiece", "bpe"}.intersection(names):
        source = source.with_tokenizer(tmp_path / name)
    lines = PLAIN if len(prefixes) == 1 else [f"<2fr> {line}" for line in PLAIN]
    assert source.encode_text(lines) != vocab.with_tokenizer("whitespace").encode_text(PLAIN)
    assert folder_for(source, tmp_path)(lines).input_ids == source.encode_text(lines)
    vb.save({"tgt": source}, tmp_path / "target", format="transformers")
    ends = AutoTokenizer.from_pretrained(tmp_path / "target")(lines).input_ids
    assert ends == source.encode_text(lines, eos=True)
