import re

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vocabbridge as vb
from tests.checkpoints.toys import arrays_in, codes, save, table, tables, words
from tests.locations import FIXTURES
from vocabbridge.checkpoints.weights import find_weights
from vocabbridge.containers import opening, torch_writing
from vocabbridge.containers.pickles.records import instance
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.tensor import Tensor
from vocabbridge.vocabs.kit.records_to_json import json_data

OLD = vb.Vocab(words(21), unk_id=0, specials={"unk": "<unk>", "pad": "<pad>"})
NEW = vb.Vocab(["<unk>", "<pad>", "fresh", *reversed(OLD.tokens[2:]), "last"], unk_id=0)
PLACES = NEW.encode(OLD)
MODEL = {"emb.weight": (21, 4), "rnn.weight": (4, 4), "fc.weight": (21, 4), "fc.bias": (21,)}


@pytest.fixture
def remapped(tmp_path):
    def remap(content, new=NEW, old=OLD, container="torch", **options):
        source = save(tmp_path / "in", content, container)
        notes = vb.remap(source, tmp_path / "out", new, old=old, **options)
        return arrays_in(source), arrays_in(tmp_path / "out"), notes

    return remap


def changed(before, after):
    return [name for name in before if not numpy.array_equal(before[name], after.get(name))]


@pytest.mark.parametrize("container", ["torch", "safetensors", "mxnet"])
def test_rows_follow_their_tokens(remapped, container):
    before, after, notes = remapped(tables(MODEL), container=container)
    moved = ["emb.weight", "fc.weight", "fc.bias"]
    assert changed(before, after) == moved
    for name in moved:
        assert after[name][PLACES].tobytes() == before[name].tobytes()
        assert_allclose(after[name][NEW["fresh"]], before[name].mean(axis=0), rtol=1e-5)
    assert [n.message.split()[1] for n in notes if n.code == "remapped-tensor"] == moved


@pytest.mark.parametrize("width", [3, 70_001], ids=["read whole", "streamed"])
@pytest.mark.parametrize("new", [NEW, OLD.extended(["last"])], ids=["reversed", "extended"])
def test_a_table_on_disk_is_copied_in_runs_of_rows(remapped, monkeypatch, width, new):
    monkeypatch.setattr(opening, "_KEPT_OPEN_FROM_BYTES", 0)
    before, after, _ = remapped({"emb.weight": table(23, width).rows(2, 23)}, new)
    assert_array_equal(after["emb.weight"][new.encode(OLD)], before["emb.weight"])
    assert_allclose(after["emb.weight"][-1], before["emb.weight"].mean(axis=0), rtol=1e-5)


def test_the_other_starts(remapped):
    before, after, _ = remapped(tables(MODEL), init="unk")
    assert_array_equal(after["fc.weight"][NEW["last"]], before["fc.weight"][0])
    assert not remapped(tables(MODEL), init="zeros")[1]["fc.weight"][NEW["last"]].any()
    with pytest.raises(vb.VocabError, match="no row for unknown words"):
        remapped(tables(MODEL), old=vb.Vocab(OLD.tokens), init="unk")
    with pytest.raises(vb.VocabError, match="mean, unk, zeros"):
        remapped(tables(MODEL), init="random")


WITH_VECTORS = NEW.with_vectors({"fresh": [1.0, 2.0, 3.0, 4.0], "w3": [9.0] * 4})


def test_an_embedding_starts_from_vectors_and_an_output_layer_from_the_mean(remapped):
    before, after, notes = remapped(tables(MODEL), WITH_VECTORS, init="vectors")
    assert after["emb.weight"][NEW["fresh"]].tolist() == [1, 2, 3, 4]
    assert_array_equal(after["emb.weight"][PLACES], before["emb.weight"])
    for name, token in [("emb.weight", "last"), ("fc.weight", "fresh"), ("fc.bias", "fresh")]:
        assert_allclose(after[name][NEW[token]], before[name].mean(axis=0), rtol=1e-5)
    assert "'last'" in next(note.message for note in notes if note.code == "no-vector")


@pytest.mark.parametrize("container", ["torch", "safetensors"])
def test_what_is_tied_to_the_embedding_gets_the_vectors_too(remapped, container):
    content = dict.fromkeys(["lm_head.weight", "wte.weight"], table(21, 4))
    _, after, _ = remapped(content, WITH_VECTORS, container=container, init="vectors")
    assert [array[NEW["fresh"]].tolist() for array in after.values()] == [[1, 2, 3, 4]] * 2


