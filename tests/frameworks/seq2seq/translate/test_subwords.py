"""Raw text through a subword model gives what OpenNMT-py gives for that model's pieces."""

from pathlib import Path

import pyonmttok
import pytest
import sentencepiece

import vocabbridge as vb
from tests.frameworks.seq2seq.translate.test_against_opennmt import real_results
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.scored import SCORED
from vocabbridge.containers.pickles.views import entries
from vocabbridge.seq2seq.translate.opening import open_model
from vocabbridge.seq2seq.translate.translator import Engine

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


def with_transform(pieces, **options):
    """A model whose vocabularies hold the pieces, and whose training had these options."""
    parts = editing.parts_of(SCORED["3.4.3-silu"].path)
    vocabs = entries(parts["vocab"])
    tokens = [*vocabs["src"][:4], *dict.fromkeys(pieces), *map(str, range(100))]
    parts["vocab"] = {**vocabs, **{side: tokens[: len(vocabs[side])] for side in ("src", "tgt")}}
    parts["opt"].update(options)
    return editing.saved(parts, Path("model.pt"))


@pytest.mark.parametrize(("from_folder", "case_markup"), [(False, False), (True, True)])
def test_given_codes_are_applied_with_the_options_of_the_training(from_folder, case_markup):
    Path("codes").write_text("#version: 0.2\na b\nb a</w>\n")
    keywords = {"mode": "aggressive", "joiner_annotate": True, "case_markup": case_markup}
    real, lines = pyonmttok.Tokenizer(**keywords, bpe_model_path="codes"), ["Abab, ba", "(aab)"]
    split = [" ".join(real.tokenize(line)[0]) for line in lines]
    recorded = {"subword_type": "bpe", "subword_model": "old/codes", "onmttok_kwargs": keywords}
    sides = {f"{side}_{name}": x for side in ("src", "tgt") for name, x in recorded.items()}
    model = with_transform(" ".join(split).split(), transforms=["onmt_tokenize"], **sides)
    options = {"min_length": 4, "ban_unk_token": True, "block_ngram_repeat": 2}
    texts, scores = real_results(model, split, options)

    results = vb.Translator(model).translate(split, **options)
    assert [best.text for (best,) in results] == texts

    if from_folder:
        vb.migrate(model, "folder", to="onnx", tokenizer="codes")
    translator = vb.Translator("folder") if from_folder else vb.Translator(model, tokenizer="codes")
    assert [note.code for note in translator.notes] == ["search-differs", "text-transforms"]
    results = [best for (best,) in translator.translate(lines, **options)]
    assert [result.text for result in results] == [real.detokenize(text.split()) for text in texts]
    sentences = Engine(open_model(model), tokenizer="codes").sentences
    assert [sentences.text(sentences.target(line)) for line in lines] == lines
    assert [result.score for result in results] == pytest.approx(scores, abs=1e-4)


def test_a_transform_is_named_and_not_applied_to_split_text():
    keywords = {"mode": "aggressive", "joiner_annotate": True}
    model = with_transform(["a,b"], transforms=["onmt_tokenize"], src_onmttok_kwargs=keywords)
    _, scores = real_results(model, ["a,b"], {})
    translator = vb.Translator(model)
    assert "'onmt_tokenize'" in {n.code: n.message for n in translator.notes}["text-transforms"]
    [[best]] = translator.translate(["a,b"])
    assert [best.score] == pytest.approx(scores, abs=1e-4)
