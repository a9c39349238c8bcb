"""Finding the tokenizer, with no library. tests/frameworks/tokenizing has the real tokenizers."""

import json
import re
import string
import sys

import pytest

import vocabbridge as vb
from tests.cli.filters import filter_runner, vocab_of
from tests.systems import split_command
from tests.tokenizing.prose import commonest, counts_of, sentences, share_answered
from vocabbridge.tokenizing.words import basic_english

TRAINING, LATER = sentences(500, seed=1), sentences(80, seed=2)
BASIC = commonest(counts_of(basic_english, TRAINING), 3000)
STOP_WORDS = {"the", "of", "and", "a", "is"}


def built(split, size=3000):
    return commonest(counts_of(split, TRAINING), size)


def with_marks(*tokens):
    """Words, and the tokens that some library would have left."""
    return built(lambda text: re.findall(r"[A-Za-z]+|[.,]", text)).extended(tokens)


@pytest.fixture
def encode(cli, tmp_path):
    return filter_runner("encode", cli, tmp_path)


@pytest.mark.parametrize("order", [list, sorted, lambda tokens: tokens[::-1]])
@pytest.mark.parametrize(
    "split",
    [
        basic_english,
        str.split,
        lambda text: text.lower().split(),
        list,
        lambda text: list(text.lower()),
    ],
)
def test_a_tokenizer_that_the_tokens_show_is_used_in_any_order_of_ids(split, order):
    vocab = vb.Vocab(["<unk>", "SOS", "EOS", *order(list(counts_of(split, TRAINING)))], unk_id=0)
    assert share_answered(vocab, split, LATER) == 1


OWN_CODE = {
    "words": lambda text: re.findall(r"\w+", text.lower()),
    "deleted": lambda text: re.sub(r"[^a-z ]", "", text.lower()).split(),
    "stripped": lambda text: [w for word in text.split() if (w := word.strip(string.punctuation))],
    "padded": lambda text: re.sub("([.,!?])", r" \1 ", text.lower()).split(),
    "tutorial": lambda text: re.sub(
        "[^a-z.!?]+", " ", re.sub("([.!?])", r" \1", text.lower())
    ).split(),
    "few marks": lambda text: basic_english(re.sub(r"[^\w.,!?']", " ", text)),
    "no commas": lambda text: text.replace(",", "").split(),
    "no digits": lambda text: basic_english(re.sub(r"\d", "", text)),
    "no accents": lambda text: basic_english(text.replace("é", "e").replace("ï", "i")),
    "no stop words": lambda text: [w for w in basic_english(text) if w not in STOP_WORDS],
    "upper": lambda text: text.upper().split(),
    "wordpunct": lambda text: re.findall(r"\w+|[^\w\s]+", text),
    "hyphens kept": lambda text: re.findall(r"\w+(?:-\w+)*|[^\w\s]", text.lower()),
}


@pytest.mark.parametrize("size", [300, 3000])
@pytest.mark.parametrize("name", OWN_CODE)
def test_the_owners_own_code_gives_its_ids_or_a_refusal(name, size):
    split = OWN_CODE[name]
    vocab = built(split, size)
    share_answered(vocab, split, LATER)
    known = " ".join([token for token in vocab.tokens[2:] if token.isalpha()][:20])
    assert share_answered(vocab, split, [known]) == 1


def written_out(text):
    return re.sub(r"'[a-z]+", " is", text.replace("n't", " not"))


# Each leaves a few of the tokens that it removes, so the line in which it matters has known words.
PARTIAL_CLEANING = {
    "stop words": (
        OWN_CODE["no stop words"],
        "the day of the man",
    ),
    "lemmas": (
        lambda text: [
            {"is": "be", "was": "be", "are": "be"}.get(w, w) for w in basic_english(text)
        ],
        "it was good",
    ),
    "contractions": (lambda text: basic_english(written_out(text)), "it's good"),
    "last full stop": (lambda text: re.sub(r"\.$", "", text).split(), "good time."),
    "spaces": (lambda text: re.findall(r"\w+|\W", text), "good time"),
    "digits": (lambda text: re.findall(r"[a-z]+", text.lower()), "good 2"),
}


@pytest.mark.parametrize("name", PARTIAL_CLEANING)
def test_cleaning_is_seen_although_it_missed_some_tokens(name):
    split, line = PARTIAL_CLEANING[name]
    vocab = built(split)
    missed = ["the", "of", "and", "a", "is", "was", "are", "'", "don", "time.", "²"]
    vocab = vocab.extended([token for token in missed if token not in vocab])
    assert share_answered(vocab, split, [line]) == 0
    assert share_answered(vocab, split, ["good"]) == 1


def test_a_space_among_segmented_words_is_no_mark_of_spacy():
    words = [chr(0x4E00 + n) + chr(0x4E01 + n) for n in range(300)]
    with pytest.raises(vb.VocabError, match="--tokenizer"):
        vb.Vocab(["<unk>", " ", "'s", *words], unk_id=0).encode_text(" ".join(words[:2]))


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (["hello", ",", "world"], "hello, world"),
        (["hello", "world"], "Hello world"),
        (["don't", "go"], "don't go."),
        (["C", "O", "(", ")", "Cl"], "CCO"),
        (["학교", "에", "간다"], "학교에 간다"),
        ([*"abcdefghijklmnopqrstuvwxyz"], "two words"),
        ([*BASIC.tokens[2:], "xxmaj"], "The day"),
        ([*BASIC.tokens[2:], *(f"{word} day" for word in BASIC.tokens[2:400])], "the day"),
    ],
)
def test_text_on_which_those_that_fit_disagree_is_refused(tokens, text):
    with pytest.raises(vb.VocabError, match="--tokenizer") as refusal:
        vb.Vocab(["<unk>", *tokens], unk_id=0).encode_text(text)
    assert [note.code for note in refusal.value.notes] == ["missing-tokenizer"]


