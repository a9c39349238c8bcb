"""The two graphs while they are built, and the layers that all architectures share."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from vocabbridge.core.errors import VocabError
from vocabbridge.seq2seq.graphs.graph import Graph, Port, Shape, Value
from vocabbridge.seq2seq.model import DIVERGED, EMBEDDING_NORM, POSITION_TABLE, TARGET_WORDS, Model

# Added to the attention score of padding. Unlike infinity, it survives sparsemax's sums.
_MASKED = -1e18
# ONNX's number for that type.
_INT64 = 7


class Encoded(NamedTuple):
    """What an encoder gives a decoder."""

    # One row for each source position.
    memory: Value
    # For each layer, the first hidden state of an RNN decoder, and for an LSTM its cell.
    final: list[list[Value]]
    # The embedded source, for the decoder that attends to that too.
    embedded: Value | None = None


class Pair:
    def __init__(self, model: Model) -> None:
        self.model = model.architecture
        self._weights = model.weights
        self.encoder = encoder = Graph("encoder")
        self.decoder = decoder = Graph("decoder")

        shape = ("sentences", "length", 1 + len(self.model.feature_sizes))
        meaning = "each word's id, then those of its features; any valid id as padding"
        self.source = encoder.input(Port("source", "int64", shape, meaning))
        meaning = "the number of words in each sentence, at least 1"
        self.lengths = encoder.input(Port("lengths", "int64", ["sentences"], meaning))
        self.source_positions = encoder.Range(0, self.source.size(1), 1)
        is_word = encoder.Less(self.source_positions, self.lengths.unsqueeze(1))
        self.is_word = is_word.to_float()

        meaning = "the last token of each hypothesis; each sentence has equally many, in order"
        self.tokens = decoder.input(Port("tokens", "int64", ["rows"], meaning))
        meaning = "the row of the state that each hypothesis continues"
        self._parents = decoder.input(Port("parents", "int64", ["rows"], meaning))
        self.position = decoder.input(Port("position", "int64", [], "the step, from 0"))

        self.encoder_mask = encoder.Where(is_word, 0.0, _MASKED).unsqueeze(1)
        self.decoder_mask = self.remembered("mask", self.encoder_mask, [1, "length"])
        self._sentences = {
            encoder: encoder.Shape(self.source, end=1),
            decoder: decoder.Shape(self.decoder_mask, end=1),
        }

    def has(self, name: str) -> bool:
        return name in self._weights

    def weight(self, name: str) -> NDArray[Any]:
        weight = self._weights[name].array().astype("float32", copy=False)
        # Some of onnxruntime's operators would turn NaN into a number, where torch passed it on.
        if weight.size and numpy.isnan(weight.max()):
            raise VocabError(f"its weight {name} holds NaN.", DIVERGED)
        return weight

    def linear(self, x: Value, scope: str, scale: float = 1.0) -> Value:
        parts = [
            self.weight(name) for name in (f"{scope}.weight", f"{scope}.bias") if self.has(name)
        ]
        return affine(x, *(parts if scale == 1 else [part * scale for part in parts]))

    def norm(self, x: Value, scope: str, epsilon: float | None = None) -> Value:
        """A layer norm, an RMS norm if it has no bias, or nothing if the model has none there."""
        if not self.has(f"{scope}.weight"):
            return x
        g, gain, epsilon = x.graph, self.weight(f"{scope}.weight"), epsilon or self.model.norm_eps
        if self.has(f"{scope}.bias"):
            return g.LayerNormalization(x, gain, self.weight(f"{scope}.bias"), epsilon=epsilon)
        return x / g.Sqrt(g.ReduceMean(x * x, axes=[-1]) + epsilon) * gain

    def by_sentence(self, x: Value, *shape: int) -> Value:
        """Rows as (sentences, the rows of one sentence, *shape)."""
        g = x.graph
        return g.Reshape(x, g.Concat(self._sentences[g], [-1, *shape], axis=0))

    def without_padding(self, x: Value) -> Value:
        """Of the encoder's row for each source position, those that are words."""
        return x.at(self._word_rows, 0)

    def with_padding(self, x: Value) -> Value:
        """The reverse. Padding repeats the word before it, which attention then masks."""
        return x.at(self._last_words, 0)

    @cached_property
    def _word_rows(self) -> Value:
        return self.encoder.NonZero(self.is_word.reshape(-1)).at(0, 0)

    @cached_property
    def _last_words(self) -> Value:
        g = self.encoder
        return g.CumSum(g.Cast(self.is_word.reshape(-1), to=_INT64), 0) - 1

    def zeros(self, *shape: int) -> Value:
        """In the encoder, an array of this shape for each sentence."""
        g = self.encoder
        return g.ConstantOfShape(g.Concat(self._sentences[g], shape, axis=0))

    def remembered(self, name: str, value: Value, shape: Shape) -> Value:
        """A value of the encoder, in the decoder. A sentence's hypotheses all share it."""
        meaning = "from the encoder, the same at every step"
        port = Port(f"memory_{name}", "float32", ["sentences", *shape], meaning)
        self.encoder.output(port, value)
        return self.decoder.input(port)

    def state(
        self, name: str, first: Value, shape: Shape
    ) -> tuple[Value, Callable[[Value], Value]]:
        """A hypothesis's state in the decoder, and a function that takes and returns its next."""
        name = f"state_{name}"
        start = [0 if size == "steps" else size for size in shape]
        self.encoder.output(Port(name, "float32", ["sentences", *start], "the first state"), first)
        port = Port(name, "float32", ["earlier_rows", *shape], f"the first, then next_{name}")
        grown = ["steps_after" if size == "steps" else size for size in shape]

        def keep(value: Value) -> Value:
            following = Port(f"next_{name}", "float32", ["rows", *grown], "for the next step")
            self.decoder.output(following, value)
            return value

        return self.decoder.input(port).at(self._parents, 0), keep


