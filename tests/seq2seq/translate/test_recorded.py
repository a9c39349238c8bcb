"""With onnxruntime and no torch, each model says what the release that made it said."""

import pytest

import vocabbridge as vb
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import TOYS

RECORDED_WITH = {"max_length": 20, "length_penalty": "none", "max_length_ratio": 0}


@pytest.mark.parametrize("scored", SCORED.values(), ids=str)
def test_gives_the_log_probabilities_of_the_release_that_built_it(scored):
    translator = vb.Translator(scored.path, threads=1)
    # Beside a longer pair and a shorter one, so that its padding would show.
    sources = [f"{scored.source} w1 w2 w3", scored.source, "w2"]
    _, found, _ = translator.score(sources, ["w1", scored.target, f"{scored.target} w0"])
    assert found == pytest.approx(scored.log_probs, abs=1e-4)


# The CNN was recorded in batches, whose padding it took in. test_against_opennmt.py has it.
@pytest.mark.parametrize("toy", [toy for toy in TOYS if toy.name != "cnn"], ids=str)
@pytest.mark.filterwarnings("error")
def test_gives_the_recorded_lines_and_scores(toy, tmp_path):
    translator = vb.Translator(toy.copied_to(tmp_path), threads=1)
    for beam in (1, 5):
        results = translator.translate(toy.source_lines(), beam_size=beam, **RECORDED_WITH)
        assert [best.text for (best,) in results] == toy.translations(beam)
    if toy.scores():
        assert sorted(best.score for (best,) in results) == pytest.approx(toy.scores(), abs=1e-4)