def test_a_small_vocabulary_takes_plain_or_split_words():
    vocab = vocab_of("hello", ",", "world")
    assert vocab.encode_text(["hello  new\tworld\n", "hello , world", ""]) == [
        [4, 0, 6],
        [4, 5, 6],
        [],
    ]
    assert vocab_of("Hello").encode_text("Hello hello") == [4, 0]
    assert vocab_of("é".encode(), 7).encode_text("é 7") == [4, 5]


def test_a_word_in_another_script_is_just_unknown():
    assert BASIC.encode_text("The 日本語.") == BASIC.encode(["the", "日本語", "."])


def test_an_escape_from_the_web_is_no_mark_of_moses():
    vocab = built(OWN_CODE["padded"]).extended(["&quot;"])
    assert vocab.tokenize("it's good") == ["it's", "good"]


def test_characters_are_found_beside_plain_names_of_specials_and_without_case(tmp_path):
    vocab = vb.Vocab(["pad", "unk", "sos", "eos", *"0123456789 +-"], unk_id=1)
    assert vocab.tokenize("12 +3") == [*"12 +3"]
    assert "is characters" in vb.save(vocab, tmp_path / "t.json", format="huggingface")[0].message


def test_plain_sentences_need_no_library_where_several_fit(monkeypatch):
    for library in ("spacy", "nltk", "sacremoses"):
        monkeypatch.setitem(sys.modules, library, None)
    vocab = with_marks("'s", "!")
    assert vocab.tokenize("Good day, people!") == ["Good", "day", ",", "people", "!"]
    with pytest.raises(vb.VocabError, match="pip install"):
        vocab.tokenize("the man's day")


def test_the_one_that_fits_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk", None)
    with pytest.raises(vb.VocabError, match=r"(?s)is nltk.*pip install nltk"):
        with_marks("n't", "``").encode_text("good day")


def test_the_command_says_which_and_why_and_flags_win(encode):
    found = encode(BASIC, "The day, the man.\n", "--tokenize")
    assert found.stdout.split() == [str(BASIC[t]) for t in ["the", "day", ",", "the", "man", "."]]
    assert found.stderr.startswith("note: the tokenizer is basic_english, as the tokens show (no")
    assert encode(BASIC, "The day,\n", "--tokenizer", "whitespace").stdout == "0 0\n"
    assert encode(BASIC, "The day,\n").stdout == "0 0\n"
    assert encode(vocab_of("the"), "The\n", "--tokenize", "--lower").stdout == "4\n"
    assert encode(vocab_of("the"), "The\n", "--tokenize", "--no-lower").stdout == "0\n"


def test_each_suggested_flag_can_be_pasted(encode):
    vocab, line = built(OWN_CODE["words"]), "The man's day.\n"
    hints = [
        h for h in encode(vocab, line, "--tokenize").stderr.splitlines() if h.startswith("  --")
    ]
    answers = [encode(vocab, line, *split_command(hint)).stdout.split() for hint in hints[:3]]
    assert answers[0] == [str(vocab[word]) for word in ("the", "man", "s", "day")]
    assert all(answers)


def test_a_named_tokenizer_does_only_what_it_says(encode):
    assert BASIC.with_tokenizer(r"regex:\w+").tokenize("The") == ["The"]
    assert BASIC.with_tokenizer(r"regex:\w+", lower=True).tokenize("The") == ["the"]
    assert "add --lower" in encode(BASIC, "The\n", "--tokenizer", r"regex:\w+").stderr


@pytest.mark.parametrize(
    ("vocab", "said"),
    [
        (BASIC, "basic_english, as the tokens show"),
        (with_marks("n't", "'s", '"'), "spacy:en, as the tokens show"),
        (with_marks("&apos;s", "@-@"), "moses:en:escape:a, as the tokens show"),
        (built(OWN_CODE["words"]), "the tokens do not show it"),
        (vocab_of("a"), "too few"),
        (vocab_of("a", tokenizer="whitespace", lower=True), "whitespace, then lower"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inspect_has_a_line_for_every_vocabulary(vocab, said, cli, tmp_path):
    vb.save(vocab, tmp_path / "v.json")
    assert re.search(f"tokenizer .*{said}", cli("inspect", tmp_path / "v.json").stdout)


@pytest.mark.parametrize(
    ("vocab", "said", "lowers"),
    [
        (BASIC, "is basic_english", True),
        (built(str.split), "is whitespace", False),
        (vocab_of("a", ","), "too few", False),
        (vb.Vocab(["<unk>", "<blank>", *BASIC.tokens[2:]], unk_id=0), "translation model", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_export_says_which_tokenizer_it_wrote(vocab, said, lowers, tmp_path):
    notes = vb.save(vocab, tmp_path / "t.json", format="huggingface")
    (note,) = [note for note in notes if note.code == "found-tokenizer" or note.level != "info"]
    assert (note.level, said in note.message) == ("info", True)
    assert ("Lowercase" in json.dumps(json.loads((tmp_path / "t.json").read_bytes()))) == lowers


@pytest.mark.parametrize("format", ["huggingface", "transformers"])
@pytest.mark.parametrize("name", ["words", "padded", "no commas", "no stop words", "spaCy"])
def test_an_export_refuses_what_it_cannot_show_or_write(name, format, tmp_path):
    vocab = built(OWN_CODE[name]) if name in OWN_CODE else with_marks("n't", '"')
    with pytest.raises(vb.VocabError, match=r"--tokenizer|--accept tokenizer-differs"):
        vb.save(vocab, tmp_path / "out", format=format)
    assert not list(tmp_path.iterdir())
