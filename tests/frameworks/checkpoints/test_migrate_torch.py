"""`weights-only` and `safetensors` results, opened by current torch and the safetensors library."""

import argparse
import collections
import dataclasses
import datetime
import enum
import json
import pathlib
import pickle

import numpy
import pytest
import safetensors.torch
import torch

import vocabbridge as vb
from tests.frameworks.checkpoints.torch_models import (
    LAYOUTS,
    LanguageModel,
    assert_identical,
    every_kind_of_tensor,
    load_safely,
)
from tests.locations import FIXTURES
from vocabbridge.containers.opening import open_document
from vocabbridge.vocabs.search import find_vocabs

ENVIRONMENTS = ["torch"]

WORDS = ["<unk>", "<pad>", *["the", "cat", "sat", "on", "a", "mat", "today"]]
Point = collections.namedtuple("Point", "x y")


class Mode(enum.Enum):
    FAST = "fast"


@dataclasses.dataclass
class Config:
    layers: int
    mode: Mode


class Vocabulary:
    def __init__(self, words):
        self.idx2word = list(words)
        self.word2idx = {word: index for index, word in enumerate(words)}


class Tagged(torch.Tensor):
    pass


@pytest.fixture
def migrated(tmp_path):
    def migrate(content, to="weights-only", **saving):
        torch.save(content, tmp_path / "in.pt", **saving)
        notes = vb.migrate(tmp_path / "in.pt", tmp_path / "out", to=to)
        load = load_safely if to == "weights-only" else safetensors.torch.load_file
        return load(tmp_path / "out"), {note.code: note for note in notes}

    return migrate


def vocabularies_in(path):
    return dict(find_vocabs(open_document(path)).bundle)


def trained(model):
    optimiser = torch.optim.Adam(model.parameters())
    model(torch.arange(4)).square().sum().backward()
    optimiser.step()
    return optimiser


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tensors_keep_their_keys_bits_and_ties(migrated, layout):
    tensors = every_kind_of_tensor()
    loaded, notes = migrated(tensors, **LAYOUTS[layout])
    assert_identical(loaded, tensors)
    assert loaded["permuted"].data_ptr() == loaded["base"].data_ptr()
    assert type(loaded["parameter"]) is torch.nn.Parameter
    assert loaded["parameter"].requires_grad
    assert not notes


def test_what_the_loader_accepts_is_unchanged(migrated):
    content = {
        "state": torch.nn.BatchNorm1d(1).state_dict(),
        "plain": [1, 2**70, -0.5, None, True, "é\ud800", b"\xff", (1, (2,)), {3}, 1j, b""],
        "more": [collections.Counter("aab"), bytearray(b"ab"), {(1, (2, 3)): 4, None: 5}],
        "torch": [torch.float16, torch.device("cuda:1"), torch.Size([2, 3]), torch.sparse_coo],
        "vocab": WORDS,
    }
    for protocol in (2, 4, 5):
        loaded, notes = migrated(content, pickle_protocol=protocol)
        assert repr(loaded) == repr(content)
        assert loaded["state"]._metadata == content["state"]._metadata
        assert not notes


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tensors_without_plain_rows_are_kept(migrated):
    dense = torch.rand(3, 4)
    scales, zeros = torch.rand(3) + 0.1, torch.zeros(3, dtype=torch.int64)
    content = {
        "coo": dense.to_sparse(),
        "csr": dense.to_sparse_csr(),
        "quantised": torch.quantize_per_tensor(dense, 0.1, 0, torch.qint8),
        "by channel": torch.quantize_per_channel(dense, scales, zeros, 0, torch.quint8),
        "conjugate": torch.complex(dense, dense).conj(),
        "meta": torch.empty(2, device="meta"),
    }
    loaded, notes = migrated(content)
    assert repr(loaded) == repr(content)
    assert not notes


def test_objects_become_plain_data(migrated):
    content = {
        "opt": argparse.Namespace(size=numpy.int64(3), data=pathlib.PurePosixPath("/data/a")),
        "config": Config(2, Mode.FAST),
        "point": Point(1, numpy.float32(0.5)),
        "history": collections.deque([1, 2]),
        "counts": collections.defaultdict(list, a=[1]),
        "frozen": frozenset([1]),
        "names": numpy.array(["a", "a"]),
        "array": numpy.asfortranarray(numpy.arange(6.0).reshape(2, 3)),
        "tagged": torch.ones(2).as_subclass(Tagged),
    }
    loaded, notes = migrated(content)
    assert loaded.pop("array").tolist() == content["array"].tolist()
    assert torch.equal(loaded.pop("tagged"), torch.ones(2))
    assert loaded == {
        "opt": {"size": 3, "data": "/data/a"},
        "config": {"layers": 2, "mode": "fast"},
        "point": (1, 0.5),
        "history": [1, 2],
        "counts": {"a": [1]},
        "frozen": {1},
        "names": ["a", "a"],
    }
    assert "opt (argparse.Namespace)" in notes["object-to-plain"].message


