"""The folder that `migrate --to onnx` writes."""

import io
import json
import re
import sys
from pathlib import Path

import onnx
import pytest

import vocabbridge as vb
from tests.seq2seq.fairseq_toys import WITH_CFG, FairseqToy
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import TOYS, Toy
from tests.systems import split_command

RNN = Toy("2.3.0", "rnn")


def migrated(toy):
    vb.migrate(toy.copied_to(Path()), "folder", to="onnx")
    return Path("folder")


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps({**config, **changes}))


@pytest.mark.parametrize("toy", TOYS, ids=str)
def test_the_graphs_are_standard_and_the_readme_runs_them(toy, monkeypatch, capsys):
    folder = migrated(toy)
    readme = (folder / "README.md").read_text("utf-8")
    for name in ("encoder.onnx", "decoder.onnx"):
        onnx.checker.check_model(str(folder / name), full_check=True)
        graph = onnx.load(str(folder / name), load_external_data=False).graph
        assert {node.domain for node in graph.node} == {""}
        assert max(len(weight.raw_data) for weight in graph.initializer) < 1024
        assert all(f"`{port.name}`" in readme for port in [*graph.input, *graph.output])

    edit_config(folder, decoding={"max_length": 20, "min_length": 0})
    lines, expected = toy.source_lines()[:8], toy.translations(1)[:8]
    if toy.name == "cnn":  # The loop keeps the stored kernels, so take lines that are no near tie.
        lines, expected = lines[:1], expected[:1]
    found = readme_output(folder, [*lines, "", lines[0]], monkeypatch, capsys)
    assert found == [*expected, "", expected[0]]


def readme_output(folder, lines, monkeypatch, capsys):
    [loop] = re.findall(r"(?s)```python\n(.*?)```", (folder / "README.md").read_text("utf-8"))
    assert set(re.findall(r"import (\w+)", loop)) == {"json", "sys", "numpy", "onnxruntime"}
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
    exec(loop, {})
    return capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("toy", [WITH_CFG, FairseqToy("0.12.2", "post_learned")], ids=str)
def test_the_readme_runs_a_fairseq_model(toy, monkeypatch, capsys):
    vb.migrate(toy.path, "folder", to="onnx")
    found = readme_output(Path("folder"), toy.answers["sources"], monkeypatch, capsys)
    assert found == toy.best_lines("greedy")


@pytest.mark.parametrize("name", ["0.1-copy", "0.7.0-rnnpos", "3.4.3-rot"])
def test_a_folder_says_what_its_checkpoint_says(name):
    scored = SCORED[name]
    vb.migrate(scored.path, "folder", to="onnx")
    original, folder = vb.Translator(scored.path), vb.Translator("folder")
    assert folder.translate([scored.source], n_best=3) == original.translate(
        [scored.source], n_best=3
    )
    assert folder.notes == original.notes
    assert dict(vb.load_all("folder/vocab.json")) == dict(vb.load_all(scored.path))


def test_the_last_note_is_a_command_that_translates():
    notes = vb.migrate(RNN.copied_to(Path()), "my folder", to="onnx")
    assert [note.level for note in notes] == ["info"] * len(notes)
    words = split_command(notes[-1].message.partition("run: ")[2])
    assert words == ["vocabbridge", "translate", "my folder", "<", "input.txt"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "other"}, "not a folder that 'migrate --to onnx' wrote"),
        ({"version": 3}, "a later release"),
        ({"end_id": "3"}, "no usable 'end_id'"),
        ({"end_id": 10**6}, "not those of one model"),
        ({"search": "4"}, "damaged"),
        ({"notes": [1]}, "no usable 'notes'"),
        ({"notes": [["code", None, "warning"]]}, "no usable 'notes'"),
        ({"notes": [["code", "text", "fatal"]]}, "damaged"),
        ({"banned_ids": [-1]}, "not those of one model"),
        ({"files": None}, "size or checksum"),
        ({"source_cut": -1}, "damaged"),
        ({"start_id": True}, "no usable 'start_id'"),
        ({"source_vocabs": ["tgt"]}, "damaged"),
        ({"source_vocabs": ["src", "other"]}, "not those of one model"),
        ({"decoding": {"beam_size": 0}}, "beam_size must be at least 1"),
    ],
    ids=str,
)
def test_a_damaged_config_is_named(changes, message):
    edit_config(migrated(RNN), **changes)
    with pytest.raises(vb.VocabError, match=message):
        vb.Translator("folder").translate(["w1"])


@pytest.mark.parametrize("name", ["config.json", "vocab.json", "decoder.onnx", "encoder.data"])
def test_a_file_that_is_cut_off_or_missing_is_an_error(name):
    path = migrated(RNN) / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(vb.VocabError, match=r"^folder"):
        vb.Translator("folder")
    path.unlink()
    with pytest.raises(vb.VocabError, match=r"^folder"):
        vb.Translator("folder")


def test_another_models_vocabulary_is_refused():
    migrated(RNN)
    vb.save(vb.load_all(SCORED["0.1-rnn"].path), "folder/vocab.json")
    with pytest.raises(vb.VocabError, match="other tokens than the model was given"):
        vb.Translator("folder")


@pytest.mark.parametrize(
    ("toy", "options", "reason"),
    [
        (RNN, {"rnn_type": "SRU"}, "-rnn_type 'SRU'"),
        (Toy("3.5.1", "rnn"), {"generator_function": "sparsemax"}, "-generator_function sparsemax"),
    ],
    ids=str,
)
def test_what_is_not_proven_is_refused_by_name(toy, options, reason):
    parts = editing.parts_of(toy.copied_to(Path()))
    parts["opt"].update(options)
    editing.saved(parts, "odd.pt")
    with pytest.raises(vb.VocabError, match=reason):
        vb.Translator("odd.pt")
    with pytest.raises(vb.VocabError, match=reason):
        vb.migrate("odd.pt", "folder", to="onnx")
    assert not Path("folder").exists()
