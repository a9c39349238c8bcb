"""What the folder of a PyTorch BERT holds, and what is refused, with no framework."""

import json
import shutil

import pytest
from numpy.testing import assert_array_equal

import vocabbridge as vb
from tests.checkpoints.toys import arrays_in, save, table
from tests.locations import FIXTURES
from tests.systems import split_command
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.views import entries

KOBERT = FIXTURES / "kobert"
STATE, WHOLE = (KOBERT / f"transformers-3.1.0.{kind}.pt" for kind in ("state", "whole"))
VOCAB, PIECES = KOBERT / "vocab.json", KOBERT / "pieces.model"


def state(start=""):
    return {start + name: node for name, node in entries(open_document(STATE).root).items()}


@pytest.fixture
def migrate(tmp_path):
    """Gives the config and the tensors. Only an accepted difference may draw a warning."""

    def run(source, **options):
        if isinstance(source, dict):
            source = save(tmp_path / "in.pt", source)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        usual = {"vocab": VOCAB, "tokenizer": ["bert", PIECES], "task": "text-classification"}
        options = {**usual, "heads": 4, **options}
        notes = vb.migrate(source, tmp_path / "out", to="transformers", **options)
        assert [note.code for note in notes if note.level != "info"] == options.get("accept", [])
        config = json.loads((tmp_path / "out" / "config.json").read_text())
        return config, arrays_in(tmp_path / "out" / "model.safetensors")

    return run


@pytest.mark.parametrize(
    "content",
    [
        lambda: state("module."),
        lambda: {"epoch": 3, "model_state_dict": state(), "loss": table(), "rng": table(5)},
        lambda: {"state_dict": {**state("model."), "criterion.weight": table(3)}},
        lambda: {name.replace("classifier", "fc.1"): node for name, node in state().items()},
        lambda: {name.replace("bert.", "kobert."): node for name, node in state().items()},
        lambda: {
            part: {n.partition(".")[2]: node for n, node in state().items() if n.startswith(part)}
            for part in ("bert", "classifier")
        },
    ],
    ids=["DataParallel", "checkpoint", "Lightning", "Sequential", "attribute", "two state dicts"],
)
def test_the_names_around_the_bert_do_not_matter(migrate, content):
    config, tensors = migrate(content())
    assert config["architectures"] == ["BertForSequenceClassification"]
    expected = {n: array for n, array in arrays_in(STATE).items() if "position_ids" not in n}
    assert set(tensors) == set(expected)
    for name, array in expected.items():
        assert_array_equal(tensors[name], array)


def test_a_whole_model_or_its_config_gives_the_heads(migrate, tmp_path):
    assert migrate(WHOLE, heads=None)[0]["num_attention_heads"] == 4
    with pytest.raises(vb.VocabError, match="--heads is 2, and the pickled model has 4"):
        migrate(WHOLE, heads=2)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "vocab_size": 120}
    stated = {"num_attention_heads": 2, "hidden_act": "relu", "layer_norm_eps": 1e-3}
    (tmp_path / "config.json").write_text(json.dumps({**sizes, **stated}))
    assert stated.items() <= migrate(state(), heads=None)[0].items()
    (tmp_path / "config.json").write_text(json.dumps({**sizes, **stated, "hidden_size": 768}))
    with pytest.raises(vb.VocabError, match="--heads N"):
        migrate(state(), heads=None)


def test_a_published_size_needs_no_heads(cli, tmp_path):
    def base_sized(node, name):
        wide = {16: 768, 8: 3072}
        shape = [wide.get(size, size) for size in arrays[name].shape]
        return type(node)(node.storage, shape, [0] * len(shape))

    arrays, content = arrays_in(STATE), {}
    for name in arrays:
        for layer in range(12):
            new_name = name.replace("layer.1.", f"layer.{layer}.")
            content[new_name] = base_sized(table(1), name)
    report = json.loads(cli("inspect", "--json", save(tmp_path / "in.pt", content)).stdout)
    assert "12 layers, size 768" in report["checkpoint"]["architecture"]
    assert "--heads N" not in report["checkpoint"]["needs"]


