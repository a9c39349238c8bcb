import re
import sys

import numpy
import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from tests.seq2seq.opennmt.editing import list_again, parts_of, saved
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.core.tensor import Tensor


def refusal(source, target, folder):
    before = set(folder.iterdir())
    with pytest.raises(vb.VocabError) as caught:
        vb.migrate(source, folder / "result", to=target)
    assert set(folder.iterdir()) == before
    return str(caught.value)


@pytest.fixture
def parts(tmp_path):
    return parts_of(Toy("2.3.0", "transformer").copied_to(tmp_path))


@pytest.mark.parametrize("target", ["opennmt-3", "eole", "ctranslate2"])
def test_a_copy_model_is_pointed_to_version_2(target, tmp_path):
    message = refusal(FIXTURES / "opennmt-0.4.1" / "copy.pt", target, tmp_path)
    assert "-copy_attn" in message
    assert message.endswith("hint: use --to onnx or --to opennmt-2.")


def test_all_reasons_come_at_once(parts, tmp_path):
    parts["opt"].update(model_type="audio", rnn_type="SRU", lora_layers=["w_1"], copy_attn=True)
    message = refusal(saved(parts, tmp_path / "odd.pt"), "opennmt-3", tmp_path)
    for named in ["-model_type 'audio'", "-rnn_type 'SRU'", "-lora_layers", "-copy_attn"]:
        assert named in message
    assert "--to weights-only" in message


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("encoder_type", "ggnn"),
        ("decoder_type", "rnn"),
        ("model_task", "lm"),
        ("heads", 0),
        ("heads", 3),
        ("max_relative_positions", -2),
        ("parallel_residual", True),
        ("pos_ffn_activation_fn", "gated-gelu"),
        ("norm_eps", float("nan")),
        ("feat_merge", ["sum"]),
    ],
)
def test_an_unproven_option_is_named(option, value, parts, tmp_path):
    parts["opt"][option] = value
    assert f"-{option}" in refusal(saved(parts, tmp_path / "odd.pt"), "eole", tmp_path)


def test_tensors_that_the_target_would_pass_over_are_named(parts, tmp_path):
    parts["model"]["encoder.adapter.weight"] = parts["model"].pop("encoder.layer_norm.weight")
    parts["generator"]["0.bias"] = Tensor.from_array(numpy.zeros(3, "int8"))
    message = refusal(saved(parts, tmp_path / "odd.pt"), "opennmt-2", tmp_path)
    assert "lacks 1 tensor of its layers: 'encoder.layer_norm.weight'" in message
    assert "1 tensor of no known layer: 'encoder.adapter.weight'" in message
    assert "generator.bias has the shape (3,)" in message
    assert "int8" in message


def test_the_vocabularies_of_another_model_are_refused(parts, tmp_path):
    parts["vocab"] = parts_of(Toy("2.3.0", "shared").copied_to(tmp_path))["vocab"]
    assert "has the shape" in refusal(saved(parts, tmp_path / "odd.pt"), "opennmt-3", tmp_path)


def test_a_token_that_a_list_cannot_hold_is_pointed_to_version_2(tmp_path):
    parts = parts_of(Toy("0.4.1", "rnn").copied_to(tmp_path))
    list_again(parts, "src", b"\xff", 5)
    message = refusal(saved(parts, tmp_path / "odd.pt"), "eole", tmp_path)
    assert "src vocabulary, it cannot hold tokens that are not Unicode text" in message
    assert message.endswith("hint: use --to onnx or --to opennmt-2.")


def test_a_stated_depth_is_not_believed_without_weights(parts, tmp_path):
    parts["opt"]["layers"] = 10**15
    parts["model"] = {n: w for n, w in parts["model"].items() if ".transformer." not in n}
    assert "it lacks 16 tensors" in refusal(saved(parts, tmp_path / "odd.pt"), "eole", tmp_path)


def test_version_2_cannot_build_a_transformer_without_biases(parts, tmp_path):
    parts["model"] = {n: w for n, w in parts["model"].items() if not re.search(r"w_\d.bias", n)}
    assert "without biases" in refusal(saved(parts, tmp_path / "odd.pt"), "opennmt-2", tmp_path)


def test_weights_in_another_file(parts, tmp_path):
    parts.update(model={}, generator={})
    assert "-save_format" in refusal(saved(parts, tmp_path / "odd.pt"), "eole", tmp_path)


def test_a_vocabulary_is_pointed_to_convert(tmp_path):
    message = refusal(FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt", "opennmt-3", tmp_path)
    assert "not an OpenNMT-py checkpoint" in message
    assert "convert" in message


def test_without_ctranslate2_the_error_says_how_to_install_it(tmp_path, monkeypatch):
    for module in ("ctranslate2", "ctranslate2.specs"):
        monkeypatch.setitem(sys.modules, module, None)
    source = Toy("2.3.0", "transformer").copied_to(tmp_path)
    assert "pip install ctranslate2" in refusal(source, "ctranslate2", tmp_path)
