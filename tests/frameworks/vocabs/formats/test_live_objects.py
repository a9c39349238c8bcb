"""Every live format, before its real framework: it gives our ids, or `to_object` refused."""

import warnings
from collections import Counter

import pytest
from hypothesis import given, note, settings

import vocabbridge as vb
from tests.answers import assert_as_recorded, recorded
from tests.frameworks.vocabs.formats import judges
from tests.frameworks.vocabs.formats.judges import assert_gives_our_ids
from tests.frameworks.vocabs.formats.vocabularies import bundles
from tests.locations import ENVIRONMENT

ENVIRONMENTS = ["torchtext023", "torchtext031", "torchtext040", "torchtext060", "torchtext0112",
                "torchtext0120", "torchtext0180", "gluonnlp", "onmt120", "onmt230",
                "onmt351"]  # fmt: skip


@pytest.mark.parametrize("judge", judges.LIVE, ids=lambda judge: judge.format)
def test_generated_vocabularies_go_there_and_back(judge):
    made = Counter()

    @settings(max_examples=judge.examples)
    @given(bundles(judge.format))
    def check(vocabs):
        for vocab in vocabs.values():
            note(vocab.__getstate__())
        with warnings.catch_warnings(record=True) as noted:
            warnings.simplefilter("always")
            try:
                live = vb.to_object(vocabs, judge.format)
            except vb.VocabError:
                return
            back = vb.Bundle.from_object(live)
        made["objects"] += 1
        for name, answer in judge.answers(live).items():
            assert_gives_our_ids(answer, vocabs[name], noted)
            assert_gives_our_ids(answer, back[name], noted)
            assert answer["vectors"] is None or answer["vectors"] == back[name].vectors.tolist()

    check()
    assert made["objects"] >= judge.examples / 6, "to_object must not pass by refusing"


# A framework, or a version of one, that this environment lacks.
UNAVAILABLE = {
    "torchtext023": ["torchtext", "pyonmttok"],
    "torchtext031": ["torchtext", "mxnet"],
    "torchtext040": ["torchtext"],
    "torchtext060": ["torchtext", "opennmt-fields"],
    "torchtext0112": ["mxnet"],
    "torchtext0120": ["torchtext-classic", "torchtext-legacy", "torchtext-field", "opennmt-list"],
    "torchtext0180": ["torchtext-classic", "torchtext-legacy", "torchtext-field"],
    "gluonnlp": ["torchtext"],
    "onmt120": ["torchtext"],
    "onmt230": ["torchtext"],
    "onmt351": ["opennmt-fields"],
}[ENVIRONMENT]


@pytest.mark.parametrize("format", UNAVAILABLE)
def test_a_missing_or_wrong_version_is_an_error_with_the_install_command(format):
    specials = {"unk": "<unk>", "pad": "<blank>", "bos": "<s>", "eos": "</s>"}
    vocab = vb.Vocab(specials.values(), unk_id=0, specials=specials)
    with pytest.raises(vb.VocabError, match="pip install"):
        vb.to_object({"src": vocab, "tgt": vocab} if "opennmt" in format else vocab, format)


@pytest.mark.env("onmt120", "onmt230")
def test_reads_live_lists_and_dicts_of_fields():
    folders = ["opennmt-0.4.1", "opennmt-0.7.[01]", "opennmt-0.9.2", "opennmt-1.2.0"]
    for folder in [*folders, "opennmt-2.3.0"] if ENVIRONMENT == "onmt230" else folders:
        for path, entry in recorded(folder).items():
            if path.name.endswith(".vocab.pt"):
                assert_as_recorded(vb.Bundle.from_object(judges.load_opennmt(path)), entry)


@pytest.mark.env("onmt351")
def test_reads_the_live_vocabularies_of_opennmt_3():
    for path, entry in recorded("opennmt-3.5.1").items():
        if path.suffix == ".pt":
            live = judges.load_opennmt_3(path)
            assert_as_recorded(vb.Bundle.from_object(live), entry)
            live["src"].default_id = 2
            assert vb.from_object(live["src"]).unk_id == 2
