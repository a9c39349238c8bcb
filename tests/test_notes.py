"""Each warning and refusal fires on its input, and a refusal writes nothing."""

import pytest

import vocabbridge as vb
from tests import note_cases
from tests.interface import note_codes
from vocabbridge.core.notes import ACCEPTABLE, refuse_differences


@pytest.mark.parametrize(("code", "level", "function"), note_cases.parameters(None))
def test_an_input_draws_its_note(code, level, function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    note_cases.assert_draws(code, level, function)


def test_every_warning_and_refusal_has_a_row():
    made = {(code, level) for code, levels in note_codes.levels().items() for level in levels}
    rows = {(code, level) for code, level, _, _ in note_cases.all_cases()}
    assert sorted(pair for pair in made - rows if pair[1] != "info") == []


def test_what_can_be_accepted_is_refused_somewhere():
    assert [code for code in ACCEPTABLE if "error" not in note_codes.levels().get(code, ())] == []


def test_the_gate_names_every_error_and_passes_only_those_accepted():
    notes = [vb.Note("own-head", "A.", "error"), vb.Note("vector-count", "B.", "error")]
    with pytest.raises(vb.VocabError, match="--accept own-head --accept vector-count"):
        refuse_differences(notes)
    with pytest.raises(vb.VocabError) as refusal:
        refuse_differences(notes, "own-head")
    assert refusal.value.notes == notes[1:]
    passed = refuse_differences(notes, ["own-head", "vector-count"])
    assert [note.level for note in passed] == ["warning", "warning"]


def test_a_missing_fact_cannot_be_accepted(tmp_path):
    with pytest.raises(vb.ArgumentError, match="guessed-ids"):
        vb.save(vb.Vocab(["a"]), tmp_path / "vocab.json", accept=["guessed-ids"])
    assert not list(tmp_path.iterdir())
