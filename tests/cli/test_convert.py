import json

import vocabbridge as vb
from tests.locations import FIXTURES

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