def test_a_stored_vocabulary_keeps_the_new_words_vectors(remapped, tmp_path):
    stored = {"itos": list(OLD), "stoi": {token: OLD[token] for token in OLD}}
    vocab = instance("torchtext.vocab.Vocab", {**stored, "freqs": {}, "vectors": table(21, 4)})
    remapped({"model": tables(MODEL), "vocab": vocab}, WITH_VECTORS, old=OLD, init="vectors")
    assert vb.load(tmp_path / "out").vectors[NEW["fresh"]].tolist() == [1, 2, 3, 4]


def test_vectors_must_be_there_and_fit(remapped):
    with pytest.raises(vb.VocabError, match="no vectors"):
        remapped(tables(MODEL), init="vectors")
    with pytest.raises(vb.VocabError, match=r"4 numbers each.*emb.weight \(21 x 5\)"):
        remapped(tables({"emb.weight": (21, 5)}), WITH_VECTORS, init="vectors")


def test_a_forbidden_token_does_not_forbid_the_new_ones(remapped):
    bias = Tensor.from_array(numpy.array([-numpy.inf, *[2.0] * 20]))
    assert remapped({"out.weight": table(21, 4), "out.bias": bias})[1]["out.bias"][-1] == 2


def test_a_transposed_tie_stays_tied(remapped):
    embedding = table(21, 4)
    before, after, _ = remapped({"emb.weight": embedding, "head.kernel": embedding.swapped(1)})
    assert_array_equal(after["head.kernel"], after["emb.weight"].T)
    assert_array_equal(after["head.kernel"][:, PLACES], before["head.kernel"])


def row_sources(remapped, old, new):
    numbers = Tensor.from_array(numpy.arange(len(old), dtype="float32")[:, None] + 1)
    _, after, notes = remapped({"emb.weight": numbers}, new, old, init="zeros")
    return (after["emb.weight"][:, 0] - 1).tolist(), codes(notes)


def test_of_two_duplicates_the_trained_row_follows(remapped):
    old = vb.Vocab(["a", "<s>", None, "<s>"], aliases={"<s>": 3, "alias": 0})
    assert row_sources(remapped, old, vb.Vocab(["<s>", "alias", "b"]))[0] == [3, 0, -1]
    assert row_sources(remapped, old, old)[0] == [0, 1, 2, 3]


def test_specials_follow_their_roles(remapped):
    old = vb.Vocab(["<unk>", "<pad>", "a", "b"], unk_id=0, specials={"pad": "<pad>"})
    sources, found = row_sources(remapped, old, vb.Vocab(["a", "[UNK]"], unk_id=1))
    assert sources == [2, 0]
    assert {"special-renamed", "special-moved", "special-dropped", "dropped-tokens"} <= found


@pytest.mark.parametrize(
    "extra",
    [
        {"rnn.weight": (21, 21)},
        {"position_embedding.weight": (21, 4)},
        {"second.weight": (3, 21)},
        {"norm.weight": (21,)},
        {"third.weight": (21, 4)},
        {"lm_head.weight": (24, 4)},
        {"lm_head.weight": (20, 4)},
        {"last.weight": (23, 4)},
        {"encoder.emb.weight": (21, 4), "decoder.emb.weight": (21, 4)},
    ],
)
def test_an_ambiguous_size_is_asked_about(remapped, tmp_path, extra):
    content = tables({**MODEL, **extra})
    with pytest.raises(vb.VocabError, match=r"(?s)ambiguous.*--tensor"):
        remapped(content)
    assert not (tmp_path / "out").exists()
    before, after, _ = remapped(content, tensors=["emb.weight", "fc.weight"])
    assert changed(before, after) == ["emb.weight", "fc.weight", "fc.bias"]


@pytest.mark.parametrize(
    "extra",
    [
        {"other.emb.weight": (21, 4)},
        {"third.weight": (21, 4)},
        {"lm_head.weight": (24, 4)},
        {"lm_head.weight": (21, 21)},
        {"head.kernel": (4, 21)},
        {"fc.weight": (21, 4), "rnn.weight": (21, 21)},
    ],
)
def test_a_doubtful_choice_gets_no_flags_to_paste(remapped, extra):
    content = tables({"emb.weight": (21, 4), "out.weight": (21, 4), **extra})
    for options in [{}, {"tensors": ["misspelled"]}]:
        with pytest.raises(vb.VocabError) as refusal:
            remapped(content, **options)
        assert re.findall(r"--tensor (\S+)", str(refusal.value)) == ["NAME"]


