"""Where an old release and a target differ, the result is right, or a note or refusal says why."""

import json
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.editing import moments_by_weight, parts_of, saved
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.pickles.views import as_table, attributes, entries
from vocabbridge.core.tensor import Tensor


@pytest.fixture
def warnings_of(tmp_path):
    """Migrate a file or its parts to `result`, and return the warnings by their codes."""

    def run(source, target, **options):
        path = saved(source, tmp_path / "changed.pt") if isinstance(source, dict) else source
        notes = vb.migrate(path, tmp_path / "result", to=target, **options)
        return {note.code: note.message for note in notes if note.level == "warning"}

    return run


@pytest.mark.parametrize("name", ["0.1-cnn", "0.3.0-cnn", "0.7.0-cnn"])
def test_only_a_cnn_of_the_faulty_releases_is_said_to_change(name, warnings_of):
    warnings = warnings_of(SCORED[name].path, "opennmt-2", accept=["cnn-attention-changed"])
    assert ("cnn-attention-changed" in warnings) == SCORED[name].depends_on_batch
    assert "-batch_size" in warnings["cnn-padding"]


@pytest.mark.parametrize("target", ["opennmt-2", "opennmt-3", "eole"])
def test_attention_from_before_its_mask(target, warnings_of):
    parts = parts_of(SCORED["0.1-rnn"].path)
    assert "attention-mask-changed" not in warnings_of(parts, target)
    del parts["opt"]["adam_beta1"]
    assert "-batch_size 1" in warnings_of(parts, target)["attention-mask-changed"]


@pytest.mark.parametrize(("name", "positions"), [("3.0.4-rot", 0), ("3.4.3-rot", -1)])
def test_minus_one_is_rotary_only_in_a_release_that_had_it(name, positions, warnings_of, tmp_path):
    warnings_of(SCORED[name].path, "opennmt-3")
    assert parts_of(tmp_path / "result")["opt"]["max_relative_positions"] == positions


def test_two_kinds_of_norm_are_pointed_to_the_targets_that_have_them(warnings_of):
    with pytest.raises(
        vb.VocabError, match=r"(?s)only the decoder.*--to onnx or --to ctranslate2 or --to eole"
    ):
        warnings_of(SCORED["3.1.3-rms"].path, "opennmt-3")


def test_average_attention_brings_biases_of_zero(warnings_of, tmp_path):
    parts = parts_of(SCORED["3.4.3-silu"].path)
    editing.use_average_attention(parts)
    warnings_of(parts, "opennmt-3")
    result = parts_of(tmp_path / "result")
    added = [tensor for name, tensor in result["model"].items() if name not in parts["model"]]
    assert result["opt"]["add_ffnbias"]
    assert added and not any(tensor.array().any() for tensor in added)


@pytest.mark.parametrize(("option", "value"), [("alignment_layer", -9), ("alignment_heads", 99)])
def test_an_alignment_that_the_model_lacks_is_refused(option, value, warnings_of):
    parts = parts_of(SCORED["3.0.4-tr"].path)
    parts["opt"].update({"lambda_align": 0.05, "alignment_layer": 0, option: value})
    with pytest.raises(vb.VocabError, match=f"-{option} {value}"):
        warnings_of(parts, "ctranslate2")


def test_the_transforms_of_a_corpus_are_named(tmp_path):
    def message(transform):
        parts = parts_of(Toy("2.3.0", "transformer").copied_to(tmp_path))
        parts["opt"]["data"] = {"corpus_1": {"transforms": [transform]}}
        notes = vb.migrate(saved(parts, tmp_path / "in.pt"), tmp_path / "result", to="opennmt-2")
        return {note.code: note.message for note in notes}.get("text-transforms")

    assert message("filtertoolong") is None
    assert "'bpe'" in message("bpe")


def test_inspect_lists_an_exact_target_first(cli):
    summary = json.loads(
        cli("inspect", Toy("3.5.1", "transformer").copied_to(Path()), "--json").stdout
    )
    assert summary["checkpoint"]["targets"][2:] == [
        "onnx",
        "opennmt-3",
        "eole",
        "ctranslate2",
        "transformers",
    ]


@pytest.mark.parametrize(("target", "fact"), [("eole", "aiohttp"), ("opennmt-3", "--no-deps")])
def test_a_note_says_how_to_install_the_target(target, fact, tmp_path):
    notes = vb.migrate(SCORED["3.0.4-rot"].path, tmp_path / "result", to=target)
    assert fact in next(note.message for note in notes if note.code == "install-target")


def live_adam(parts):
    return attributes(attributes(parts["optim"])["optimizer"])


def test_the_averages_of_a_bias_of_2017_are_flattened_with_it(warnings_of, tmp_path):
    source = Toy("0.4.1", "transformer").copied_to(tmp_path)
    parts = parts_of(source)
    for state in as_table(live_adam(parts)["state"]).values:
        for position, tensor in enumerate(map(as_tensor, state.values)):
            if tensor is not None and len(tensor.shape) == 1:
                state.values[position] = Tensor.from_array(tensor.array()[None])
    assert warnings_of(parts, "opennmt-2") == {}
    vb.migrate(source, tmp_path / "unchanged", to="opennmt-2")
    expected = moments_by_weight(tmp_path / "unchanged")
    numpy.testing.assert_equal(moments_by_weight(tmp_path / "result"), expected)


def test_dropped_averages_come_with_the_reason(warnings_of, tmp_path):
    parts = parts_of(Toy("0.4.1", "transformer").copied_to(tmp_path))
    entries(live_adam(parts)["param_groups"][0])["params"].pop()
    assert "anew: it trained" in warnings_of(parts, "opennmt-2")["dropped-optimizer-state"]
    parts["opt"]["optim"] = "adafactor"
    assert "-optim 'adafactor'" in warnings_of(parts, "opennmt-2")["dropped-optimizer-state"]
