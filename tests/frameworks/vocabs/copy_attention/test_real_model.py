"""A copy model that OpenNMT-py 2.3.0 trained, translating with our parts in place of its own."""

import io

import pytest
import torch
from onmt import opts
from onmt.inputters import dataset_base
from onmt.translate import translator as translator_module
from onmt.utils.parse import ArgumentParser

import vocabbridge as vb
from tests.locations import FIXTURES

ENVIRONMENTS = ["onmt230"]

FOLDER = FIXTURES / "opennmt-2.3.0" / "copy-attention"
SOURCES = (FOLDER / "test.src").read_text(encoding="utf-8").splitlines()
RECORDED = (FOLDER / "beam5.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def translator():
    parser = ArgumentParser()
    opts.translate_opts(parser)
    files = ["-model", str(FOLDER / "model.pt"), "-src", str(FOLDER / "test.src")]
    options = parser.parse_args([*files, "-beam_size", "5", "-n_best", "5", "-max_length", "20"])
    return translator_module.build_translator(options, report_score=False, out_file=io.StringIO())


def translate(translator):
    scores, texts = translator.translate(SOURCES, batch_size=16)
    return [[float(score) for score in best] for best in scores], texts


def put_ours_in(monkeypatch, translator, track_sentences=True):
    """Replace the vocabularies, the batch's map and the collapse. Returns each step's sentences."""
    target = vb.Vocab(translator.fields["tgt"].base_field.vocab.itos, unk_id=0)
    translate_batch = translator.translate_batch
    steps = []

    def dynamic_dict(example, src_field, tgt_field):
        vocab = vb.CopyVocab(src_field.tokenize(example["src"]["src"]))
        return {**example, "src_ex_vocab": vocab, "src_map": torch.tensor(vocab.src_map)}

    def with_copy_batch(batch, *arguments):
        batch.copies = vb.CopyBatch(batch.src_ex_vocab, target)
        batch.src_map = batch.copies.src_map(like=batch.src_map)
        return translate_batch(batch, *arguments)

    def collapse(scores, batch, tgt_vocab, src_vocabs, batch_dim, batch_offset):
        steps.append(batch_offset.tolist())
        sentences = batch_offset if track_sentences else range(len(batch_offset))
        return batch.copies.collapse(scores, sentences, batch_dim=batch_dim, in_place=True)

    monkeypatch.setattr(dataset_base, "_dynamic_dict", dynamic_dict)
    monkeypatch.setattr(translator, "translate_batch", with_copy_batch)
    monkeypatch.setattr(translator_module, "collapse_copy_scores", collapse)
    return steps


def test_the_same_five_best_translations_and_scores(translator, monkeypatch):
    expected = translate(translator)
    steps = put_ours_in(monkeypatch, translator)
    scores, texts = translate(translator)
    assert (scores, texts) == expected
    assert [best[0] for best in texts] == RECORDED
    assert sum("rare" in best[0] for best in texts) > len(SOURCES) / 2
    with_gaps = {tuple(alive) for alive in steps if alive != list(range(len(alive)))}
    assert len(with_gaps) > 5


def test_a_collapse_that_loses_track_of_sentences_would_show(translator, monkeypatch):
    _, expected = translate(translator)
    put_ours_in(monkeypatch, translator, track_sentences=False)
    _, texts = translate(translator)
    assert texts != expected
