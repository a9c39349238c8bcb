"""Our own format loses nothing, and what a release wrote stays readable."""

import hashlib
import json

import numpy
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import vocabbridge as vb
from tests.locations import FIXTURES

VERSION_1 = FIXTURES / "vocabbridge-format-1"
FINGERPRINT = "67f4d349891a15e86851547c78ea8d25d4751f9049bb875ddcdfd84f3152b929"
ANY_TOKEN = st.one_of(
    st.text(st.characters(), max_size=3), st.binary(max_size=2), st.integers(-5, 2**63), st.none()
)


@st.composite
def vocabs(draw):
    tokens = draw(st.lists(ANY_TOKEN, min_size=1, max_size=8))
    aliases = draw(st.dictionaries(ANY_TOKEN, st.integers(0, len(tokens) - 1), max_size=3))
    known = [*aliases, *(token for token in tokens if token is not None)]
    return vb.Vocab(
        tokens,
        unk_id=draw(st.none() | st.integers(-1, 9)),
        aliases=aliases,
        specials=draw(st.dictionaries(st.text(max_size=3), st.sampled_from(known)))
        if known
        else {},
        counts=draw(st.none() | st.dictionaries(ANY_TOKEN, st.integers(0, 9), max_size=3)),
        vectors=numpy.arange(2.0 * len(tokens)).reshape(2, -1).T,
        settings={"later": {"format": [1, None, "é"]}},
    )


def everything(vocab):
    return vocab.tokens, vocab.aliases, vocab.unk_id, vocab.specials, vocab.counts, vocab.settings


@given(vocab=vocabs())
def test_keeps_everything(vocab, tmp_path):
    assert vb.save(vocab, tmp_path / "v.safetensors") == []
    again = vb.load_all(tmp_path / "v.safetensors")["vocab"]
    assert everything(again) == everything(vocab)
    assert again.vectors.tolist() == vocab.vectors.tolist()


@given(vocab=vocabs())
def test_json_leaves_out_only_the_vectors_and_says_so(vocab, tmp_path):
    assert [note.code for note in vb.save(vocab, tmp_path / "v.json")] == ["dropped-vectors"]
    assert everything(vb.load_all(tmp_path / "v.json")["vocab"]) == everything(vocab)


def test_two_surrogates_do_not_become_one_character(tmp_path):
    vocab = vb.Vocab(["\ud83d\ude00", "😀"])
    vb.save(vocab, tmp_path / "v.json")
    assert vb.load(tmp_path / "v.json").tokens == vocab.tokens


@pytest.mark.parametrize("name", ["bundle.json", "bundle.safetensors"])
def test_version_1_opens_whole(name):
    bundle = vb.load_all(VERSION_1 / name)
    assert (list(bundle), bundle.settings) == (["src", "tgt", "labels"], {"data_task": "seq2seq"})
    assert bundle["src"] is bundle["tgt"]
    assert everything(bundle["src"]) == (
        ("<unk>", "<pad>", "é", None, "é", 7, b"\xff", "\ud800", None),
        {"é": 4, "E": 4},
        0,
        {"unk": "<unk>", "pad": "<pad>"},
        {"é": 3, "cut": 1},
        {"lower": True},
    )
    assert bundle["src"].fingerprint == FINGERPRINT
    assert everything(bundle["labels"]) == (("no", "yes"), {}, None, {}, None, {})


def test_version_1_keeps_its_vectors_where_the_library_finds_them():
    path = VERSION_1 / "bundle.safetensors"
    assert vb.load(path, "labels").vectors.tolist() == [[0.5, 1], [2, 3]]
    assert safetensors.numpy.load_file(path)["vectors.0"].tolist() == [[0.5, 1], [2, 3]]


def test_the_fingerprint_is_as_the_specification_says():
    entry = json.loads((VERSION_1 / "bundle.json").read_bytes())["vocabs"]["src"]
    compact = json.JSONEncoder(separators=(",", ":")).encode
    text = compact([entry["tokens"], sorted(entry["aliases"], key=compact), entry["unk_id"]])
    assert hashlib.sha256(text.encode()).hexdigest() == FINGERPRINT


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 2}, "upgrade"),
        ({"vocabs": {"a": {"tokens": ["x"]}}}, "damaged"),
        ({"vocabs": {"a": {"tokens": "xy", "unk_id": None}}}, "damaged"),
        ({"vocabs": {"a": {"tokens": ["x"], "unk_id": 0, "aliases": [["y", 5]]}}}, "outside"),
        ({"vocabs": {"a": {"same_as": "b"}}}, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(change, said, load_text):
    content = json.loads((VERSION_1 / "bundle.json").read_bytes())
    with pytest.raises(vb.VocabError, match=said):
        load_text(json.dumps({**content, **change}))


@pytest.mark.filterwarnings("ignore:.*an unknown word gets id 1")
@pytest.mark.parametrize("protocol", [2, 5])
def test_our_own_object_is_read_whole_from_a_pickle_or_a_holder(protocol, load_pickled):
    vocab = vb.Vocab(
        ["?", "a", "a", b"\xff"],
        unk_id=1,
        aliases={"a": 2, "b": 3},
        specials={"pad": b"\xff"},
        counts={"a": 4},
        vectors=numpy.eye(4),
        settings={"lower": True, "stop_words": ["the"]},
    )
    holder = {"src": vocab, "epoch": 3}
    for again in (load_pickled(holder, protocol)["src"], vb.from_object(holder)):
        assert again == vocab
        assert (again.specials, again.counts) == (vocab.specials, vocab.counts)
        assert (again.settings, again.vectors.tolist()) == (vocab.settings, vocab.vectors.tolist())
