import pytest

from vocabbridge.checkpoints.migration.table import programs
from vocabbridge.seq2seq.verify import process


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def in_this_process(monkeypatch):
    """The real program still runs, and torch is imported once and not for each model."""
    monkeypatch.setattr(
        process,
        "answers_from_process",
        lambda target, job, tick: list(process.answers(programs()[target], job)),
    )
