"""What users stored with release 0.1.0 keeps loading whole."""

import pickle

import pytest
import safetensors.numpy

import vocabbridge as vb
from fixtures.vocabbridge_questions import ask
from tests.released import FOLDER, PICKLES, asked_in_a_process, of_stand_in, recorded_answers

OURS = sorted(set(PICKLES) - {*of_stand_in("torchtext"), *of_stand_in("gluonnlp")})
HOLDERS = [name for name, entry in PICKLES.items() if entry["fingerprints"]]
WORDS = PICKLES["vocab.pkl"]


def unpickled(name):
    return pickle.loads((FOLDER / name).read_bytes())


# The arrays are of numpy 1, whose module names numpy 2 still reads.
@pytest.mark.filterwarnings("ignore:numpy.core:DeprecationWarning")
@pytest.mark.parametrize("name", OURS)
def test_pickle_loads_our_classes(name):
    assert ask(unpickled(name)) == PICKLES[name]["says"]


def test_pickle_loads_the_stand_ins_for_gluonnlp():
    names = [name for name in of_stand_in("gluonnlp") if "sentencepiece" not in name]
    assert asked_in_a_process(names) == recorded_answers(names)


@pytest.mark.parametrize("name", HOLDERS)
def test_load_gives_the_pinned_ids_without_guessing(name):
    bundle = vb.load_all(FOLDER / name)
    assert {key: v.fingerprint for key, v in bundle.items()} == PICKLES[name]["fingerprints"]
    assert bundle.format != "home-made"


@pytest.mark.parametrize("name", ["vocab.pkl", "vocab_empty_counts.pkl"])
def test_load_keeps_all_of_a_vocab(name):
    assert ask(vb.load(FOLDER / name)) == PICKLES[name]["says"]


def test_load_all_keeps_all_of_a_bundle():
    vocabs, sharing, _, _, settings = ask(vb.load_all(FOLDER / "bundle.pkl"))
    recorded = PICKLES["bundle.pkl"]["says"]
    assert [vocabs, sharing, settings] == [recorded[0], recorded[1], recorded[4]]


def test_load_gives_the_target_vocabulary_of_a_copy_batch():
    assert ask(vb.load(FOLDER / "copy_batch.pkl")) == WORDS["says"]


def test_load_keeps_what_a_stand_in_holds_beside_its_ids():
    classic = vb.load(FOLDER / "torchtext_classic_vocab.pkl")
    assert classic.counts == {"the": 3, "cat": 2, "sat": 1}
    for vocab in (classic, vb.load(FOLDER / "gluonnlp_vocab.pkl")):
        assert vocab.vectors[vocab["sat"]].tolist() == [5, -6]
    field = vb.load(FOLDER / "torchtext_field.pkl")
    assert field.specials == {"unk": "<unk>", "pad": "<pad>", "bos": "<s>", "eos": "</s>"}
    assert field.settings == {"lower": True, "tokenizer": "whitespace", "fix_length": 6}


def test_a_weights_only_checkpoint_keeps_its_vocabulary_and_weights(tmp_path):
    assert ask(vb.load(FOLDER / "weights_only.pt")) == WORDS["says"]
    vb.migrate(FOLDER / "weights_only.pt", tmp_path / "again", to="safetensors")
    assert weights_in(tmp_path / "again") == weights_in(FOLDER / "model.safetensors")


def test_a_safetensors_checkpoint_keeps_its_vocabulary_and_weights():
    path = FOLDER / "model.safetensors"
    # That release left a vocabulary's vectors out of such a file.
    *before, _vectors, settings, fingerprint = WORDS["says"]
    assert ask(vb.load(path)) == [*before, None, settings, fingerprint]
    assert weights_in(path) == {
        "bias": [1, 1],
        "embedding.weight": [[2 * row, 2 * row + 1] for row in range(8)],
    }


def weights_in(path):
    return {name: array.tolist() for name, array in safetensors.numpy.load_file(path).items()}
