import pytest

from vocabbridge.seq2seq.verify.programs import process


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def in_this_process(monkeypatch):
    """The real program still runs, and torch is imported once and not for each model."""
    monkeypatch.setattr(
        process,
        "answers_from_process",
        lambda program, job, tick: list(process.answers(program.module, job)),
    )
