"""A vocabulary that names no tokenizer gives the real one's ids, or a refusal.

`pytest -s` prints the share of the lines that each answers.
"""

from functools import cache, partial

import nltk
import pytest
import sacremoses
import spacy
from tokenizers import Tokenizer
from torchtext.data import get_tokenizer

import vocabbridge as vb
from tests.tokenizing.prose import commonest, counts_of, sentences, share_answered

ENVIRONMENTS = ["splitting"]
TRAINING, LATER = sentences(3200, seed=1), sentences(150, seed=2)
# The least share of the lines that a vocabulary of each size must answer.
LEAST_ANSWERED = {200: 0.7, 1000: 0.8, 5000: 0.8, 20_000: 0.8}

english, moses = spacy.blank("en").tokenizer, sacremoses.MosesTokenizer("en").tokenize


def lowered(split):
    return lambda text: [token.lower() for token in split(text)]


@cache
def spacy_words(text):
    return [token.text for token in english(text)]


@cache
def nltk_words(text):
    """NLTK's sentence splitter is a download, so this one is untrained."""
    sentences = nltk.tokenize.PunktSentenceTokenizer().tokenize(text)
    return [word for one in sentences for word in nltk.word_tokenize(one, preserve_line=True)]


REAL = {
    "basic_english": get_tokenizer("basic_english"),
    "spaCy": spacy_words,
    "spaCy, then lower": lowered(spacy_words),
    "lower, then spaCy": lambda text: spacy_words(text.lower()),
    "NLTK": nltk_words,
    "lower, then NLTK": lambda text: nltk_words(text.lower()),
    "Moses": (escaped := cache(moses)),
    "Moses, then lower": lowered(escaped),
    "Moses -no-escape": partial(moses, escape=False),
    "Moses -a": partial(moses, aggressive_dash_splits=True),
    "characters": list,
    "whitespace": str.split,
    "whitespace, then lower": lowered(str.split),
}


@pytest.mark.parametrize("name", REAL)
def test_every_later_line_gets_the_real_ids_or_a_refusal(name, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    counts = counts_of(REAL[name], TRAINING)
    assert name == "characters" or len(counts) > max(LEAST_ANSWERED)
    shares = {
        size: share_answered(commonest(counts, size), REAL[name], LATER) for size in LEAST_ANSWERED
    }
    print(name, {size: f"{share:.0%}" for size, share in shares.items()})
    assert all(shares[size] >= least for size, least in LEAST_ANSWERED.items()), shares


@pytest.mark.parametrize("name", ["basic_english", "characters", "whitespace, then lower"])
def test_an_export_gives_raw_text_the_real_ids(name, tmp_path):
    vocab = commonest(counts_of(REAL[name], TRAINING), 5000)
    vb.save(vocab, tmp_path / "tokenizer.json", format="huggingface")
    written = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert [written.encode(line).ids for line in LATER] == [
        vocab.encode(REAL[name](line)) for line in LATER
    ]


@pytest.mark.parametrize("spec", ["toktok", "tweet"])
def test_a_tokenizer_that_leaves_no_mark_is_not_taken_for_another(spec, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    split = {"toktok": nltk.ToktokTokenizer(), "tweet": nltk.TweetTokenizer()}[spec].tokenize
    counts = counts_of(split, [line.replace("'", "") for line in TRAINING[:800]])
    for size in (200, 5000):
        vocab = commonest(counts, size)
        share_answered(vocab, split, LATER)
        assert list(map(vocab.with_tokenizer(spec).tokenize, LATER)) == list(map(split, LATER))


def test_spacy_is_found_in_captions_that_never_say_no():
    lines = [line for line in TRAINING if "n't" not in line and "not" not in line]
    vocab = commonest(counts_of(lowered(spacy_words), lines), 5000)
    assert vocab.tokenize("They don't.") == ["they", "do", "n't", "."]


@pytest.mark.parametrize("name", ["Moses", "Moses -no-escape"])
def test_text_that_moses_has_split_is_not_split_again(name):
    vocab = commonest(counts_of(REAL[name], TRAINING[:300]), 5000)
    split = REAL[name]('It\'s "good", he said.')
    assert vocab.tokenize(" ".join(split)) == split
