import pytest

from tests.checkpoints.toys import save, tables, words


@pytest.mark.parametrize(("size", "code", "verdict"), [(30, 0, "ok"), (28, 1, "mismatch")])
def test_the_exit_code_tells_whether_it_fits(cli, tmp_path, size, code, verdict):
    model = save(tmp_path / "model", tables({"\x1b[2J.emb.weight": (30, 4)}), "safetensors")
    (tmp_path / "words").write_text("\n".join(words(size)))
    result = cli("check", model, "--vocab", tmp_path / "words")
    first, last = result.stdout.splitlines()
    assert result.returncode == code
    assert first.startswith(f"{verdict}: vocab: \\x1b[2J.emb.weight (30 x 4)")
    assert last.startswith("Equal sizes do not prove equal order")


def test_no_vocabulary_is_an_error(cli, tmp_path):
    result = cli("check", save(tmp_path / "model", tables({"emb.weight": (30, 4)})))
    assert (result.returncode, "--vocab FILE" in result.stderr) == (2, True)
