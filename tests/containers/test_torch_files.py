"""What needs no torch. tests/frameworks/checkpoints/ holds these files against the real one."""

import io
import struct
import zipfile

import numpy
import pytest

from vocabbridge import VocabError
from vocabbridge.containers import torch_writing, zip_file
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document, read_document
from vocabbridge.containers.pickles.records import call, instance
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor

VALUES = numpy.arange(15, dtype="float32").reshape(5, 3)
WRITERS = [torch_writing.write, torch_writing.write_stream]


def written(write, progress=None):
    table, file = Tensor.from_array(VALUES), io.BytesIO()
    odd = Tensor.from_array(numpy.arange(3, dtype="uint8"))
    write({"odd": odd, "table": table, "tied": table.swapped(1)}, file, progress)
    return file.getvalue()


@pytest.mark.parametrize("write", WRITERS)
def test_ties_are_stored_once(write):
    reports = []
    root = read_document(Span.of(written(write, lambda *report: reports.append(report)))).root
    table, tied = (as_tensor(entries(root)[name]) for name in ("table", "tied"))
    assert tied.storage is table.storage
    assert tied.array().tolist() == VALUES.T.tolist()
    assert reports[-1] == (VALUES.nbytes + 3, VALUES.nbytes + 3)


@pytest.mark.parametrize("zip64_from", [2**31, 50])
def test_members_are_stored_aligned_and_checksummed(monkeypatch, zip64_from):
    monkeypatch.setattr(zip_file, "_ZIP64_FROM", zip64_from)
    copy = io.BytesIO()
    torch_writing.write(read_document(Span.of(written(torch_writing.write))).root, copy)
    data = copy.getvalue()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert archive.testzip() is None
        for member in archive.infolist():
            lengths = struct.unpack_from("<HH", data, member.header_offset + 26)
            assert (member.header_offset + 30 + sum(lengths)) % 64 == 0
            assert member.compress_type == zipfile.ZIP_STORED


@pytest.mark.parametrize("write", WRITERS)
def test_a_file_that_is_cut_anywhere_is_refused(write):
    data = written(write)
    for length in range(16, len(data), 3):
        with pytest.raises(VocabError):
            read_document(Span.of(data[:length]))


def test_the_spellings_from_before_torch_1():
    layout = (Tensor.from_array(VALUES).storage, 3, (2, 3), (3, 1))
    tensor = call("torch._utils._rebuild_tensor", *layout)
    for node in [
        tensor,
        instance("torch.FloatTensor", layout),
        call("torch.nn.parameter.Parameter", tensor, state=(True, False, None)),
        call("torch.autograd.variable.Variable", state=(tensor, None, None, True, False)),
    ]:
        assert as_tensor(node).array().tolist() == VALUES[1:3].tolist()


@pytest.mark.parametrize("write", WRITERS)
def test_a_large_storage_goes_from_file_to_file(tmp_path, write):
    values = numpy.arange(2**21 + 5, dtype="int32")
    with open(tmp_path / "in", "wb") as file:
        write([Tensor.from_array(values), Tensor.from_array(VALUES)], file)
    with open(tmp_path / "out", "wb") as file:
        torch_writing.write(open_document(tmp_path / "in").root, file)
    with zipfile.ZipFile(tmp_path / "out") as archive:  # It verifies each checksum.
        assert archive.read("archive/data/0") == values.tobytes()
        assert archive.read("archive/data/1") == VALUES.tobytes()


def test_big_endian_data_is_written_little_endian():
    storage = Storage("float32", Span.of(VALUES.astype(">f4").tobytes()), big_endian=True)
    file = io.BytesIO()
    torch_writing.write(Tensor(storage, VALUES.shape), file)
    assert zipfile.ZipFile(file).read("archive/data/0") == VALUES.astype("<f4").tobytes()
