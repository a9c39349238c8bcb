import shutil

import numpy
import pytest

import vocabbridge as vb
from tests.checkpoints.toys import arrays_in
from tests.locations import FIXTURES

FOLDER = FIXTURES / "joblib-0.9.4"


@pytest.mark.parametrize("name", ["plain.pkl", "packed.pkl", "packed_apart.pkl"])
def test_each_layout_gives_its_words_and_weights(name, tmp_path):
    assert vb.load(FOLDER / name).tokens == ("<unk>", "<pad>", "the", "cät")
    vb.migrate(FOLDER / name, tmp_path / "out", to="safetensors")
    (weights,) = arrays_in(tmp_path / "out").values()
    assert weights.tolist() == numpy.arange(12).reshape(4, 3).tolist()


def test_an_array_whose_file_is_missing_is_not_lost_in_silence(tmp_path):
    alone = shutil.copy(FOLDER / "plain.pkl", tmp_path)
    (note,) = vb.migrate(alone, tmp_path / "out", to="weights-only")
    assert (note.level, "embedding.weight" in note.message) == ("warning", True)
