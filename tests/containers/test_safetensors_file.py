import io
import json

import numpy
import pytest
import safetensors.numpy

import vocabbridge as vb
from vocabbridge import VocabError
from vocabbridge.containers import safetensors_file
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Tensor

ARRAYS = {
    "flags": numpy.array([True, False, True]),
    "täble": numpy.arange(6, dtype="float16").reshape(2, 3),
    "scalar": numpy.array(7, "int64"),
    "empty": numpy.zeros((0, 2), "float32"),
}


def assert_same(arrays):
    assert arrays.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        assert (arrays[name].dtype, arrays[name].tolist()) == (array.dtype, array.tolist())


def written(tensors):
    file = io.BytesIO()
    safetensors_file.write(tensors, {}, file)
    return file.getvalue()


def test_the_library_reads_ours():
    assert_same(
        safetensors.numpy.load(written({n: Tensor.from_array(a) for n, a in ARRAYS.items()}))
    )


def test_we_read_the_librarys():
    document = safetensors_file.read(Span.of(safetensors.numpy.save(ARRAYS, {"key": "value"})))
    assert_same({name: t.array() for name, t in zip(document.root.keys, document.root.values)})
    assert document.metadata == {"key": "value"}


@pytest.mark.parametrize(
    "entry",
    [
        None,
        {"dtype": [], "shape": [1], "data_offsets": [0, 4]},
        {"dtype": "F32", "shape": [2], "data_offsets": [0, 4]},
        {"dtype": "F32", "shape": [1], "data_offsets": [0, 8]},
        {"dtype": "F32", "shape": [1], "data_offsets": [4, 0]},
        {"dtype": "F32", "shape": [1], "data_offsets": [0, 10**12]},
    ],
)
def test_a_damaged_header_is_refused(entry):
    header = json.dumps({"tensor": entry}).encode()
    with pytest.raises(VocabError, match="damaged"):
        safetensors_file.read(Span.of(len(header).to_bytes(8, "little") + header + bytes(8)))


@pytest.mark.parametrize(
    ("name", "dtype"), [("__metadata__", "int8"), ("\ud800", "int8"), ("wide", "complex128")]
)
def test_what_the_format_cannot_hold_is_refused(name, dtype):
    with pytest.raises(VocabError, match="cannot hold"):
        written({name: Tensor.from_array(numpy.zeros(1, dtype))})


def test_a_type_that_we_do_not_know_stops_nothing_and_is_copied(tmp_path):
    pytest.importorskip("safetensors", "0.6")  # The first that knows the type
    source, result = tmp_path / "in", tmp_path / "out"
    old, new = vb.Vocab(["<unk>", "a", "b"], unk_id=0), vb.Vocab(["<unk>", "b", "a"], unk_id=0)
    rows = numpy.arange(6, dtype="<f4").reshape(3, 2)

    def write(shape):
        header = {
            "emb.weight": {"dtype": "F32", "shape": [3, 2], "data_offsets": [0, 24]},
            "out.weight": {"dtype": "F4", "shape": shape, "data_offsets": [24, 27]},
        }
        text = json.dumps(header).encode()
        source.write_bytes(len(text).to_bytes(8, "little") + text + rows.tobytes() + b"xyz")

    def read():
        tensors = dict(safetensors.deserialize(result.read_bytes()))
        assert tensors["out.weight"] == {"dtype": "F4", "shape": [1, 6], "data": b"xyz"}
        return tensors["emb.weight"]["data"]

    write([1, 6])
    assert vb.migrate(source, result, to="safetensors") == []
    assert read() == rows.tobytes()
    vb.remap(source, result, new, old=old)
    assert read() == rows[[0, 2, 1]].tobytes()
    (note,) = vb.migrate(source, result, to="weights-only")
    assert (note.level, "out.weight" in note.message) == ("warning", True)
    write([3, 2])
    with pytest.raises(VocabError, match=r"out\.weight"):
        vb.remap(source, result, new, old=old)


@pytest.mark.parametrize(
    ("offsets", "size", "fact"),
    [
        ([[0, 4], [4, 8]], 9, "1 byte longer"),
        ([], 4, "4 bytes longer"),
        ([[0, 4], [8, 12]], 12, "gap"),
        ([[4, 8]], 8, "gap"),
        ([[0, 4], [0, 4]], 4, "overlap"),
    ],
)
def test_tensors_that_do_not_fill_the_data_are_refused_as_by_the_library(offsets, size, fact):
    entries = [{"dtype": "F32", "shape": [1], "data_offsets": pair} for pair in offsets]
    header = json.dumps(dict(enumerate(entries))).encode()
    content = len(header).to_bytes(8, "little") + header + bytes(size)
    with pytest.raises(safetensors.SafetensorError):
        safetensors.numpy.load(content)
    with pytest.raises(VocabError, match=fact):
        safetensors_file.read(Span.of(content))
