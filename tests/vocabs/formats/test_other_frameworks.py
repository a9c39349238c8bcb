"""What the fixtures of AllenNLP, tfds, ParlAI, flair and their kin leave out."""

import pytest

import vocabbridge as vb
from tests.answers import assert_as_recorded, recorded
from tests.locations import FIXTURES
from vocabbridge.containers.arrays import unwrap_scalars
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.views import attributes, entries

ALLENNLP = FIXTURES / "allennlp-2.10.1"
SUBWORDS = FIXTURES / "tfds-4.9.10" / "encoder.subwords"
TEXT_FILES = [
    ALLENNLP / "vocabulary" / "tokens.txt",
    SUBWORDS,
    FIXTURES / "tfds-4.9.10" / "cased.tokens",
    FIXTURES / "tensor2tensor-1.15.7" / "vocab.subwords",
    FIXTURES / "parlai-1.7.2" / "model.dict",
]


def warnings_of(bundle):
    return [note.code for note in bundle.notes if note.level == "warning"]


@pytest.mark.parametrize("path", TEXT_FILES, ids=lambda path: path.name)
def test_a_file_saved_again_on_windows_is_the_same(path, load_text):
    bundle = load_text(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert bundle["vocab"] == vb.load(path)
    assert warnings_of(bundle) == []


def test_allennlps_folder_is_its_archive():
    answers = recorded(ALLENNLP.name)[ALLENNLP / "model.tar.gz"]
    assert_as_recorded(vb.load_all(ALLENNLP / "vocabulary"), answers)


def test_a_namespace_has_its_unknown_token_anywhere_and_the_later_of_two_lines(load_text):
    vocab = load_text("a\nb\n@@UNKNOWN@@\na\n")["vocab"]
    assert vocab.encode(["@@PADDING@@", "b", "unseen", "a"]) == [0, 2, 3, 4]


def test_padding_that_the_user_has_added_is_not_added_again(load_text):
    tokens = ("@@PADDING@@", "@@UNKNOWN@@", "a")
    assert load_text("@@PADDING@@\n@@UNKNOWN@@\na\n")["vocab"].tokens == tokens
    assert load_text("@@UNKNOWN@@\na\n", prepend=["@@PADDING@@"])["vocab"].tokens == tokens


def test_a_framework_fixes_the_first_ids_and_a_program_may_add_more():
    size = len(vb.load(SUBWORDS))
    assert vb.load(SUBWORDS, append=["<s>", "</s>"]).encode(["<s>", "</s>"]) == [size, size + 1]
    with pytest.raises(vb.VocabError, match="ids of its own"):
        vb.load(SUBWORDS, first_id=1)


def test_several_ids_for_unknown_words_are_not_guessed_between(load_text):
    bundle = load_text('### TokenTextEncoder\n### Metadata: {"oov_buckets": 2}\na\n')
    assert (bundle["vocab"].tokens, bundle["vocab"].unk_id) == ((None, "a", "UNK", "UNK"), None)
    assert "hashed-unknown" in [note.code for note in bundle.notes]


def test_an_early_parlai_file_needs_its_format(load_text):
    text = "__NULL__\t1000000002\n__END__\t1000000001\n__UNK__\t1000000000\na\t4\n"
    with pytest.raises(vb.VocabError, match="--from parlai"):
        load_text(text)
    bundle = load_text(text, format="parlai")
    assert bundle["vocab"].tokens == ("__null__", "__start__", "__end__", "__unk__", "a")


def test_pointer_generator_puts_its_specials_first_and_skips_odd_lines(load_text):
    bundle = load_text("the 9\n1 1/2 7\n\ncat 5\n", format="pointer-generator")
    assert bundle["vocab"].tokens == ("[UNK]", "[PAD]", "[START]", "[STOP]", "the", "cat")
    assert (bundle["vocab"].unk_id, warnings_of(bundle)) == (0, [])
    spaced = "the 9\n0800\xa0555 7\ncat 5\n"
    ids = [load_text(spaced, format=f"pointer-generator-py{n}")["vocab"]["cat"] for n in (2, 3)]
    assert ids == [6, 5]
    with pytest.raises(vb.VocabError, match="would not load it"):
        load_text("[UNK] 9\ncat 5\n", format="pointer-generator")


def test_pointer_generator_needs_a_size_past_its_default(load_text):
    text = "".join(f"w{n} 1\n" for n in range(49_996))
    assert len(load_text(text, format="pointer-generator")["vocab"]) == 50_000
    with pytest.raises(vb.VocabError, match="pointer-generator-py3 --truncate 50000"):
        load_text(text + "more 1\n", format="pointer-generator")


def test_a_recommenders_tables_are_not_flairs(load_pickled):
    bundle = load_pickled({"idx2item": ["a", "b"], "item2idx": {"a": 0, "b": 1}})
    assert bundle.format == "home-made"


def test_remap_keeps_flairs_tokens_as_bytes(tmp_path):
    source, new = FIXTURES / "flair-0.15.1" / "model.pt", vb.Vocab(["<unk>", "é", "new"], unk_id=0)
    vb.remap(source, tmp_path / "out.pt", new=new, name="dictionary")
    assert vb.load(tmp_path / "out.pt", "dictionary") == new
    stored = attributes(entries(open_document(tmp_path / "out.pt").root)["dictionary"])
    assert list(unwrap_scalars(stored["idx2item"])) == [token.encode() for token in new]


def test_spacys_strings_can_be_read_as_a_list_on_request():
    assert "cat" in vb.load(FIXTURES / "spacy-3.8" / "strings.json", format="list")


@pytest.mark.parametrize(
    ("tokens", "unk_id"),
    [
        (["CUSTOM_MASK", "CUSTOM_UNKNOWN", *"abcdefghijkl"], 1),
        ([*"abcdefghijkl", "CUSTOM_UNKNOWN"], None),
        ([*"abcdefghijkl", "unknow"], 12),
        (["unknow", *"abcdefghijkl"], None),
        (["<unk>", *"abcdefghijkl", "unknow"], 0),
    ],
)
def test_an_unusual_unknown_token_counts_only_in_its_place(load_pickled, tokens, unk_id):
    bundle = load_pickled(tokens)
    assert bundle["vocab"].unk_id == unk_id
    assert ("guessed-unknown" in [note.code for note in bundle.notes]) == (unk_id is not None)


def test_a_tag_called_unk_is_no_unknown_token_in_allennlps_folder(tmp_path):
    (tmp_path / "non_padded_namespaces.txt").write_text("xpos\n")
    (tmp_path / "xpos.txt").write_text("NN\nUNK\nVB\n")
    vocab = vb.load(tmp_path / "xpos.txt")
    assert (vocab.tokens, vocab.unk_id) == (("NN", "UNK", "VB"), None)
    assert vb.load(tmp_path / "xpos.txt", first_id=1)["NN"] == 1
    (tmp_path / "words.txt").write_text("[UNK]\nthe\n")
    assert vb.load(tmp_path / "words.txt").encode(["unseen", "the"]) == [1, 2]
    with pytest.raises(vb.VocabError, match="give the folder"):
        vb.load(tmp_path / "non_padded_namespaces.txt")


@pytest.mark.parametrize(
    ("last", "codes"), [("unknow", []), ("<pad>", []), ("m", ["table-replaced"])]
)
def test_a_special_that_only_the_table_has_needs_no_note(load_pickled, last, codes):
    words = [*"abcdefghijkl"]
    bundle = load_pickled(({word: n for n, word in enumerate([*words, last])}, words))
    assert (bundle["vocab"].tokens, warnings_of(bundle)) == ((*words, last), [])
    assert [note.code for note in bundle.notes if note.code == "table-replaced"] == codes
