"""How the stand-in tells which torchtext a program was written for."""

import io
import pickle
from collections import Counter
from unittest import mock

import pytest
import torch

import vocabbridge as vb
from tests.frameworks.compat.torchtext.forking import in_own_process
from tests.locations import FIXTURES

ENVIRONMENTS = ["torch"]

CLASSIC_FILE = FIXTURES / "torchtext-0.6.0" / "vocab.pt"
MODERN_FILE = FIXTURES / "torchtext-0.12.0" / "compiled.pt"
CLASSIC_TOKENS = ["<unk>", "<pad>", "b", "a"]
MODERN_TOKENS = ["b", "a"]


def installed(release=None):
    vb.compat.install(torchtext=release)
    import torchtext

    return torchtext


def built(torchtext, *args, **kwargs):
    vocab = torchtext.vocab.build_vocab_from_iterator(["abb"], *args, **kwargs)
    return vocab.get_itos() if isinstance(vocab, torch.nn.Module) else vocab.itos


def use_legacy(torchtext):
    torchtext.legacy.data.Field().build_vocab(["a"])


def use_both(torchtext):
    torch.load(CLASSIC_FILE)
    torch.load(MODERN_FILE)


def use_nothing(torchtext):
    assert torchtext.data.Field


@pytest.mark.parametrize("history", [use_nothing, use_legacy, use_both])
@in_own_process
def test_asks_for_the_release_where_nothing_tells(history, tmp_path):
    torchtext = installed()
    history(torchtext)
    for arguments in [(), (2,)]:
        with pytest.raises(vb.VocabError, match="--torchtext"):
            built(torchtext, *arguments)


@in_own_process
def test_the_arguments_tell(tmp_path):
    torchtext = installed()
    assert built(torchtext, num_lines=1) == CLASSIC_TOKENS
    assert built(torchtext, min_freq=1) == built(torchtext, 1, None) == MODERN_TOKENS


@pytest.mark.parametrize(
    ("file", "tokens"), [(CLASSIC_FILE, CLASSIC_TOKENS), (MODERN_FILE, MODERN_TOKENS)]
)
@in_own_process
def test_a_loaded_vocabulary_tells(file, tokens, tmp_path):
    torchtext = installed()
    assert isinstance(torch.load(file), torchtext.vocab.Vocab)
    assert built(torchtext) == tokens


@pytest.mark.parametrize(("release", "tokens"), [("0.9", CLASSIC_TOKENS), ("0.10", MODERN_TOKENS)])
@in_own_process
def test_a_named_release_settles_it(release, tokens, tmp_path):
    torchtext = installed(release)
    use_both(torchtext)
    vb.compat.install()
    assert built(torchtext) == tokens
    assert torchtext.__version__ == f"{release}.0"


@in_own_process
def test_a_modern_program_loads_a_classic_file_and_can_save_it_again(tmp_path):
    installed("0.12")
    vocab = torch.load(CLASSIC_FILE, weights_only=False)
    assert pickle.loads(pickle.dumps(vocab)).stoi["cat"] == 3


@in_own_process
def test_a_file_of_the_one_release_that_gave_the_modern_class_the_classic_name(tmp_path):
    installed()
    saved = pickle.dumps(torch.load(MODERN_FILE), 2)
    flat = saved.replace(b"ctorchtext.vocab.vocab\n", b"ctorchtext.vocab\n")
    assert flat != saved
    assert pickle.loads(flat).get_itos() == pickle.loads(saved).get_itos()


@in_own_process
def test_a_plain_dict_is_refused_with_the_question(tmp_path):
    with pytest.raises(KeyError) as caught:
        installed().vocab.Vocab({"a": 0})
    assert "--torchtext" in str(caught.value.__cause__)
    assert installed("0.12").vocab.Vocab({"a": 7})["a"] == 7


@in_own_process
def test_a_subclass_that_gets_its_table_later(tmp_path):
    torchtext = installed()

    class Late(torchtext.vocab.Vocab):
        def __init__(self, words):
            super().__init__(None)
            self.vocab = torchtext.vocab.vocab(Counter(words)).vocab

    assert Late("xy")(["y"]) == [1]


@pytest.mark.parametrize("method", ["lookup_indices", "get_itos", "added"])
@in_own_process
def test_a_patch_reaches_both_eras_and_can_be_undone(method, tmp_path):
    torchtext = installed()
    both = [torchtext.vocab.Vocab(Counter("a")), torchtext.vocab.vocab({"a": 1})]
    with mock.patch.object(torchtext.vocab.Vocab, method, lambda self: "patched", create=True):
        assert [getattr(vocab, method)() for vocab in both] == ["patched", "patched"]
    assert [vocab.lookup_indices(["a"]) for vocab in both] == [[2], [0]]
    assert both[1].get_itos() == ["a"]
    assert not hasattr(both[1], "added")


@in_own_process
def test_a_direct_import_needs_no_installer(tmp_path):
    from vocabbridge.compat.torchtext.legacy.data import Field

    field = Field()
    field.build_vocab(["abb"])
    saved = io.BytesIO()
    torch.save(field, saved)
    assert b"torchtext.legacy.data.field" in saved.getvalue()
    assert b"vocabbridge" not in saved.getvalue()
    assert torch.load(io.BytesIO(saved.getvalue())).vocab.itos == CLASSIC_TOKENS
