import numpy
import pytest

import vocabbridge as vb
from tests.checkpoints.toys import save, tables, words
from vocabbridge.checkpoints.summary import summarise
from vocabbridge.containers.opening import open_document


@pytest.mark.parametrize("container", ["torch", "safetensors", "mxnet", "npz"])
def test_each_target_that_works_is_listed(container, tmp_path):
    path = tmp_path / "model.npz"
    if container == "npz":
        numpy.savez(path, **{"embedding.weight": numpy.ones((5, 2), "float32")})
    else:
        save(path, tables({"embedding.weight": (5, 2)}), container)
    targets = summarise(open_document(path))["targets"]
    assert targets[:2] == ["weights-only", "safetensors"]
    for target in targets:
        vb.migrate(path, tmp_path / target, to=target)


def test_a_vocabularys_arrays_are_no_model(tmp_path):
    arrays = {"words": words(5), "counts": numpy.arange(5), "vectors": numpy.ones((5, 2))}
    numpy.savez(tmp_path / "vocab.npz", **arrays)
    assert summarise(open_document(tmp_path / "vocab.npz")) is None
