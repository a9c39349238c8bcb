"""Each container is known by its content, whatever is round it, and weights stay unread."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import zipfile
import zlib
from functools import partial

import numpy
import pytest

import vocabbridge as vb
from tests.checkpoints.toys import save, tables
from tests.locations import FIXTURES
from vocabbridge.containers import compression, opening, torch_writing
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document, read_document
from vocabbridge.containers.pickles.views import attributes, entries
from vocabbridge.core.span import OpenFile, Span
from vocabbridge.core.tensor import Tensor

SAMPLES = {
    "pickle": "torchtext-0.6.0/protocol0.pkl",
    "joblib": "scikit-learn-1.9.1/labels.joblib",
    "torch-zip": "torchtext-0.6.0/vocab.pt",
    "torch-stream": "torchtext-0.6.0/vectors_stream.pt",
    "torchscript": "torchtext-0.12.0/scripted.pt",
    "npz": "gluonnlp-0.10.0/token_embedding.npz",
    "safetensors": "vocabbridge-format-1/bundle.safetensors",
    "json": "gluonnlp-0.10.0/vocab.json",
    "text": "tokenizers-0.23.3/vocab.txt",
}
COMPRESSORS = {
    None: bytes,
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "lzma": partial(lzma.compress, format=lzma.FORMAT_ALONE, preset=0),
    "zlib": zlib.compress,
}
WORDS = ["<unk>", "the", "cät"]


@pytest.mark.parametrize("container", SAMPLES)
def test_content_decides_under_any_suffix_and_compression(container, tmp_path):
    sample = FIXTURES / SAMPLES[container]
    path = tmp_path / ("file.pt" if container in ("json", "text") else "file.txt.gz")
    for name, compress in COMPRESSORS.items():
        path.write_bytes(compress(sample.read_bytes()))
        document = open_document(path)
        assert (document.container, document.compression) == (container, name)
        assert dict(vb.load_all(path)) == dict(vb.load_all(sample))


@pytest.mark.parametrize(
    "first", ["PK", "BZh9", "x^2", "(", "]", "}", "[PAD]", "{", '"', "cat", "I", "(dp", "<html>"]
)
def test_a_token_list_that_starts_like_a_container_is_text(first):
    assert read_document(Span.of(f"{first}\nthe\n.".encode())).container == "text"


@pytest.mark.parametrize("name", list(filter(None, COMPRESSORS)))
def test_compressed_text_that_is_cut_is_not_taken_for_a_shorter_list(name):
    data = COMPRESSORS[name]("\n".join(map(str, range(500))).encode())
    for length in (len(data) // 2, len(data) - 1):
        with pytest.raises(vb.VocabError, match="cut off"):
            read_document(Span.of(data[:length]))


@pytest.mark.parametrize("name", ["gzip", "bz2", "xz"])
def test_streams_that_were_joined_are_all_read(name):
    compress = COMPRESSORS[name]
    assert read_document(Span.of(compress(b"a\n") + compress(b"b\n"))).root == "a\nb\n"


def test_large_content_is_unpacked_to_disk(monkeypatch):
    monkeypatch.setattr(compression, "_IN_MEMORY_BYTES", 10)
    monkeypatch.setattr(compression, "CHUNK_BYTES", 7)
    data = bytes(range(256))
    span = compression.unpack(Span.of(zlib.compress(data)), "zlib")
    assert (span.source.on_disk, span.read()) == (True, data)


@pytest.mark.parametrize("protocol", [0, 2, 4])
def test_several_pickles_in_one_file_are_all_read(tmp_path, protocol):
    ids = {word: index for index, word in enumerate(WORDS)}
    (tmp_path / "file").write_bytes(
        pickle.dumps(ids) + pickle.dumps(dict(enumerate(WORDS)), protocol)
    )
    assert len(open_document(tmp_path / "file").root) == 2
    assert list(vb.load(tmp_path / "file")) == WORDS


def test_a_torch_file_nested_in_a_pickle_is_opened_once():
    nested, saved = (FIXTURES / "torchtext-0.6.0" / name for name in ("vectors.pkl", "vectors.pt"))
    assert b"_load_from_bytes" in nested.read_bytes()
    node = attributes(open_document(nested).root)["vectors"]
    assert as_tensor(node).storage is as_tensor(node).storage
    assert as_tensor(node).array().tolist() == vb.load(saved).vectors.tolist()


def test_a_flipped_bit_in_a_torch_zip_is_not_taken_for_another_word(tmp_path):
    path = save(tmp_path / "file", WORDS)
    path.write_bytes(path.read_bytes().replace(b"the", b"tie"))
    with pytest.raises(vb.VocabError, match="checksum"):
        vb.load(path)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("names", "method", "fact"),
    [
        (["a/data.pkl", "a/data.pkl"], zipfile.ZIP_STORED, "have one name"),
        (["a/data.pkl"], zipfile.ZIP_BZIP2, "never use"),
        (["vocab.pkl"], zipfile.ZIP_DEFLATED, "other files .'vocab.pkl'"),
    ],
)
def test_zip_archives_that_are_refused(names, method, fact):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name in names:
            archive.writestr(name, pickle.dumps(WORDS))
    with pytest.raises(vb.VocabError, match=fact):
        read_document(Span.of(file.getvalue()))


def write_with_weights(container, weights, file):
    if container in (torch_writing.write, torch_writing.write_stream):
        container({"weights": Tensor.from_array(weights), "vocab": WORDS}, file)
    elif container is pickle.dump:
        pickle.dump({"weights": weights, "vocab": WORDS}, file, protocol=4)
    else:
        container(file, weights=weights, vocab=WORDS)


@pytest.mark.parametrize(
    "container",
    [torch_writing.write, torch_writing.write_stream, pickle.dump, numpy.savez],
    ids=lambda container: container.__name__,
)
def test_weights_are_read_only_when_asked_for(container, tmp_path, monkeypatch):
    weights = numpy.arange(2**19, dtype="float32")
    with open(tmp_path / "file", "wb") as file:
        write_with_weights(container, weights, file)
    sizes, read = [], OpenFile.read
    monkeypatch.setattr(OpenFile, "read", lambda *given: sizes.append(given[2]) or read(*given))
    monkeypatch.setattr(opening, "_KEPT_OPEN_FROM_BYTES", weights.nbytes)
    assert list(vb.load(tmp_path / "file")) == WORDS
    assert 0 < sum(sizes) < weights.nbytes / 10
    tensor = as_tensor(entries(open_document(tmp_path / "file").root)["weights"])
    assert (tensor.array() == weights).all()
    assert weights.nbytes in sizes


def test_a_large_file_that_changes_is_not_read_on(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_KEPT_OPEN_FROM_BYTES", 1)
    path = save(tmp_path / "file", tables({"weights": (3, 2)}))
    tensor = as_tensor(entries(open_document(path).root)["weights"])
    path.write_text(json.dumps(WORDS * 100))
    with pytest.raises(vb.VocabError, match="changed while it was in use"):
        tensor.array()
