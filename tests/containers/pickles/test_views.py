"""A state that is a pair may be an object's `__dict__` and slots, or anything else."""

import pickle

import pytest

import vocabbridge as vb
from tests.containers.pickles.plain_data import read
from vocabbridge.containers.pickles.views import attributes

# Words that are also the names of attributes that mean something.
WORDS = ["<unk>", "the", "unk", "pad", "examples", "fields"]
IDS = {word: index for index, word in enumerate(WORDS)}


class OnlySlots:
    __slots__ = ("word2idx",)

    def __init__(self):
        self.word2idx = IDS


class SlotsAndDict(OnlySlots):
    def __init__(self):
        super().__init__()
        self.unk_id = 0


class OwnState:
    def __init__(self, *state):
        self.state = state

    def __getstate__(self):
        return self.state


def test_slots_are_attributes():
    assert set(attributes(read(pickle.dumps(OnlySlots())))) == {"word2idx"}
    assert set(attributes(read(pickle.dumps(SlotsAndDict())))) == {"word2idx", "unk_id"}


@pytest.mark.parametrize(
    "state",
    [
        (IDS, WORDS),
        (IDS, dict(enumerate(WORDS))),
        (IDS, {"lower": True}),
        ({"the": 1}, {"the": 90}),
        (None, IDS),
    ],
)
def test_another_pair_is_not(state):
    assert attributes(read(pickle.dumps(OwnState(*state)))) == {}


@pytest.mark.parametrize(
    "holder", [OnlySlots(), SlotsAndDict(), OwnState(IDS, WORDS), OwnState(None, IDS)]
)
def test_the_vocabulary_is_found_with_its_unknown_id(holder, tmp_path):
    (tmp_path / "file").write_bytes(pickle.dumps(holder))
    (vocab,) = vb.load_all(tmp_path / "file").values()
    assert (list(vocab), vocab.unk_id) == (WORDS, 0)
