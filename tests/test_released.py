"""What users stored with a release keeps loading whole."""

import json

import pytest
import safetensors.numpy

import vocabbridge as vb
from fixtures.vocabbridge_questions import ask
from tests import released
from tests.locations import FIXTURES
from tests.released import OUR_PICKLES, PICKLES, RELEASES, VOCABS, pickle_of, runnable, vocab_of

# The arrays of 0.1.0 are of numpy 1, whose module names numpy 2 still reads.
pytestmark = pytest.mark.filterwarnings(
    "ignore:numpy.core:DeprecationWarning", "ignore::vocabbridge.VocabWarning"
)

HOLDERS = [stored for stored in PICKLES if stored.answers["fingerprints"]]
LONE_VOCABS = [stored for stored in HOLDERS if stored.name.startswith("vocab")]
FIRST, WORDS = released.folder_of("0.1.0"), pickle_of("0.1.0", "vocab.pkl")


def test_every_release_is_listed():
    assert set(FIXTURES.glob("vocabbridge-[0-9]*")) == set(map(released.folder_of, RELEASES))


def test_some_environment_has_what_each_thing_needs():
    things = [*PICKLES, *VOCABS, *released.ONNX_FOLDERS]
    tried = {str(s) for name in [None, *released.PACKAGES] for s in runnable(things, name)}
    assert tried == set(map(str, things))


@pytest.mark.parametrize("stored", OUR_PICKLES, ids=str)
def test_pickle_loads_our_classes(stored):
    assert ask(stored.unpickled()) == stored.answers["says"]


@pytest.mark.parametrize(
    "name", ["Vocab", "Bundle", "Note", "Diff", "Coverage", "CopyVocab", "CopyBatch"]
)
def test_a_pickle_is_of_the_public_class(name):
    file = name.replace("Copy", "copy_").lower() + ".pkl"
    kinds = {type(stored.unpickled()) for stored in OUR_PICKLES if stored.name == file}
    assert kinds == {getattr(vb, name)}


def test_a_pickled_error_is_of_the_public_class():
    for name, error in pickle_of("0.2.0", "errors.pkl").unpickled().items():
        assert isinstance(error, getattr(vb, name))


def test_pickle_loads_the_stand_ins_that_need_no_package():
    released.assert_stand_ins_answer(runnable(released.STAND_INS))


@pytest.mark.parametrize("stored", HOLDERS, ids=str)
def test_load_gives_the_pinned_ids_without_guessing(stored):
    bundle = vb.load_all(stored.path)
    assert {key: v.fingerprint for key, v in bundle.items()} == stored.answers["fingerprints"]
    assert bundle.format != "home-made"


@pytest.mark.parametrize("stored", LONE_VOCABS, ids=str)
def test_load_keeps_all_of_a_vocab(stored):
    assert ask(vb.load(stored.path)) == stored.answers["says"]


@pytest.mark.parametrize("release", RELEASES)
def test_load_all_keeps_all_of_a_bundle(release):
    stored = pickle_of(release, "bundle.pkl")
    vocabs, sharing, _, _, settings = ask(vb.load_all(stored.path))
    recorded = stored.answers["says"]
    assert [vocabs, sharing, settings] == [recorded[0], recorded[1], recorded[4]]


@pytest.mark.parametrize("release", RELEASES)
def test_load_gives_the_target_vocabulary_of_a_copy_batch(release):
    target = vb.load(pickle_of(release, "copy_batch.pkl").path)
    assert ask(target) == pickle_of(release, "vocab.pkl").answers["says"]


@pytest.mark.parametrize("stored", runnable(released.PICKLED_TOKENIZERS), ids=str)
def test_a_pickled_vocab_splits_text_as_it_did(stored):
    released.assert_splits_text(stored.unpickled(), stored)
    released.assert_splits_text(vb.load(stored.path), stored)


@pytest.mark.parametrize("stored", runnable(VOCABS), ids=str)
def test_a_saved_vocab_splits_text_as_it_did(stored):
    released.assert_splits_text(vocab_of(stored), stored)


def test_a_saved_vocab_opens_without_its_tokenizers_package():
    found = {str(s): [vocab_of(s).fingerprint, ask(vocab_of(s).vectors)] for s in VOCABS}
    assert found == {str(s): [s.answers["fingerprint"], s.answers["vectors"]] for s in VOCABS}


@pytest.mark.parametrize("name", ["steps.json", "settings.json"])
def test_a_saved_vocab_keeps_its_settings(name):
    path = released.folder_of("0.2.0") / "vocabs" / name
    written = {key: v["settings"] for key, v in json.loads(path.read_bytes())["vocabs"].items()}
    assert {key: vocab.settings for key, vocab in vb.load_all(path).items()} == written


def test_load_keeps_what_a_stand_in_holds_beside_its_ids():
    classic = vb.load(FIRST / "torchtext_classic_vocab.pkl")
    assert classic.counts == {"the": 3, "cat": 2, "sat": 1}
    for vocab in (classic, vb.load(FIRST / "gluonnlp_vocab.pkl")):
        assert vocab.vectors[vocab["sat"]].tolist() == [5, -6]
    field = vb.load(FIRST / "torchtext_field.pkl")
    assert field.specials == {"unk": "<unk>", "pad": "<pad>", "bos": "<s>", "eos": "</s>"}
    assert field.settings == {"lower": True, "tokenizer": "whitespace", "fix_length": 6}


def test_a_weights_only_checkpoint_keeps_its_vocabulary_and_weights(tmp_path):
    assert ask(vb.load(FIRST / "weights_only.pt")) == WORDS.answers["says"]
    vb.migrate(FIRST / "weights_only.pt", tmp_path / "again", to="safetensors")
    assert weights_in(tmp_path / "again") == weights_in(FIRST / "model.safetensors")


def test_a_safetensors_checkpoint_keeps_its_vocabulary_and_weights():
    path = FIRST / "model.safetensors"
    # That release left a vocabulary's vectors out of such a file.
    *before, _vectors, settings, fingerprint = WORDS.answers["says"]
    assert ask(vb.load(path)) == [*before, None, settings, fingerprint]
    assert weights_in(path) == {
        "bias": [1, 1],
        "embedding.weight": [[2 * row, 2 * row + 1] for row in range(8)],
    }


def weights_in(path):
    return {name: array.tolist() for name, array in safetensors.numpy.load_file(path).items()}
