"""Puts a model's encoder, decoder and output layer together."""

from __future__ import annotations

from collections.abc import Callable

import numpy

from vocabbridge.seq2seq.graphs import convolution, recurrent, transformer
from vocabbridge.seq2seq.graphs.graph import Graph, Port, Value
from vocabbridge.seq2seq.graphs.pair import (
    Encoded,
    Pair,
    affine,
    embedded_source,
    joined,
    sparsemax,
)
from vocabbridge.seq2seq.model import Model

_ENCODERS = {
    "rnn": recurrent.encoder,
    "brnn": recurrent.encoder,
    "mean": recurrent.mean_encoder,
    "transformer": transformer.encoder,
    "cnn": convolution.encoder,
}
# Each gives its output and, if it has any, its attention to the source by sentence.
_DECODERS: dict[str, Callable[[Pair, Encoded], tuple[Value, Value | None]]] = {
    "rnn": recurrent.decoder,
    "transformer": transformer.decoder,
    "cnn": convolution.decoder,
}


def graphs_of(model: Model) -> tuple[Graph, Graph]:
    pair, target = Pair(model), model.vocabs["tgt"]
    g = pair.decoder
    encoded = _ENCODERS[pair.model.encoder_type](pair, embedded_source(pair))
    x, attention = _DECODERS[pair.model.decoder_type](pair, encoded)
    if attention and pair.model.copy_attn:
        meaning = "the probability of each target id, then of copying each of source_map's words"
        probs = _generated_or_copied(pair, x, attention, target[model.specials["pad"]])
        g.output(Port("probs", "float32", ["rows", "choices"], meaning), probs)
    else:
        logits = pair.linear(x, "generator")
        is_sparse = pair.model.generator_function == "sparsemax"
        log_probs = g.Log(sparsemax(logits)) if is_sparse else g.LogSoftmax(logits)
        meaning = "the log-probability of each target id"
        g.output(Port("log_probs", "float32", ["rows", len(target)], meaning), log_probs)
    if attention:
        port = Port("attention", "float32", ["rows", "length"], "the weight of each source word")
        g.output(port, g.Flatten(attention, axis=2))
    return pair.encoder, pair.decoder


def _generated_or_copied(pair: Pair, x: Value, attention: Value, pad_id: int) -> Value:
    g = pair.decoder
    meaning = "1 where a source position holds one of its sentence's distinct words, else 0"
    source_map = g.input(Port("source_map", "float32", ["sentences", "length", "words"], meaning))
    bias = pair.weight("generator.linear.bias").copy()
    bias[pad_id] = -numpy.inf
    generated = g.Softmax(affine(x, pair.weight("generator.linear.weight"), bias))
    copied = g.Flatten(attention @ source_map, axis=2)
    copies = g.Sigmoid(pair.linear(x, "generator.linear_copy"))
    return joined(generated * (1.0 - copies), copied * copies)