def test_what_cannot_be_kept_is_named(migrated):
    loop = []
    loop.append(loop)
    content = {"w": torch.ones(1), "act": json.dumps, "day": datetime.date.today(), "loop": loop}
    loaded, notes = migrated({**content, "huge": 2**4000, "keyed": {Vocabulary([]): 1}})
    assert (loaded["act"], loaded["day"], loaded["loop"]) == ("json.dumps", None, [None])
    assert "act" in notes["code-to-name"].message
    assert notes["dropped-object"].level == "warning"
    for name in ("day (datetime.date)", "loop.0", "huge", "keyed.0"):
        assert name in notes["dropped-object"].message


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_module_becomes_its_state_dict_and_keeps_its_vocabulary(migrated, tmp_path, layout):
    model = LanguageModel(len(WORDS), tied=True)
    model.again, model.vocabulary = model.encoder, Vocabulary(WORDS)
    model.register_buffer("transient", torch.ones(1), persistent=False)
    loaded, notes = migrated(model, **LAYOUTS[layout])
    assert_identical(loaded, model.state_dict())
    assert loaded["fc.weight"].data_ptr() == loaded["encoder.weight"].data_ptr()
    model.load_state_dict(loaded)
    assert list(vb.load(tmp_path / "out")) == WORDS
    assert "transient" in notes["dropped-attributes"].message


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchscript_becomes_its_state_dict(tmp_path):
    model = torch.nn.Sequential(torch.nn.Embedding(5, 3), torch.nn.Linear(3, 5))
    torch.jit.script(model).save(tmp_path / "in.pt")
    vb.migrate(tmp_path / "in.pt", tmp_path / "out", to="weights-only")
    assert_identical(load_safely(tmp_path / "out"), model.state_dict())


def test_a_table_and_its_reverse_stay_one_vocabulary(migrated, tmp_path):
    table = collections.defaultdict(int, Vocabulary(WORDS).word2idx, looked_up=0)
    loaded, _ = migrated({"w": torch.ones(1), "stoi": table, "itos": WORDS})
    assert (loaded["stoi"], loaded["itos"]) == (Vocabulary(WORDS).word2idx, WORDS)
    assert vb.load_all(tmp_path / "out") == vb.load_all(tmp_path / "in.pt")


def test_tensors_outside_a_modules_state_dict_are_named(migrated):
    model = LanguageModel(9)
    model.cache = Point(1, [torch.ones(2)])
    assert migrated(model)[1]["dropped-attributes"].message.endswith(": cache.")


def test_a_pickled_optimiser_becomes_its_state_dict(migrated):
    model = LanguageModel(9)
    optimiser = trained(model)
    loaded, _ = migrated({"model": model, "optimizer": optimiser})
    expected = optimiser.state_dict()
    assert loaded["optimizer"]["param_groups"] == expected["param_groups"]
    for number, state in expected["state"].items():
        assert_identical(loaded["optimizer"]["state"][number], state)


def test_a_plain_pickle_of_a_module(tmp_path):
    model = LanguageModel(9)
    (tmp_path / "in.pkl").write_bytes(pickle.dumps(model))
    vb.migrate(tmp_path / "in.pkl", tmp_path / "out", to="weights-only")
    assert_identical(load_safely(tmp_path / "out"), model.state_dict())


def test_every_torch_fixture_opens_safely_and_keeps_its_vocabularies(tmp_path):
    paths = [*FIXTURES.glob("opennmt-*/**/*.pt*"), *FIXTURES.glob("torchtext-*/*.pt")]
    assert len(paths) > 30
    for path in paths:
        vb.migrate(path, tmp_path / "out", to="weights-only")
        load_safely(tmp_path / "out")
        assert vocabularies_in(tmp_path / "out") == vocabularies_in(path), path


def test_safetensors_loads_into_the_model_with_the_rest_beside_it(migrated, tmp_path):
    model = LanguageModel(len(WORDS), tied=True)
    content = {
        "optimizer": trained(model).state_dict(),
        "model": model.to(torch.bfloat16).state_dict(),
        "vocab": Vocabulary(WORDS),
        "opt": argparse.Namespace(rate=0.1, sizes=(1, 2), dtype=torch.float16),
        "epoch": 3,
    }
    loaded, notes = migrated(content, to="safetensors")
    assert loaded.keys() == content["model"].keys()
    assert_identical({name: loaded[name] for name in content["model"]}, content["model"])
    assert list(vb.load(tmp_path / "out")) == WORDS
    with safetensors.safe_open(tmp_path / "out", "pt") as opened:
        options = json.loads(opened.metadata()["options"])
    assert options == {"opt": {"rate": 0.1, "sizes": [1, 2], "dtype": "torch.float16"}, "epoch": 3}
    assert {"dropped-optimizer", "tied-tensors"} <= notes.keys()


def test_safetensors_of_views_and_of_what_it_cannot_hold(migrated):
    tensors = every_kind_of_tensor()
    loaded, notes = migrated({**tensors, "sparse": torch.eye(2).to_sparse()}, to="safetensors")
    del tensors["complex128"]
    assert_identical({name: loaded.pop(name) for name in tensors}, tensors)
    assert not loaded
    assert "complex128" in notes["dropped-tensors"].message
    assert "sparse" in notes["dropped-tensors"].message
