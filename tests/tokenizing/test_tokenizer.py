"""What needs no library. tests/frameworks/tokenizing holds each tokenizer to its real one."""

import copy
import json
import pickle
import re
import warnings

import pytest

import vocabbridge as vb
from tests.cli.filters import filter_runner, vocab_of
from tests.locations import FIXTURES
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.vocabs import kit
from vocabbridge.vocabs.formats import torchtext_field

WORDS = vocab_of("hello", ",", "world", "!")


@pytest.mark.parametrize(
    ("spec", "tokens"),
    [
        ("whitespace", ["Hi,", "it's"]),
        ("characters", list("Hi, it's")),
        ("basic_english", ["hi", ",", "it", "'", "s"]),
        (r"regex:(\w)\w+", ["Hi", "it"]),
        (["whitespace", "characters"], list("Hi,it's")),
        (["lower", "delete:[^a-z ]"], ["hi", "its"]),
        ("replace:[,']=> ", ["Hi", "it", "s"]),
        ([r"replace:(\W)=> \1 ", "lower"], ["hi", ",", "it", "'", "s"]),
        ([r"regex:\w+|\S", r"delete:\W"], ["Hi", "it", "s"]),
    ],
)
def test_a_spec_is_stored_and_changes_no_fingerprint(spec, tokens, tmp_path):
    given = WORDS.with_tokenizer(spec)
    vb.save(given, tmp_path / "v.json")
    for again in (given, vb.load(tmp_path / "v.json"), pickle.loads(pickle.dumps(given))):
        assert again.tokenize("Hi, it's") == tokens
        assert again.fingerprint == WORDS.fingerprint


def test_accents_are_stripped_in_either_way():
    assert WORDS.with_tokenizer("strip_accents").tokenize("Café ½ ß") == ["Cafe", "½", "ß"]
    assert WORDS.with_tokenizer("strip_accents:ascii").tokenize("Café ½ ß") == ["Cafe", "12"]


def shouted_words(text):
    return text.upper().split("-")


def test_a_function_splits_text_in_every_copy():
    vocab = vocab_of("A", "B").with_tokenizer(shouted_words)
    for again in (vocab, vocab.extended(["C"]).truncated(6), copy.deepcopy(vocab)):
        assert again.encode_text("a-b-c") == [4, 5, 0]
    assert vocab.with_tokenizer("characters").tokenize("a-") == ["a", "-"]
    assert vocab.with_tokenizer(["delete:b", shouted_words, list]).tokenize("abc-d") == [*"ACD"]
    with pytest.raises(vb.VocabError, match="must return a list of str"):
        vocab.with_tokenizer(str.upper).tokenize("a")


def test_a_function_cannot_be_stored_and_nothing_stands_in_for_it(tmp_path):
    vocab = vocab_of("A").with_tokenizer(shouted_words)
    (note,) = vb.save(vocab, tmp_path / "v.json")
    assert (note.level, "is a function" in note.message) == ("warning", True)
    for again in (vb.load(tmp_path / "v.json"), pickle.loads(pickle.dumps(vocab))):
        with pytest.raises(vb.VocabError, match="shouted_words"):
            again.encode_text("a")
    for options in ({"strict": True}, {"format": "transformers"}):
        with pytest.raises(vb.VocabError, match="function"):
            vb.save(vocab, tmp_path / "out.json", **options)


@pytest.mark.parametrize(
    ("pattern", "text", "joined"),
    [
        (r"\[[^]]+]|Br?|Cl?|[NOcn()=1-9]", "CC(=O)[nH]Cl", "CC(=O)[nH]Cl"),
        (r"[A-Z][a-z]?|\d+", "C 1 2 H", "C1 2H"),
        (r" ?\w+|\S", "so  it is.", "so it is."),
        (r"\w+|\S", "so, it is", "so , it is"),
    ],
)
def test_a_patterns_tokens_are_joined_as_its_text_was(pattern, text, joined):
    vocab = vb.Vocab(list(dict.fromkeys(re.findall(pattern, text)))).with_tokenizer(
        f"regex:{pattern}"
    )
    assert vocab.detokenize(vocab.encode_text(text)) == joined


