"""What each fuzzer does with an input. Anything but a result or a VocabError is a fault."""

import io
import shutil
import warnings
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Callable
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

import vocabbridge as vb
from tests.fuzz import seeds
from tests.written import tarred, zipped
from vocabbridge.checkpoints.files import no_progress
from vocabbridge.cli import inspect
from vocabbridge.containers import torch_reading
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.vocabs.build.corpus import Counting, read_counts
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.kit.rules import NO_RULE

_WRITTEN_FORMATS = [format.name for format in table.FORMATS if format.writers]
_STORAGES = 4
_RULES = [{}, {"append": ["<unk>"], "unk_id": 1}, {"first_id": 1, "prepend": ["the"]}]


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


def _inspect(path, as_json, layers=False):
    given = Namespace(
        files=[str(path)],
        json=as_json,
        layers=layers,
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


def _read_by_any_rule(path, choice):
    _read_vocabularies(path, choice)
    with _may_refuse():
        format = table.FORMATS[choice % len(table.FORMATS)].name
        rule = _RULES[choice // len(table.FORMATS) % len(_RULES)]
        for vocab in vb.load_all(path, format=format, **rule).values():
            _use(vocab)


def _read_vocabularies_and_tensors(path, choice):
    _read_vocabularies(path, choice)
    with _may_refuse():
        for node, _ in walk(open_document(path).root):
            if tensor := as_tensor(node):
                assert sum(map(len, tensor.chunks())) == tensor.nbytes
                assert tensor.array().shape == tensor.shape


def _read_tables(path, choice):
    _read_vocabularies(path, choice)
    _read_vectors(path, choice)
    with _may_refuse():
        format = (None, None, "counts", "dict", "fairseq", "opennmt-text")[choice % 6]
        columns = (None, ["token"], ["token", "count"], ["id", "token", "-"])[choice // 6 % 4]
        _use(vb.load(path, format=format, columns=columns, skip_lines=choice // 24 % 2))
    with _may_refuse(), open(path, "rb") as file:
        read_counts(file, Counting(text_columns=["1"] * (choice % 2)), no_progress)


def _read_shards(path, choice):
    _inspect(path, as_json=choice % 4 == 0)
    shutil.rmtree(path.with_name("text"), ignore_errors=True)
    with _may_refuse():
        vb.migrate(path, path.with_name("text"), to="text")


def _read_vectors(path, choice):
    with _may_refuse():
        _use(vb.load_vectors(path, only=seeds.WORDS if choice % 2 else None))


class Net:
    """The one class that the fuzzer allows."""


def _load_checkpoint(path, choice):
    _inspect(path, as_json=choice % 4 == 0, layers=True)
    with _may_refuse():
        vb.load_checkpoint(path, allow=[Net] if choice % 2 else [])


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


def in_archive(data):
    """A listing of files as a sound tar or zip, for the same reason."""
    if not data.startswith(seeds.NEXT_FILE):
        return data
    entries = (entry.partition(b"\n") for entry in data.split(seeds.NEXT_FILE)[1:])
    files = {
        name[:80].decode("latin-1").replace("\0", "") or "x": body for name, _, body in entries
    }
    return tarred(files) if len(data) % 2 else zipped(files)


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
    "checkpoints": Target(seeds.checkpoints, _load_checkpoint, in_torch_zip),
    "joblib": Target(seeds.numpy_files, _read_vocabularies_and_tensors),
    "mxnet": Target(seeds.mxnet_files, _read_vocabularies_and_tensors),
    "vectors": Target(seeds.vector_files, _read_vectors, in_torch_zip),
    "text": Target(seeds.text_files, _read_vocabularies),
    "tables": Target(seeds.text_tables, _read_tables),
    "shards": Target(seeds.shards, _read_shards),
    "torch7": Target(seeds.torch7_files, _read_vocabularies),
    "words": Target(seeds.word_lists, _read_vocabularies),
    "archives": Target(seeds.archives, _read_vocabularies, in_archive),
    "frameworks": Target(seeds.other_frameworks, _read_by_any_rule),
}
