"""Both generations of tokenizers turn text into our ids with the `tokenizer.json` we write."""

import pickle

import pytest
from tokenizers import Tokenizer

import vocabbridge as vb
from fixtures.asking import SENTENCES
from tests.locations import FIXTURES

ENVIRONMENTS = ["tokenizers0", "tokenizers1", "lowest"]


def loaded(path):
    tokenizer = Tokenizer.from_file(str(path))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


@pytest.fixture
def convert(tmp_path):
    def convert(vocab):
        notes = vb.save(vocab, tmp_path / "tokenizer.json", format="huggingface")
        return loaded(tmp_path / "tokenizer.json"), notes

    return convert


@pytest.mark.parametrize("text", [*SENTENCES, "the\t cat\n", "the<pad>cat <pad> cat,the <unk>", ""])
def test_splits_at_whitespace_and_nowhere_else(convert, text):
    vocab = vb.load(FIXTURES / "gluonnlp-0.10.0" / "unknown_moved.json")
    tokenizer, _ = convert(vocab)
    assert tokenizer.encode(text).ids == vocab.encode(text.split())


def test_lower_cases_where_the_field_did(convert):
    lowered = vb.load(FIXTURES / "torchtext-0.6.0" / "field.pt")
    ids = convert(lowered)[0].encode("The CAT É Z", add_special_tokens=False).ids
    assert ids == lowered.encode(["the", "cat", "é", "z"])
    assert lowered.unk_id not in ids


@pytest.mark.parametrize("word", ["ΟΔΟΣ", "İ", "ẞ"])
def test_lower_cases_as_python_does(convert, word):
    field = vb.load(FIXTURES / "torchtext-0.6.0" / "field.pt")
    vocab = vb.Vocab(["<unk>", word.lower()], unk_id=0, settings=field.settings)
    assert convert(vocab)[0].encode(word, add_special_tokens=False).ids == [1]


def test_keeps_case_where_the_field_did(convert):
    vocab = vb.load(FIXTURES / "torchtext-0.6.0" / "bracketed_field.pt")
    ids = convert(vocab)[0].encode("The the", add_special_tokens=False).ids
    assert ids == vocab.encode(["The", "the"])


@pytest.mark.parametrize("folder", ["tokenizers-0.23.3", "tokenizers-1.0.0"])
def test_word_piece_stays_word_piece(convert, folder):
    tokenizer, _ = convert(vb.load(FIXTURES / folder / "word_piece.json"))
    original = loaded(FIXTURES / "tokenizers-0.23.3" / "word_piece.json")
    for text in ("The cats é dog", "[CLS] cat [SEP]"):
        assert tokenizer.encode(text).ids == original.encode(text).ids


@pytest.mark.parametrize("name", ["tokenizers-0.23.3/vocab.txt", "gluonnlp-0.10.0/bert.json"])
def test_a_bert_vocabulary_becomes_word_piece(convert, name):
    vocab = vb.load(FIXTURES / name)
    ids = convert(vocab)[0].encode("cats dog", add_special_tokens=False).ids
    assert ids == vocab.encode(["cat", "##s", "[UNK]"])


def test_a_token_with_whitespace_keeps_its_id_with_a_note(convert):
    tokenizer, notes = convert(vb.Vocab(["<unk>", "two words", "cat"], unk_id=0))
    assert tokenizer.token_to_id("two words") == 1
    assert tokenizer.encode("two words cat").ids == [0, 0, 2]
    assert any("two words" in note.message for note in notes)


def test_unknown_words_are_skipped_where_keras_skipped_them(convert):
    words = [f"{first}{number}" for first in "abcé[" for number in range(0, 27_000, 3)]
    vocab = vb.Vocab([None, "a", *words], settings={"filters": "!", "lower": True, "split": " "})
    ids = convert(vocab)[0].encode("A3 a4 a apple! z3 é26997 [30 [31").ids
    assert ids == vocab.encode(["a3", "a", "é26997", "[30"])


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_pickled_tokenizer_is_read(protocol, tmp_path):
    vocab = vb.Vocab(["é", "[UNK]", *map(str, range(20_000))], unk_id=1)
    vb.save(vocab, tmp_path / "tokenizer.json", format="huggingface")
    tokenizer = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    (tmp_path / "saved").write_bytes(pickle.dumps({"tokenizer": tokenizer}, protocol))
    assert vb.load(tmp_path / "saved") == vocab
