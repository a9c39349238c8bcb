"""Migrated OpenNMT-py transformers in real transformers, from raw lines."""

from pathlib import Path

import pytest
import torch
import transformers

import vocabbridge as vb
from tests.frameworks.checkpoints.gluon import transformers_judging as judging
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.test_to_transformers import ACCEPTED, ACCEPTED_SCORED
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.containers.pickles.views import entries

ENVIRONMENTS = ["transformers"]


def migrated(source, **options):
    vb.migrate(source, "result", to="transformers", **options)
    tokenizers = map(transformers.AutoTokenizer.from_pretrained, ["result", "result/target"])
    return judging.loaded(), *tokenizers


@pytest.mark.parametrize("toy", ACCEPTED, ids=str)
def test_says_what_the_version_that_trained_it_said(toy):
    model, source, target = migrated(toy.copied_to(Path()))
    inputs = source(toy.source_lines(), padding=True, return_tensors="pt")
    for beam, search in [(5, {}), (1, {"num_beams": 1})]:
        ids = model.generate(**inputs, max_new_tokens=20, **search)
        assert target.batch_decode(ids, skip_special_tokens=True) == toy.translations(beam)


@pytest.mark.parametrize("name", ACCEPTED_SCORED)
def test_gives_the_releases_own_log_probabilities(name):
    scored = SCORED[name]
    model, source, target = migrated(scored.path)
    labels = target(scored.target, return_tensors="pt")["input_ids"]
    logits = model(**source(scored.source, return_tensors="pt"), labels=labels).logits
    found = logits.log_softmax(-1).gather(-1, labels[..., None]).flatten()
    assert found.tolist() == pytest.approx(scored.log_probs, abs=1e-4)


def test_the_rows_that_fill_up_the_target_are_never_generated():
    parts = editing.parts_of(Toy("0.4.1", "transformer").copied_to(Path()))
    for number in range(30):
        editing.list_again(parts, "src", f"extra{number}", 2)
    model, source, target = migrated(editing.saved(parts, Path("edited.pt")))
    assert model.config.vocab_size == len(source) > len(target)
    inputs = source(["w1 w2 w3"] * 20, return_tensors="pt")
    ids = model.generate(**inputs, num_beams=1, do_sample=True, temperature=100.0, top_k=0)
    assert 10 < ids.max() < len(target)


def test_subwords_are_split_and_joined():
    def piece(token):
        """A toy's word as a letter, which for an odd number goes on into the next."""
        number = token[1:]
        if token == "日本" or token.startswith("averyunlikely"):  # No codes would give these.
            return chr(0x4E00 + sum(token.encode()) % 4096)
        return chr(97 + int(number)) + "@@" * (int(number) % 2) if number.isdigit() else token

    def raw(line):
        return " ".join(map(piece, line.split())).replace("@@ ", "")

    toy = Toy("3.5.1", "transformer")
    parts = editing.parts_of(toy.copied_to(Path()))
    lists = entries(parts["vocab"])
    parts["vocab"] = {**lists, **{side: list(map(piece, lists[side])) for side in ("src", "tgt")}}
    parts["opt"]["transforms"] = ["bpe"]
    edited = editing.saved(parts, Path("edited.pt"))
    with pytest.raises(vb.VocabError, match=r"BPE codes.*--tokenizer"):
        vb.migrate(edited, "bare", to="transformers")
    Path("codes").write_text("#version: 0.2\nz z\n")
    model, source, target = migrated(edited, tokenizer="codes", accept=["tokenizer-differs"])
    pairs = zip(map(raw, toy.source_lines()), map(raw, toy.translations(5)))
    # The toy's few real words would be split too, and no line can end within a word.
    whole = [(line, said) for line, said in pairs if line.isascii() and "@@" not in line + said]
    lines, expected = zip(*whole)
    ids = model.generate(**source(lines, padding=True, return_tensors="pt"), max_new_tokens=20)
    assert len(lines) > 5
    assert target.batch_decode(ids, skip_special_tokens=True) == list(expected)


def test_an_unknown_word_stays_in_a_translation():
    _, _, target = migrated(ACCEPTED[0].copied_to(Path()))
    ids = target("W1 unheard W2")["input_ids"]
    assert target.decode(ids, skip_special_tokens=True) == "W1 <unk> W2"


@pytest.mark.parametrize("toy", [ACCEPTED[0], Toy("2.3.0", "transformer")], ids=str)
def test_the_readme_and_a_training_step(toy):
    model, source, target = migrated(toy.copied_to(Path()))
    assert isinstance(judging.run_readme()["model"], transformers.PegasusForConditionalGeneration)
    inputs = source(toy.source_lines(), padding=True, return_tensors="pt")
    labels = target(toy.translations(5)[::-1], padding=True, return_tensors="pt")
    judging.assert_trains(
        model, inputs, torch.where(labels["attention_mask"] == 1, labels["input_ids"], -100)
    )
