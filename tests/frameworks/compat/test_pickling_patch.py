"""`patch_pickling` on each real torchtext that has the classic Vocab."""

import copy
import io
import json
import pickle
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import torch
import torchtext

import vocabbridge as vb
from fixtures.asking import ask_classic, counts
from tests.answers import assert_keeps_all, recorded
from tests.frameworks.torchtext_versions import CLASSIC, torch_load
from tests.locations import FIXTURES

ENVIRONMENTS = ["torchtext023", "torchtext031", "torchtext040", "torchtext060", "torchtext0112",
                "onmt120", "onmt230"]  # fmt: skip

Vocab = CLASSIC.vocab.Vocab
# In a folder of its own, since beside it our `torchtext` test package would hide the library.
WORKER_SCRIPT = Path(__file__).parent / "programs" / "patched_workers.py"


@pytest.fixture
def patch():
    with vb.patch_pickling():
        yield


def on_a_lambda(unknown=2):
    vocab = Vocab(counts(), specials=["<pad>", "<s>", "[UNK]"])
    vocab.stoi = defaultdict(lambda: unknown, vocab.stoi)
    vocab.stoi["dog"]
    return vocab


def through_torch(value):
    file = io.BytesIO()
    torch.save(value, file)
    return torch_load(io.BytesIO(file.getvalue()))


COPIERS = {
    "protocol 0": lambda value: pickle.loads(pickle.dumps(value, 0)),
    "protocol 4": lambda value: pickle.loads(pickle.dumps(value, 4)),
    "torch": through_torch,
    "deepcopy": copy.deepcopy,
}


@pytest.mark.parametrize("unknown", [0, 2, 99])
@pytest.mark.parametrize("copier", COPIERS)
def test_keeps_the_unknown_id_and_drops_looked_up_words(patch, copier, unknown):
    vocab = on_a_lambda(unknown)
    before = dict(vocab.stoi)
    loaded = COPIERS[copier](vocab)
    assert type(loaded) is Vocab
    assert ask_classic(loaded) == ask_classic(vocab)
    assert loaded.stoi.keys() == set(vocab.itos)
    assert loaded.stoi["bird"] == unknown
    assert vocab.stoi == before


@pytest.mark.parametrize("copier", COPIERS)
def test_an_unknown_word_that_raised_still_raises(patch, copier):
    vocab = Vocab(counts(), specials=["<unk>"])
    vocab.stoi = dict(vocab.stoi)
    with pytest.raises(KeyError):
        COPIERS[copier](vocab).stoi["dog"]


def test_keeps_synonyms_duplicates_and_other_attributes(patch):
    vocab = Vocab(counts(), specials=["<unk>", "<s>", "<unk>"])
    vocab.stoi["kitten"] = vocab.stoi["cat"]
    vocab.vectors, vocab.language = torch.ones(len(vocab), 2), "en"
    loaded = through_torch(vocab)
    assert ask_classic(loaded) == ask_classic(vocab)
    assert (loaded.stoi, loaded.language) == (vocab.stoi, "en")


def test_keeps_the_unknown_token_of_a_table_that_replaced_stoi(patch):
    table = {"[PAD]": 0, "piece": 50, "[UNK]": 100, "##s": 101}
    vocab = Vocab(counts(), specials=[])
    vocab.stoi = defaultdict(lambda: 100, table)
    vocab.stoi["dog"]
    assert copy.deepcopy(vocab).stoi == table


def test_a_subclass_keeps_its_class_and_its_own_methods(patch):
    class Inheriting(Vocab):
        pass

    class Overriding(Vocab):
        def __setstate__(self, state):
            vars(self).update(state, marked=True)

    inheriting = Inheriting(counts())
    inheriting.stoi = defaultdict(lambda: 3, inheriting.stoi)
    copied = copy.deepcopy(inheriting)
    assert (type(copied), copied.stoi["dog"]) == (Inheriting, 3)
    assert copy.deepcopy(Overriding(counts())).marked


@pytest.mark.parametrize("folder", ["torchtext-0.3.1", "torchtext-0.6.0"])
def test_loads_the_files_of_other_versions(patch, folder):
    entries = recorded(folder)
    for name in ("vocab.pt", "vectors.pt", "polluted.pt", "no_unk_token.pt", "protocol0.pkl"):
        path = FIXTURES / folder / name
        loaded = torch_load(path) if path.suffix == ".pt" else pickle.loads(path.read_bytes())
        assert type(loaded) is Vocab
        assert ask_classic(loaded) == entries[path]["vocabs"]["vocab"]
        assert loaded.stoi.keys() == set(loaded.itos)


def test_loads_an_old_opennmt_vocabulary_without_opennmt(patch):
    path = FIXTURES / "opennmt-0.4.1" / "copy.vocab.pt"
    loaded = {name: ask_classic(vocab) for name, vocab in torch_load(path)}
    assert loaded == recorded("opennmt-0.4.1")[path]["vocabs"]


@pytest.mark.env("torchtext023", "torchtext040", "torchtext060", "torchtext0112")
def test_what_it_saves_loads_without_vocabbridge_and_without_torchtext(patch, tmp_path):
    vocab, path = on_a_lambda(), tmp_path / "vocab.pkl"
    path.write_bytes(pickle.dumps(vocab))
    code = (
        "import pickle, sys; sys.modules['vocabbridge'] = None;"
        "print(pickle.load(open(sys.argv[1], 'rb')).stoi['bird'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "2\n"
    assert_keeps_all(vb.load(path), ask_classic(vocab))


def namespaces():
    return [dict(vars(owner)) for owner in (Vocab, torchtext.vocab, torchtext.vocab.Vocab)]


def test_each_with_statement_restores_exactly_what_was_there():
    unpatched = namespaces()
    with vb.patch_pickling():
        patched = namespaces()
        with pytest.raises(RuntimeError), vb.patch_pickling():
            raise RuntimeError
        assert namespaces() == patched != unpatched
    assert namespaces() == unpatched


@pytest.mark.env("torchtext0112")
def test_the_compiled_vocab_still_loads_and_scripts(patch):
    loaded = torch_load(FIXTURES / "torchtext-0.11.2" / "compiled.pt")
    assert type(loaded) is torchtext.vocab.Vocab
    assert torch.jit.script(loaded)(["the", "dog"]) == [2, 1]


def run_workers(*steps):
    return json.loads(subprocess.check_output([sys.executable, WORKER_SCRIPT, *steps]))


@pytest.mark.env("torchtext031", "torchtext0112")
def test_spawned_workers_get_the_unknown_id():
    assert run_workers("patch") == {"here": 2, "worker": 2, "returned": 2}


@pytest.mark.env("onmt230")
@pytest.mark.parametrize("steps", [("opennmt", "patch"), ("patch", "opennmt")], ids="-".join)
def test_wins_before_or_after_opennmt(steps):
    assert run_workers(*steps) == {"here": 2, "worker": 2, "returned": 2}


@pytest.mark.env("onmt120", "onmt230")
def test_opennmt_gets_its_own_patch_back():
    with vb.patch_pickling():
        import onmt.inputters.inputter  # noqa: F401

        assert copy.deepcopy(on_a_lambda()).stoi["bird"] == 2
    assert copy.deepcopy(on_a_lambda()).stoi["bird"] == 0