@pytest.mark.parametrize(("name", "moved"), [("src", slice(1)), ("tgt", slice(1, 3))])
def test_a_lone_vocabulary_moves_only_the_side_that_it_is_named_for(remapped, name, moved):
    sides = ["encoder.emb.weight", "decoder.emb.weight", "generator.weight"]
    before, after, _ = remapped(tables(dict.fromkeys(sides, (21, 4))), name=name)
    assert changed(before, after) == sides[moved]


def test_a_second_table_without_a_name_is_asked_about(remapped):
    with pytest.raises(vb.VocabError, match=r"b.weight .* something else"):
        remapped(tables({"a.weight": (21, 4), "b.weight": (21, 4), "c.weight": (3, 4)}))


def test_naming_tensors(remapped):
    content = {"model": tables({"a": (21, 21), "b": (21, 21)})}
    before, after, _ = remapped(content, tensors=["a", "model.b:1"])
    assert_array_equal(after["model.a"][PLACES], before["model.a"])
    assert_array_equal(after["model.b"][:, PLACES], before["model.b"])
    for name, fact in [("c", "no tensor named 'c'"), ("a:2", "along axis 2")]:
        with pytest.raises(vb.VocabError, match=fact):
            remapped(content, tensors=[name])


def test_a_copy_that_was_not_named_follows(remapped):
    content = dict.fromkeys(["emb.weight", "out.weight"], table(21, 4))
    _, after, _ = remapped(content, container="safetensors", tensors=["emb.weight"])
    assert_array_equal(after["out.weight"], after["emb.weight"])


def test_padded_rows_are_moved_only_when_named(remapped):
    content, new = tables({"emb.weight": (24, 4)}), vb.Vocab([*NEW, "x", "y", "z"])
    with pytest.raises(vb.VocabError, match=r"(?s)multiple of 8.*--tensor NAME"):
        remapped(content, new)
    before, after, _ = remapped(content, new, tensors=["emb.weight"])
    assert after["emb.weight"].shape == (32, 4)
    assert_array_equal(after["emb.weight"][[*PLACES, 26, 27, 28]], before["emb.weight"])


def test_the_name_picks_a_side_even_of_equal_size(remapped, tmp_path):
    sides = ["encoder.emb.weight", "decoder.emb.weight", "generator.weight"]
    vocabs = {"src": words(21, "other"), "tgt": list(OLD)}
    content = {"model": tables(dict.fromkeys(sides, (21, 4))), "vocab": vocabs}
    with pytest.raises(vb.VocabError, match="--name"):
        remapped(content, old=None)
    before, after, _ = remapped(content, old=None, name="tgt")
    assert changed(before, after) == ["model.decoder.emb.weight", "model.generator.weight"]
    stored = vb.load_all(tmp_path / "out")
    assert (list(stored["src"]), list(stored["tgt"])) == (vocabs["src"], list(NEW))
    with pytest.raises(vb.VocabError, match="may belong to src"):
        remapped({"model": tables(MODEL), "vocab": vocabs}, old=None, name="tgt")


def test_opennmts_layers_are_known_whatever_their_sizes(remapped):
    source = "encoder.embeddings.make_embedding.emb_luts.0.weight"
    names = [source, source.replace("encoder", "decoder"), "encoder.rnn.weight_ih_l0"]
    vocabs = {"src": list(OLD), "tgt": words(21, "other")}
    content = {**tables(dict.fromkeys(names, (21, 21))), "vocab": vocabs}
    assert changed(*remapped(content, old=None, name="src")[:2]) == [source]


def options_in(path):
    return json_data(entries(opening.open_document(path).root)["config"])


def test_options_follow_the_size_and_the_special_ids(remapped, tmp_path):
    config = {"vocab_size": 21, "input_dim": 21, "pad_token_id": 1, "epoch": 21, "padding": 1}
    new = vb.Vocab(["<unk>", *OLD.tokens[2:], "fresh", "<pad>"])
    remapped({"model": tables(MODEL), "config": config}, new)
    changes = {"vocab_size": 22, "input_dim": 22, "pad_token_id": 21}
    assert options_in(tmp_path / "out") == {**config, **changes}


