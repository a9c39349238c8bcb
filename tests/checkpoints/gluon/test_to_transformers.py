"""What a gluonnlp BERT's folder holds, and what is refused, with no framework."""

import json
import shutil

import numpy
import pytest

import vocabbridge as vb
from tests.checkpoints.gluon.editing import MODELS, arrays_of, saved
from tests.locations import FIXTURES

VOCAB = MODELS / "bert.json"
CELL = "encoder.transformer_cells.1."


@pytest.fixture
def migrate(tmp_path):
    """Gives the config, and the codes of the warnings."""

    def run(source, **options):
        if isinstance(source, dict):
            source = saved(source, tmp_path / "net.params")
        options = {"vocab": VOCAB, "heads": 4, **options}
        notes = vb.migrate(source, tmp_path / "out", to="transformers", **options)
        config = json.loads((tmp_path / "out" / "config.json").read_text())
        return config, [note.code for note in notes if note.level == "warning"]

    return run


def test_inspect_describes_it(cli):
    summary = json.loads(cli("inspect", MODELS / "classifier.params", "--json").stdout)
    checkpoint = summary["checkpoint"]
    assert checkpoint["architecture"] == "BERT, 2 layers, size 16, 25 tokens, pooler, classifier"
    assert checkpoint["targets"][-2:] == ["transformers", "pytorch"]


def test_the_folder_keeps_the_ids_and_opens(migrate, cli, tmp_path):
    config, warnings = migrate(MODELS / "bert.params")
    vocab = vb.load(VOCAB)
    assert (config["pad_token_id"], warnings) == (vocab["[PAD]"], [])
    assert vb.load(tmp_path / "out" / "tokenizer.json").tokens == vocab.tokens
    table = arrays_of(tmp_path / "out" / "model.safetensors")
    old = arrays_of(MODELS / "bert.params")["word_embed.0.weight"]
    assert (table["bert.embeddings.word_embeddings.weight"] == old).all()
    assert "fits the 25 tokens" in cli("check", tmp_path / "out").stdout
    assert cli("inspect", tmp_path / "out").returncode == 0


def test_the_guess_about_case_is_told(tmp_path):
    notes = vb.migrate(
        MODELS / "bert.params", tmp_path / "out", to="transformers", vocab=VOCAB, heads=4
    )
    assert [note.code for note in notes].count("guessed-case") == 1


def test_of_several_vocabularies_the_one_that_fits_is_taken(migrate, tmp_path):
    words, labels = vb.load(VOCAB), vb.Vocab(["good", "bad"])
    vb.save({"labels": labels, "words": words}, tmp_path / "both.json")
    migrate(MODELS / "bert.params", vocab=tmp_path / "both.json")
    assert vb.load(tmp_path / "out").tokens == words.tokens
    vb.save({"words": words, "others": vb.Vocab(words.tokens[::-1])}, tmp_path / "both.json")
    with pytest.raises(vb.VocabError, match=r"both\.json: 2 of its vocabularies"):
        migrate(MODELS / "bert.params", vocab=tmp_path / "both.json")


def test_without_heads_only_a_published_size_is_taken(migrate, tmp_path):
    with pytest.raises(vb.VocabError, match="--heads N"):
        migrate(MODELS / "bert.params", heads=None)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("release", ["0.8.3", "0.9.2", "0.10.0"])
def test_an_exports_graph_gives_the_heads(migrate, release):
    source = FIXTURES / f"gluonnlp-{release}" / "models" / "export-0000.params"
    config, warnings = migrate(source, heads=None)
    assert (config["num_attention_heads"], config["hidden_act"], warnings) == (4, "gelu", [])
    with pytest.raises(vb.VocabError, match=r"--heads is 2, and export-symbol\.json has 4 heads"):
        migrate(source, heads=2)


@pytest.mark.parametrize("graph", [b"", b"[]", b'{"nodes": [1]}', b'{"nodes": []}', b"\xff"])
def test_a_damaged_graph_is_named(migrate, tmp_path, graph):
    (tmp_path / "export-symbol.json").write_bytes(graph)
    with pytest.raises(vb.VocabError, match=r"export-symbol\.json: "):
        migrate(shutil.copy(MODELS / "export-0000.params", tmp_path))


