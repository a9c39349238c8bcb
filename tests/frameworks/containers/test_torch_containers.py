"""Our reader and writers of torch files, against torch and the safetensors library."""

import pickle
import zipfile

import pytest
import safetensors.torch
import torch

import vocabbridge as vb
from tests.frameworks.checkpoints.torch_models import (
    LAYOUTS,
    assert_identical,
    every_kind_of_tensor,
    load_safely,
    load_trusted,
    raw_bytes,
)
from vocabbridge.containers import safetensors_file, torch_writing, zip_file
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.views import entries
from vocabbridge.containers.torch_reading import declared_shape

ENVIRONMENTS = ["torch", "torchtext0112"]


def our_tensors(path):
    return {name: as_tensor(node) for name, node in entries(open_document(path).root).items()}


def assert_read_as(path, expected):
    ours = our_tensors(path)
    assert ours.keys() == expected.keys()
    for name, tensor in expected.items():
        assert (f"torch.{ours[name].dtype}", ours[name].shape) == (str(tensor.dtype), tensor.shape)
        assert b"".join(ours[name].chunks()) == raw_bytes(tensor), name


def rewritten(path, write=torch_writing.write):
    with open(path.with_name("rewritten.pt"), "wb") as file:
        write(open_document(path).root, file)
    return path.with_name("rewritten.pt")


@pytest.mark.parametrize("protocol", [2, 4])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_kind_of_tensor_is_read_and_rewritten(tmp_path, layout, protocol):
    tensors, path = every_kind_of_tensor(), tmp_path / "in.pt"
    torch.save(tensors, path, pickle_protocol=protocol, **LAYOUTS[layout])
    assert_read_as(path, tensors)
    loaded = load_safely(rewritten(path))
    assert_identical(loaded, tensors)
    assert loaded["permuted"].data_ptr() == loaded["base"].data_ptr()
    assert loaded["sliced"].stride() == tensors["sliced"].stride()
    assert type(loaded["parameter"]) is torch.nn.Parameter


def test_the_layout_before_zip_is_written(tmp_path):
    # torch itself cannot load its newer types from this layout.
    tensors = {n: t for n, t in every_kind_of_tensor().items() if "float8" not in n}
    tensors = {n: t for n, t in tensors.items() if n not in ("uint16", "uint32", "uint64")}
    torch.save(tensors, tmp_path / "in.pt")
    path = rewritten(tmp_path / "in.pt", torch_writing.write_stream)
    assert not zipfile.is_zipfile(path)
    loaded = load_trusted(path)
    assert_identical(loaded, tensors)
    assert loaded["permuted"].data_ptr() == loaded["base"].data_ptr()


@pytest.mark.parametrize("protocol", [0, 2, 3, 5])
def test_tensors_inside_a_plain_pickle(tmp_path, protocol):
    tensors, path = every_kind_of_tensor(), tmp_path / "in.pkl"
    tensors["large"] = torch.rand(2**19)
    path.write_bytes(pickle.dumps(tensors, protocol))
    assert_read_as(path, tensors)
    assert_identical(load_safely(rewritten(path)), tensors)


def test_members_of_every_length_are_found_when_mapped(tmp_path):
    for count in (*range(1, 40), 130, 1100):
        tensors = {
            "k" * count + str(size): torch.randint(256, [size], dtype=torch.uint8)
            for size in range(count)
        }
        torch.save(tensors, tmp_path / "in.pt")
        assert_identical(load_safely(rewritten(tmp_path / "in.pt")), tensors)


def test_the_zip64_fields_of_large_files(tmp_path, monkeypatch):
    monkeypatch.setattr(zip_file, "_ZIP64_FROM", 100)
    tensors = every_kind_of_tensor()
    torch.save(tensors, tmp_path / "in.pt")
    assert_identical(load_safely(rewritten(tmp_path / "in.pt")), tensors)


def test_a_deflated_archive_is_stored_again(tmp_path):
    tensors = every_kind_of_tensor()
    torch.save(tensors, tmp_path / "stored.pt")
    with (
        zipfile.ZipFile(tmp_path / "stored.pt") as stored,
        zipfile.ZipFile(tmp_path / "in.pt", "w", zipfile.ZIP_DEFLATED) as deflated,
    ):
        for name in stored.namelist():
            deflated.writestr(name, stored.read(name))
    assert_identical(load_safely(rewritten(tmp_path / "in.pt")), tensors)


def test_tensors_without_plain_rows_are_not_taken_for_dense(tmp_path):
    dense = torch.rand(3, 4)
    tensors = {
        "sparse": dense.to_sparse(),
        "quantised": torch.quantize_per_tensor(dense, 0.1, 0, torch.qint8),
    }
    if hasattr(torch._utils, "get_tensor_metadata"):
        tensors["conjugate"] = dense.to(torch.complex64).conj()
    torch.save(tensors, tmp_path / "in.pt")
    for node in entries(open_document(tmp_path / "in.pt").root).values():
        assert (as_tensor(node), declared_shape(node)) == (None, (3, 4))


@pytest.mark.env("torch")
def test_safetensors_in_both_directions(tmp_path):
    tensors = {
        name: tensor.detach().clone(memory_format=torch.contiguous_format)
        for name, tensor in every_kind_of_tensor().items()
        if name != "complex128"
    }
    safetensors.torch.save_file(tensors, tmp_path / "theirs", {"format": "pt"})
    assert_read_as(tmp_path / "theirs", tensors)
    with open(tmp_path / "ours", "wb") as file:
        safetensors_file.write(our_tensors(tmp_path / "theirs"), {"é": "ü"}, file)
    loaded = safetensors.torch.load_file(tmp_path / "ours")
    assert_identical({name: loaded[name] for name in tensors}, tensors)
    with safetensors.safe_open(tmp_path / "ours", "pt") as opened:
        assert opened.metadata() == {"é": "ü"}


@pytest.mark.env("torch")
def test_a_file_without_checksums_opens_and_gets_them(tmp_path):
    tensors = {"weight": torch.rand(5, 3)}
    torch.serialization.set_crc32_options(False)
    try:
        torch.save(tensors, tmp_path / "file")
    finally:
        torch.serialization.set_crc32_options(True)
    assert_read_as(tmp_path / "file", tensors)
    with zipfile.ZipFile(rewritten(tmp_path / "file")) as archive:
        assert archive.testzip() is None


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_scripted_modules_without_training_keep_their_weights(tmp_path):
    inner = torch.nn.Sequential(torch.nn.Linear(4, 2))
    model = torch.nn.Sequential(torch.nn.Embedding(9, 4), inner)
    torch.jit.trace(model, torch.tensor([1])).save(str(tmp_path / "new"))
    with zipfile.ZipFile(tmp_path / "new") as new, zipfile.ZipFile(tmp_path / "old", "w") as old:
        for name in new.namelist():
            data = new.read(name)
            is_state = name.endswith("data.pkl")
            old.writestr(name, data.replace(b"training", b"whatever") if is_state else data)
    vb.migrate(tmp_path / "old", tmp_path / "out", to="safetensors")
    assert_read_as(tmp_path / "out", model.state_dict())
