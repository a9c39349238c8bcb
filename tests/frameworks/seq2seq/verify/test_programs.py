"""Each real program: a right migration passes, and a broken one does not."""

import json
from pathlib import Path

import numpy
import pytest

import vocabbridge as vb
from tests.frameworks.seq2seq.targets.judging import write_lines
from tests.locations import ENVIRONMENT
from tests.seq2seq.opennmt import editing
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import TOYS, Toy
from vocabbridge.checkpoints.summary import summarise
from vocabbridge.containers.opening import open_document
from vocabbridge.containers.pickles.views import attributes
from vocabbridge.core.tensor import Tensor

ENVIRONMENTS = ["onnx", "onmt230", "onmt351", "eole", "transformers"]

TARGETS = {"onmt230": ["opennmt-2"], "onmt351": ["opennmt-3", "ctranslate2"]}.get(
    ENVIRONMENT, [ENVIRONMENT]
)
OLD = Toy("0.4.1", "transformer")
pytestmark = pytest.mark.parametrize("target", TARGETS)


def scale(parts, is_chosen, factor):
    for name in filter(is_chosen, parts["model"]):
        parts["model"][name] = Tensor.from_array(parts["model"][name].array() * factor)


def nudge_every_weight(parts):
    """As far as Adam's first step would: by the learning rate, up or down."""
    random = numpy.random.default_rng(0)
    for name, tensor in parts["model"].items():
        if not name.endswith((".pe", ".mask")):
            step = random.choice([-1e-3, 1e-3], tensor.shape).astype("float32")
            parts["model"][name] = Tensor.from_array(tensor.array() + step)


def unscale_a_layer_norm(parts):
    """By as little as for a model of size 512."""
    scale(parts, "decoder.layer_norm.a_2".__eq__, (512 / 511) ** 0.5)


def swap_two_rows(parts):
    name = next(name for name in parts["model"] if name.startswith("encoder.emb"))
    rows = parts["model"][name].array().copy()
    rows[[-1, -2]] = rows[[-2, -1]]
    parts["model"][name] = Tensor.from_array(rows)


def swap_two_tokens(parts):
    vocab = dict(parts["vocab"])["tgt"]
    state = attributes(vocab)
    state["itos"][-2:] = state["itos"][:-3:-1]
    vocab.state = {**state, "stoi": {token: n for n, token in enumerate(state["itos"])}}


@pytest.mark.usefixtures("in_this_process")
def test_every_model_that_the_target_takes_passes(target):
    verdicts = {}
    for model in [*TOYS, *(SCORED[name] for name in SCORED if "cnn" in name)]:
        path = model.copied_to(Path()) if isinstance(model, Toy) else model.path
        if target in summarise(open_document(path))["targets"]:
            migrated = f"result{len(verdicts)}"
            notes = vb.migrate(path, migrated, to=target, accept=["cnn-attention-changed"])
            result = vb.verify(path, migrated, threads=1, max_length=5)
            verdicts[str(model)] = result.ok != ("cnn-attention-changed" in [n.code for n in notes])
    assert len(verdicts) > 5
    assert [name for name, is_right in verdicts.items() if not is_right] == []


@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (nudge_every_weight, "log-probability"),
        (unscale_a_layer_norm, "log-probability"),
        (swap_two_rows, "log-probability"),
        (swap_two_tokens, "vocabulary"),
    ],
)
def test_a_broken_model_is_found(target, fault, kind, cli):
    model = OLD.copied_to(Path())
    parts = editing.parts_of(model)
    fault(parts)
    vb.migrate(editing.saved(parts, Path("broken.pt")), "result", to=target)
    done = cli("verify", model, "result", "--json", "--max-length", 5)
    report = json.loads(done.stdout)
    assert (done.returncode, report["verdict"]) == (1, "different")
    assert report["findings"][0]["kind"] == kind
    assert "search" not in [finding["kind"] for finding in report["harmless"]]


def test_the_command_that_migrate_suggests_runs_the_program_quietly(target, cli, cli_process):
    model = OLD.copied_to(Path())
    suggested = cli("migrate", model, "./-result", "--to", target).stderr.splitlines()[-2]
    assert suggested.endswith(f"run: vocabbridge verify {model} ./-result")
    write_lines("source.txt", ["", *OLD.source_lines()[:5]])
    done = cli_process("verify", model, "./-result", "--source", "source.txt")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "identical: it says the same.")
    assert "  5 of 5 best lines equal at beam 5\n" in done.stdout
    assert ("Only --expect is independent" in done.stdout) == (target == "onnx")
    assert all(line.startswith("note: ") for line in done.stderr.splitlines())