@pytest.mark.parametrize(
    ("tokenize", "ids"), [("split()", [2, 3]), ("split('-')", None), ("lower().split()", None)]
)
def test_a_fields_lambda_is_known_only_if_it_just_splits(tokenize, ids):
    code = compile(f"lambda text: text.{tokenize}", "", "eval").co_consts[0]
    parts = (code.co_code, code.co_consts, code.co_names, code.co_varnames, "", "<lambda>", (), ())
    function = kit.call("dill._dill._create_function", kit.call("dill._dill._create_code", *parts))
    settings = torchtext_field.settings_of({"tokenize": function})
    vocab = vb.Vocab(["<unk>", "<pad>", "a", "b"], unk_id=0, settings=settings)
    if ids:
        assert vocab.encode_text("a b") == ids
    else:
        with pytest.raises(vb.VocabError, match="lambda"):
            vocab.encode_text("a b")


def test_a_text_gives_ids_and_a_list_gives_lists():
    vocab = WORDS.with_tokenizer(r"regex:\w+|\S", lower=True)
    assert vocab.encode_text("Hello, you!", eos=True) == [4, 5, 0, 7, 3]
    assert vocab.encode_text(["world", ""], bos=True) == [[2, 6], [2]]
    assert vocab.extended(["you"]).encode_text("You!") == [8, 7]
    with pytest.raises(vb.VocabError, match="use encode"):
        vocab.encode_text([["hello"]])


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("basic-english", "no tokenizer's name"),
        ("regex:(", "no regular expression"),
        ("moses", "moses:LANG"),
        ("moses:../en", "no language code"),
        ("spacy:os", "none of spaCy's"),
        (7, "a name, a file or a function"),
        ("moses:en:fast", "an option that Moses lacks"),
        ("replace:a", "PATTERN=>TEXT"),
        (r"replace:a=>\1", "cannot replace"),
        ("delete:", "delete:PATTERN"),
        ("nltk:en", "written as nltk"),
        ("strip_accents:all", "only ascii"),
        ([], "empty"),
        (FIXTURES / "tokenizers-0.23.3" / "vocab.txt", "not a SentencePiece model"),
    ],
)
def test_a_bad_spec_says_why(spec, said):
    with pytest.raises(vb.VocabError, match=said):
        WORDS.with_tokenizer(spec)


@pytest.mark.parametrize("name", ["this", "./model", "en_core_web_sm.evil", "blank:os"])
def test_a_language_from_a_file_reaches_no_loader(name, tmp_path):
    field = vocab_of("a", lower=False, tokenizer="spacy", tokenizer_language=name)
    with pytest.raises(vb.VocabError, match="--tokenizer spacy:LANG"):
        field.encode_text("a")
    stored = vocab_of("a", splitting={"steps": [{"kind": "spacy", "language": name}]})
    with pytest.raises(vb.VocabError, match="none of spaCy's"):
        stored.encode_text("a")
    for vocab in (field, stored):
        assert vb.save(vocab, tmp_path / "field.pt", format="torchtext-field")
        assert "tokenizer_language" not in vb.load(tmp_path / "field.pt").settings


@pytest.mark.parametrize(
    "steps",
    [
        7,
        [7],
        [{"kind": "later"}],
        [{"kind": "regex"}],
        [{"kind": "tokenizer.json", "json": "[]"}],
        [{"kind": "sentencepiece", "model": "AAAA"}],
        [{"kind": "subword-nmt", "merges": "a", "version": "0.2"}],
    ],
    ids=str,
)
def test_a_damaged_tokenizer_leaves_the_table_usable(steps, cli, tmp_path):
    vb.save(vocab_of("a", splitting={"steps": steps}), tmp_path / "v.json")
    assert vb.load(tmp_path / "v.json").encode(["a"]) == [4]
    assert cli("inspect", tmp_path / "v.json").returncode == 0
    with pytest.raises(vb.VocabError):
        vb.save(vb.load(tmp_path / "v.json"), tmp_path / "out.json", format="huggingface")


