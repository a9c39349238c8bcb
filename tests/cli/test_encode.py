import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import vocabbridge as vb
from tests.cli.filters import filter_runner, vocab_of

VOCAB = vocab_of("the", "é")


@pytest.fixture
def encode(cli, tmp_path):
    return filter_runner("encode", cli, tmp_path)


@pytest.mark.parametrize("text", ["the é new\n\nthe\n", "\ufeffthe\té  new\r\n\r\nthe"])
def test_one_line_of_ids_for_each_line(encode, text):
    result = encode(VOCAB, text)
    assert (result.returncode, result.stdout) == (0, "4 5 0\n\n4\n")
    assert result.stderr == "unknown: 1 of 4 words (25.0%)\n"


def test_start_and_end_tokens(encode):
    assert encode(VOCAB, "the\n", "--bos", "--eos").stdout == "2 4 3\n"
    assert "leave out --eos" in encode(vb.Vocab(["the"]), "the\n", "--eos").stderr


@pytest.mark.parametrize(
    ("settings", "flags", "ids"),
    [
        ({}, [], "0 5"),
        ({}, ["--lower"], "4 5"),
        ({"lower": True}, [], "4 5"),
        ({"lower": True}, ["--no-lower"], "0 5"),
        ({"lower": True, "stop_words": ["the"]}, [], "5"),
        ({"sequential": False}, [], "6"),
        ({"lower": True, "num_words": 5}, [], "4 0"),
        ({"lower": True, "frequent_size": 5}, [], "4 5"),
        ({"lower": True, "frequent_size": 5}, ["--frequent-only"], "4 0"),
    ],
)
def test_text_is_prepared_as_the_original_prepared_it(encode, settings, flags, ids):
    assert encode(vocab_of("the", "é", "The é", **settings), "The é\n", *flags).stdout == f"{ids}\n"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tokenizer": "spacy"}, "unknown: 0"),
        ({"preprocessing": "main.stem"}, "note: the input must have been through the function"),
        ({"postprocessing": "main.pad"}, "on through 'main.pad'"),
        ({"wordpiece_prefix": "##"}, "split into subwords"),
        ({"fix_length": 9}, "to 9 ids"),
        ({"tokenizer": "whitespace"}, "unknown: 0"),
    ],
)
def test_steps_that_cannot_be_repeated_are_named(encode, settings, words):
    assert words in encode(vocab_of("the", **settings), "the\n").stderr.splitlines()[0]


def test_a_wrong_vocabulary_shows(encode):
    assert "(100.0%)\nwarning: most words are unknown" in encode(VOCAB, "le chat\n" * 5).stderr
    assert "warning" not in encode(VOCAB, "chat\n").stderr


KERAS = {"filters": ",.", "lower": True, "tokenizer": "keras"}


@pytest.mark.parametrize(
    ("settings", "split", "ids", "raw"),
    [
        (KERAS, "The new cat", "4 0 5", "the cat."),
        ({"tokenizer": "basic_english"}, "the new , cat", "4 0 6 5", "The cat"),
        ({"tokenizer": "basic_english"}, "new", "0", "new,"),
        ({"tokenizer": "own.split"}, "the a.m.", "4 0", "(cat),"),
        ({"tokenizer": "moses"}, "the &apos;s", "4 0", "cat,"),
        ({"wordpiece_prefix": "##"}, "cat ##s ##ty", "5 7 0", "cats"),
    ],
)
def test_raw_text_is_refused_where_the_file_has_a_tokenizer(encode, settings, split, ids, raw):
    vocab = vocab_of("the", "cat", ",", "##s" if "##" in split else "s", **settings)
    result = encode(vocab, f"{split}\n{raw}\n")
    assert (result.returncode, result.stdout) == (2, f"{ids}\n")
    assert "line 2" in result.stderr
    assert "--tokenize" in result.stderr
    assert encode(vocab, f"{raw}\n", "--tokenizer", "whitespace").returncode == 0


def test_split_text_gets_its_n_grams(encode):
    vocab = vb.Vocab(["a", "b", "a b"], settings={"analyzer": "word", "ngram_range": [1, 2]})
    result = encode(vocab, "a b c\n")
    assert (result.stdout, result.stderr.splitlines()[-1]) == (
        "0 1 2\n",
        "unknown: 2 of 5 words (40.0%)",
    )


def test_a_mark_at_the_start_of_any_line_is_dropped(encode):
    for flags in ([], ["--tokenize"], ["--tokenizer", "basic_english"]):
        assert encode(VOCAB, "\ufeffthe\n\ufeffthe\n", *flags).stdout == "4\n4\n"


@pytest.mark.parametrize(
    "flags", [[], ["--lower"], ["--tokenizer", "basic_english"], ["--tokenize"]]
)
def test_a_line_that_is_read_in_parts_is_one_line(encode, flags):
    result = encode(VOCAB, "é\n" + "the new " * 60_000 + "\n\né", "--bos", "--eos", *flags)
    assert result.stdout == "2 5 3\n2 " + "4 0 " * 60_000 + "3\n2 3\n2 5 3\n"
    assert "unknown: 60,000 of 120,002" in result.stderr


def test_integer_and_byte_tokens_are_reached_by_their_text(encode):
    assert encode(vocab_of(7, "é".encode()), "7 é\n").stdout == "4 5\n"


def test_an_unknown_word_without_an_id_names_its_line(encode):
    result = encode(vb.Vocab(["the"]), "the\nnew\n")
    assert (result.returncode, result.stdout) == (2, "0\n")
    assert "line 2: 'new' is not in the vocabulary" in result.stderr


def test_another_encoding(encode):
    assert "--input-encoding" in encode(VOCAB, b"\xe9\n").stderr
    assert encode(VOCAB, b"\xe9\n", "--input-encoding", "latin-1").stdout == "5\n"


def test_each_line_is_answered_before_the_next_is_read(tmp_path):
    vb.save(VOCAB, tmp_path / "vocab.json")
    command = [sys.executable, "-m", "vocabbridge", "encode", tmp_path / "vocab.json"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as child:
        child.stdin.write(b"the\n")
        answer = ThreadPoolExecutor(1).submit(child.stdout.readline)
        try:
            assert answer.result(60) == f"4{os.linesep}".encode()
        finally:
            child.kill()
