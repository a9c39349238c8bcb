import json
import pickle

import numpy
import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.note_cases.loading_and_saving import Classic

OLD_LIST = FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt"


def test_json_keeps_every_vocabulary(cli, tmp_path):
    result = cli("convert", OLD_LIST, tmp_path / "v.json", "--strict")
    assert (result.returncode, result.stdout) == (0, "")
    stored = json.loads((tmp_path / "v.json").read_bytes())["vocabs"]
    assert {n: v["tokens"] for n, v in stored.items()} == {
        n: list(v) for n, v in vb.load_all(OLD_LIST).items()
    }


def test_a_format_for_one_needs_a_name(cli, tmp_path):
    refused = cli("convert", OLD_LIST, tmp_path / "v.txt")
    assert refused.returncode == 2
    assert "rnn.vocab.pt: 2 vocabularies (src, tgt)" in refused.stderr
    result = cli("convert", OLD_LIST, tmp_path / "v.txt", "--name", "tgt")
    assert "no place for the unknown id" in result.stderr
    assert (tmp_path / "v.txt").read_text("utf-8").splitlines() == list(vb.load(OLD_LIST, "tgt"))


def test_a_wrong_name_lists_the_right_ones(cli, tmp_path):
    assert "src, tgt" in cli("convert", OLD_LIST, tmp_path / "v.txt", "--name", "trg").stderr


def test_only_force_overwrites_and_only_with_a_whole_result(cli, tmp_path):
    out = tmp_path / "v.txt"
    out.write_text("mine")
    with_newline = FIXTURES / "torchtext-0.6.0" / "odd_tokens.pt"
    for words, said in [
        ((OLD_LIST, out, "--name", "tgt"), "--force"),
        ((OLD_LIST, out, "--name", "tgt", "--force", "--strict"), "strict"),
        ((with_newline, out, "--force"), "line breaks"),
    ]:
        result = cli("convert", *words)
        assert (result.returncode, out.read_text()) == (2, "mine")
        assert said in result.stderr
    assert cli("convert", OLD_LIST, out, "--name", "tgt", "--force").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["v.txt"]


def test_vectors_are_attached_and_their_coverage_is_told(cli, tmp_path):
    (tmp_path / "v.txt").write_text("cat\ndog\n")
    (tmp_path / "glove").write_text("dog 1 2\nbird 3 4\n")
    out = tmp_path / "v.safetensors"
    result = cli("convert", tmp_path / "v.txt", out, *["--vectors", tmp_path / "glove"] * 2)
    assert "1 of 2" in result.stderr
    assert vb.load(out).vectors.tolist() == [[0, 0, 0, 0], [1, 2, 1, 2]]


def test_truncate_keeps_the_first_ids_and_their_vectors(cli, tmp_path):
    source, out = FIXTURES / "torchtext-0.6.0" / "vectors.pt", tmp_path / "v.safetensors"
    assert cli("convert", source, out, "--truncate", 5).returncode == 0
    whole, cut = vb.load(source), vb.load(out)
    assert cut.encode(whole.tokens) == [0, 1, 2, 3, 4] + [whole.unk_id] * (len(whole) - 5)
    assert cut.vectors.tolist() == whole.vectors[:5].tolist()


def test_truncate_leaves_a_shorter_vocabulary_whole(cli, tmp_path):
    result = cli("convert", OLD_LIST, tmp_path / "v.json", "--truncate", 20)
    assert "src (19 tokens), tgt (20 tokens)" in result.stderr


@pytest.mark.parametrize(("size", "said"), [(0, "from 1"), (22, "21 ids"), (2, "special tokens")])
def test_a_size_that_cannot_be_kept_is_refused(size, said, cli, tmp_path):
    result = cli("convert", OLD_LIST, tmp_path / "v.json", "--truncate", size)
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert said in result.stderr


def test_attached_vectors_take_the_place_of_those_that_do_not_fit(cli, tmp_path):
    source, out = tmp_path / "v.pkl", tmp_path / "v.safetensors"
    source.write_bytes(pickle.dumps(Classic(vectors=numpy.ones((2, 4)))))
    (tmp_path / "glove").write_text("cat 1 2\n")
    result = cli("convert", source, out, "--vectors", tmp_path / "glove")
    assert (result.returncode, "warning" in result.stderr) == (0, False)
    with pytest.warns(vb.VocabWarning, match="do not fit"):
        vocab = vb.load(source)
    with pytest.raises(vb.VocabError, match="--accept vectors-misfit"):
        vb.to_object(vocab, "list")


@pytest.mark.parametrize("format", ["huggingface", "transformers"])
def test_a_tokenizer_drops_counts_without_a_warning(format, cli, tmp_path):
    result = cli("convert", OLD_LIST, tmp_path / "out", "--name", "tgt", "--to", format)
    assert f"note: the {format!r} format has no place for the counts" in result.stderr


def test_a_line_break_in_a_name_starts_no_line(cli, tmp_path):
    name = tmp_path / "first\nhint: second"
    for words in (("inspect", name), ("convert", OLD_LIST, name)):
        assert "first\\nhint: second" in cli(*words).stderr
