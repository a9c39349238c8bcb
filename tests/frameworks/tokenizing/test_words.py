"""The tokenizers that find words, beside Keras, scikit-learn, torchtext, Moses, spaCy and NLTK."""

import contextlib
import pickle
import re
import unicodedata
import warnings
from collections import Counter
from functools import partial

import nltk
import pytest
import sacremoses
import spacy
import torch
from keras_preprocessing.text import Tokenizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from torchtext.data import Field, get_tokenizer

import vocabbridge as vb
from tests.frameworks.tokenizing.judging import assert_same, ids_from, judge
from tests.frameworks.tokenizing.lines import LINES, PLAIN, TRAINING, WORDS

ENVIRONMENTS = ["splitting"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def vocab_for(split):
    counts = Counter(token for line in TRAINING for token in split(line))
    return vb.Vocab(["<unk>", *sorted(counts.keys() - {"<unk>"})], unk_id=0)


def matches(pattern):
    return lambda text: [match[0] for match in re.finditer(pattern, text) if match[0]]


PATTERNS = [
    r"\w+|[^\w\s]",
    r"(?i)[a-z]+('[a-z]+)?|\d+",
    r"\b\w\w+\b",
    r"\S+$|\w*",
    r"(?i)ss|[^e\s]+",
]
SPECS = {
    "whitespace": str.split,
    "characters": list,
    "basic_english": get_tokenizer("basic_english"),
    **{f"regex:{pattern}": matches(pattern) for pattern in PATTERNS},
}


@pytest.mark.parametrize("spec", SPECS)
def test_a_tokenizer_that_needs_no_library(spec, tmp_path):
    vocab = vocab_for(SPECS[spec])
    judge(vocab.with_tokenizer(spec), lambda line: vocab.encode(SPECS[spec](line)), tmp_path)


def without_marks(text):
    return "".join(c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) != "Mn")


CLEANING = {
    ("lower", "delete:[^a-z ]"): lambda text: re.sub("[^a-z ]", "", text.lower()).split(),
    (r"replace:\d+=> NUM ",): lambda text: re.sub(r"\d+", " NUM ", text).split(),
    ("strip_accents", "basic_english"): lambda text: SPECS["basic_english"](without_marks(text)),
    (r"replace:([^\w\s])=> \1 ",): lambda text: re.sub(r"([^\w\s])", r" \1 ", text).split(),
    # As PyTorch's translation tutorial cleans text.
    ("lower", "strip_accents", r"replace:([.!?])=> \1", "replace:[^a-z.!?]+=> "): lambda text: (
        re.sub("[^a-z.!?]+", " ", re.sub("([.!?])", r" \1", without_marks(text.lower()))).split()
    ),
}


@pytest.mark.parametrize("specs", CLEANING, ids=" ".join)
def test_cleaning_is_stored_and_exported(specs, tmp_path):
    vocab = vocab_for(CLEANING[specs])
    judge(vocab.with_tokenizer(specs), lambda line: vocab.encode(CLEANING[specs](line)), tmp_path)


def moses(**options):
    return lambda: partial(sacremoses.MosesTokenizer("en").tokenize, **options)


@pytest.mark.parametrize(
    ("spec", "make", "name"),
    [
        ("moses:en:no-escape:a", moses(escape=False, aggressive_dash_splits=True), "Moses"),
        # The tokens show each option that the SPEC leaves out.
        ("moses:en", moses(escape=False), "Moses"),
        ("moses:en", moses(aggressive_dash_splits=True), "Moses"),
        ("moses:fr", lambda: sacremoses.MosesTokenizer("fr").tokenize, "Moses"),
        ("spacy:en", lambda: partial(spacy_words, spacy.blank("en")), "spaCy"),
    ],
)
def test_a_tokenizer_that_knows_a_language(spec, make, name, tmp_path):
    split = make()
    vocab = vocab_for(split)
    given = vocab.with_tokenizer(spec)
    ours = judge(given, lambda line: vocab.encode(split(line)), tmp_path, warning=name)
    # What the warning tells the user to do.
    prepared = [" ".join(split(line)) for line in TRAINING]
    assert ids_from(ours, prepared) == given.encode_text(TRAINING)


def spacy_words(pipeline, text):
    return [token.text for token in pipeline.tokenizer(text)]


def test_a_line_that_revtok_fails_on_is_named():
    vocab = vb.Vocab(["a"], settings={"tokenizer": "subword"})
    with pytest.raises(vb.VocabError, match="revtok itself fails"):
        vocab.tokenize(" a ")


def test_moses_is_undone():
    text = 'Don\'t say "no", (ever) & smile!'
    vocab = vb.Vocab(sorted(set(sacremoses.MosesTokenizer("en").tokenize(text))))
    vocab = vocab.with_tokenizer("moses:en")
    assert vocab.detokenize(vocab.encode_text(text)) == text


