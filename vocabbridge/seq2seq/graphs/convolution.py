"""The convolutional encoder and decoder (Gehring and others, 2017).

Outside training OpenNMT-py uses a running average of each kernel, and goes on moving it toward the
kernel at every call. So both graphs take `drift`, and each step convolves all the earlier ones.
"""

from __future__ import annotations

import math

from vocabbridge.seq2seq.graphs.graph import Graph, Port, Value
from vocabbridge.seq2seq.graphs.pair import Encoded, Pair, embedded_target

# Keeps the variance of a sum of two.
_HALF = math.sqrt(0.5)


def encoder(pair: Pair, x: Value) -> Encoded:
    size, drift = pair.model.hidden_size, _drift(pair.encoder)
    embedded = pair.linear(x, "encoder.linear")
    x = pair.by_sentence(embedded, size)
    for layer in range(pair.model.enc_layers):
        # Padding is set to zero, which is what a convolution sees past the end at batch size 1.
        words = x * pair.is_word.unsqueeze(2)
        x = (x + _gated_convolution(pair, f"encoder.cnn.layers.{layer}.conv", words, drift)) * _HALF
    return Encoded(x.reshape(-1, size), [], embedded)


def decoder(pair: Pair, encoded: Encoded) -> tuple[Value, Value]:
    g, size, drift = pair.decoder, pair.model.hidden_size, _drift(pair.decoder)
    keys = pair.by_sentence(encoded.memory, size).transpose(0, 2, 1)
    keys = pair.remembered("keys", keys, [size, "length"])
    values = pair.by_sentence((encoded.memory + encoded.embedded) * _HALF, size)
    values = pair.remembered("values", values, ["length", size])

    past, keep = pair.state("embedded", pair.zeros(0, size), ["steps", size])
    newest = pair.linear(embedded_target(pair), "decoder.linear")
    x = embedded = keep(g.Concat(past, newest.unsqueeze(1), axis=1))
    shape = g.Shape(embedded)
    for layer in range(pair.model.dec_layers):
        output = _gated_convolution(pair, f"decoder.conv_layers.{layer}.conv", x, drift)
        asked = pair.linear(output.reshape(-1, size), f"decoder.attn_layers.{layer}.linear_in")
        query = (embedded.reshape(-1, size) + asked) * _HALF
        weights = _attention_weights(pair, pair.by_sentence(query, size) @ keys)
        x = (x + (g.Reshape(weights @ values, shape) + output) * _HALF) * _HALF
    # A sentence's queries are those of each hypothesis's steps, in turn.
    last_steps = g.Range(pair.position, weights.size(1), pair.position + 1)
    return x.at(-1, 1), weights.at(last_steps, 1)


def _attention_weights(pair: Pair, scores: Value) -> Value:
    g = pair.decoder
    if pair.model.attends_over_batch:  # A softmax over a batch of one gives each word 1.
        return g.Expand(g.Exp(pair.decoder_mask), g.Shape(scores))
    return g.Softmax(scores + pair.decoder_mask)


def _drift(graph: Graph) -> Value:
    meaning = "0 for the stored kernels; OpenNMT-py's nth call had 1 - 0.9995 ** n"
    return graph.input(Port("drift", "float32", [], meaning))


def _gated_convolution(pair: Pair, scope: str, x: Value, drift: Value) -> Value:
    """Over (groups, positions, size). The decoder's sees only earlier positions."""
    g = x.graph

    def averaged(part: str) -> Value:
        average = pair.weight(f"{scope}.{part}_avg")
        return g.Add(average, drift * (pair.weight(f"{scope}.{part}") - average))

    direction = g.Squeeze(averaged("V"), [3])
    kernel = direction * (averaged("g").unsqueeze(1, 2) / g.ReduceL2(direction, axes=[1, 2]))
    width = pair.model.cnn_kernel_width
    pads = [width - 1, 0] if g is pair.decoder else [width // 2] * 2
    convolved = g.Conv(x.transpose(0, 2, 1), kernel, averaged("b"), pads=pads)
    output, gate = convolved.transpose(0, 2, 1).split(2)
    return output * g.Sigmoid(gate)
