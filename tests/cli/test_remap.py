import json
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.checkpoints.toys import arrays_in, save, tables, words
from tests.systems import IS_WINDOWS, split_command
from vocabbridge.core.tensor import Tensor


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.txt").write_text("\n".join(words(9)))
    (tmp_path / "new.txt").write_text("\n".join(words(11)))
    return ("remap", "in", "out", "--old", "old.txt", "--new", "new.txt")


def test_the_tensors_are_listed(cli, command):
    save("in", tables({"emb.weight": (9, 4)}), "safetensors")
    result = cli(*command, "--init", "zeros")
    assert result.stdout == "remapped emb.weight (9 x 4) to 11 rows\n"
    assert result.stderr.endswith("wrote out\n")
    assert "2 new tokens" in result.stderr
    assert not arrays_in("out")["emb.weight"][9:].any()
    assert "--force" in cli(*command).stderr


def test_the_suggested_flags_work_as_pasted(cli, command):
    name = "my &(emb).weight" if IS_WINDOWS else "my $(emb).weight"
    save("in", tables({name: (9, 4), "rnn.weight": (9, 9)}))
    refused = cli(*command)
    assert refused.returncode == 2
    assert cli(*command, *split_command(refused.stderr.partition("perhaps:")[2])).returncode == 0
    assert [array.shape for array in arrays_in("out").values()] == [(11, 4), (9, 9)]


def numbered(rows):
    """A table whose row i holds i."""
    return {
        "emb.weight": Tensor.from_array(numpy.arange(rows, dtype="float32")[:, None].repeat(2, 1))
    }


def sources():
    return arrays_in("out")["emb.weight"][:, 0].tolist()


@pytest.fixture
def dictionaries(command):
    Path("old.txt").write_text("".join(f"w{index} 5\n" for index in range(8)))
    Path("new.txt").write_text("w7 5\nw2 5\n")
    save("in", numbered(12))
    return command


@pytest.mark.parametrize(
    "flags",
    [
        "--from fairseq",
        "--from-old fairseq --from-new fairseq",
        "--from fairseq --from-new fairseq",
    ],
)
def test_both_dictionaries_are_read_as_fairseqs(cli, dictionaries, flags):
    assert cli(*dictionaries, *flags.split()).returncode == 0
    assert sources() == [0, 1, 2, 3, 11, 6]


@pytest.mark.parametrize("name", ["new.json", "new.pt", "new.txt"])
def test_from_passes_over_an_input_that_it_does_not_fit(cli, dictionaries, name):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "w7"]
    if name == "new.pt":
        save(name, {"vocab": tokens})
    else:
        Path(name).write_text(json.dumps(tokens, indent=1) if "json" in name else "\n".join(tokens))
    result = cli(*dictionaries, "--new", name, "--from", "fairseq")
    assert sources() == [0, 1, 2, 3, 11]
    assert "note: the new vocabulary: it is read as" in result.stderr


def test_from_must_fit_one_input(cli, command):
    save("in", numbered(9))
    assert cli(*command, "--from", "fairseq").returncode == 2


def test_the_rows_after_a_fairseq_dictionary_are_no_padding(cli, dictionaries):
    save("in", numbered(16))
    Path("new.txt").write_text("w7 5\nw2 5\nw0 5\n")
    cli(*dictionaries, "--from", "fairseq", "--tensor", "emb.weight")
    assert sources() == [0, 1, 2, 3, 11, 6, 4, 12, 13, 14, 15]


def test_extra_rows_get_no_ready_flags_since_they_may_come_first(cli, dictionaries):
    stderr = cli(*dictionaries).stderr
    assert "--from-old" in stderr
    assert "--tensor emb" not in stderr


def test_the_notes_of_both_inputs_are_shown(cli, command):
    save("in", numbered(9))
    stderr = cli(*command).stderr
    assert "the old vocabulary: it does not say what an unknown word does" in stderr
    assert "the new vocabulary: it does not say what an unknown word does" in stderr


def test_added_words_go_after_the_stored_ones(cli, command):
    save("in", {**numbered(9), "vocab": words(9)})
    Path("more.txt").write_bytes(b"\xef\xbb\xbfokapi 9\r\nw3 7\r\nquokka 7\r\n")
    assert "warning" not in cli("remap", "in", "out", "--add", "more.txt").stderr
    assert list(vb.load("out")) == [*words(9), "okapi", "quokka"]
    assert sources() == [*range(9), 4, 4]


def test_blank_and_repeated_lines_add_no_word(cli, command):
    save("in", {**numbered(9), "vocab": words(9)})
    Path("more.txt").write_bytes(b"okapi\r\n\r\nquokka\r\nokapi\r\n")
    assert "the new words" not in cli("remap", "in", "out", "--add", "more.txt").stderr
    assert list(vb.load("out")) == [*words(9), "okapi", "quokka"]


def test_added_words_start_as_their_vectors(cli, command):
    save("in", {**numbered(9), "vocab": words(9)})
    vectors = [[0.5, 0.5], [7.5, 8.5], [-1.5, 2.5]]
    vb.save(vb.Vocab(["w3", "okapi", "quokka"], vectors=numpy.array(vectors)), "more.safetensors")
    assert (
        cli("remap", "in", "out", "--add", "more.safetensors", "--init", "vectors").returncode == 0
    )
    assert sources() == [*range(9), 7.5, -1.5]
