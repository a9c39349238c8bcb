import shlex

import pytest

from tests.checkpoints.toys import arrays_in, save, tables, words


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.txt").write_text("\n".join(words(9)))
    (tmp_path / "new.txt").write_text("\n".join(words(11)))
    return ("remap", "in", "out", "--old", "old.txt", "--new", "new.txt")


def test_the_tensors_are_listed(cli, command):
    save("in", tables({"emb.weight": (9, 4)}), "safetensors")
    result = cli(*command, "--init", "zeros")
    assert result.stdout == "remapped emb.weight (9 x 4) to 11 rows\nwrote out\n"
    assert "2 new tokens" in result.stderr
    assert not arrays_in("out")["emb.weight"][9:].any()
    assert "--force" in cli(*command).stderr


def test_the_suggested_flags_work_as_pasted(cli, command):
    save("in", tables({"my $(emb).weight": (9, 4), "rnn.weight": (9, 9)}))
    refused = cli(*command)
    assert refused.returncode == 2
    assert cli(*command, *shlex.split(refused.stderr.partition("perhaps:")[2])).returncode == 0
    assert [array.shape for array in arrays_in("out").values()] == [(11, 4), (9, 9)]
