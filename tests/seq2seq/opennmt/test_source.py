import json

import pytest

from tests.locations import FIXTURES
from tests.seq2seq.opennmt.editing import parts_of, saved
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import TARGETS, TOYS, Toy
from vocabbridge.checkpoints.migration.table import OPENNMT
from vocabbridge.checkpoints.summary import summarise_as
from vocabbridge.containers.opening import open_document
from vocabbridge.core.tensor import Tensor


def described(toy, folder):
    return summarise_as(OPENNMT, open_document(toy.copied_to(folder)))


@pytest.mark.parametrize("toy", TOYS, ids=str)
def test_names_the_version_and_the_targets_without_reading_a_weight(toy, tmp_path, monkeypatch):
    path = toy.copied_to(tmp_path)
    monkeypatch.delattr(Tensor, "bits")
    monkeypatch.delattr(Tensor, "chunks")
    description = json.loads(json.dumps(summarise_as(OPENNMT, open_document(path))))

    assert toy.version in description["versions"]
    assert len(description["versions"]) <= 5
    accepting = [target for target in TARGETS if not toy.refusals(target)]
    assert sorted(description["targets"]) == sorted([*accepting, "onnx"])
    assert description["targets"][0] == "onnx"
    for target in TARGETS:
        for phrase in toy.refusals(target):
            assert phrase in " ".join(description["refused"][target])


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("0.1-cnn", "2017", "0.1"),
        ("0.3.0-cnn", "0.2", "0.3"),
        ("0.5.0-bridge", "0.4.0", "0.5.0"),
        ("0.7.0-cnn", "0.6.0", "0.7.0"),
        ("3.0.4-rot", "3.0.0", "3.1.1"),
    ],
)
def test_options_narrow_the_versions(name, first, last):
    versions = summarise_as(OPENNMT, open_document(SCORED[name].path))["versions"]
    assert (versions[0], versions[-1]) == (first, last)


@pytest.mark.parametrize(
    ("toy", "architecture"),
    [
        (
            Toy("0.4.1", "copy"),
            "brnn encoder (LSTM, 1 layer), rnn decoder (LSTM, 1 layer), size 32, copy attention",
        ),
        (
            Toy("1.2.0", "transformer_deep"),
            "transformer encoder (2 layers), transformer decoder (3 layers), size 16, 2 heads, "
            "shared embeddings, tied output",
        ),
    ],
)
def test_architecture(toy, architecture, tmp_path):
    assert described(toy, tmp_path)["architecture"] == architecture


def test_a_vocabulary_is_no_checkpoint():
    assert summarise_as(OPENNMT, open_document(FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt")) is None


def test_a_damaged_option_is_a_reason_and_no_error(tmp_path):
    parts = parts_of(Toy("1.2.0", "rnn").copied_to(tmp_path))
    parts["opt"]["heads"] = "many"
    description = summarise_as(OPENNMT, open_document(saved(parts, tmp_path / "odd.pt")))
    assert description["targets"] == []
    assert description["refused"]["eole"] == ["its option -heads has the unusable value 'many'."]
