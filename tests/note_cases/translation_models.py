"""Migrating and running translation models, and recovering their datasets."""

import pickle
from pathlib import Path

import numpy

import vocabbridge as vb
from tests.note_cases import OUT, case
from tests.seq2seq.fairseq_toys import WITH_ARGS
from tests.seq2seq.opennmt.editing import list_again, parts_of, saved
from tests.seq2seq.opennmt.scored import SCORED
from tests.seq2seq.opennmt.toys import Toy
from tests.seq2seq.shards.test_to_text import Example
from vocabbridge.containers.pickles.records import instance
from vocabbridge.containers.pickles.views import attributes, entries
from vocabbridge.core.tensor import Tensor

OLD_RNN, RNN = Toy("0.4.1", "rnn"), Toy("1.2.0", "rnn")


def migrated(model, target, accept, edit=None):
    path = model.copied_to(Path()) if isinstance(model, Toy) else SCORED[model].path
    if edit:
        edit(parts := parts_of(path))
        path = saved(parts, Path("edited.pt"))
    return vb.migrate(path, OUT, to=target, accept=accept)


def add_row(code, level, model, target, edit=None):
    def migration(accept):
        return migrated(model, target, accept, edit)

    case(code, level)(migration)


def lower_case(parts):
    field = attributes(entries(parts["vocab"])["src"])["fields"][0][1]
    field.state = {**attributes(field), "lower": True}


for row in [
    ("prepare-input", "error", RNN, "opennmt-3", lower_case),
    ("vocab-changed", "error", OLD_RNN, "eole", lambda parts: list_again(parts, "src", "<unk>", 7)),
    ("cnn-attention-changed", "error", "0.3.0-cnn", "opennmt-2"),
    ("cnn-padding", "warning", "0.7.0-cnn", "opennmt-2"),
    ("bridge-changed", "warning", "0.5.0-bridge", "opennmt-3"),
    ("mean-changed", "warning", "0.3.0-mean", "opennmt-2"),
    ("attention-mask-changed", "warning", "0.1-rnn", "eole", lambda p: p["opt"].pop("adam_beta1")),
    ("beam-search-differs", "warning", "3.0.4-tr", "opennmt-3"),
    ("renamed-duplicates", "warning", OLD_RNN, "eole", lambda p: list_again(p, "tgt", "W3", 4)),
    ("dropped-entries", "warning", RNN, "onnx", lambda parts: parts.update(history=[1])),
    ("dropped-optimizer-state", "warning", RNN, "opennmt-2", lambda p: p.update(optim={"a": 1})),
    (
        "dropped-vocabularies",
        "warning",
        OLD_RNN,
        "opennmt-2",
        lambda parts: parts["vocab"].append(("topic", dict(parts["vocab"])["tgt"])),
    ),
]:
    add_row(*row)


@case("line-breaks-replaced")
@case("missing-value")
@case("spaces-in-tokens")
@case("dropped-fields")
def odd_examples(accept):
    examples = [Example(a=["x\ny"], b=1, image=numpy.zeros((2, 2))), Example(a=["New York"])]
    Path("shard").write_bytes(pickle.dumps(examples))
    return vb.migrate("shard", OUT, to="text")


@case("order-lost")
def sentences_as_ids(accept):
    words = instance("onmt.Dict.Dict", {"idxToLabel": {0: "<s>", 1: "a", 2: "</s>"}})
    ids = [Tensor.from_array(numpy.arange(3))]
    parts = {"dicts": {"src": words, "tgt": words}, "train": {"src": ids, "tgt": ids}}
    return vb.migrate(saved(parts, Path("data.pt")), OUT, to="text")


@case("fairseq-cannot-load")
def options_as_an_object(accept):
    return vb.migrate(WITH_ARGS.path, OUT, to="weights-only")
