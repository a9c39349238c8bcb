"""Migrated transformers in the real CTranslate2."""

import ast
from pathlib import Path

import ctranslate2
import pytest

from tests.checkpoints.opennmt.toys import accepted_by
from tests.frameworks.migration import judging

ENVIRONMENTS = ["onmt351"]


@pytest.mark.parametrize("toy", accepted_by("ctranslate2"), ids=str)
def test_says_what_the_version_that_trained_it_said(toy):
    call = ast.parse(judging.migrated(toy.copied_to(Path()), "ctranslate2"), mode="eval").body
    options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    if toy.version == "3.5.1":  # As its answers were recorded
        options["length_penalty"] = 0
    translator = ctranslate2.Translator("result", intra_threads=1)
    sentences = [line.split() for line in toy.source_lines()]

    def translate(beam):
        changed = {"beam_size": beam, "max_decoding_length": 20, "return_scores": True}
        results = translator.translate_batch(sentences, **{**options, **changed})
        return [" ".join(r.hypotheses[0]) for r in results], [r.scores[0] for r in results]

    judging.assert_says_the_same(toy, translate)
