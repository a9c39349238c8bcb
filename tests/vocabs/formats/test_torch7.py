"""Lua Torch's files. Torch7 does not install, so they are written here from its layout."""

import pytest

import vocabbridge as vb
from tests.written import LuaFunction, LuaObject, LuaTensor, t7

WORDS = ["<blank>", "<unk>", "<s>", "</s>", "the", "cät"]


def opennmt_dict(words):
    ids = {word: index for index, word in enumerate(words, 1)}
    state = {"idxToLabel": words, "labelToIdx": ids, "frequencies": [1] * 4 + [9, 5]}
    return LuaObject("Dict", {**state, "special": [1, 2, 3, 4]})


def test_the_bytes_of_a_char_rnn_table(load_text):
    content = bytes.fromhex(
        "03000000 01000000 03000000"
        "02000000 01000000 c3   01000000 0000000000000840"
        "02000000 01000000 0a   01000000 000000000000f03f"
        "02000000 02000000 c3a9 01000000 0000000000000040"
    )
    bundle = load_text(content)
    assert (bundle.format, bundle["vocab"].tokens) == ("torch7", (None, "\n", "é", b"\xc3"))
    assert bundle["vocab"].unk_id is None
    assert [note for note in bundle.notes if note.level == "warning"] == []


def test_a_list_starts_at_one_and_takes_no_other_rule(load_text):
    assert load_text(t7(["a", "b"]))["vocab"].tokens == (None, "a", "b")
    with pytest.raises(vb.VocabError, match="ids of its own"):
        load_text(t7(["a", "b"]), first_id=1)


def test_an_opennmt_checkpoint_is_searched_past_its_tensors_and_functions(load_text):
    weight = LuaTensor(5)
    layer = LuaObject("nn.Linear", {"weight": weight, "tied": weight, "hook": LuaFunction()})
    dicts = {
        "src": {"words": opennmt_dict(WORDS), "features": {}},
        "tgt": {"words": opennmt_dict([*WORDS[:4], "die", "Katze"]), "features": {}},
    }
    data = LuaObject("tds.Vec", [LuaTensor(2), LuaObject("tds.Hash", {"done": True})])
    bundle = load_text(t7({"models": [layer], "data": data, "dicts": dicts}), format="torch7")
    assert list(bundle) == ["src.words", "tgt.words"]
    assert bundle["src.words"].encode(["cät", "unseen"], bos=True, eos=True) == [3, 6, 2, 4]
    assert bundle["tgt.words"].counts["die"] == 9


def test_every_cut_is_refused(load_text):
    content = t7({"vocab": {"a": 1, "b": 2}, "weight": LuaTensor(1)})
    for size in range(8, len(content)):
        with pytest.raises(vb.VocabError, match="Torch7 file that is cut off"):
            load_text(content[:size])


def test_the_ascii_layout_is_not_taken_for_lines(load_text):
    with pytest.raises(vb.VocabError, match="saved as ASCII"):
        load_text("3\n1\n2\n2\n1\na\n1\n1\n2\n1\nb\n1\n2\n")
