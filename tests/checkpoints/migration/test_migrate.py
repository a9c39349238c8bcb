import json
import pickle

import pytest
import safetensors.numpy

import vocabbridge as vb
from tests.checkpoints.toys import arrays_in, codes, save, table, tables
from tests.locations import FIXTURES
from vocabbridge.checkpoints.summary import summarise
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.records import Name, call, instance
from vocabbridge.containers.pickles.walking import walk

OLD_MODEL = FIXTURES / "opennmt-0.4.1" / "rnn.pt"


def model_bytes(path):
    arrays = arrays_in(path).items()
    return {name: array.tobytes() for name, array in arrays if not name.startswith("optim")}


def names_in(path):
    return {node.path for node, _ in walk(open_document(path).root) if type(node) is Name}


@pytest.mark.parametrize("target", ["weights-only", "safetensors"])
def test_weights_and_vocabularies_arrive(tmp_path, target):
    reports = []
    vb.migrate(OLD_MODEL, tmp_path / "out", to=target, progress=lambda *r: reports.append(r))
    assert model_bytes(tmp_path / "out") == model_bytes(OLD_MODEL)
    assert dict(vb.load_all(tmp_path / "out")) == dict(vb.load_all(OLD_MODEL))
    assert reports[-1][0] == reports[-1][1] > 0


def test_weights_only_names_nothing_but_containers_and_tensors(tmp_path):
    hostile = {"call": call("os.system", "echo"), "name": Name("os", "system")}
    hostile["inside"] = call("torch.Size", call("os.getcwd"))
    source = save(tmp_path / "in", {"w": table(2), **hostile})
    for path in (source, OLD_MODEL):
        vb.migrate(path, tmp_path / "out", to="weights-only")
        modules = {name.partition(".")[0] for name in names_in(tmp_path / "out")}
        assert modules <= {"torch", "collections"}


def test_migrating_twice_changes_nothing_more(tmp_path):
    vb.migrate(OLD_MODEL, tmp_path / "once", to="weights-only")
    notes = vb.migrate(tmp_path / "once", tmp_path / "twice", to="weights-only")
    assert (tmp_path / "once").read_bytes() == (tmp_path / "twice").read_bytes()
    assert not notes


def test_safetensors_has_the_options(tmp_path):
    notes = vb.migrate(OLD_MODEL, tmp_path / "out", to="safetensors")
    with safetensors.safe_open(tmp_path / "out", "numpy") as opened:
        assert json.loads(opened.metadata()["options"])["opt"]["rnn_size"] == 32
        assert opened.get_tensor("generator.0.bias").shape == (21,)
    assert "dropped-optimizer" in codes(notes)


@pytest.mark.parametrize("target", ["weights-only", "safetensors"])
@pytest.mark.parametrize("model", sorted(FIXTURES.glob("opennmt-*/**/rnn.pt*")))
def test_a_clean_checkpoint_draws_no_warning(tmp_path, target, model):
    assert [
        note for note in vb.migrate(model, tmp_path / "out", to=target) if note[2] != "info"
    ] == []


def test_safetensors_has_no_word_without_an_id_and_weights_only_has_all(tmp_path):
    model = FIXTURES / "opennmt-1.2.0" / "models" / "copy.pt.xz"
    vb.migrate(model, tmp_path / "published", to="safetensors")
    vb.migrate(model, tmp_path / "copy", to="weights-only")
    assert b"rare" not in (tmp_path / "published").read_bytes()
    counts = vb.load(model, "src").counts
    assert vb.load(tmp_path / "copy", "src").counts == counts
    published = vb.load(tmp_path / "published", "src")
    assert published.counts == {word: n for word, n in counts.items() if word in published}


def test_safetensors_has_no_training_text_and_no_folder_among_its_options(tmp_path):
    words = ["<unk>", "a", "b", "c", "d"]
    counts = {**dict.fromkeys(words[1:], 9), "secret": 1}
    state = {"word2index": {w: i for i, w in enumerate(words)}, "word2count": counts, "name": "en"}
    args = {"train": "/secret/train.txt", "save_dir": "secret", "dataset": {"name": "imdb"}}
    content = {
        "model": tables({"emb.weight": (5, 2)}),
        "lang": instance("data.Lang", state),
        "seen": counts,
        "stop_words_": call("builtins.set", ["secret"]),
        "examples": [instance("data.Example", {"text": ["a", "secret"]})],
        "args": instance("argparse.Namespace", args),
    }
    vb.migrate(save(tmp_path / "in", content), tmp_path / "out", to="safetensors")
    assert b"secret" not in (tmp_path / "out").read_bytes()
    options = json.loads(open_document(tmp_path / "out").metadata["options"])
    assert options["args"] == {**args, "train": "train.txt", "save_dir": ""}


