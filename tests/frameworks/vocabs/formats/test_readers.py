"""Files that the installed framework writes now are read to its answers, as the fixtures are."""

import runpy

import vocabbridge as vb
from tests.answers import assert_as_recorded, recorded
from tests.locations import ENVIRONMENT, FIXTURES

ENVIRONMENTS = ["torchtext031", "torchtext040", "torchtext060", "torchtext0112", "torchtext0120",
                "torchtext0180", "gluonnlp", "onmt120", "onmt230", "onmt351", "eole", "tokenizers0",
                "tokenizers1", "cotk", "mlbench", "fairseq"]  # fmt: skip

# Whose script each environment runs. Two versions have no fixtures, and run a neighbour's.
FOLDER = {
    "torchtext031": "torchtext-0.3.1",
    "torchtext040": "torchtext-0.6.0",
    "torchtext060": "torchtext-0.6.0",
    "torchtext0112": "torchtext-0.11.2",
    "torchtext0120": "torchtext-0.12.0",
    "torchtext0180": "torchtext-0.12.0",
    "gluonnlp": "gluonnlp-0.10.0",
    "onmt120": "opennmt-1.2.0",
    "onmt230": "opennmt-2.3.0",
    "onmt351": "opennmt-3.5.1",
    "eole": "eole-0.6.4",
    "tokenizers0": "tokenizers-0.23.3",
    "tokenizers1": "tokenizers-1.0.0",
    "cotk": "cotk-0.1.0",
    "mlbench": "mlbench-3.0.0",
    "fairseq": "fairseq-0.12.2",
}[ENVIRONMENT]


def test_fresh_files_give_the_recorded_answers(tmp_path, monkeypatch):
    (tmp_path / FOLDER).mkdir()
    monkeypatch.chdir(tmp_path / FOLDER)
    monkeypatch.syspath_prepend(FIXTURES)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    runpy.run_path(str(FIXTURES / FOLDER / "write.py"))

    fresh = recorded(FOLDER, root=tmp_path)
    assert list(fresh.values()) == list(recorded(FOLDER).values())
    for path, entry in fresh.items():
        if "refused" not in entry:
            assert_as_recorded(vb.load_all(path, format=entry.get("format")), entry)