def test_a_missing_model_is_refused_when_text_is_split_or_written_and_not_on_loading(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        vocab = vb.load(FIXTURES / "sentencepiece-0.2.3" / "unigram.vocab")
    with pytest.raises(vb.VocabError, match="--tokenizer FILE"):
        vocab.tokenize("a")
    with pytest.raises(vb.VocabError, match="--tokenizer FILE"):
        vb.save(vocab, tmp_path / "out.json", format="huggingface")


@pytest.mark.parametrize("name", ["bpe", "unigram", "word_piece", "added"])
def test_a_tokenizer_json_comes_back_whole(name, tmp_path):
    original = FIXTURES / "tokenizers-0.23.3" / f"{name}.json"
    vb.save(vb.load(original), tmp_path / "ours.json")
    vb.save(vb.load(tmp_path / "ours.json"), tmp_path / "back.json", format="huggingface")
    assert json.loads((tmp_path / "back.json").read_bytes()) == json.loads(original.read_bytes())


def test_only_a_whole_byte_piece_is_a_byte():
    vocab = vb.Vocab(["<0xC3>", "<0xA9>", "<0x", "41>"], settings={"sentencepiece": True})
    assert vocab.detokenize([0, 1, 2, 3]) == "é<0x41>"


def test_encode_splits_raw_text_only_when_asked(cli, tmp_path):
    encode, stored = filter_runner("encode", cli, tmp_path), WORDS.with_tokenizer("basic_english")
    assert encode(stored, "Hello, world!\r\n", "--tokenize").stdout == "4 5 6 7\n"
    assert encode(WORDS, "Hello, world!\n", "--tokenizer", "basic_english").stdout == "4 5 6 7\n"
    unasked = encode(stored, "hello, world\n")
    assert (unasked.returncode, unasked.stdout) == (2, "")
    assert "--tokenize" in unasked.stderr


def test_build_counts_with_the_tokenizer_and_convert_replaces_it(cli, tmp_path):
    text, built, converted = (tmp_path / name for name in ("text", "a.json", "b.json"))
    text.write_text("\ufeffHello, hello!\r\n", "utf-8")
    cli("build", text, built, "--like", "torchtext-classic", "--tokenizer", "basic_english")
    assert vb.load(built).counts == {"hello": 2, ",": 1, "!": 1}
    assert vb.load(built).tokenize("A!") == ["a", "!"]
    cli("convert", built, converted, "--tokenizer", "characters")
    assert vb.load(converted).tokenize("A!") == ["A", "!"]
    assert "characters" in cli("inspect", converted).stdout


@pytest.mark.parametrize(("has_index_word", "ids"), [(False, [1, 2, 4]), (True, [1, 2, 4, 4])])
def test_an_old_keras_has_its_unknown_token_last(has_index_word, ids, load_pickled):
    """Keras 2.1.5 dropped a word past `num_words`, and later releases gave it the unknown id."""
    table = {"the": 1, "cat": 2, "sat": 3, "<OOV>": 4}
    state = {"word_index": table, "word_counts": {}, "oov_token": "<OOV>", "num_words": 3}
    state.update(filters="!", split=" ", lower=True, char_level=False)
    if has_index_word:
        state["index_word"] = {index: word for word, index in table.items()}
    (vocab,) = load_pickled(state).values()
    assert vocab.encode_text("The cat zebra sat!") == ids


def test_detokenize_drops_a_tokenizer_jsons_special_tokens_that_have_no_role(tmp_path):
    added = [("<|end|>", True), ("<new>", False), ("<unk>", True)]
    whole = {
        "added_tokens": [{"content": text, "special": special} for text, special in added],
        "model": {"type": "WordLevel", "vocab": {"<unk>": 0, "a": 1}, "unk_token": "<unk>"},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(whole))
    assert vb.load(tmp_path / "tokenizer.json").detokenize([1, 2, 3, 0]) == "a <new> <unk>"


@pytest.mark.parametrize(("counts", "warns"), [("counts.txt", True), ("", False)])
def test_opennmts_threshold_for_pieces_is_warned_of_once_the_model_is_given(
    counts, warns, tmp_path
):
    parts = editing.parts_of(Toy("2.3.0", "transformer").copied_to(tmp_path))
    parts["opt"].update(transforms=["bpe"], src_vocab_threshold=50, src_subword_vocab=counts)
    path, codes = editing.saved(parts, tmp_path / "model.pt"), tmp_path / "codes"
    codes.write_text("#version: 0.2\nw 1</w>\n")
    steps = vb.load(path, "src").with_tokenizer(codes).settings["splitting"]["steps"]
    assert any("threshold:50:" in step.get("spec", "") for step in steps) == warns
