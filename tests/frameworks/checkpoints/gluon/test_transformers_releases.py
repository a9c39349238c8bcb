"""What each gluonnlp release computed from raw text, transformers computes from our folder."""

import json
from pathlib import Path

import pytest

from tests.frameworks.checkpoints.gluon import transformers_judging as judging
from tests.locations import FIXTURES

ENVIRONMENTS = ["transformers", "transformers4"]

RECORDS = sorted(FIXTURES.glob("gluonnlp-*/models/*.npz"))


@pytest.mark.parametrize("record", RECORDS, ids=lambda p: f"{p.parent.parent.name}-{p.stem}")
def test_gives_the_releases_outputs(record):
    (weights,) = record.parent.glob(f"{record.stem}*.params")
    is_export = record.stem == "export"
    assert judging.migrate_bert(weights, heads=None if is_export else 4) == []
    model = judging.loaded()
    if "0.9.2" in str(record) and not is_export:  # Only its graph tells 0.9 from 0.10.
        assert judging.largest_error(record, model) > 0.01
        model = judging.run_readme(with_remarks=True)["model"]
    assert judging.largest_error(record, model) < 1e-4
    config = json.loads(Path("result/config.json").read_text())
    assert config["tie_word_embeddings"] == ("0.5.0" not in str(record))


@pytest.mark.parametrize("release", ["0.9.2", "0.10.0"])
def test_the_stated_release_gives_its_outputs(release):
    record = FIXTURES / f"gluonnlp-{release}" / "models" / "bert.npz"
    stated = release.rpartition(".")[0]
    assert judging.migrate_bert(record.with_suffix(".params"), heads=4, gluonnlp=stated) == []
    assert judging.largest_error(record, judging.loaded()) < 1e-4
    assert not list(Path("result").glob("*biases*"))