def test_a_safetensors_input_is_stripped_too_and_keeps_its_vocabulary(tmp_path):
    vocab = vb.Vocab(["a", "b"], counts={"a": 2, "secret": 1}, vectors=[[1.0], [2.0]])
    vb.save(vocab, tmp_path / "in.safetensors")
    for target, counts in [("safetensors", {"a": 2}), ("weights-only", vocab.counts)]:
        vb.migrate(tmp_path / "in.safetensors", tmp_path / "out", to=target)
        stored = vb.load(tmp_path / "out")
        assert (stored, stored.counts, stored.vectors.tolist()) == (vocab, counts, [[1], [2]])


@pytest.mark.parametrize(
    "text",
    [
        ["a secret is b"],
        [["a", "secret", "b"], ["b", "a"]],
        [("a secret is b", "ein b ist a")],
        [f"secret{number}" for number in range(50)] * 2,
    ],
)
def test_training_text_is_not_published_under_any_name(tmp_path, text):
    options = {"classes": ["good", "bad"], "blocks": [["conv", 3], ["pool", 2]], "kept": text}
    content = {"model": tables({"w": (3,)}), "stoi": {"<unk>": 0, "a": 1, "b": 2}, "args": options}
    vb.migrate(save(tmp_path / "in", content), tmp_path / "out", to="safetensors")
    published = (tmp_path / "out").read_bytes()
    assert [word in published for word in (b"secret", b"good", b"conv")] == [False, True, True]


def test_tensors_with_one_dotted_name_are_refused(tmp_path):
    content = {"a.b": table(1), "a": tables({"b": (1,)}), "c": tables({"d": (1,)})}
    with pytest.raises(vb.VocabError, match="two tensors"):
        vb.migrate(save(tmp_path / "in", content), tmp_path / "out", to="safetensors")


def test_data_that_shares_itself_ends_quickly(tmp_path):
    data, module = [], None
    for _ in range(60):
        data = [data, data]
    for _ in range(25):
        state = {"_parameters": {}, "_buffers": {}, "_modules": {"a": module, "b": module}}
        module = instance("model.Net", state)
    source = save(tmp_path / "data", {"w": table(1), "data": data})
    vb.migrate(source, tmp_path / "out", to="weights-only")
    assert "dropped-options" in codes(vb.migrate(source, tmp_path / "out", to="safetensors"))
    with pytest.raises(vb.VocabError, match="modules limit"):
        vb.migrate(save(tmp_path / "module", module), tmp_path / "out", to="weights-only")


def test_what_is_no_checkpoint_or_no_target_is_refused(tmp_path):
    (tmp_path / "words").write_text("a\nb\n")
    for source, target, fact in [
        (tmp_path / "words", "weights-only", "words: .*convert"),
        (tmp_path / "missing", "weights-only", "missing: No such file"),
        (OLD_MODEL.with_name("rnn.vocab.pt"), "safetensors", "no weights"),
        (OLD_MODEL, "tflite", "weights-only, safetensors"),
    ]:
        with pytest.raises(vb.VocabError, match=f"(?s){fact}"):
            vb.migrate(source, tmp_path / "out", to=target)
    assert not (tmp_path / "out").exists()


def test_the_summary_counts_tied_weights_once(tmp_path):
    tied = dict.fromkeys(["emb.weight", "out.weight"], table(5, 2))
    summary = summarise(open_document(save(tmp_path / "in", tied)))
    assert summary == {"tensors": 2, "parameters": 10, "targets": ["weights-only", "safetensors"]}
    assert "opennmt-3" in summarise(open_document(OLD_MODEL))["targets"]


def test_a_vocabulary_is_no_model():
    paths = [*FIXTURES.glob("*/*.vocab.pt"), *FIXTURES.glob("[tg]*/*.p[tk]*")]
    paths = [path for path in paths if not path.parent.name.startswith("torch-")]  # Only models
    models = {path.name for path in paths if summarise(open_document(path))}
    assert models == {"checkpoint.pt"}


def test_an_error_names_its_file_once_whatever_the_file_is_called(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it").write_text("a\nb\n")
    (tmp_path / "folder").mkdir()
    for source, destination, path in [("it", "out", "it"), (OLD_MODEL, "folder", "folder")]:
        with pytest.raises(vb.VocabError, match=f"^{path}: it is a ") as caught:
            vb.migrate(source, destination, to="weights-only")
        assert caught.value.path == path


@pytest.mark.parametrize("given", [{"heads": 0}, {"vocab": "v.json"}, {"tokenizer": "characters"}])
def test_an_argument_that_the_target_would_ignore_is_refused(tmp_path, given):
    source = tmp_path / "model.pkl"
    source.write_bytes(pickle.dumps({"step": 1}))
    with pytest.raises(vb.ArgumentError, match=f"no use for --{next(iter(given))}"):
        vb.migrate(source, tmp_path / "out.pt", to="weights-only", **given)
    assert not (tmp_path / "out.pt").exists()
