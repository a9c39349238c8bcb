"""Another search is told from another model, and a program's trouble is a plain error."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import vocabbridge as vb
from tests.locations import ENVIRONMENT
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.toys import Toy
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.tensor import Tensor

ENVIRONMENTS = ["onnx", "onmt230", "onmt351", "eole", "transformers"]

MODEL = Toy("2.3.0", "transformer")


def edit_json(path, **changes):
    Path(path).write_text(json.dumps({**json.loads(Path(path).read_text()), **changes}))


@pytest.mark.env("onmt351")
def test_a_beam_search_that_ends_by_another_rule_is_harmless():
    model = Toy("3.5.1", "transformer").copied_to(Path())
    vb.migrate(model, "result", to="ctranslate2")
    result = vb.verify(model, "result")
    assert (result.verdict, bool(result)) == ("equivalent", False)
    assert {finding.kind for finding in result.harmless} == {"search"}
    assert vb.verify(model, "result", length_penalty="none").verdict == "identical"


@pytest.mark.env("onmt230", "onmt351")
@pytest.mark.usefixtures("in_this_process")
def test_the_next_step_of_one_training_is_found():
    from tests.frameworks.seq2seq.targets.test_opennmt import TARGET, resume

    vb.migrate(MODEL.copied_to(Path()), "result", to=TARGET)
    step = entries(editing.parts_of("result")["optim"])["training_step"]
    options = ["-save_checkpoint_steps", "1", "-optim", "adam", "-learning_rate", "0.001"]
    resume(MODEL.source_lines(), MODEL.translations(1), step + 1, options)
    earlier, later = f"resumed_step_{step}.pt", f"resumed_step_{step + 1}.pt"
    vb.migrate(later, "later", to=TARGET)
    assert not vb.verify(later, "later", max_length=5)
    assert vb.verify(earlier, "later", max_length=5).findings[0].kind == "log-probability"


@pytest.mark.env("transformers")
@pytest.mark.usefixtures("in_this_process")
def test_a_generation_config_that_spoils_lines_is_found():
    model = MODEL.copied_to(Path())
    vb.migrate(model, "result", to="transformers")
    edit_json("result/generation_config.json", min_new_tokens=15)
    assert {f.kind for f in vb.verify(model, "result", max_length=20).findings} == {"line"}


@pytest.mark.env("onnx", "transformers")
@pytest.mark.usefixtures("in_this_process")
def test_a_folders_own_tokenizer_gets_the_raw_text():
    target = ENVIRONMENT
    model, spec, raw = MODEL.copied_to(Path()), r"regex:w\d+", ["w1w2, w3"]
    vb.migrate(model, "right", to=target, tokenizer=spec, target_tokenizer="whitespace")
    vb.migrate(model, "wrong", to=target, tokenizer=r"regex:\w+", target_tokenizer="whitespace")
    assert vb.verify(model, "right", sources=raw, tokenizer=spec).verdict == "identical"
    assert vb.verify(model, "wrong", sources=raw, tokenizer=spec).verdict == "different"
    untried = vb.verify(model, "wrong")
    assert not untried
    assert any("tokenizer was not tried" in fact for fact in untried.unproven)


@pytest.mark.env("onmt230")
def test_a_checkpoint_that_the_program_cannot_load_is_an_error(cli):
    model = MODEL.copied_to(Path())
    vb.migrate(model, "result", to="opennmt-2")
    parts = editing.parts_of("result")
    bias = parts["generator"]["0.bias"].array()
    parts["generator"]["0.bias"] = Tensor.from_array(bias[:-1])
    done = cli("verify", model, editing.saved(parts, Path("short.pt")))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: short.pt: OpenNMT-py cannot run it: RuntimeError")


@pytest.mark.env("eole")
def test_names_the_source_on_which_the_program_fails_as_migrate_warned():
    model = Toy("2.3.0", "mean").copied_to(Path())
    assert "eole-one-word" in [note.code for note in vb.migrate(model, "result", to="eole")]
    with pytest.raises(vb.VocabError, match="eole fails on the source 'w3': IndexError"):
        vb.verify(model, "result", sources=["w1 w2", "w3"])


@pytest.mark.env("onmt230", "onnx")
def test_a_missing_program_or_another_release_gives_the_install_command(cli):
    model = MODEL.copied_to(Path())
    vb.migrate(model, "result", to="opennmt-3")
    done = cli("verify", model, "result")
    assert done.returncode == 2
    assert "error: result: it runs in OpenNMT-py 3.5, and " in done.stderr
    assert done.stderr.endswith("pip install --no-deps OpenNMT-py==3.5.1\n")


@pytest.mark.env("onnx")
def test_the_programs_process_unpickles_no_other_name():
    Path("other.pkl").write_bytes(pickle.dumps(Path.cwd, 2))
    code = (
        "import pickle; from vocabbridge.seq2seq.verify.migrated import"
        " refuse_loading_others\n"
        "refuse_loading_others(); pickle.load(open('other.pkl', 'rb'))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "is not allowed in a model" in done.stderr


@pytest.mark.env("onnx")
def test_an_option_that_not_every_program_has_is_refused():
    model = MODEL.copied_to(Path())
    vb.migrate(model, "result", to="onnx")
    with pytest.raises(vb.ArgumentError, match="--replace-unk"):
        vb.verify(model, "result", replace_unk=True)
