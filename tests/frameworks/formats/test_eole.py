"""eole turns an example into ids with the `vocab.json` that we write."""

from eole.constants import CorpusTask
from eole.inputters.text_utils import Numericalizer

import vocabbridge as vb
from tests.frameworks.formats.judges import load_eole
from tests.locations import FIXTURES

ENVIRONMENTS = ["eole"]


def test_numericalizes_with_a_vocabulary_from_2018(tmp_path):
    old = vb.load_all(FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt")
    vb.save(old, tmp_path / "vocab.json", format="eole")
    source, target = ["w3", "日本", "unseen"], ["W3", "unseen", "."]
    example = {"src": {"src": source}, "tgt": {"tgt": target}}
    ids = Numericalizer(load_eole(tmp_path / "vocab.json"), task=CorpusTask.TRAIN)(example)
    assert ids["src"]["src_ids"] == old["src"].encode(source)
    assert ids["tgt"]["tgt_ids"] == old["tgt"].encode(["<s>", *target, "</s>"])
