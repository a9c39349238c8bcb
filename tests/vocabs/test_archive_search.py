"""A folder, a tar or a zip is searched where it lies."""

import gzip
import json
import os
import pickle
import zipfile

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.systems import posix_only
from tests.written import tarred, zipped

WORDS = b"<unk>\nthe\ncat\n"
CLUTTER = {
    "README.md": b"A model\n",
    "notes.txt": b"one\ntwo\n",
    "build_vocab.py": b"import os\n",
    "config.json": json.dumps({"id2label": {"0": "a", "1": "b"}}).encode(),
    "sentences.json": json.dumps(["one", "two"]).encode(),
    "picture.bin": b"\x89PNG\0\0\0\0",
    "__MACOSX/vocab.txt": b"x\n",
    "._vocab.txt": b"\0\5",
}


@pytest.fixture(params=["folder", "zip", "tar", "tar.gz"])
def packed(request, tmp_path):
    def pack(files):
        path = tmp_path / "packed"
        if request.param == "folder":
            for name, content in files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_bytes(content)
        elif request.param == "zip":
            path.write_bytes(zipped(files))
        else:
            path.write_bytes((gzip.compress if "gz" in request.param else bytes)(tarred(files)))
        return path

    return pack


def test_vocabularies_go_by_their_files_and_the_rest_is_passed_over(packed, tmp_path):
    field = FIXTURES / "torchtext-0.6.0" / "vocab.pt"
    files = {"m/vocab.en": WORDS, "m/labels.txt": b"pos\nneg\n", "m/best.pt": field.read_bytes()}
    path = packed({**files, **CLUTTER})
    before = sorted(tmp_path.rglob("*"))
    bundle = vb.load_all(path)
    assert list(bundle) == ["best", "labels", "vocab.en"]
    assert bundle["best"] == vb.load(field)
    assert bundle["vocab.en"].tokens == ("<unk>", "the", "cat")
    assert [note for note in bundle.notes if note.level == "warning"] == []
    assert sorted(tmp_path.rglob("*")) == before


def test_the_only_file_needs_no_name_and_takes_the_options(packed):
    assert vb.load(packed({"x": b"a 5\nb 3\n"}), format="fairseq", append=["<mask>"])["<mask>"] == 6


def test_a_list_that_repeats_a_tokenizer_is_left_out(packed):
    source = FIXTURES / "tokenizers-0.23.3" / "word_piece.json"
    lines = "\n".join(vb.load(source).tokens).encode()
    path = packed({"tokenizer.json": source.read_bytes(), "vocab.txt": lines})
    assert vb.load(path) == vb.load(source)


def test_a_damaged_vocabulary_is_not_passed_over_in_silence(packed):
    bundle = vb.load_all(packed({"src.vocab": WORDS, "tgt_vocab.pkl": pickle.dumps(["a"])[:-4]}))
    (warning,) = [note for note in bundle.notes if note.level == "warning"]
    assert "tgt_vocab.pkl" in warning.message


def test_nothing_found_lists_the_files(packed):
    with pytest.raises(vb.VocabError, match=r"no vocabulary is found .*'README\.md'"):
        vb.load_all(packed(CLUTTER))


def test_inspect_and_convert_take_one(packed, cli, tmp_path):
    path = packed({"words.txt": WORDS, **CLUTTER})
    assert "--first-id" in cli("inspect", path).stdout
    assert cli("convert", path, tmp_path / "out.json", "--first-id", 1).returncode == 0
    assert vb.load(tmp_path / "out.json")["the"] == 2


def test_a_tar_that_is_cut_or_damaged_is_refused(load_text):
    content = tarred({"src.vocab": WORDS, "tgt.vocab": WORDS})
    for damaged in (content[:1024], content[:1540], content[:1024] + b"x" + content[1025:]):
        with pytest.raises(vb.VocabError, match="cut off or damaged"):
            load_text(damaged)


def test_a_compressed_member_is_not_unpacked(load_text):
    with pytest.raises(vb.VocabError, match=r"vocab\.gz: it is compressed inside"):
        load_text(zipped({"vocab.gz": gzip.compress(WORDS)}))


@posix_only("pipes in folders")
def test_a_folder_with_a_pipe_and_a_link_to_itself(tmp_path):
    (tmp_path / "blob").write_bytes(WORDS)
    (tmp_path / "vocab.txt").symlink_to("blob")
    (tmp_path / "again").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "words.txt")
    assert len(vb.load(tmp_path)) == 3


def test_a_models_folder_is_read_whole_at_any_depth(packed):
    source = FIXTURES / "tf-keras-2.22.0" / "model.keras"
    with zipfile.ZipFile(source) as model:
        files = {f"runs/m/{name}": model.read(name) for name in model.namelist()}
    bundle = vb.load_all(packed({**files, "runs/labels.txt": b"pos\nneg\n"}))
    assert dict(bundle) == {**vb.load_all(source), "labels": vb.Vocab(["pos", "neg"])}
    assert [note for note in bundle.notes if note.level == "warning"] == []


@pytest.mark.parametrize("folders", [[""], ["m/"], ["", "checkpoint-5/"]])
def test_a_bert_folder_states_its_case_and_its_added_tokens(packed, folders):
    files = {
        "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe\nThe\n##s\n",
        "tokenizer_config.json": b'{"do_lower_case": true}',
        "added_tokens.json": b'{"<b>": 9, "<a>": 8}',
    }
    bundle = vb.load_all(packed({f + name: files[name] for f in folders for name in files}))
    assert [(v.settings["lower"], v["<b>"]) for v in bundle.values()] == [(True, 9)] * len(folders)
    assert bundle.notes == []


def test_added_tokens_that_are_not_read_are_refused(packed):
    files = {"words.json": b'{"a": 0, "b": 1}', "added_tokens.json": b'{"b": 1, "<new>": 2}'}
    with pytest.raises(vb.VocabError, match="ids to '<new>',"):
        vb.load_all(packed(files))


@pytest.mark.parametrize("name", ["ner_to_index.json", "tags.json", "slots.json"])
def test_a_table_of_labels_is_found_under_any_name(packed, name):
    files = {"vocab.txt": WORDS, name: b'{"O": 0, "B": 1}', "run.json": b'{"epoch": 3, "best": 2}'}
    found = [vocab.tokens for vocab in vb.load_all(packed(files)).values()]
    assert sorted(found) == [("<unk>", "the", "cat"), ("O", "B")]
