"""The two graphs while they are built: their weights, and what passes from one to the other."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from vocabbridge.seq2seq.graphs.graph import Graph, Port, Shape, Value
from vocabbridge.seq2seq.sources.opennmt.architecture import Model

# Added to the attention score of padding. Unlike infinity, it survives sparsemax's sums.
_MASKED = -1e18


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
        self._weights = model.checkpoint.weights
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
        return self._weights[name].array().astype("float32", copy=False)

    def linear(self, x: Value, scope: str, scale: float = 1.0) -> Value:
        parts = [f"{scope}.{part}" for part in ("weight", "bias")]
        return affine(x, *(self.weight(name) * scale for name in parts if self.has(name)))

    def by_sentence(self, x: Value, *shape: int) -> Value:
        """Rows as (sentences, the rows of one sentence, *shape)."""
        g = x.graph
        return g.Reshape(x, g.Concat(self._sentences[g], [-1, *shape], axis=0))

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