def test_nltk_finds_sentences_first_or_says_that_it_cannot(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    vocab = vocab_for(partial(nltk.word_tokenize, preserve_line=True))
    without_model, answered = vocab.with_tokenizer("nltk"), {}
    for line in LINES:
        with contextlib.suppress(vb.VocabError):
            answered[line] = without_model.tokenize(line)
    with pytest.raises(vb.VocabError, match="punkt_tab"):
        without_model.tokenize("It rains. It pours.")
    # NLTK's own model is a download, so it trains one.
    punkt, folder = nltk.tokenize.punkt, tmp_path / "tokenizers" / "punkt_tab" / "english"
    folder.mkdir(parents=True)
    punkt.save_punkt_params(punkt.PunktTrainer(" ".join(TRAINING)).get_params(), str(folder))
    assert len(answered) > len(LINES) / 2
    assert_same(list(answered.values()), list(map(nltk.word_tokenize, answered)), list(answered))
    given = vocab.with_tokenizer("nltk")
    judge(given, lambda line: vocab.encode(nltk.word_tokenize(line)), tmp_path, warning="NLTK")


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({}, None),
        ({"lower": True, "stop_words": ["the", "of", "café"]}, None),
        ({"tokenize": "basic_english"}, None),
        ({"tokenize": list, "lower": True}, None),
        ({"tokenize": "moses", "lower": True}, "Moses"),
        ({"tokenize": "toktok"}, "Toktok"),
        ({"tokenize": "revtok"}, "revtok"),
        ({"tokenize": "spacy", "tokenizer_language": "de", "lower": True}, "spaCy"),
    ],
    ids=str,
)
def test_a_field(options, warning, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "tokenizer_language" in options:
        spacy.blank("de").to_disk("de")
    field = Field(**options)
    field.build_vocab([field.preprocess(line) for line in TRAINING])
    torch.save(field, "field.pt")

    def encode(line):
        return [field.vocab.stoi.get(token, 0) for token in field.preprocess(line)]

    judge(vb.load("field.pt"), encode, tmp_path, warning=warning)


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({}, None),
        ({"num_words": 60}, None),
        ({"oov_token": "<OOV>"}, None),
        ({"oov_token": "<OOV>", "num_words": 60}, None),
        ({"oov_token": "<OOV>", "filters": "", "lower": False}, None),
        ({"oov_token": "<OOV>", "filters": "]^-\\ ", "split": ","}, None),
        ({"oov_token": "<OOV>", "char_level": True}, None),
    ],
    ids=str,
)
def test_keras(options, warning, tmp_path):
    keras = Tokenizer(**options)
    keras.fit_on_texts(TRAINING)
    (tmp_path / "saved.json").write_text(keras.to_json())
    (tmp_path / "saved.pkl").write_bytes(pickle.dumps(keras))
    vocab = vb.load(tmp_path / "saved.json")
    judge(vocab, lambda line: keras.texts_to_sequences([line])[0], tmp_path, warning=warning)
    ids = keras.texts_to_sequences(PLAIN)
    for again in (vocab, vb.load(tmp_path / "saved.pkl"), vb.from_object(keras)):
        assert again.encode_text(PLAIN) == ids
    separator = "" if keras.char_level else " "
    assert vocab.detokenize([0, 0, *ids[0]]) == separator.join(map(keras.index_word.get, ids[0]))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False, "token_pattern": r"(?u)\b(\w+)\b"},
        {"token_pattern": r"(\w)\w"},
        {"strip_accents": "unicode", "stop_words": "english", "ngram_range": (1, 3)},
        {"strip_accents": "ascii", "stop_words": ["the", "cafe"], "ngram_range": (2, 2)},
        {"analyzer": "char", "ngram_range": (1, 2)},
        {"analyzer": "char_wb", "ngram_range": (2, 5)},
        {"tokenizer": str.split},
        {"analyzer": str.split},
        {"vocabulary": WORDS},
        {"vocabulary": set(WORDS)},
        {"vocabulary": {word: index for index, word in enumerate(reversed(WORDS))}},
    ],
    ids=lambda options: str(options)[:50] if "vocabulary" not in options else "given",
)
def test_scikit_learn(options, tmp_path):
    real = CountVectorizer(**options)
    if "vocabulary" not in options:
        real.fit(TRAINING)
    (tmp_path / "saved.pkl").write_bytes(pickle.dumps(real))
    vocab, analyze, counts = vb.load(tmp_path / "saved.pkl"), real.build_analyzer(), real.transform

    def encode(line):
        return [real.vocabulary_[token] for token in analyze(line) if token in real.vocabulary_]

    for row, ids in zip(counts(LINES[:50]), vocab.encode_text(LINES[:50])):
        assert dict(zip(row.indices, row.data)) == Counter(ids)
    warning = "n-grams" if "ngram_range" in options else None
    if options.get("token_pattern") == r"(\w)\w":
        warning = "only a part of the match"
    judge(vocab, encode, tmp_path, warning=warning)


def test_scikit_learns_stop_words_are_all_known():
    vocab = vb.from_object(TfidfVectorizer(stop_words="english", token_pattern=r"\w+").fit(WORDS))
    assert vocab.tokenize(" ".join(ENGLISH_STOP_WORDS) + " lowest") == ["lowest"]


def test_a_preprocessor_replaces_lower_casing_and_is_refused_only_when_text_is_split():
    real = CountVectorizer(preprocessor=str.strip).fit(["The the"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        vocab = vb.from_object(real)
    with pytest.raises(vb.VocabError, match="--tokenizer"):
        vocab.encode_text("The")