def affine(x: Value, weight: NDArray[Any], *bias: object) -> Value:
    """`weight` has one row for each output, as in torch."""
    return x.graph.Gemm(x, weight, *bias, transB=1)


def joined(*values: Value) -> Value:
    return values[0].graph.Concat(*values, axis=-1)


def side_by_side(*weights: NDArray[Any]) -> NDArray[Any]:
    """The one matrix that takes the `joined` inputs of several."""
    return numpy.concatenate(weights, axis=1)


def embedded_source(pair: Pair) -> Value:
    g, model, scope = pair.encoder, pair.model, "encoder.embeddings.make_embedding"
    columns = 1 + len(model.feature_sizes)
    ids = pair.source.reshape(-1, columns)
    parts = [
        g.Gather(pair.weight(f"{scope}.emb_luts.{column}.weight"), ids.at(column, 1))
        for column in range(columns)
    ]
    x = reduce(g.Add, parts) if model.feat_merge == "sum" else joined(*parts)
    if pair.has(f"{scope}.mlp.0.weight"):
        x = g.Relu(pair.linear(x, f"{scope}.mlp.0"))
    x = _positioned(pair, pair.by_sentence(x, model.source_width), pair.source_positions)
    return x.reshape(-1, model.source_width)


def embedded_target(pair: Pair) -> Value:
    x = pair.decoder.Gather(pair.weight(TARGET_WORDS), pair.tokens)
    return _positioned(pair, x, pair.position)


def _positioned(pair: Pair, x: Value, positions: Value) -> Value:
    """Scaled, with its position added, and normalized: each if the model does so."""
    g, model = x.graph, pair.model
    if model.scales_embeddings:
        x = x * math.sqrt(model.source_width if g is pair.encoder else model.tgt_word_vec_size)
    if model.position_encoding:
        x = x + g.Gather(pair.weight(POSITION_TABLE.format(g.name))[:, 0], positions)
    return pair.norm(x, EMBEDDING_NORM.format(g.name))


def sparsemax(x: Value) -> Value:
    """Over the last axis, with exactly zero for unlikely choices (Martins and Astudillo, 2016).

    The threshold is the highest (sum of the k largest - 1) / k.
    """
    g = x.graph
    x = x - g.ReduceMax(x, axes=[-1])
    size = x.size(-1)
    descending, _ = g.node("TopK", 2, x, size.unsqueeze(0))
    thresholds = (g.CumSum(descending, -1) - 1.0) / g.Range(1, size + 1, 1).to_float()
    return g.Relu(x - g.ReduceMax(thresholds, axes=[-1]))
