"""Which OpenNMT-py models go to transformers, and what their folder holds, with no framework."""

import json
import re
import shutil

import pytest

import vocabbridge as vb
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import Toy, accepted_by

ACCEPTED = accepted_by("transformers")
ACCEPTED_SCORED = ["0.1-tr", "3.0.4-tr", "3.0.4-rot", "3.4.3-concat"]


def migrated(toy, folder):
    vb.migrate(toy.copied_to(folder), folder / "out", to="transformers")
    return folder / "out"


def test_no_id_moves_and_the_folder_opens(tmp_path, cli):
    out = migrated(Toy("0.4.1", "transformer"), tmp_path)
    old = vb.load_all(tmp_path / "transformer.pt.xz")
    assert vb.load(out / "tokenizer.json").tokens == old["src"].tokens
    assert vb.load(out / "target" / "tokenizer.json").tokens == old["tgt"].tokens
    checked = cli("check", out)
    assert checked.returncode == 0
    assert set(re.findall(r"ok: (\w+):", checked.stdout)) == {"src", "tgt"}
    assert cli("inspect", out).returncode == 0


@pytest.mark.parametrize(("name", "penalty", "length"), [("0.1-tr", 0, 100), ("3.0.4-tr", 1, 250)])
def test_the_search_has_the_old_versions_defaults(tmp_path, name, penalty, length):
    vb.migrate(SCORED[name].path, tmp_path / "out", to="transformers")
    search = json.loads((tmp_path / "out" / "generation_config.json").read_text())
    assert (search["length_penalty"], search["max_new_tokens"]) == (penalty, length)


def test_check_finds_a_tokenizer_of_another_model(tmp_path, cli):
    out = migrated(Toy("0.4.1", "transformer"), tmp_path)
    vb.save(vb.Vocab(list("abc")), tmp_path / "tokenizer.json", format="huggingface")
    shutil.copy(tmp_path / "tokenizer.json", out / "target")
    assert cli("check", out).returncode == 1


@pytest.mark.parametrize("transform", ["sentencepiece", "normalize"])
def test_a_transform_that_the_tokenizer_would_lack_is_refused(transform, tmp_path):
    parts = editing.parts_of(Toy("2.3.0", "transformer").copied_to(tmp_path))
    parts["opt"]["transforms"] = [transform]
    source = editing.saved(parts, tmp_path / "edited.pt")
    with pytest.raises(vb.VocabError, match=f"(?is){transform}.*--tokenizer"):
        vb.migrate(source, tmp_path / "out", to="transformers")
    assert not (tmp_path / "out").exists()
    vb.migrate(source, tmp_path / "out", to="transformers", tokenizer="whitespace")


@pytest.mark.parametrize("name", ["relative", "transformer_copy", "transformer_features", "rnn"])
def test_a_refusal_points_to_onnx(tmp_path, name):
    with pytest.raises(vb.VocabError, match=r"(?s)no stock class.*hint: .*--to onnx"):
        migrated(Toy("1.2.0", name), tmp_path)
