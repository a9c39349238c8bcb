import pytest

import vocabbridge as vb

WORDS = [f"w{index}" for index in range(60)]


def loaded(tokens, tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(tokens), "utf-8")
    return vb.load(tmp_path / "words.txt")


@pytest.mark.parametrize("word", ["_go", "_end", "_Start", "_pad", "_mask_", "{end}", "_unknown"])
@pytest.mark.parametrize("place", [30, 60])
def test_a_word_far_down_the_list_has_no_role(word, place, tmp_path):
    vocab = loaded([*WORDS[:place], word, *WORDS[place:]], tmp_path)
    assert (dict(vocab.specials), vocab.unk_id) == ({}, None)


@pytest.mark.parametrize(
    ("tokens", "unk_id"),
    [
        ([*WORDS[:30], "UNK", *WORDS[30:]], None),
        ([*WORDS, "unk", "zebra"], None),
        ([*WORDS[:2], "UNK", *WORDS[2:]], 2),
        ([*WORDS, "UNK", "PAD"], 60),
        ([*WORDS[:30], "<unk>", *WORDS[30:]], 30),
    ],
)
def test_a_plain_word_is_the_unknown_token_only_where_specials_stand(tokens, unk_id, tmp_path):
    assert loaded(tokens, tmp_path).unk_id == unk_id


@pytest.mark.parametrize(
    ("tokens", "start"),
    [
        (["_pad", "_go", *WORDS], "_go"),
        ([*WORDS, "_pad", "_go"], "_go"),
        ([*WORDS[:30], "_GO", *WORDS[30:]], "_GO"),
        (["<s>", *WORDS[:30], "_go", *WORDS[30:]], "<s>"),
    ],
)
def test_its_place_or_its_capitals_make_it_special(tokens, start, tmp_path):
    assert loaded(tokens, tmp_path).specials["bos"] == start
