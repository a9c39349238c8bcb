"""Text and JSON, as programs write them and as people save them."""

import json
import re

import pytest

import vocabbridge as vb

TOKENS = ["<unk>", "the", "New York", "é", "1984"]
COUNTS = [90, 90, 7, 7, 1]
IDS = [3, 0, 4, 1, 2]
BY_ID = [token for _, token in sorted(zip(IDS, TOKENS))]


def table(*columns, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*columns))


def codes(bundle):
    return {note.code: note.level for note in bundle.notes}


def refused(load_text, text):
    with pytest.raises(vb.VocabError) as refusal:
        load_text(text)
    (note,) = refusal.value.notes
    return note


CLEAN = {
    "lines": table(TOKENS),
    "counts": table(TOKENS, COUNTS),
    "ids": table(TOKENS, IDS, separator=" "),
    "pieces": table(["<unk>", "▁a", "b"], [0, -1.5, -2]),
    "word pieces": table(["[PAD]", "[UNK]", "a", "##b"]),
    "dict": json.dumps(dict(zip(TOKENS, IDS)), indent=1),
    "list": json.dumps(TOKENS, indent=1),
}
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "final blank lines": lambda text: text + "\n\n",
    "no final newline": lambda text: text.rstrip("\n"),
    "Notepad": lambda text: "\ufeff" + (text + "\n").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("kind", CLEAN)
def test_a_saved_file_gives_the_ids_of_a_clean_one(kind, way, load_text):
    clean, saved = load_text(CLEAN[kind]), load_text(SAVED[way](CLEAN[kind]))
    assert dict(saved) == dict(clean)
    assert saved.notes == clean.notes


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("format", ["fairseq", "opennmt-text"])
def test_the_same_holds_for_a_named_format(format, way, load_text):
    clean = "a 5\nb 3\n"
    assert dict(load_text(SAVED[way](clean), format=format)) == dict(
        load_text(clean, format=format)
    )


@pytest.mark.parametrize("kind", CLEAN)
def test_another_encoding_is_asked_for_and_then_read(kind, load_text):
    with pytest.raises(vb.VocabError, match="--encoding"):
        load_text(CLEAN[kind].encode("utf-16"))
    assert dict(load_text(CLEAN[kind].encode("utf-16"), encoding="utf-16")) == dict(
        load_text(CLEAN[kind])
    )


def test_a_blank_line_in_the_middle_holds_an_id_on_request(load_text):
    with pytest.raises(vb.VocabError, match=r"blank line \(line 2\)"):
        load_text("a\n\nb\n")
    bundle = load_text("a\n\nb\n", format="lines")
    assert (bundle["vocab"]["b"], codes(bundle)) == (2, {})


def test_only_a_line_feed_ends_a_line(load_text):
    tokens = ["a\u2028b", "\x85", "c\x0bd", "\x1c"]
    assert list(load_text(table(tokens))["vocab"]) == tokens


@pytest.mark.parametrize(
    "first", ["[PAD]", "{", "[", '"', "(", "]", "<html>", "x^", "c", "[unused0]"]
)
def test_a_first_token_is_not_taken_for_a_container(first, load_text):
    assert list(load_text(table([first, "a", "."]))["vocab"]) == [first, "a", "."]


@pytest.mark.parametrize("separator", ["\t", " ", "   ", ",", ";"])
@pytest.mark.parametrize(
    "order", ["ti", "it", "tc", "ct", "tic", "tci", "itc", "cti", "ict", "cit"]
)
def test_columns_in_any_order(order, separator, load_text):
    columns = {"t": TOKENS, "i": IDS, "c": COUNTS}
    vocab = load_text(table(*map(columns.get, order), separator=separator))["vocab"]
    assert list(vocab) == (BY_ID if "i" in order else TOKENS)
    assert vocab.counts == (dict(zip(TOKENS, COUNTS)) if "c" in order else None)


