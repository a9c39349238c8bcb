"""Migrated checkpoints in the real eole."""

import pytest
from eole.bin.run.predict import Predict, _get_parser
from eole.predict.translator import Translator

from tests.frameworks.seq2seq.targets import judging
from tests.seq2seq.opennmt.scored import scored_for
from tests.seq2seq.opennmt.toys import Toy, accepted_by

ENVIRONMENTS = ["eole"]


def predict(options):
    Predict.run(_get_parser().parse_args([*options, "-with_score"]))
    return judging.read_output()


@pytest.mark.parametrize("toy", accepted_by("eole"), ids=str)
def test_says_what_the_version_that_trained_it_said(toy, capsys):
    judging.assert_command_says_the_same(toy, "eole", predict)
    log = capsys.readouterr().err
    assert "Loading data into the model" in log
    assert "Missing key" not in log
    assert "Extra key" not in log


def test_an_rnn_goes_one_sentence_at_a_time_by_default():
    def predict_without_batch_size(options):
        position = options.index("-batch_size")
        return predict(options[:position] + options[position + 2 :])

    judging.assert_command_says_the_same(Toy("1.2.0", "rnn"), "eole", predict_without_batch_size)


@pytest.mark.parametrize("scored", scored_for("eole"), ids=str)
def test_gives_the_log_probabilities_of_the_release_that_built_it(scored, monkeypatch):
    found = judging.forced_log_probs(scored.path, "eole", scored, Translator, predict, monkeypatch)
    assert found == pytest.approx(scored.log_probs, abs=1e-4)
