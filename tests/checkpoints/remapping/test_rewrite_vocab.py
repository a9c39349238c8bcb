"""A stored vocabulary is replaced in the layout that it had, as each library wrote it."""

import collections
import json
import pickle

import numpy
import pytest
from numpy.testing import assert_array_equal

import vocabbridge as vb
from tests.checkpoints.toys import codes, save, table
from tests.locations import FIXTURES
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.records import instance
from vocabbridge.containers.pickles.walking import parts, walk

LAYOUTS = """
    cotk-0.1.0/general.pkl  fairseq-0.12.2/dictionary.pkl  gensim-4.4.0/corpus.dict
    gensim-4.4.0/vectors.kv  gluonnlp-0.10.0/bert.pkl  gluonnlp-0.10.0/embedding_protocol2.pkl
    gluonnlp-0.10.0/token_embedding.npz  gluonnlp-0.6.0/python2_embedding.pkl
    keras-preprocessing-1.1.2/oov.pickle  opennmt-3.5.1/no_unknown.vocab.pt
    opennmt-3.5.1/shared.vocab.pt  scikit-learn-1.9.1/count.pkl  scikit-learn-1.9.1/labels.pkl
    scikit-learn-1.9.1/object_labels.joblib  torchtext-0.11.2/field.pt
    torchtext-0.12.0/compiled.pt  torchtext-0.12.0/compiled_default_negative.pt
    torchtext-0.3.1/field.dill  torchtext-0.6.0/duplicates.pt  torchtext-0.6.0/int_tokens.pt
    torchtext-0.6.0/nested.pt  torchtext-0.6.0/polluted.pt  torchtext-0.6.0/vectors_stream.pt
    torchtext-0.9.1/experimental.pt  vocabbridge-format-1/bundle.json
"""


def checkpoint_with(fixture, folder):
    """A file, the name of the first vocabulary in it, and that vocabulary."""
    name, old = next(iter(vb.load_all(FIXTURES / fixture).items()))
    model = {"emb.weight": table(len(old), 1)}
    path = save(folder / "in", {"model": model, "vocab": open_document(FIXTURES / fixture).root})
    return path, name, old


def backwards(old):
    return [*(token for token in dict.fromkeys(old.tokens[::-1]) if token is not None), "quokka"]


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize("fixture", LAYOUTS.split())
def test_everything_follows_its_token(tmp_path, fixture, migrated):
    source, name, old = checkpoint_with(fixture, tmp_path)
    if migrated:
        vb.migrate(source, source := tmp_path / "plain", to="weights-only")
    tokens = backwards(old)
    options = {"name": name, "tensors": ["emb.weight"], "accept": ["inherited-setting"]}
    vb.remap(source, tmp_path / "out", vb.Vocab(tokens), **options)
    result = vb.load_all(tmp_path / "out")
    new = result[name]
    assert (result.format, list(new)) == (vb.load_all(source).format, tokens)
    assert (new.specials, new.settings) == (old.specials, old.settings)
    if old.unk_id in range(len(old)):
        assert new.tokens[new.unk_id] == old.tokens[old.unk_id]
    for token in tokens[:-1]:
        assert (new.counts or {}).get(token, 0) == (old.counts or {}).get(token, 0)
        if old.vectors is not None:
            assert_array_equal(new.vectors[new[token]], old.vectors[old[token]])


@pytest.mark.parametrize(
    ("fixture", "change", "reason"),
    [
        ("opennmt-2.3.0/plain.vocab.pt", backwards, "in the stored one it gets id 0"),
        ("opennmt-3.5.1/plain.vocab.pt", lambda old: [*old, old.tokens[5]], "duplicate"),
        ("torchtext-0.12.0/compiled.pt", lambda old: [*old, None, "a gap"], "unused ids"),
        ("keras-preprocessing-1.1.2/oov.json", backwards, "with its ids"),
    ],
)
def test_what_a_layout_cannot_hold_is_refused(tmp_path, fixture, change, reason):
    source, name, old = checkpoint_with(fixture, tmp_path)
    new = vb.Vocab(change(old))
    with pytest.raises(vb.VocabError, match=reason):
        vb.remap(source, tmp_path / "out", new, name=name, tensors=["emb.weight"])
    assert not (tmp_path / "out").exists()
    vb.migrate(source, tmp_path / "hinted", to="safetensors")
    vb.remap(tmp_path / "hinted", tmp_path / "out", new, name=name, tensors=["emb.weight"])
    assert vb.load(tmp_path / "out", name).tokens == new.tokens


@pytest.mark.parametrize("target", [None, "weights-only", "safetensors"])
@pytest.mark.parametrize("fixture", LAYOUTS.split())
def test_a_dropped_word_leaves_no_trace(tmp_path, fixture, target):
    source, name, old = checkpoint_with(fixture, tmp_path)
    if target:
        vb.migrate(source, source := tmp_path / "plain", to=target)
    others = [v for v in vb.load_all(source).values() if v.tokens != old.tokens]
    word = next(t for t in old.tokens[::-1] if t is not None and t not in old.specials.values())
    new = vb.Vocab([token for token in old.tokens if token != word], counts=old.counts)
    options = {"name": name, "tensors": ["emb.weight"], "accept": ["inherited-setting"]}
    vb.remap(source, tmp_path / "out", new, **options)
    document = open_document(tmp_path / "out")
    roots = [document.root, *map(json.loads, [(document.metadata or {}).get("vocabbridge", "0")])]
    texts = {part for node, _ in walk(roots) for part in parts(node) if isinstance(part, str)}
    assert word not in vb.load(tmp_path / "out", name)
    assert (word in texts) == any(word in vocab for vocab in others)