@pytest.mark.parametrize("row", ["{}, {}, {}\n", "{},{},{},\n", "{}; {}\n"])
def test_loose_separators_stay_out_of_the_tokens(row, load_text):
    assert list(load_text("".join(map(row.format, TOKENS, IDS, COUNTS)))["vocab"]) == BY_ID


@pytest.mark.parametrize("text", ["a \nb\n", "a\nb\n   \n", " a ,0\nb,1\nc,2\n"])
def test_stray_spaces_are_refused(text, load_text):
    assert refused(load_text, text).code == "spaces-kept"


def test_a_header_and_blank_rows_take_no_id(load_text):
    bundle = load_text('word,count\na,5\n\n",",3\nc,3\n', format="counts")
    assert list(bundle["vocab"]) == ["a", ",", "c"]
    assert {"header", "blank-lines"} <= codes(bundle).keys()


def test_a_header_says_which_column_is_the_id(load_text):
    rows = "a\t1\t2\nb\t3\t1\nc\t2\t3\n"
    with pytest.raises(vb.VocabError, match="which of them is the id"):
        load_text(rows)
    assert list(load_text("token\tcount\tid\n" + rows)["vocab"]) == [None, "b", "a", "c"]


def test_a_line_that_breaks_the_columns_is_named(load_text):
    with pytest.raises(vb.VocabError, match=r"line 3 is 'c'[\s\S]*--from lines"):
        load_text("a 9\nb 8\nc\nd 2\ne 2\n")


@pytest.mark.parametrize(
    "tokens", [["class 1", "class 2", "class 3"], ["1,000", "2,500"], ["1", "2"]]
)
def test_tokens_with_numbers_are_not_columns(tokens, load_text):
    assert list(load_text(table(tokens))["vocab"]) == tokens


def test_counts_get_the_ids_of_the_program_that_is_named(load_text):
    text = "a 5\nb 3\nc 3\n"
    formats = re.findall(r"--from (\S+)", refused(load_text, text).message)
    found = {f: load_text(text, format=f)["vocab"] for f in formats}
    assert {f: (v["a"], v.unk_id) for f, v in found.items()} == {
        "counts": (0, None),
        "opennmt-2-source": (2, 0),
        "opennmt-2-target": (4, 0),
        "pointer-generator": (4, 0),
        "fairseq": (4, 3),
        "opennmt-text": (4, 0),
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("the cat sat on the mat\nand then it ran off\n", "running text"),
        ("the 0.1 0.2 0.3\ncat -0.4 0.5 0.6\n", "word vectors"),
        (",".join(f"word{number}" for number in range(30)), "running text"),
        ("#version: 0.2\nt h\n", "BPE merges"),
        ("\n \n", "blank lines"),
        ('{"a": 0, "b": 1', "JSON"),
        ('[\n  "a",\n  "b",\n]\n', "JSON"),
        ('{"a": 0, "a": 1}', "twice"),
        ('{"a": 0.0, "b": 7.0, "c": 2.0}', "'a' is not an integer"),
        ('{"a": 0, "b": null, "c": 2}', "'b' is not an integer"),
        ('```json\n["a", "b"]\n```\n', "JSON below"),
        ('// exported\n{"a": 0}\n', "JSON below"),
        ("a,0,NN,x\nb,1,VB,y\nc,2,NN,z\nd,3,DT,w\n", "has columns"),
        ("a,b,c,d\n0,1,2,3\n", "a row of tokens"),
        ("404: Not Found", "download"),
        ("Entry not found\n", "download"),
        ("/annex/objects/SHA256E-s12--ab.txt\n", "git-annex"),
        ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> main\n", "merge conflict, from line 2"),
        ("\ufffd\x04\ufffd" + "words and more\n" * 9, "saved again as text"),
    ],
)
def test_other_text_is_refused_for_what_it_is(text, said, load_text):
    with pytest.raises(vb.VocabError) as refusal:
        load_text(text)
    assert said in refusal.value.message.partition(": ")[2]


