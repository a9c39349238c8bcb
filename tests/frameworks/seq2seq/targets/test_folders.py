"""`check` and `inspect` open each kind of folder that `migrate` writes."""

import json
from pathlib import Path

import pytest

import vocabbridge as vb
from tests.seq2seq.opennmt.toys import Toy

ENVIRONMENTS = ["onmt351"]

PLAIN, SHARED = Toy("2.3.0", "transformer"), Toy("1.2.0", "transformer_deep")
FEATURES = Toy("3.5.1", "transformer_features")
CASES = {
    "eole": [PLAIN, SHARED, Toy("0.4.1", "rnn")],
    "ctranslate2": [PLAIN, SHARED, FEATURES],
    "onnx": [PLAIN, SHARED, FEATURES, Toy("0.4.1", "copy"), Toy("1.2.0", "features")],
}


@pytest.mark.parametrize(
    ("toy", "target"),
    [(toy, target) for target, toys in CASES.items() for toy in toys],
    ids=str,
)
def test_it_fits_its_own_vocabularies_and_none_that_is_a_token_short(toy, target, cli):
    source = toy.copied_to(Path())
    vb.migrate(source, "folder", to=target)
    sizes = {len(vocab) for vocab in vb.load_all(source).values()}
    notes = vb.check("folder")
    assert not [note for note in notes if note.level == "warning" or note.code == "no-tensor"]
    for given in (source, vb.load(source, "src"), vb.load(source, "tgt")):
        assert {note.level for note in vb.check("folder", given)} == {"info"}
    report = json.loads(cli("inspect", "folder", "--json").stdout)
    assert report["checkpoint"]["made_for"] == target
    assert {vocab["size"] for vocab in report["vocabs"].values()} == sizes
    assert {note.vocab for note in notes if note.code == "size-fits"} == set(report["vocabs"])
    for name, vocab in vb.load_all("folder").items():
        notes = vb.check("folder", vb.Vocab(vocab.tokens[:-1]), name=name)
        assert "size-mismatch" in [note.code for note in notes]
