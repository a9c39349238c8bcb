"""eole turns an example into ids with the `vocab.json` that we write."""

from eole.constants import CorpusTask
from eole.inputters.text_utils import Numericalizer

import vocabbridge as vb
from tests.frameworks.vocabs.formats.judges import load_eole
from tests.locations import FIXTURES

ENVIRONMENTS = ["eole"]


def test_numericalizes_with_a_vocabulary_from_2018(tmp_path):
    old = vb.load_all(FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt")
    notes = vb.save(old, tmp_path / "vocab.json", format="eole")
    source, target = ["w3", "日本", "unseen"], ["W3", "unseen", "."]
    example = {"src": {"src": source}, "tgt": {"tgt": target}}
    ids = Numericalizer(load_eole(tmp_path / "vocab.json"), task=CorpusTask.TRAIN)(example)
    assert ids["src"]["src_ids"] == old["src"].encode(source)
    # eole looks for the end token in src, which in 2018 had none.
    assert ids["tgt"]["tgt_ids"] == old["tgt"].encode(["<s>", *target])
    assert "end-id-from-source" in [note.code for note in notes]


def test_ends_a_target_when_both_sides_have_the_end_token(tmp_path):
    vocab = vb.load(FIXTURES / "opennmt-0.4.1" / "rnn.vocab.pt", "tgt")
    notes = vb.save(vocab, tmp_path / "vocab.json", format="eole")
    example = {"src": {"src": ["W3"]}, "tgt": {"tgt": ["W3", "unseen"]}}
    ids = Numericalizer(load_eole(tmp_path / "vocab.json"), task=CorpusTask.TRAIN)(example)
    assert ids["tgt"]["tgt_ids"] == vocab.encode(["W3", "unseen"], bos=True, eos=True)
    assert "end-id-from-source" not in [note.code for note in notes]