def test_a_wrong_format_is_refused(load_text):
    with pytest.raises(vb.VocabError, match="not in the 'cotk' format"):
        load_text("a\nb\n", format="cotk")
    with pytest.raises(vb.VocabError, match="its content is 'list'"):
        load_text('["a", "b"]', format="gluonnlp")


@pytest.mark.parametrize("row", ["{}: {}\n", "{}:{}\n", "{1}: {0}\n", '"{}": {}\n'])
def test_a_colon_separates_too(row, load_text):
    assert list(load_text("".join(map(row.format, TOKENS, IDS)))["vocab"]) == BY_ID


def test_yaml_quotes_are_not_part_of_a_token(load_text):
    text = '</s>: 0\n":": 1\n"\\"": 2\n\'\'\'s\': 3\n"\\x85": 4\n"\\\\x": 5\n'
    assert list(load_text(text)["vocab"]) == ["</s>", ":", '"', "'s", "\x85", "\\x"]


@pytest.mark.parametrize(
    ("header", "row"),
    [("20", "w{0}\n"), ("20", "w{0}\t{0}\n"), (",word", "{0},w{0}\n"), ("\tword", "{0}\tw{0}\n")],
)
def test_a_size_or_the_header_of_pandas_takes_no_id(header, row, load_text):
    bundle = load_text(f"{header}\n" + "".join(map(row.format, range(20))))
    assert list(bundle["vocab"]) == [f"w{number}" for number in range(20)]
    assert codes(bundle) == {"header": "info"}


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ([f"w{number}\tNN" for number in range(9)], "whole-lines"),
        ([f"a{number}a b" for number in range(200)], "whole-lines"),
        ([f"'w{number}_'" for number in range(9)], "whole-lines"),
        (["word", "the", "cat"], "possible-header"),
    ],
)
def test_lines_that_may_mean_something_else_are_refused(lines, code, load_text):
    assert refused(load_text, table(lines)).code == code
    bundle = load_text(table(lines), format="lines")
    assert (list(bundle["vocab"]), codes(bundle)) == (lines, {})


def test_a_negative_padding_id_leaves_the_others(load_text):
    bundle = load_text("<pad> -1\na 0\nb 1\n")
    assert (list(bundle["vocab"]), codes(bundle)) == (["a", "b"], {"negative-ids": "warning"})


def test_numerals_on_both_sides_have_their_ids_as_keys(load_text):
    assert list(load_text('{"0": "1", "1": "2", "2": "0"}')["vocab"]) == ["1", "2", "0"]


@pytest.mark.parametrize(("oov", "unk_id"), [("<OOV>", 1), (True, 1), (None, None)])
def test_keras_json_is_read_however_it_was_saved(oov, unk_id, load_text, load_pickled):
    table = {oov or "the": 1, "cat": 2}
    state = {"filters": "", "char_level": False, "oov_token": oov, "word_counts": {"cat": 1}}
    vocab = load_pickled({**state, "word_index": table})["vocab"]
    assert (vocab.encode(table), vocab.unk_id) == ([1, 2], unk_id)
    config = {**state, "word_counts": '{"cat": 1}', "word_index": json.dumps(table)}
    text = json.dumps({"class_name": "Tokenizer", "config": config})
    for saved in (text, json.dumps(text), json.dumps(config)):
        vocab = load_text(saved)["vocab"]
        assert (vocab["cat"], vocab.unk_id) == (2, unk_id)


@pytest.mark.parametrize("top", ["# made by build.py\n", "// words\n// in order\n"])
def test_comments_above_a_short_list_are_refused(top, load_text):
    note = refused(load_text, top + "the\ncat\n")
    assert f"--skip-lines {len(top.splitlines())}" in note.message
    assert "possible-header" not in codes(load_text("#\n//\n#tag\nthe\n"))


@pytest.mark.parametrize("separator", ",;\t")
def test_a_list_on_one_line_is_refused(separator, load_text):
    assert refused(load_text, separator.join(["the", "cat", "sat"])).code == "whole-lines"
