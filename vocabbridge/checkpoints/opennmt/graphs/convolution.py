"""The convolutional encoder and decoder (Gehring and others, 2017)."""

from __future__ import annotations

import math
from typing import Any

import numpy
from numpy.typing import NDArray

from vocabbridge.checkpoints.opennmt.graphs.embeddings import embedded_target
from vocabbridge.checkpoints.opennmt.graphs.graph import Value
from vocabbridge.checkpoints.opennmt.graphs.pair import Encoded, Pair, affine, joined

# Keeps the variance of a sum of two.
_HALF = math.sqrt(0.5)


def encoder(pair: Pair, x: Value) -> Encoded:
    g, size = pair.encoder, pair.model.hidden_size
    embedded = pair.linear(x, "encoder.linear")
    x = pair.by_sentence(embedded, size)
    for layer in range(pair.model.enc_layers):
        kernel, bias = _kernel(pair, f"encoder.cnn.layers.{layer}.conv")
        # A sentence by itself has zeros after its end.
        channels = (x * pair.is_word.unsqueeze(2)).transpose(0, 2, 1)
        convolved = g.Conv(channels, kernel, bias, pads=[kernel.shape[2] // 2] * 2)
        x = (x + _gated(convolved.transpose(0, 2, 1))) * _HALF
    return Encoded(x.reshape(-1, size), [], embedded)


def decoder(pair: Pair, encoded: Encoded) -> tuple[Value, Value]:
    g, size = pair.decoder, pair.model.hidden_size
    keys = pair.by_sentence(encoded.memory, size).transpose(0, 2, 1)
    keys = pair.remembered("keys", keys, [size, "length"])
    values = pair.by_sentence((encoded.memory + encoded.embedded) * _HALF, size)
    values = pair.remembered("values", values, ["length", size])
    x = embedded = pair.linear(embedded_target(pair), "decoder.linear")
    for layer in range(pair.model.dec_layers):
        kernel, bias = _kernel(pair, f"decoder.conv_layers.{layer}.conv")
        reach = (kernel.shape[2] - 1) * size
        earlier, keep = pair.state(f"inputs_{layer}", pair.zeros(reach), [reach])
        window = joined(earlier, x)
        keep(g.Slice(window, [size], [size + reach], [1]))
        output = _gated(affine(window, kernel.transpose(0, 2, 1).reshape(2 * size, -1), bias))
        query = (embedded + pair.linear(output, f"decoder.attn_layers.{layer}.linear_in")) * _HALF
        scores = pair.by_sentence(query, size) @ keys
        if pair.model.attends_over_batch:  # A softmax over a batch of one gives each word 1.
            weights = g.Expand(g.Exp(pair.decoder_mask), g.Shape(scores))
        else:
            weights = g.Softmax(scores + pair.decoder_mask)
        context = (weights @ values).reshape(-1, size)
        x = (x + (context + output) * _HALF) * _HALF
    return x, weights


def _gated(x: Value) -> Value:
    output, gate = x.split(2)
    return output * x.graph.Sigmoid(gate)


def _kernel(pair: Pair, scope: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """The weight-normalized kernel and its bias. Outside training, their averages are used."""
    direction = pair.weight(f"{scope}.V_avg")[..., 0]
    scale = pair.weight(f"{scope}.g_avg") / numpy.linalg.norm(direction, axis=(1, 2))
    return direction * scale[:, None, None], pair.weight(f"{scope}.b_avg")
