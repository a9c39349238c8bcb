"""A remapped MXNet model gives its old scores for its old words."""

import random

import mxnet as mx
import numpy
import pytest
import safetensors.numpy
from mxnet import gluon

import vocabbridge as vb

ENVIRONMENTS = ["gluonnlp"]

OLD = ["<unk>", *(f"old{index}" for index in range(22))]
NEW = random.Random(0).sample([*OLD, *(f"new{index}" for index in range(6))], 29)


def network(words, tied=False):
    net = gluon.nn.HybridSequential(prefix="net0_")
    with net.name_scope():
        embedding = gluon.nn.Embedding(len(words), 5)
        hidden = gluon.nn.Dense(5, activation="tanh", in_units=5)
        shared = embedding.params if tied else None
        net.add(embedding, hidden, gluon.nn.Dense(len(words), in_units=5, params=shared))
    for parameter in net.collect_params().values():
        parameter.initialize(mx.init.Constant(numpy.random.rand(*parameter.shape) - 0.5))
    return net


def scores(net, words):
    old_ids = [words.index(word) for word in OLD]
    return net(mx.nd.array(old_ids)).asnumpy()[:, old_ids]


def remapped(path):
    vb.remap(path, f"{path}.new", vb.Vocab(NEW), old=vb.Vocab(OLD))
    return f"{path}.new"


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("saving", ["save_parameters", "collect_params", "export", "sparse"])
def test_each_way_of_saving(tmp_path, saving, tied):
    old, new, path = network(OLD, tied), network(NEW, tied), str(tmp_path / "net-0000.params")
    old.hybridize()
    expected = scores(old, OLD)
    if saving == "export":
        old.export(str(tmp_path / "net"))
    elif saving == "collect_params":
        old.collect_params().save(path)
    else:
        old.save_parameters(path)
    if saving == "sparse":
        mx.nd.save(path, {n: a.tostype("row_sparse") for n, a in mx.nd.load(path).items()})
    if saving in ("export", "collect_params"):
        new.collect_params().load(remapped(path))
    else:
        new.load_parameters(remapped(path))
    numpy.testing.assert_allclose(scores(new, NEW), expected, atol=1e-6)
    for checked, words, fits in [(path, OLD, True), (path, NEW, False), (f"{path}.new", NEW, True)]:
        assert all(note.level == "info" for note in vb.check(checked, vb.Vocab(words))) == fits


def test_numpy_mode_is_kept(tmp_path):
    with mx.util.np_shape(), mx.util.np_array():
        table = mx.np.random.uniform(size=(len(OLD), 3))
        mx.npx.save(str(tmp_path / "in"), {"embedding.weight": table})
        moved = mx.npx.load(remapped(tmp_path / "in"))["embedding.weight"].asnumpy()
        assert (moved[[NEW.index(word) for word in OLD]] == table.asnumpy()).all()


def test_params_to_safetensors(tmp_path):
    network(OLD).save_parameters(str(tmp_path / "in"))
    vb.migrate(tmp_path / "in", tmp_path / "out", to="safetensors")
    ours, theirs = safetensors.numpy.load_file(tmp_path / "out"), mx.nd.load(str(tmp_path / "in"))
    assert {n: a.tobytes() for n, a in ours.items()} == {
        name: array.asnumpy().tobytes() for name, array in theirs.items()
    }
