"""fairseq's models in real transformers, and which folders transformers 4 may load."""

from pathlib import Path

import pytest
import transformers

import vocabbridge as vb
from tests.seq2seq.fairseq_toys import FAIRSEQ_TOYS, WITH_ARGS, with_options
from tests.seq2seq.opennmt.toys import Toy

ENVIRONMENTS = ["transformers", "transformers4"]

IS_4 = transformers.__version__.startswith("4.")


def loaded(notes):
    """The model and its two tokenizers, or None if this transformers rightly refuses it."""
    tokenizers = [*map(transformers.AutoTokenizer.from_pretrained, ["result", "result/target"])]
    if IS_4 and "needs-transformers-5" in [note.code for note in notes]:
        for loader in ("AutoModelForSeq2SeqLM", "PegasusForConditionalGeneration"):
            with pytest.raises((ValueError, KeyError), match="needs-transformers-5"):
                getattr(transformers, loader).from_pretrained("result")
        return None
    model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        "result", output_loading_info=True
    )
    assert not report["missing_keys"]
    assert not report["unexpected_keys"]
    return model, *tokenizers


@pytest.mark.parametrize("toy", FAIRSEQ_TOYS, ids=str)
def test_gives_fairseqs_log_probabilities_and_greedy_lines(toy):
    vocab = toy.path.with_name("dict.xx.txt")
    parts = loaded(vb.migrate(toy.path, "result", to="transformers", vocab=vocab))
    assert (parts is None) == (IS_4 and toy.name in ("pre", "post_learned"))
    if parts is None:
        return
    model, source, target = parts
    for line, translation, log_probs in toy.answers["scored"]:
        labels = target(translation, return_tensors="pt")["input_ids"]
        logits = model(**source(line, return_tensors="pt"), labels=labels).logits
        found = logits.log_softmax(-1).gather(-1, labels[..., None]).flatten()
        assert found.tolist() == pytest.approx(log_probs, abs=1e-4)
    inputs = source(toy.answers["sources"], padding=True, return_tensors="pt")
    ids = model.generate(**inputs, num_beams=1)
    assert target.batch_decode(ids, skip_special_tokens=True) == toy.best_lines("greedy")


@pytest.mark.parametrize(
    ("toy", "has_one_table"),
    [(Toy("0.4.1", "transformer"), False), (Toy("1.2.0", "transformer_deep"), True)],
    ids=str,
)
def test_an_opennmt_folder_is_right_or_fails_to_load(toy, has_one_table):
    parts = loaded(vb.migrate(toy.copied_to(Path()), "result", to="transformers"))
    assert (parts is None) == (IS_4 and not has_one_table)
    if parts is not None:
        model, source, target = parts
        inputs = source(toy.source_lines(), padding=True, return_tensors="pt")
        ids = model.generate(**inputs, max_new_tokens=20)
        assert target.batch_decode(ids, skip_special_tokens=True) == toy.translations(5)


def test_verify_runs_a_fairseq_model_there():
    model = WITH_ARGS.edited(with_options(decoder_attention_heads=4, activation_fn="gelu_fast"))
    vb.migrate(model, "result", to="transformers")
    sources = WITH_ARGS.answers["sources"][:4]
    result = vb.verify(model, "result", sources=sources, max_length=12, threads=1)
    assert result.ok, result.findings