def test_every_fault_is_given_at_once(migrate, tmp_path):
    arrays = arrays_of(MODELS / "bert.params")
    del arrays[f"{CELL}ffn.ffn_2.bias"], arrays["encoder.position_weight"]
    arrays.update({f"{CELL}layer_norm.gamma": (15,), f"{CELL}extra.weight": (2, 2)})
    arrays["pooler.bias"] = numpy.zeros(16, "int8")
    vb.save(vb.load(VOCAB).extended(["one", "two"]), tmp_path / "longer.json")
    with pytest.raises(vb.VocabError) as caught:
        migrate(arrays, heads=3, vocab=tmp_path / "longer.json")
    named = ["ffn_2.bias", "position_weight", "gamma has the shape (15,)", "extra.weight", "int8"]
    named += ["among 3 heads", "25 rows for 27 tokens"]
    assert [text for text in named if text not in str(caught.value)] == []
    assert str(caught.value).count("has the shape") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("bert", {"vocab": None}, r"--vocab FILE\.$"),
        ("bert", {"heads": 0}, "among 0 heads"),
        ("bert", {"gluonnlp": 0.10}, "takes '0.9', '0.10'"),
        ("export-0000", {"gluonnlp": "0.9"}, "shows the other"),
        ("bert", {"heads": "4"}, "must be an integer"),
        ("bert", {"vocab": "absent.json"}, "absent.json"),
        ("bert", {"target_tokenizer": "bert"}, "no use for --target-tokenizer"),
        ("language_model", {}, "no gluonnlp BERT.*\nhint: use --to pytorch"),
    ],
)
def test_refusals(migrate, name, options, said):
    with pytest.raises(vb.VocabError, match=said):
        migrate(MODELS / f"{name}.params", **options)


def test_two_berts_are_refused(migrate):
    arrays = arrays_of(MODELS / "bert.params")
    with pytest.raises(vb.VocabError, match="2 BERTs"):
        migrate({side + name: a for side in ("query.", "passage.") for name, a in arrays.items()})


@pytest.mark.parametrize(
    "more",
    [
        {"lstm.weight": (16, 16)},
        {"classifier.1.weight": (3, 48)},
        {"classifier.3.weight": (3, 16), "classifier.3.bias": (3,)},
    ],
    ids=["another layer", "another input", "two layers"],
)
def test_a_classifier_that_is_not_gluonnlps_is_kept_beside_the_model(migrate, tmp_path, more):
    arrays = {**arrays_of(MODELS / "classifier.params"), **more}
    config, warnings = migrate(arrays, accept=["own-head"])
    assert (config["architectures"], warnings) == (["BertModel"], ["own-head"])
    kept = arrays_of(tmp_path / "out" / "head.safetensors")
    assert set(kept) == {name for name in arrays if not name.startswith("bert.")}


def test_the_vocabulary_is_never_replaced(migrate, tmp_path):
    migrate(MODELS / "bert.params")
    with pytest.raises(vb.VocabError, match="would replace the input"):
        migrate(MODELS / "bert.params", vocab=tmp_path / "out" / "tokenizer.json")


@pytest.mark.parametrize(
    ("release", "keeps"), [("0.6.0", True), ("0.8.3", True), ("0.10.0", False)]
)
def test_a_cased_bert_keeps_accents_up_to_0_8(migrate, tmp_path, release, keeps):
    migrate(FIXTURES / f"gluonnlp-{release}" / "models" / "bert.params", lower=False)
    written = (tmp_path / "out" / "tokenizer.json").read_text()
    assert ('"strip_accents": false' in written) == keeps


@pytest.mark.parametrize(("name", "splits"), [("bert", False), ("classifier", True)])
def test_only_a_masked_lm_finds_special_tokens_in_text(migrate, tmp_path, name, splits):
    migrate(MODELS / f"{name}.params")
    config = json.loads((tmp_path / "out" / "tokenizer_config.json").read_text())
    assert config["split_special_tokens"] == splits