def test_the_options_of_the_other_side_stay(remapped, tmp_path):
    model = tables(dict.fromkeys(["encoder.emb.weight", "decoder.emb.weight"], (21, 4)))
    config = {"src_vocab_size": 21, "tgt_vocab_size": 21, "src_pad_idx": 1, "trg_pad_idx": 1}
    content = {"model": model, "vocab": {"src": words(21, "x"), "tgt": list(OLD)}, "config": config}
    remapped(content, vb.Vocab(["<unk>", "w3", "<pad>"]), old=None, name="tgt")
    assert options_in(tmp_path / "out") == {**config, "tgt_vocab_size": 3, "trg_pad_idx": 2}


def test_an_option_that_may_be_a_hidden_size_is_refused(remapped, tmp_path):
    content = {**tables({**MODEL, "rnn.weight": (21, 21)}), "config": {"output_size": 21}}
    with pytest.raises(vb.VocabError, match=r"(?s)config.output_size.*--accept stale-option"):
        remapped(content, tensors=["emb.weight"])
    remapped(content, tensors=["emb.weight"], accept=["stale-option"])
    assert options_in(tmp_path / "out") == {"output_size": 21}


def test_the_options_in_safetensors_metadata_follow(tmp_path):
    content = {"model": tables(MODEL), "vocab": list(OLD), "config": {"vocab_size": 21}}
    vb.migrate(save(tmp_path / "in", content), tmp_path / "plain", to="safetensors")
    vb.remap(tmp_path / "plain", tmp_path / "out", NEW)
    metadata = opening.open_document(tmp_path / "out").metadata
    assert metadata["options"] == '{"config":{"vocab_size":23}}'


def test_a_stored_vocabulary_of_labels_is_no_concern(remapped):
    _, _, notes = remapped({"model": tables(MODEL), "label2id": {"no": 0, "maybe": 1, "yes": 2}})
    assert {note.level for note in notes} == {"info"}


def test_vocabularies_that_cannot_be_right(remapped):
    for options, fact in [
        ({"new": vb.Vocab(["x"])}, "no token in common"),
        ({"old": vb.Vocab(words(21)[2:])}, "two special tokens"),
        ({"old": None}, "--old"),
    ]:
        with pytest.raises(vb.VocabError, match=fact):
            remapped(tables(MODEL), **options)


@pytest.mark.parametrize("fixture", ["plain.vocab.pt", "copy_shared.vocab.pt"])
def test_a_fields_flags_follow_their_tokens_once(remapped, fixture):
    path = FIXTURES / "opennmt-1.2.0" / fixture
    fields, old = opening.open_document(path).root, vb.load(path, "src")
    flags = Tensor.from_array(numpy.arange(len(old)) == 4)
    (mask,) = (weight for weight in find_weights(fields) if weight.key == "word_start_mask")
    mask.node.args = torch_writing.to_records(flags).args
    content = {"model": tables({"encoder.emb.weight": (len(old), 3)}), "vocab": fields}
    new = vb.Vocab([*old.tokens[:4], *old.tokens[5:], old.tokens[4]])
    _, after, _ = remapped(content, new, old=None, name="src")
    assert after[f"vocab.{mask.name}"].nonzero()[0].tolist() == [len(old) - 1]


def test_real_models_keep_their_layout(tmp_path):
    paths = list(FIXTURES.glob("opennmt-*/**/rnn.pt*"))
    assert len(paths) > 2
    for path in paths:
        stored = vb.load_all(path)
        old = stored["src"]
        new = vb.Vocab([*old.tokens[:4], "fresh", *reversed(old.tokens[4:])], unk_id=0)
        vb.remap(path, tmp_path / "out", new, name="src")
        result = vb.load_all(tmp_path / "out")
        assert (result.format, dict(result)) == (stored.format, {**stored, "src": new})
        assert result["src"].specials == old.specials
        before, after = arrays_in(path), arrays_in(tmp_path / "out")
        name = "model.encoder.embeddings.make_embedding.emb_luts.0.weight"
        assert_array_equal(after[name][[new[token] for token in old]], before[name])
        assert not [key for key in changed(before, after) if "decoder" in key or "generator" in key]
        assert {note.level for note in vb.check(tmp_path / "out")} == {"info"}
