"""What each fuzzer does with an input. Anything but a result or a VocabError is a fault."""

import io
import warnings
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Callable
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

import vocabbridge as vb
from tests.fuzz import seeds
from vocabbridge.cli import inspect
from vocabbridge.containers import torch_reading
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.format_kit.rules import NO_RULE
from vocabbridge.formats import table
from vocabbridge.pickles.walking import walk

_WRITTEN_FORMATS = [format.name for format in table.FORMATS if format.writers]
_STORAGES = 4


@contextmanager
def _may_refuse():
    try:
        yield
    except vb.VocabError as error:
        assert "not enough memory" not in error.message


def _use(vocab):
    assert len(vocab.fingerprint) == 64
    assert all(0 <= vocab[token] < len(vocab) for token in vocab.tokens if token is not None)
    assert vocab.counts is None or all(type(n) in (int, float) for n in vocab.counts.values())
    assert vocab.vectors is None or len(vocab.vectors) == len(vocab)


def _inspect(path, as_json):
    given = Namespace(
        files=[str(path)],
        json=as_json,
        source_format=None,
        encoding=None,
        name=None,
        **NO_RULE._asdict(),
    )
    with redirect_stdout(io.StringIO()) as shown, redirect_stderr(shown):
        inspect.run(given)
    assert shown.getvalue().replace("\n", "").isprintable()


def _read_vocabularies(path, choice):
    _inspect(path, as_json=choice % 4 == 0)
    with _may_refuse():
        bundle = vb.load_all(path)
        for vocab in bundle.values():
            _use(vocab)
        format = _WRITTEN_FORMATS[choice % len(_WRITTEN_FORMATS)]
        vb.save(bundle, path.with_name("converted"), format=format)


def _read_vocabularies_and_tensors(path, choice):
    _read_vocabularies(path, choice)
    with _may_refuse():
        for node, _ in walk(open_document(path).root):
            if tensor := as_tensor(node):
                assert sum(map(len, tensor.chunks())) == tensor.nbytes
                assert tensor.array().shape == tensor.shape


def _read_vectors(path, choice):
    with _may_refuse():
        _use(vb.load_vectors(path, only=seeds.WORDS if choice % 2 else None))


def in_torch_zip(data):
    """A bare pickle as a sound archive, since a checksum would stop nearly every mutation."""
    if not data.startswith(b"\x80\x02") or torch_reading.is_stream(data):
        return data
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("archive/data.pkl", data)
        for key in range(_STORAGES):
            archive.writestr(f"archive/data/{key}", bytes(range(256)))
    return file.getvalue()


class Target(NamedTuple):
    seeds: Callable
    read: Callable
    wrap: Callable = bytes

    def run(self, data, folder):
        path = folder / "input"
        path.write_bytes(self.wrap(data))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # The input chooses the options, so that a fault shows again from the input alone.
            self.read(path, zlib.crc32(data))


TARGETS = {
    "pickle": Target(seeds.pickles, _read_vocabularies),
    "torch": Target(seeds.torch_files, _read_vocabularies_and_tensors, in_torch_zip),
    "joblib": Target(seeds.numpy_files, _read_vocabularies_and_tensors),
    "mxnet": Target(seeds.mxnet_files, _read_vocabularies_and_tensors),
    "vectors": Target(seeds.vector_files, _read_vectors, in_torch_zip),
    "text": Target(seeds.text_files, _read_vocabularies),
}
