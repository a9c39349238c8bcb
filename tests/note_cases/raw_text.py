"""Splitting text, and the commands `encode` and `decode`."""

from pathlib import Path
from unittest import mock

import vocabbridge as vb
from tests.cli.filters import vocab_of
from tests.note_cases import OUT, case, printed_notes


def filtered(command, vocab, text):
    vb.save(vocab, "vocab.json")
    return printed_notes(command, "vocab.json", stdin=text)


@case("missing-tokenizer", "error")
def a_tokenizer_that_was_code(accept):
    return vb.save(vocab_of("a", tokenizer="own.split"), OUT, format="huggingface", accept=accept)


@case("missing-tokenizer", "error")
def tokenizers_that_fit_and_disagree(accept):
    vocab_of("a", "cat", ",").encode_text("cat,")


@case("tokenizer-misfit", "error")
def words_for_a_vocabulary_of_subwords(accept):
    vocab_of("ott@@", "er").with_tokenizer("basic_english")


@case("tokenizer-misfit", "error")
def the_codes_of_another_vocabulary(accept):
    Path("codes").write_text("#version: 0.2\nc a\nca t</w>\n")
    vocab_of("ott@@", "er").with_tokenizer("codes")


@case("no-sentence-splitter", "error", env="splitting")
def two_sentences_for_nltk(accept):
    with mock.patch("nltk.data.path", []):
        vocab_of("a").with_tokenizer("nltk").tokenize("It rains. It pours.")


@case("other-tokenizer", "error")
def raw_text_for_plain_encode(accept):
    return filtered("encode", vocab_of("cat").with_tokenizer("basic_english"), "Cat\n")


@case("mostly-unknown")
def text_in_another_language(accept):
    return filtered("encode", vocab_of("the", "cat"), "le chat\n" * 5)


@case("escaped-tokens")
def a_token_with_a_line_break(accept):
    return filtered("decode", vocab_of("a\nb"), "4\n")


@case("vector-coverage")
def vectors_of_other_words(accept):
    vb.save(vocab_of("cat"), "vocab.json")
    Path("vectors.txt").write_text("chat 1 2 3\nchien 4 5 6\n")
    return printed_notes("convert", "vocab.json", f"{OUT}.json", "--vectors", "vectors.txt")
