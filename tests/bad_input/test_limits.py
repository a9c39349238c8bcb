"""Each limit is documented, lets input up to it pass, and names itself past it."""

import gzip
import io
import json
import pickle
import re
import zipfile
from collections import Counter
from functools import reduce

import numpy
import pytest

import vocabbridge as vb
from tests.bad_input.hostile import MEBIBYTE, add_zeros, npy_header
from tests.checkpoints.toys import save
from tests.locations import DOCS, ROOT
from tests.written import LuaNil, LuaObject, t7, zipped
from vocabbridge.checkpoints.migration.to_safetensors import OptionsConverter
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.lines import Lines
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.records import Name, Persistent, call, instance
from vocabbridge.containers.pickles.views import entries
from vocabbridge.containers.pickles.writer import write_pickle
from vocabbridge.core import limits
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.seq2seq.translate.decoding import check_threads, decoding_with

LIMITS = {key: value for key, value in vars(limits).items() if type(value) is limits.Limit}
WORDS = ["<unk>", "the", "cat"]
EARNED = {
    "highest id": limits.IDS_PER_ENTRY,
    "unpacked size": limits.UNPACKED_PER_PACKED_BYTE,
    "compressed pickle operations": limits.OPERATIONS_PER_PACKED_BYTE,
    "Torch7 values": 1,
}


def test_the_manuals_table_is_the_codes():
    page = (DOCS / "safety-and-limits.md").read_text("utf-8")
    documented = re.findall(r"(?m)^\| ([\w ]+) \| ([\d,]+)(?:, or (\d+) per [^|]+)? \|", page)
    assert sorted(documented) == sorted(
        (name, f"{most:,}", str(EARNED.get(name, ""))) for name, most in LIMITS.values()
    )


def test_no_limit_is_made_elsewhere():
    sources = (ROOT / "vocabbridge").rglob("*.py")
    assert [p.name for p in sources if re.search(rb'\bLimit\("', p.read_bytes())] == ["limits.py"]


def nested(inner, depth, wrap=lambda held: [held]):
    return reduce(lambda held, _: wrap(held), range(depth), inner)


def torchtext_vocab():
    ids = {word: index for index, word in enumerate(WORDS)}
    return instance("torchtext.vocab.Vocab", {"itos": WORDS, "stoi": ids})


def field(vocab, **settings):
    usual = dict.fromkeys(["pad_token", "unk_token", "init_token", "eos_token"])
    return instance("torchtext.data.field.Field", {"vocab": vocab, **usual, **settings})


def model_of(parts):
    def module(children):
        return instance("a.Model", {"_parameters": {}, "_buffers": {}, "_modules": children})

    weight = Tensor.from_array(numpy.zeros((3, 2)))
    model = module(dict.fromkeys(map(str, range(parts - 1)), module({})))
    return {"model": model, "emb.weight": weight, "vocab": WORDS}


def loading(content, load=vb.load_all):
    def attempt(size, path):
        path.write_bytes(content(size))
        load(path)

    return attempt


def _nones(size):
    return b"\x80\x02" + b"N" * (size - 8) + b"(V<unk>\nVthe\nl" + b"(1."


def _broadcast(size, path):
    Tensor(Storage("uint8", Span.of(b"\0")), [size], [0])


def _archive(size):
    return zipped({"vocab.txt": b"a\nb\n", **{f"{n}.md": b"" for n in range(size - 1)}})


def _nested_tables(size):
    return t7(nested(None, size - 1, lambda held: {1: held}))


