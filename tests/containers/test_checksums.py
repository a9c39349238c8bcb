"""Damage to a zip archive changes no token, vector or weight without an error."""

import random
import threading
import zipfile
import zlib
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.checkpoints.toys import arrays_in, save, table, words
from vocabbridge.containers import zip_file
from vocabbridge.containers.zip_file import Members
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Tensor

WORDS = words(20)
MATRIX = numpy.random.default_rng(0).random((20, 4), "float32")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def torch_vocab(path):
    vb.save(vb.Vocab(WORDS, unk_id=0, vectors=MATRIX), path, format="torchtext-classic")


def torch_model(path):
    shared = table(30, 4)
    model = {"emb.weight": Tensor.from_array(MATRIX), "view": shared.rows(2, 9)}
    save(path, {"model": model, "vocab": WORDS})


def npz(path, savez=numpy.savez):
    with open(path, "wb") as file:
        savez(file, idx_to_token=WORDS, idx_to_vec=MATRIX, unknown_token="<unk>", b=MATRIX[0])


def packed_npz(path):
    npz(path, numpy.savez_compressed)


def loaded(path):
    vocab = vb.load_all(path)["vocab"]
    return vocab.tokens, vocab.unk_id, None if vocab.vectors is None else vocab.vectors.tobytes()


def migrated(path):
    vb.migrate(path, "out", to="weights-only")
    arrays = arrays_in("out")
    Path("out").unlink()
    return {name: (array.shape, array.dtype, array.tobytes()) for name, array in arrays.items()}


@pytest.mark.parametrize(
    ("write", "use"),
    [(torch_vocab, loaded), (torch_model, migrated), (npz, loaded), (packed_npz, migrated)],
)
def test_no_flipped_bit_changes_a_result(write, use):
    path = Path("file.pt")
    write(path)
    whole, right, refused = path.read_bytes(), use(path), 0
    for bit in random.Random(0).sample(range(8 * len(whole)), 200):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            assert use(path) == right, bit
        except vb.VocabError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    "command",
    [
        "migrate model out --to weights-only",
        "migrate model out --to safetensors",
        "remap model out --new new.txt",
    ],
)
def test_the_error_names_the_input_and_nothing_is_written(cli, command):
    torch_model("model")
    Path("new.txt").write_text("\n".join(words(25)))
    Path("model").write_bytes(Path("model").read_bytes().replace(MATRIX[7].tobytes(), bytes(16)))
    result = cli(*command.split())
    assert result.returncode == 2
    assert result.stderr.startswith("error: model: the zip member 'archive/data/0' is damaged")
    assert not Path("out").exists()


@pytest.mark.parametrize("packing", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize(
    "use",
    [
        lambda span: span.read(),
        lambda span: span.part(10, 20).read(),
        lambda span: b"".join(span.part(10, 20).chunks(7)),
        lambda span: b"".join(piece for _, piece in zip(range(50), span.chunks(20))),
    ],
    ids=["whole", "part", "part in pieces", "no piece past the last"],
)
def test_any_use_of_a_member_checks_all_of_it(packing, use):
    content = random.Random(0).randbytes(1000)
    with zipfile.ZipFile("file", "w", packing) as archive:
        archive.writestr("member", content)
    whole = Path("file").read_bytes()
    assert use(Members(Span.of(whole)).span("member")) == use(Span.of(content))
    damaged = Members(Span.of(whole.replace(content[-4:], bytes(4)))).span("member")
    for _ in range(2):
        with pytest.raises(vb.VocabError, match="checksum"):
            use(damaged)


def test_a_member_that_the_directory_hides_is_missed():
    npz("file")
    damaged = bytearray(Path("file").read_bytes())
    comment_length = damaged.index(b"PK\x01\x02") + 33
    damaged[comment_length] ^= 1
    with pytest.raises(vb.VocabError, match="damaged"):
        Members(Span.of(bytes(damaged)))


def test_what_we_write_has_right_checksums_at_any_size():
    rows = 5 * zip_file.PIECE_BYTES // 4 + 1
    save("first", {"large": table(rows), "empty": table(0)})
    vb.migrate("first", "second", to="weights-only")
    for path in ("first", "second"):
        with zipfile.ZipFile(path) as archive:
            assert archive.testzip() is None


@pytest.mark.parametrize(
    ("pieces", "limit", "threads"),
    [(3, None, 0), (12, None, 1), (12, "RLIMIT_AS", 0), (12, "RLIMIT_DATA", 0)],
)
def test_a_thread_sums_only_what_is_large_and_never_under_a_memory_limit(pieces, limit, threads):
    resource = pytest.importorskip("resource")
    content = random.Random(0).randbytes(pieces * zip_file.PIECE_BYTES + 1)
    summing, kind = zip_file.Summing(Span.of(content)), getattr(resource, limit or "RLIMIT_AS")
    before, (soft, hard) = threading.active_count(), resource.getrlimit(kind)
    resource.setrlimit(kind, (2**46 if limit else soft, hard))
    try:
        seen = [(threading.active_count() - before, summing.is_whole) for _ in summing]
    finally:
        resource.setrlimit(kind, (soft, hard))
    assert seen == [(threads, False)] * pieces + [(threads, True)]
    assert summing.checksum == zlib.crc32(content)