def test_a_linear_head_needs_its_task(migrate):
    with pytest.raises(vb.VocabError, match=r"--task text-classification.*--task token-class"):
        migrate(STATE, task=None)
    config, _ = migrate(STATE, task="token-classification")
    assert config["architectures"] == ["BertForTokenClassification"]
    assert migrate(STATE, task=None, accept=["own-head"])[0]["architectures"] == ["BertModel"]


@pytest.mark.parametrize(
    "change",
    [
        lambda tensors: {**tensors, "crf.transitions": table(3, 3)},
        lambda tensors: {**tensors, "hidden.weight": table(16, 16), "hidden.bias": table(16)},
        lambda tensors: {**tensors, "classifier.weight": table(3, 32)},
        lambda tensors: {name: node for name, node in tensors.items() if "pooler" not in name},
    ],
    ids=["a CRF", "two layers", "another input", "no pooler"],
)
def test_another_head_is_refused_and_the_body_offered(migrate, tmp_path, change):
    content = change(state())
    with pytest.raises(vb.VocabError, match=r"(?s)body alone.*--accept own-head"):
        migrate(content)
    assert not (tmp_path / "out").exists()
    assert migrate(content, accept=["own-head"])[0]["architectures"] == ["BertModel"]
    head = arrays_in(tmp_path / "out" / "head.safetensors")
    assert set(head) == {name for name in content if not name.startswith("bert.")}


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"bert.embeddings.position_embeddings.weight": table(514, 16)}, "RoBERTa's"),
        (
            {"bert.encoder.layer.0.attention.self.distance_embedding.weight": table(9, 4)},
            "distance",
        ),
        ({"bert.encoder.layer.1.output.dense.bias": table(3)}, r"bias has the shape \(3,\)"),
        (state("ema."), "2 BERTs"),
    ],
)
def test_what_is_no_plain_bert_is_refused(migrate, more, said):
    with pytest.raises(vb.VocabError, match=said):
        migrate({**state(), **more})


def test_a_task_needs_a_classifier(migrate):
    with pytest.raises(vb.VocabError, match="it has no classifier"):
        migrate({name: node for name, node in state().items() if name.startswith("bert.")})


def test_a_lone_sentencepiece_model_is_the_notebooks_only_for_its_kind_of_model(migrate, tmp_path):
    def tokenizer(**options):
        migrate(STATE, **options)
        return (tmp_path / "out" / "tokenizer.json").read_text()

    assert tokenizer(tokenizer=PIECES) == tokenizer() != tokenizer(tokenizer=["whitespace", PIECES])
    for options in [
        {"task": "token-classification", "tokenizer": PIECES},
        {"vocab": PIECES, "tokenizer": None},
    ]:
        with pytest.raises(vb.VocabError, match=r"(?s)--tokenizer bert.*--tokenizer whitespace"):
            tokenizer(**options)
    with pytest.raises(vb.VocabError, match="--tokenizer"):
        tokenizer(tokenizer=None)


@pytest.mark.parametrize("source", [STATE, WHOLE], ids=["state dict", "whole model"])
def test_inspect_names_it_and_gives_a_command_for_each_task(cli, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = cli("inspect", source).stdout
    assert "BERT in PyTorch, 2 layers, size 16, 120 tokens, pooler, a linear head" in printed
    commands = [split_command(line) for line in printed.splitlines() if "--to transformers" in line]
    assert [words[-1] for words in commands] == ["text-classification", "token-classification"]
    known = {"VOCABULARY": VOCAB, "N": 4}
    words = commands[0][commands[0].index("migrate") :]
    result = cli(*(known.get(word, word) for word in words), "--tokenizer", PIECES)
    assert (result.returncode, "warning" in result.stderr) == (0, False)