def _compressed_nils(size):
    # An object holds one value, and a table two for each entry.
    last = LuaObject("Empty", None) if size % 2 else None
    return gzip.compress(t7({**{LuaNil(): None for _ in range(size // 2 - 1)}, 1: last}))


def _shard(examples, fields, path):
    state = {f"field{number}": ["a"] for number in range(fields)}
    example = "torchtext.data.example.Example"
    path.write_bytes(write_pickle([instance(example, state) for _ in range(examples)]))
    vb.migrate(path, path.with_name("text"), to="text")


def _building(size, path):
    list(Lines(io.BytesIO(b"w" * size), "", None).blocks())


# For each limit: a lower value to try it at, or None for its own, and input of a given size.
TRIALS = {
    "TOKENS": (1000, loading(lambda size: b"".join(b"w%d\n" % n for n in range(size)))),
    "HIGHEST_ID": (5000, loading(lambda size: pickle.dumps({0: "<unk>", 1: "a", size: "b"}))),
    "NESTING": (
        None,
        loading(lambda size: b'{"a":' * size + b'{"vocab": ["<unk>", "a"]}' + b"}" * size),
    ),
    "FIELD_NESTING": (
        None,
        loading(lambda size: write_pickle(nested(torchtext_vocab(), size, field))),
    ),
    "SETTINGS_NESTING": (
        None,
        loading(lambda size: write_pickle(field(torchtext_vocab(), fix_length=nested(1, size)))),
    ),
    "REPEATED_SETTINGS": (
        1000,
        loading(lambda size: write_pickle(field(torchtext_vocab(), fix_length=[[1] * size] * 2))),
    ),
    "KEY_PARTS": (None, loading(lambda n: pickle.dumps({(0,) * (n - 1)}), vb.load_checkpoint)),
    "EQUAL_HASHES": (
        10,
        loading(lambda n: pickle.dumps({*range(0, n << 61, 2**61 - 1)} - {0}), vb.load_checkpoint),
    ),
    "ARRAY_FIELDS": (
        10,
        loading(lambda n: pickle.dumps(numpy.zeros(1, "f4," * n)), vb.load_checkpoint),
    ),
    "METADATA_VALUES": (None, lambda size, path: OptionsConverter().convert([0] * (size - 1))),
    "MODULES": (1000, lambda size, path: vb.check(save(path, model_of(size)))),
    "UNPACKED_SIZE": (100_000, loading(lambda size: gzip.compress(b"a\nb".ljust(size, b"\n")))),
    "PICKLE_OPERATIONS": (10_000, loading(_nones)),
    "PACKED_OPERATIONS": (10_000, loading(lambda size: gzip.compress(_nones(size)))),
    "TENSOR_ELEMENTS": (None, _broadcast),
    "VECTOR_WIDTH": (
        None,
        loading(lambda size: b"1 %d\na " % size + bytes(4 * size), vb.load_vectors),
    ),
    "ROW_LENGTH": (
        None,
        loading(lambda size: b"a 1\n" + b"w" * (size - 2) + b" 1\n", vb.load_vectors),
    ),
    "WORD_LENGTH": (None, _building),
    "SENTENCE_LENGTH": (None, lambda size, path: decoding_with({}, {"max_length": size})),
    "LINE_LENGTH": (None, lambda size, path: [*Lines(io.BytesIO(b"w" * size), "", None).groups()]),
    "BEAM_SIZE": (None, lambda size, path: decoding_with({}, {"beam_size": size})),
    "THREADS": (None, lambda size, path: check_threads(size)),
    "EXAMPLE_FIELDS": (20, lambda size, path: _shard(1, size, path)),
    "EXAMPLE_VALUES": (100, lambda size, path: _shard(size, 1, path)),
    "ARCHIVE_ENTRIES": (20, loading(_archive)),
    "TORCH7_NESTING": (100, loading(_nested_tables, open_document)),
    "TORCH7_VALUES": (10_000, loading(_compressed_nils, open_document)),
}


@pytest.mark.parametrize("key", LIMITS)
def test_a_limit_is_reached_and_then_named(key, tmp_path, monkeypatch):
    lowered, attempt = TRIALS[key]
    name, most = LIMITS[key].name, lowered or LIMITS[key].most
    monkeypatch.setattr(limits, key, limits.Limit(name, most))
    attempt(most, tmp_path / "file")
    with pytest.raises(vb.VocabError, match=f"past the {name} limit of {most:,}\\."):
        attempt(most + 1, tmp_path / "file")


def test_the_vocabularies_of_a_file_share_the_tokens_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TOKENS", limits.Limit("tokens", 5))
    (tmp_path / "file").write_text(json.dumps({"src": WORDS, "tgt": [*WORDS[:2], "Katze"]}))
    with pytest.raises(vb.VocabError, match="in all, which is past the tokens limit"):
        vb.load_all(tmp_path / "file")


def test_the_pickles_of_a_file_share_the_operations_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PICKLE_OPERATIONS", limits.Limit("pickle operations", 100))
    (tmp_path / "file").write_bytes(pickle.dumps(WORDS) * 50)
    with pytest.raises(vb.VocabError, match="pickle operations limit"):
        vb.load_all(tmp_path / "file")


def test_larger_honest_input_earns_higher_limits(tmp_path, monkeypatch):
    for key in ("HIGHEST_ID", "UNPACKED_SIZE", "PACKED_OPERATIONS"):
        monkeypatch.setattr(limits, key, LIMITS[key]._replace(most=0))
    ids = {f"w{index}": 2 * index for index in range(5000)}
    (tmp_path / "file").write_bytes(gzip.compress(pickle.dumps(ids, 0)))
    assert vb.load(tmp_path / "file")["w4999"] == 9998


def test_long_integers_beside_a_vocabulary_are_no_obstacle(tmp_path):
    random_state = numpy.random.default_rng(0).bit_generator.state
    (tmp_path / "file").write_bytes(pickle.dumps({"vocab": WORDS, "rng": random_state}))
    assert list(vb.load(tmp_path / "file")) == WORDS


def test_a_million_tokens_with_counts_load(tmp_path):
    words = list(map(str, range(10**6)))
    state = {"itos": words, "stoi": dict(zip(words, range(10**6))), "freqs": Counter(words)}
    (tmp_path / "file").write_bytes(pickle.dumps(state, 4))
    vocab = vb.load(tmp_path / "file")
    assert (len(vocab), vocab["999999"], vocab.counts["999999"]) == (10**6, 999_999, 1)


@pytest.mark.parametrize("container", ["torch", "npz"])
def test_weights_count_toward_no_limit_until_they_are_read(container, tmp_path):
    size = 3072 * MEBIBYTE
    with zipfile.ZipFile(tmp_path / "file", "w", zipfile.ZIP_STORED) as archive:
        if container == "npz":
            add_zeros(archive, "weights.npy", 3072, npy_header("|u1", (size,)))
            with archive.open("vocab.npy", "w") as member:
                numpy.save(member, WORDS)
        else:
            add_zeros(archive, "archive/data/0", 3072)
            storage = Persistent(("storage", Name("torch", "ByteStorage"), "0", "cpu", size))
            weights = call("torch._utils._rebuild_tensor", storage, 0, (size,), (1,))
            archive.writestr("archive/data.pkl", write_pickle({"weights": weights, "vocab": WORDS}))
    assert list(vb.load(tmp_path / "file")) == WORDS
    tensor = as_tensor(entries(open_document(tmp_path / "file").root)["weights"])
    assert not any(next(tensor.chunks())[:100])
    with pytest.raises(vb.VocabError, match="unpacked size limit"):
        tensor.array()


def test_compressed_vectors_count_as_far_as_their_rows_are_wanted(tmp_path):
    with zipfile.ZipFile(tmp_path / "file", "w") as archive:
        add_zeros(archive, "idx_to_vec.npy", 1024, npy_header("<f4", (4096, 2**16)))
        with archive.open("idx_to_token.npy", "w") as member:
            numpy.save(member, list(map(str, range(4096))))
    assert vb.load_vectors(tmp_path / "file", only=["1"]).vectors.shape == (1, 2**16)
    with pytest.raises(vb.VocabError, match="unpacked size limit"):
        vb.load_vectors(tmp_path / "file")
