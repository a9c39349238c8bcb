"""Raw text through a subword model gives what OpenNMT-py gives for that model's pieces."""

from pathlib import Path

import pytest
import sentencepiece

import vocabbridge as vb
from tests.checkpoints.opennmt import editing
from tests.checkpoints.opennmt.scored import SCORED
from tests.frameworks.translating.test_against_opennmt import real_results
from vocabbridge.pickles.views import entries

ENVIRONMENTS = ["onmt351"]

LINES = ["ab ba abab", "bab a", "aab abba b"]


def test_sentencepiece_splits_the_source_and_joins_the_result():
    parts = editing.parts_of(SCORED["3.4.3-silu"].path)
    vocabs = entries(parts["vocab"])
    specials, size = list(vocabs["src"][:4]), max(len(vocabs["src"]), len(vocabs["tgt"]))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES * 5), model_prefix="pieces", model_type="bpe", vocab_size=size
    )
    model = sentencepiece.SentencePieceProcessor("pieces.model")
    tokens = [*specials, *map(model.id_to_piece, range(3, size))]
    parts["vocab"] = {**vocabs, **{side: tokens[: len(vocabs[side])] for side in ("src", "tgt")}}
    editing.saved(parts, Path("model.pt"))
    options = {"min_length": 4, "ban_unk_token": True, "block_ngram_repeat": 2}
    pieces = [" ".join(model.encode(line, out_type=str)) for line in LINES]
    texts, scores = real_results("model.pt", pieces, options)

    vb.migrate("model.pt", "folder", to="onnx", tokenizer="pieces.model")
    Path("pieces.model").unlink()
    results = [best for (best,) in vb.Translator("folder").translate(LINES, **options)]
    assert [result.tokens for result in results] == [text.split() for text in texts]
    assert [result.text for result in results] == [model.decode(text.split()) for text in texts]
    assert [result.score for result in results] == pytest.approx(scores, abs=1e-4)
    assert "subwords" in [note.code for note in vb.Translator("model.pt").notes]
