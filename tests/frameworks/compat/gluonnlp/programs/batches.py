"""Joins samples into batches with gluonnlp, and names what a package would only import."""

import collections
import itertools
import pickle

import gluonnlp as nlp
import mxnet as mx
import numpy
from gluonnlp.data import batchify
from gluonnlp.data.batchify import Dict, List, NamedTuple, Pad, Stack, Tuple
from gluonnlp.model import BERTEncoder, BERTModel
from gluonnlp.model.bert import BERTClassifier
from mxnet.gluon import HybridBlock, nn
from showing import show


def plain(value):
    if hasattr(value, "asnumpy"):
        return value.asnumpy().dtype.name, value.asnumpy().tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return (type(value).__name__, *map(plain, value)) if isinstance(value, tuple) else value


def joined(function, samples):
    return plain(pickle.loads(pickle.dumps(function))(samples))


RAGGED = {
    "lists": [[1, 2, 3], [], [4]],
    "fractions": [[1.5], [2.5, 3.5]],
    "arrays": [numpy.array([1, 2], "int32"), numpy.array([3], "int32")],
    "rows": [numpy.ones((1, 2)), numpy.ones((3, 2))],
    "tuples": [(1,), (2, 3)],
}
OPTIONS = [{"pad_val": -1}, {"pad_val": 0.0, "ret_length": True, "round_to": 4},
           {"pad_val": 9, "dtype": "int32"}]  # fmt: skip
for (name, samples), options in itertools.product(RAGGED.items(), OPTIONS):
    show(f"Pad {name} {options}", joined, Pad(**options), samples)
for axis in (1, -1):
    show("axis", joined, Pad(axis, 7), [numpy.ones((2, 1)), numpy.zeros((2, 3))])
show("no pad_val", lambda: joined(Pad(), [[1], [2, 3]]))
for samples in ([1, 2], [0.5, 1], [[1, 2], [3, 4]], [mx.nd.ones(2), mx.nd.zeros(2)]):
    show("Stack", joined, Stack(), samples)
show("Stack typed", joined, Stack("float32"), [1, 2])

Row = collections.namedtuple("Row", "ids label")
rows = [Row([1, 2], 0), Row([3], 1)]
pad = Pad(pad_val=0, ret_length=True)
show("Tuple", joined, Tuple(pad, Stack()), rows)
show("Tuple of a list", joined, batchify.Tuple([List(), List()]), rows)
show("Tuple too short", joined, Tuple(pad), rows)
show("Dict", joined, Dict({"ids": pad}), [row._asdict() for row in rows])
show("NamedTuple", joined, NamedTuple(Row, {"label": Stack(), "ids": pad}), rows)
show("NamedTuple in order", joined, NamedTuple(Row, [pad, List()]), rows)
show("not a Row", joined, NamedTuple(Row, [pad, pad]), [([1], [2])])
for wrong in [(Tuple, [pad], pad), (Tuple, 1), (Dict, [pad]), (Dict, {"a": 1}), (Pad, "0", 0),
              (NamedTuple, Row, [pad]), (NamedTuple, Row, {"ids": pad, "x": pad})]:  # fmt: skip
    show("wrong", *wrong)
print(Pad.__module__, mx.cpu(), mx.gpu(1), mx.cpu(0) == mx.cpu())

for base in (BERTEncoder, BERTModel, BERTClassifier, HybridBlock, nn.Dense, nlp.data.SQuAD):
    print(type("Own", (base,), {}).__mro__[1].__name__)
