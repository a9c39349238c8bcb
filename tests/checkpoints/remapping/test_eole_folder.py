import os

import numpy
import pytest
from numpy.testing import assert_array_equal

import vocabbridge as vb
from tests.checkpoints.toys import arrays_in, codes, save, tables
from tests.systems import HAS_LINKS

SPECIALS = ["<unk>", "<blank>", "<s>", "</s>"]
SRC, TGT = (vb.Vocab([*SPECIALS, *letters], unk_id=0) for letters in ("abcd", "ABCD"))
NEW = vb.Vocab([*SPECIALS, *"DXCBA"], unk_id=0)
# In the order of eole's parameters. The file has another, and every table has one shape.
SHAPES = {
    "decoder.transformer_layers.0.mlp.gate_up_proj.weight": (8, 6),
    "src_emb.embeddings.weight": (8, 6),
    "tgt_emb.embeddings.weight": (8, 6),
    "generator.weight": (8, 6),
    "generator.bias": (8,),
}


@pytest.fixture
def folder(tmp_path):
    """As training leaves it: links to the files of the last step."""
    step, weights = tmp_path / "model" / "step_2", sorted(tables(SHAPES).items())
    step.mkdir(parents=True)
    save(step / "model.00.safetensors", dict(weights[:2]), "safetensors")
    save(step / "model.01.safetensors", dict(weights[2:]), "safetensors")
    state = {n: tables({"exp_avg": shape}) for n, shape in enumerate(SHAPES.values())}
    groups = [{"lr": 0.1, "params": list(state)}]
    save(step / "optimizer.pt", {"optimizer": {"state": state, "param_groups": groups}})
    vb.save({"src": SRC, "tgt": TGT}, step / "vocab.json", format="eole")
    (step / "config.json").write_text("{}")
    (step / "codes.bpe").write_text("a b")
    for file in step.iterdir():
        (os.symlink if HAS_LINKS else os.link)(file, step.parent / file.name)
    return step.parent


def weights_in(folder):
    return {k: v for file in folder.glob("*.safetensors") for k, v in arrays_in(file).items()}


def test_the_weights_the_vocabulary_and_the_optimizer_move_together(folder, tmp_path):
    result = tmp_path / "result"
    notes = vb.remap(folder, result, NEW, name="tgt")

    assert [note for note in notes if note.level == "warning"] == []
    assert "dropped-folders" in codes(notes)
    assert {path.name for path in result.iterdir()} == {p.name for p in folder.glob("*.*")}
    assert dict(vb.load_all(result / "vocab.json")) == {"src": SRC, "tgt": NEW}
    before, after = weights_in(folder), weights_in(result)
    old_moments, moments = (list(arrays_in(f / "optimizer.pt").values()) for f in (folder, result))
    for number, name in enumerate(SHAPES):
        places = NEW.encode(TGT) if number >= 2 else numpy.arange(8)
        assert_array_equal(after[name][places], before[name])
        assert_array_equal(moments[number][places], old_moments[number])
    assert not moments[2][NEW["X"]].any()
    assert {note.level for note in vb.check(result)} == {"info"}


@pytest.mark.parametrize("name", ["", "step_2", "step_2/vocab.json", "larger"])
def test_the_input_is_never_changed(folder, name):
    before = sorted(folder.rglob("*"))
    with pytest.raises(vb.VocabError):
        vb.remap(folder, folder / name, NEW if name != "larger" else vb.Vocab(["?"]), name="tgt")
    assert sorted(folder.rglob("*")) == before
    assert vb.load(folder / "vocab.json", "tgt") == TGT


def test_a_damaged_file_is_named(folder, tmp_path):
    (folder / "optimizer.pt").write_text("not saved")
    with pytest.raises(vb.VocabError, match=r"optimizer\.pt: it is not the torch file"):
        vb.remap(folder, tmp_path / "result", NEW, name="tgt")
