import argparse
import inspect
import sys

import pytest

import vocabbridge as vb
from tests.locations import FIXTURES
from vocabbridge.cli import running_models
from vocabbridge.seq2seq.translate.decoding import Decoding, decoding_with


def test_the_flags_and_the_keywords_are_the_same_options():
    parser = argparse.ArgumentParser()
    running_models.add_decoding(parser)
    assert vars(parser.parse_args([])) == dict.fromkeys(Decoding._fields)
    keywords = list(inspect.signature(vb.Translator.translate).parameters)
    assert keywords == ["self", "lines", *Decoding._fields, "batch_size"]


def test_an_option_that_is_given_replaces_the_models_default():
    decoding = decoding_with({"alpha": 1.0, "max_length": 250}, {"alpha": 0, "max_length": None})
    assert (decoding.alpha, decoding.max_length) == (0, 250)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam_size": 0}, "at least 1"),
        ({"min_length": 1.5}, "must be an integer"),
        ({"n_best": 6}, "raise the beam size to 6"),
        ({"length_penalty": "long"}, "one of none, wu, avg"),
        ({"beta": float("nan")}, "finite number"),
        ({"alpha": 1e9}, "from -10 to 10"),
        ({"ignore_when_blocking": "."}, "a list of tokens"),
        ({"ignore_when_blocking": [["."]]}, "a list of tokens"),
        ({"beta": 2**1024}, "finite number"),
        ({"beam": None}, "no decoding option 'beam'"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_unusable_option_is_named(options, message):
    with pytest.raises(vb.ArgumentError, match=message):
        decoding_with({}, options)


def test_without_the_extra_the_error_has_the_install_command(cli, monkeypatch, tmp_path):
    for package in ("onnx", "onnxruntime"):
        monkeypatch.setitem(sys.modules, package, None)
    model = FIXTURES / "opennmt-0.4.1" / "rnn.pt"
    for words in (["score", model, "a", "b"], ["migrate", model, tmp_path / "out", "--to=onnx"]):
        result = cli(*words)
        assert result.returncode == 2
        assert result.stderr.endswith("pip install onnx onnxruntime\n")
    assert list(tmp_path.iterdir()) == []