def test_a_dropped_word_leaves_other_tables_of_words_and_no_option(tmp_path):
    old = ["<unk>", "<pad>", "secret", "epoch", "a", "b", "c", "d"]
    counts = dict.fromkeys(old[2:], 7)
    polluted = {"stoi": {"<unk>": 0, "x": 1, "secret": 0}, "itos": ["<unk>", "x"], "unk_index": 0}
    content = {
        "emb.weight": numpy.ones((8, 2), "float32"),
        "itos": old,
        "seen": collections.Counter(counts),
        "most_common": list(counts.items()),
        "known": set(counts),
        "glove": dict.fromkeys(counts, numpy.ones(2)),
        "progress": {"epoch": 3},
    }
    (tmp_path / "in").write_bytes(pickle.dumps(content))
    root = open_document(tmp_path / "in").root
    root.keys.append("labels")
    root.values.append(instance("torchtext.vocab.Vocab", {**polluted, "freqs": {"secret": 1}}))
    new = vb.Vocab([token for token in old if token not in ("secret", "epoch")])
    vb.remap(save(tmp_path / "in", root), tmp_path / "out", new, old=vb.Vocab(old))
    written = (tmp_path / "out").read_bytes()
    assert (written.count(b"secret"), written.count(b"epoch")) == (0, 1)


def test_an_unknown_id_that_only_the_program_knows_may_stay_where_it_is(tmp_path):
    content = {"emb.weight": table(3, 2), "word2id": {"other": 0, "a": 1, "b": 2}}
    new = vb.Vocab(["other", "b", "a"], unk_id=0)
    assert "unknown-not-stored" not in codes(
        vb.remap(save(tmp_path / "in", content), tmp_path / "out", new)
    )


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize(
    ("fixture", "setting"),
    [
        ("cotk-0.1.0/general.pkl", {"frequent_size": 6}),
        ("keras-preprocessing-1.1.2/oov.pickle", {"num_words": 5, "lower": False, "filters": ""}),
        ("mlbench-3.0.0/tokenizer.pkl", {"bpe_separator": "++"}),
        ("opennmt-2.3.0/plain.vocab.pt", {"lower": True}),
        ("scikit-learn-1.9.1/count.pkl", {"lower": False}),
        ("torchtext-0.11.2/field.pt", {"sequential": False, "lower": False, "stop_words": ["x"]}),
        ("torchtext-0.11.2/field.pt", {"lower": True}),
    ],
)
def test_the_new_vocabularys_settings_are_stored(tmp_path, fixture, setting, migrated):
    source, name, old = checkpoint_with(fixture, tmp_path)
    if migrated:
        vb.migrate(source, source := tmp_path / "plain", to="weights-only")
    new = vb.Vocab([*old, "quokka"], settings=setting)
    notes = vb.remap(source, tmp_path / "out", new, name=name, tensors=["emb.weight"])
    assert vb.load_all(tmp_path / "out")[name].settings == {**old.settings, **setting}
    assert "dropped-settings" not in codes(notes)


def test_a_setting_that_the_layout_has_no_place_for_is_pointed_out(tmp_path):
    source, _, old = checkpoint_with("torchtext-0.12.0/compiled.pt", tmp_path)
    new = vb.Vocab([*old, "quokka"], settings={"lower": True})
    assert "dropped-settings" in codes(vb.remap(source, tmp_path / "out", new))


def test_a_count_of_ids_goes_on_counting_the_same_words(tmp_path):
    source, _, old = checkpoint_with("cotk-0.1.0/general.pkl", tmp_path)
    size = old.settings["frequent_size"]
    for tokens, change in [
        ([*old, "quokka"], 0),
        (old.tokens[: size - 2] + old.tokens[size - 1 :], 1),
    ]:
        vb.remap(source, tmp_path / "out", vb.Vocab(tokens), tensors=["emb.weight"])
        assert vb.load(tmp_path / "out").settings["frequent_size"] == size - change


@pytest.mark.parametrize("bundled", [False, True])
def test_our_own_pickled_classes_are_rewritten(tmp_path, bundled):
    old = vb.Vocab(["<unk>", "a", b"b"], unk_id=0, counts={"a": 4}, vectors=[[0.0], [1.0], [2.0]])
    held = vb.Bundle({"words": old}, settings={"data_task": "lm"}) if bundled else old
    model = {"embedding.weight": numpy.ones((3, 2), "float32")}
    (tmp_path / "in").write_bytes(pickle.dumps({"model": model, "vocab": held}))
    new = vb.Vocab([b"b", "c", "<unk>", "a"], aliases={"A": 3}, settings={"lower": True})
    vb.remap(tmp_path / "in", tmp_path / "out", new)
    result = vb.load_all(tmp_path / "out")
    (stored,) = result.values()
    assert (stored.tokens, stored.aliases, stored.unk_id) == (new.tokens, {"A": 3}, 2)
    assert (stored.settings, stored.counts) == ({"lower": True}, {"a": 4})
    assert stored.vectors.tolist() == [[2.0], [0.0], [0.0], [1.0]]
    assert result.settings == ({"data_task": "lm"} if bundled else {})
