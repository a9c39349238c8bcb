"""torchtext's live objects are read as they are, and the ones we make work as its own do."""

import copy
from collections import defaultdict

import pytest
import torch
import torchtext

import vocabbridge as vb
from fixtures.asking import SENTENCES, ask_classic, ask_compiled, ask_field, counts, rows
from tests.answers import assert_keeps_all, recorded
from tests.frameworks.torchtext_versions import CLASSIC, HAS_COMPILED, numericalized, torch_load
from tests.locations import FIXTURES

ENVIRONMENTS = ["torchtext023", "torchtext031", "torchtext040", "torchtext060", "torchtext0112",
                "torchtext0120", "torchtext0180"]  # fmt: skip

CLASSIC_FORMAT = "torchtext-legacy" if HAS_COMPILED else "torchtext-classic"
classic = pytest.mark.env(*ENVIRONMENTS[:5])
compiled = pytest.mark.env(*ENVIRONMENTS[4:])


def own_vocab():
    vocab = CLASSIC.vocab.Vocab(counts(), specials=["<pad>", "<unk>"])
    vocab.vectors = torch.tensor(rows(len(vocab)))
    return vocab


def own_field(**options):
    field = CLASSIC.data.Field(**options)
    field.build_vocab([field.preprocess(sentence) for sentence in SENTENCES])
    return field


@classic
def test_a_vocab_is_read_live_and_from_its_file(tmp_path):
    own = own_vocab()
    own.stoi["dog"]
    torch.save(own, tmp_path / "vocab.pt")
    for vocab in (vb.from_object(own), vb.load(tmp_path / "vocab.pt")):
        assert_keeps_all(vocab, ask_classic(own))
        assert "dog" not in vocab


@classic
def test_reading_changes_nothing_and_sees_the_real_fallback():
    own = own_vocab()
    own.stoi = table = defaultdict(lambda: 5, own.stoi)
    before = dict(vars(own)), dict(table)
    assert vb.from_object(own).unk_id == 5
    assert own.stoi is table
    assert (vars(own).keys(), table) == (before[0].keys(), before[1])


@classic
def test_a_fallback_that_makes_a_call_is_not_guessed_at():
    own = own_vocab()
    own.stoi = defaultdict(lambda: own.itos.index("cat"), own.stoi)
    assert vb.from_object(own).unk_id is None
    seen = own.stoi["dog"]  # The table keeps the answer, which then shows.
    assert vb.from_object(own).unk_id == seen


@classic
def test_neither_side_shares_data_with_the_other():
    own = own_vocab()
    answer, vocab = ask_classic(own), vb.from_object(own)
    for live in (own, vb.to_object(vocab, CLASSIC_FORMAT)):
        live.vectors.add_(1)
        live.freqs["the"] += 1
        live.itos.append("dog")
    assert_keeps_all(vocab, answer)


@classic
@pytest.mark.parametrize("dtype", [torch.float16, torch.float64])
def test_reads_vectors_that_are_being_trained(dtype):
    own = own_vocab()
    own.vectors = torch.nn.Parameter(own.vectors.to(dtype).t().contiguous().t())
    assert vb.from_object(own).vectors.tolist() == rows(len(own))


@classic
def test_our_vocab_can_be_extended_copied_and_saved(tmp_path):
    live = vb.to_object(vb.Vocab(["a", "[UNK]"], unk_id=1), CLASSIC_FORMAT)
    assert type(live) is CLASSIC.vocab.Vocab
    live.extend(own_vocab())
    torch.save(live, tmp_path / "vocab.pt")
    for again in (live, copy.deepcopy(live), torch_load(tmp_path / "vocab.pt")):
        assert [again.stoi[word] for word in ("a", "<pad>", "dog")] == [0, 2, 1]


@classic
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"init_token": "<s>", "eos_token": "</s>", "lower": True, "fix_length": 6},
        {"batch_first": True, "pad_first": True, "truncate_first": True, "fix_length": 3},
        {"tokenize": list},
    ],
    ids=str,
)
def test_our_field_makes_the_same_batches(options):
    own = own_field(**options)
    vocab = vb.from_object(own)
    assert_keeps_all(vocab, ask_field(own))

    def batch(field):
        padded = field.pad([field.preprocess(text) for text in [*SENTENCES, "The dog"]])
        return numericalized(field, padded).tolist()

    assert batch(vb.to_object(vocab, "torchtext-field")) == batch(own)


@classic
def test_a_dict_of_fields_is_a_bundle():
    text, label = own_field(), own_field(unk_token=None, pad_token=None)
    fields = {"text": text, "again": text, "label": label}
    bundle = vb.Bundle.from_object(fields)
    assert list(bundle) == list(fields)
    assert bundle["text"] is bundle["again"]
    assert_keeps_all(vb.from_object(fields, "label"), ask_field(label))
    with pytest.raises(vb.VocabError, match="text, again, label"):
        vb.from_object(fields)


@classic
def test_a_field_that_was_never_built_is_refused():
    with pytest.raises(vb.VocabError):
        vb.from_object(CLASSIC.data.Field())


@compiled
def test_reads_compiled_objects_plain_and_scripted():
    for path, entry in recorded("torchtext-0.12.0").items():
        if path.name.startswith("compiled") and path.suffix == ".pt":
            own = torch_load(path)
            assert_keeps_all(vb.from_object(own), entry["vocabs"]["vocab"])
            assert_keeps_all(vb.from_object(torch.jit.script(own)), entry["vocabs"]["vocab"])
            assert ask_compiled(own) == entry["vocabs"]["vocab"]


@compiled
def test_our_compiled_vocab_is_a_working_module(tmp_path):
    vocab = vb.load(FIXTURES / "torchtext-0.12.0" / "compiled.pt")
    vb.save(vocab, tmp_path / "vocab.pt", format="torchtext")
    for module in (vb.to_object(vocab, "torchtext"), torch_load(tmp_path / "vocab.pt")):
        assert type(module) is torchtext.vocab.Vocab
        assert torch.nn.Sequential(module).eval().to("cpu").state_dict() == {}
        assert torch.jit.script(module)(["cat", "dog"]) == vocab.encode(["cat", "dog"])
        module.append_token("dog")
        assert copy.deepcopy(module)(["dog"]) == [len(vocab)]


@compiled
def test_dropped_counts_are_a_warning_or_a_strict_error():
    vocab = vb.Vocab(["cat"], counts={"cat": 2})
    with pytest.warns(UserWarning, match="counts"):
        vb.to_object(vocab, "torchtext")
    with pytest.raises(vb.VocabError, match="counts"):
        vb.to_object(vocab, "torchtext", strict=True)
