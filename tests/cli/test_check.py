from collections import Counter

import pytest

import vocabbridge as vb
from tests.checkpoints.toys import save, tables, words
from tests.systems import split_command


@pytest.mark.parametrize(("size", "code", "verdict"), [(30, 0, "ok"), (28, 1, "mismatch")])
def test_the_exit_code_tells_whether_it_fits(cli, tmp_path, size, code, verdict):
    model = save(tmp_path / "model", tables({"\x1b[2J.emb.weight": (30, 4)}), "safetensors")
    (tmp_path / "words").write_text("\n".join(words(size)))
    result = cli("check", model, "--vocab", tmp_path / "words")
    first, last, *_ = result.stdout.splitlines()
    assert result.returncode == code
    assert first.startswith(f"{verdict}: vocab: \\x1b[2J.emb.weight (30 x 4)")
    assert last.startswith("Equal sizes do not prove equal order")


def test_the_commands_that_it_gives_find_the_vocabulary(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = " ".join(f"w{index}" for index in range(40) for _ in range(1 + index % 4))
    (tmp_path / "CORPUS").write_text(text)
    vb.save(vb.build(Counter(text.split()), like="torchtext-classic"), "all.json")
    model = save("my model", tables({"emb.weight": (22, 4)}))
    shown = cli("check", model, "--vocab", "all.json").stdout
    truncate, fit = (split_command(line)[1:] for line in shown.splitlines() if line[:2] == "  ")
    assert cli(*truncate).returncode == cli(*fit).returncode == 0
    assert vb.load("truncated.json").tokens == vb.load("rebuilt.json").tokens
    assert cli("check", model, "--vocab", "rebuilt.json").returncode == 0


@pytest.mark.parametrize(("like", "rows"), [("torchtext-classic", 252), ("torchtext", 250)])
def test_the_build_command_follows_the_files_era(cli, tmp_path, monkeypatch, like, rows):
    monkeypatch.chdir(tmp_path)
    counts = Counter(f"w{index}" for index in range(400))
    (tmp_path / "CORPUS").write_text(" ".join(counts))
    rule = {"like": like, "specials": ["<unk>", "<pad>"]}
    vb.save(vb.build(counts, **rule), "all.pt", format=like)
    model = save("model", tables({"emb.weight": (rows, 4)}))
    fit = cli("check", model, "--vocab", "all.pt").stdout.splitlines()[-1]
    assert cli(*split_command(fit)[1:]).returncode == 0
    rebuilt, original = vb.load("rebuilt.json"), vb.build(counts, max_size=250, **rule)
    assert (rebuilt.tokens, rebuilt.unk_id) == (original.tokens, original.unk_id)


def test_no_vocabulary_is_an_error(cli, tmp_path):
    result = cli("check", save(tmp_path / "model", tables({"emb.weight": (30, 4)})))
    assert (result.returncode, "--vocab FILE" in result.stderr) == (2, True)
