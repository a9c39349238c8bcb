"""first_id, prepend, append and unk_id: the rule that lay in the old program."""

import json
import pickle

import pytest

import vocabbridge as vb
from vocabbridge.cli.main import main

WORDS = ["the", "cat", "sat"]
ORDERS = {
    "lines": b"the\ncat\nsat\n",
    "counts": b"the 9\ncat 5\nsat 5\n",
    "json": json.dumps(WORDS).encode(),
    "pickle": pickle.dumps({"itos": WORDS, "lower": True}),
}


@pytest.fixture
def written(tmp_path):
    def write(content):
        path = tmp_path / "file"
        path.write_bytes(content)
        return str(path)

    return write


def warnings_of(bundle):
    return [note.code for note in bundle.notes if note.level == "warning"]


@pytest.mark.parametrize("content", ORDERS.values(), ids=ORDERS)
def test_unused_ids_come_first_then_prepend_the_file_and_append(written, content):
    bundle = vb.load_all(written(content), first_id=1, prepend=["<pad>", "<unk>"], append=["<eos>"])
    vocab = bundle["vocab"]
    assert vocab.tokens == (None, "<pad>", "<unk>", *WORDS, "<eos>")
    assert vocab.unk_id == 2
    assert vocab.specials == {"unk": "<unk>", "pad": "<pad>", "eos": "<eos>"}
    assert warnings_of(bundle) == []


@pytest.mark.parametrize("content", [b'{"a": 0, "b": 1}', b"a\t0\nb\t1\n", b'{"0": "a", "1": "b"}'])
@pytest.mark.parametrize("rule", [{"first_id": 0}, {"prepend": ["x"]}, {"append": ["x"]}])
def test_a_file_with_ids_takes_no_order(written, content, rule):
    with pytest.raises(vb.VocabError, match="ids of its own"):
        vb.load(written(content), **rule)


def test_a_table_beside_a_list_refuses_only_itself(written):
    path = written(pickle.dumps({"itos": WORDS, "tag2id": {"B": 0, "I": 1, "O": 2}}))
    assert vb.load(path, "itos", first_id=1).tokens == (None, *WORDS)
    with pytest.raises(vb.VocabError, match="ids of its own"):
        vb.load(path, "tag2id", first_id=1)
    with pytest.raises(vb.VocabError, match="--name itos"):
        vb.load_all(path, first_id=1)


def test_unk_id_replaces_a_guess_without_a_warning(written):
    bundle = vb.load_all(written(b"<pad>\n<unk>\ncat\n"), unk_id=0)
    assert bundle["vocab"]["dog"] == 0
    assert bundle["vocab"].specials == {"pad": "<pad>"}
    assert [note.code for note in bundle.notes] == ["guessed-roles"]


@pytest.mark.parametrize(
    ("unk_id", "codes"),
    [(0, []), (1, ["unknown-overridden"]), (9, ["unknown-overridden", "unknown-out-of-range"])],
)
def test_unk_id_against_the_files_own(tmp_path, unk_id, codes):
    shared = vb.Vocab(WORDS, unk_id=0)
    vb.save({"src": shared, "tgt": shared}, tmp_path / "both.json")
    bundle = vb.load_all(tmp_path / "both.json", unk_id=unk_id)
    assert bundle["src"] is bundle["tgt"]
    assert bundle["tgt"].unk_id == unk_id
    assert warnings_of(bundle) == codes


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"first_id": -1}, "at least 0"),
        ({"first_id": 10**12}, "limit"),
        ({"unk_id": "3"}, "integer"),
        ({"prepend": "<pad>"}, "must be a list"),
        ({"columns": ["id", "word"]}, "'word'"),
        ({"columns": ["id"]}, "must be the token"),
        ({"columns": ["token", "id", "id"]}, "only one"),
    ],
)
def test_a_bad_rule_is_refused(written, rule, message):
    with pytest.raises(vb.VocabError, match=message):
        vb.load(written(ORDERS["lines"]), **rule)


def test_a_counts_file_with_its_own_specials_is_not_sent_to_fairseq(written):
    assert warnings_of(vb.load_all(written(b"<PAD>\t0\n<UNK>\t0\nthe\t90\ncat\t50\n"))) == []
    with pytest.raises(vb.VocabError, match="--prepend") as refusal:
        vb.load_all(written(b"a 90\n<S> 50\n</S> 50\ncat 20\n"))
    assert "fairseq" not in refusal.value.notes[0].message


def test_inspect_names_the_options_and_its_command_keeps_them(written, capsys, tmp_path):
    path = written(ORDERS["lines"])
    main(["inspect", path, "--json"])
    notes = json.loads(capsys.readouterr().out)["notes"]
    assert {note["level"] for note in notes} == {"info"}
    assert "--first-id" in notes[0]["message"]
    assert "--unk-id" in notes[1]["message"]

    flags = ["--first-id=1", "--prepend=a", "--prepend=b", "--unk-id=0"]
    main(["inspect", path, "--json", *flags])
    report = json.loads(capsys.readouterr().out)
    assert report["notes"] == []
    assert report["command"].endswith(" ".join(flags))

    main(["convert", path, str(tmp_path / "out.json"), *flags])
    assert vb.load(tmp_path / "out.json").encode(["a", "the", "dog"]) == [1, 3, 0]
