"""The words of word2vec's and fastText's files, without their vectors."""

import gzip
import tracemalloc

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.written import word2vec

WORDS = ("</s>", "the", "<unk>", "7", "cät")
MODEL = FIXTURES / "fasttext-0.9.2" / "skipgram.bin"


def warnings_of(bundle):
    return [note.code for note in bundle.notes if note.level == "warning"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("binary", [True, False])
def test_each_row_is_an_id(load_text, binary, pack):
    bundle = load_text(pack(word2vec(WORDS, binary=binary)))
    assert (bundle.format, warnings_of(bundle)) == ("word2vec", [])
    assert (bundle["vocab"].tokens, bundle["vocab"].unk_id) == (WORDS, None)


def test_text_rows_as_people_save_them(load_text):
    text = "\ufeff4 2\r\nNew York 0.5 1\r\n\r\n\xa0\t1e-3\tnan \r\n  .5 -2\r\nb  1  2\r\n"
    assert load_text(text)["vocab"].tokens == ("New York", "\xa0", " ", "b")


def test_a_program_may_put_rows_in_front(load_text):
    vocab = load_text(word2vec(["a"], binary=True), prepend=["<pad>", "<unk>"])["vocab"]
    assert vocab.encode(["a", "unseen"]) == [2, 1]


@pytest.mark.parametrize("binary", [True, False])
def test_an_odd_word_keeps_its_row(load_text, binary):
    content = word2vec(["a", b"caf\xe9", "a", "b"], binary=binary)
    with pytest.raises(vb.VocabError, match="--from word2vec") as refusal:
        load_text(content)
    codes = [note.code for note in refusal.value.notes]
    assert codes == ["undecodable-tokens", "ambiguous-duplicates"]
    bundle = load_text(content, format="word2vec")
    assert (bundle["vocab"].encode(["a", b"caf\xe9", "b"]), warnings_of(bundle)) == ([0, 1, 3], [])
    assert load_text(content, format="word2vec", encoding="latin-1")["vocab"]["café"] == 1
    cut = load_text(word2vec(["é", b"caf\xc3"], binary=binary))
    assert (cut["vocab"].tokens, warnings_of(cut)) == (("é", b"caf\xc3"), [])


def test_a_file_that_is_cut_off(load_text):
    text = word2vec(WORDS, binary=False)
    assert warnings_of(load_text(text[: text.index("cät".encode())])) == ["vector-count"]
    for content in (text[:-5], word2vec(WORDS, binary=True)[:-5], MODEL.read_bytes()[:120]):
        with pytest.raises(vb.VocabError, match="cut off"):
            load_text(content)


@pytest.mark.parametrize("text", ["7 900\nthe 500\ncat 20\n", "7 2\nthe 1\ncat 0\n"])
def test_a_table_whose_first_token_is_a_number_is_no_header(load_text, text):
    assert set(load_text(text, format="counts" if "900" in text else None)["vocab"]) == {
        "7",
        "the",
        "cat",
    }


def test_a_fasttext_model_from_before_its_magic_number(load_text):
    model = MODEL.read_bytes()
    assert load_text(model[8:84] + model[92:])["vocab"] == vb.load(MODEL)


@pytest.mark.parametrize("binary", [True, False])
def test_the_vectors_are_not_kept(tmp_path, binary):
    path = tmp_path / "vectors"
    path.write_bytes(word2vec([f"w{row}" for row in range(2000)], binary=binary, width=5000))
    tracemalloc.start()
    try:
        assert len(vb.load(path)) == 2000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()
