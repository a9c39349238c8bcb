"""A file that is no vocabulary is called what it is, and a large one is not read to its end."""

import json
import pprint
import random
import tracemalloc

import pytest

import vocabbridge as vb

NOISE = random.Random(0).randbytes(2000)
OTHERS = {
    "running text": b"the cat sat on the mat today\n",
    "word vectors": b"cat" + b" 0.125" * 50 + b"\n",
    "JSON Lines": json.dumps({"text": "the cat", "label": 1}).encode() + b"\n",
    "binary file": NOISE,
    "--encoding utf-16-le": "the\ncat\n".encode("utf-16-le"),
    "another encoding": "café\n".encode("latin-1"),
}


@pytest.mark.parametrize("fact", OTHERS)
def test_a_large_file_is_refused_from_its_start(tmp_path, fact):
    path = tmp_path / "file"
    with path.open("wb") as file:
        file.write(OTHERS[fact] * (2**19 // len(OTHERS[fact])))
        file.truncate(400 * 2**20)
    tracemalloc.start()
    try:
        with pytest.raises(vb.VocabError, match=fact):
            vb.load(path)
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


def test_a_table_whose_start_alone_would_be_refused_is_read(load_text):
    ids = random.Random(0).sample(range(40_000), 40_000)
    text = "".join(f"{'w' * 100}{index}\t{index}\t{index % 7}\n" for index in ids)
    assert load_text(text)["vocab"]["w" * 100 + "7"] == 7


def test_a_binary_file_is_not_blamed_on_its_encoding(load_text):
    with pytest.raises(vb.VocabError, match="binary file") as refusal:
        load_text(NOISE)
    assert "encoding" not in str(refusal.value).partition(": ")[2]


def test_control_characters_as_tokens_are_text(load_text):
    characters = [chr(code) for code in range(256) if chr(code) not in "\n\r"]
    content = "\n".join(characters[::-1]).encode("latin-1")
    with pytest.raises(vb.VocabError, match="another encoding"):
        load_text(content)
    assert len(load_text(content, encoding="latin-1", format="lines")["vocab"]) == 254


PRINTED = ["山", "'", '"', 'it\'s "so"', "\\", "\n", "a: 1, (None)", "\xa0", "é\t", "7"]


@pytest.mark.parametrize("start", range(4))
@pytest.mark.parametrize("show", [str, pprint.pformat])
def test_what_python_printed_is_read(load_text, show, start):
    tokens = PRINTED[start:] + PRINTED[:start]
    forward = {token: index for index, token in enumerate(tokens)}
    for table in (tokens, forward, dict(enumerate(tokens)), list(forward.items())):
        assert list(load_text(show(table))["vocab"]) == tokens


def test_what_python_2_printed_is_read(load_text):
    printed = r"{'\xe5\xb1\xb1': 0L, u'\xe9': 1L, u'\u6c34': 2}"
    assert list(load_text(printed)["vocab"]) == ["山", "é", "水"]


@pytest.mark.parametrize("text", ["{'a': 0, 'b': ", "{'a': 0, 'b': f()}", "{'a': 0, 'a': 1}"])
def test_a_printed_dict_that_is_not_plain_is_refused(load_text, text):
    with pytest.raises(vb.VocabError, match=r"cut off|twice"):
        load_text(text)


def test_a_layout_is_only_for_text(load_pickled):
    with pytest.raises(vb.ArgumentError, match="are for text"):
        load_pickled(["a", "b"], skip_lines=1)
