"""Our reader and writer of MXNet's arrays, against MXNet."""

import pickle

import mxnet as mx
import numpy
import pytest

from vocabbridge.containers import mxnet_arrays, pickle_file
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.core.tensor import Tensor

ENVIRONMENTS = ["gluonnlp"]

DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64"]


def arrays():
    holes = numpy.random.rand(9, 4).astype("float32")
    holes[[0, 3, 4, 8]] = holes[2, 1] = 0
    return {
        **{dtype: mx.nd.array(numpy.random.rand(3, 2, 4) * 99, dtype=dtype) for dtype in DTYPES},
        "arg:rows é": mx.nd.array(holes).tostype("row_sparse"),
        "csr": mx.nd.array(holes).tostype("csr"),
        "no rows": mx.nd.sparse.zeros("row_sparse", (3, 2)),
        "no entries": mx.nd.sparse.zeros("csr", (3, 2)),
    }


def assert_equal(ours, theirs):
    numpy.testing.assert_array_equal(ours, theirs.asnumpy())
    assert ours.dtype == theirs.dtype


def write(path, names, tensors, **options):
    with open(path, "wb") as file:
        mxnet_arrays.write_params(names, tensors, file, **options)
    return str(path)


def test_dense_and_sparse_arrays_are_read(tmp_path):
    saved = arrays()
    mx.nd.save(str(tmp_path / "in"), saved)
    root = open_document(tmp_path / "in").root
    assert root.keys == list(saved)
    for tensor, array in zip(root.values, saved.values()):
        assert_equal(tensor.array(), array)
        numpy.testing.assert_array_equal(tensor.rows(1, 3).array(), array.asnumpy()[1:3])


def test_unchanged_arrays_are_written_as_they_were(tmp_path):
    mx.nd.save(str(tmp_path / "in"), arrays())
    root = open_document(tmp_path / "in").root
    write(tmp_path / "out", root.keys, root.values)
    assert (tmp_path / "out").read_bytes() == (tmp_path / "in").read_bytes()


def test_new_arrays_load_by_name_or_as_a_list(tmp_path):
    values = [(numpy.random.rand(2, 3) * 99).astype(dtype) for dtype in DTYPES]
    tensors = [Tensor.from_array(array) for array in values]
    by_name = mx.nd.load(write(tmp_path / "dict", DTYPES, tensors))
    listed = mx.nd.load(write(tmp_path / "list", [], tensors))
    for dtype, array, item in zip(DTYPES, values, listed):
        assert_equal(array, by_name[dtype])
        assert_equal(array, item)


def test_numpy_mode(tmp_path):
    with mx.util.np_shape(), mx.util.np_array():
        saved = {"table": mx.np.ones((2, 3)), "scalar": mx.np.array(4), "none": mx.np.ones((0, 2))}
        mx.npx.save(str(tmp_path / "in"), saved)
        root = open_document(tmp_path / "in").root
        assert all(map(mxnet_arrays.in_numpy_mode, root.values))
        fresh = [Tensor.from_array(tensor.array()) for tensor in root.values]
        loaded = mx.npx.load(write(tmp_path / "out", root.keys, fresh, numpy_mode=True))
        for name, tensor in zip(root.keys, root.values):
            assert_equal(tensor.array(), saved[name])
            assert_equal(tensor.array(), loaded[name])


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
def test_pickled_arrays(tmp_path, protocol):
    array = mx.nd.random.uniform(shape=(5, 3))
    (tmp_path / "in").write_bytes(pickle.dumps(array, protocol))
    tensor = as_tensor(open_document(tmp_path / "in").root)
    assert_equal(tensor.array(), array)
    with open(tmp_path / "out", "wb") as file:
        pickle_file.write(mxnet_arrays.to_records(tensor), file)
    assert_equal(tensor.array(), pickle.loads((tmp_path / "out").read_bytes()))
