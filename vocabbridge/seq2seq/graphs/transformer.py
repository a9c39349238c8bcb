"""The transformer's encoder and decoder. Each sublayer normalizes its input, and is added to it."""

from __future__ import annotations

import math

from vocabbridge.seq2seq.graphs import multi_head
from vocabbridge.seq2seq.graphs.embeddings import embedded_target
from vocabbridge.seq2seq.graphs.graph import Value
from vocabbridge.seq2seq.graphs.pair import Encoded, Pair, joined


def encoder(pair: Pair, x: Value) -> Encoded:
    for layer in range(pair.model.enc_layers):
        scope = f"encoder.transformer.{layer}"
        normed = _norm(pair, f"{scope}.layer_norm", x)
        x = x + multi_head.source_attention(pair, f"{scope}.self_attn", normed)
        x = x + _feed_forward(pair, f"{scope}.feed_forward", x, pair.model.pos_ffn_activation_fn)
    return Encoded(_norm(pair, "encoder.layer_norm", x), [])


def decoder(pair: Pair, encoded: Encoded) -> tuple[Value, Value]:
    is_average = pair.model.self_attn_type == "average"
    self_attention = _average_attention if is_average else multi_head.target_attention
    x = embedded_target(pair)
    for layer in range(pair.model.dec_layers):
        scope = f"decoder.transformer_layers.{layer}"
        normed = _norm(pair, f"{scope}.layer_norm_1", x)
        x = x + self_attention(pair, f"{scope}.self_attn", layer, normed)
        normed = _norm(pair, f"{scope}.layer_norm_2", x)
        context, weights = multi_head.context_attention(
            pair, f"{scope}.context_attn", layer, normed, encoded.memory
        )
        x = x + context
        x = x + _feed_forward(pair, f"{scope}.feed_forward", x, pair.model.pos_ffn_activation_fn)
    # OpenNMT-py copies, and replaces unknown words, by the last layer's first head.
    return _norm(pair, "decoder.layer_norm", x), weights.at(0, 1)


def _average_attention(pair: Pair, scope: str, layer: int, x: Value) -> Value:
    g, size, steps = pair.decoder, pair.model.hidden_size, pair.position.to_float()
    earlier, keep = pair.state(f"average_{layer}", pair.zeros(size), [size])
    average = keep((x + earlier * steps) / (steps + 1.0))
    if pair.model.aan_useffn:
        # OpenNMT-py passes this layer none of the model's options.
        average = average + _feed_forward(pair, f"{scope}.average_layer", average, "relu", 1e-6)
    gates = g.Sigmoid(pair.linear(joined(x, average), f"{scope}.gating_layer"))
    input_gate, forget_gate = gates.split(2)
    return input_gate * x + forget_gate * average


def _feed_forward(
    pair: Pair, scope: str, x: Value, activation: str, epsilon: float | None = None
) -> Value:
    g = x.graph
    x = _norm(pair, f"{scope}.layer_norm", x, epsilon)
    inner = pair.linear(x, f"{scope}.w_1")
    if activation == "relu":
        inner = g.Relu(inner)
    elif activation == "gelu":
        inner = inner * (g.Erf(inner / math.sqrt(2)) + 1.0) * 0.5
    else:
        inner = inner * g.Sigmoid(inner)
    if pair.has(f"{scope}.w_3.weight"):
        inner = inner * pair.linear(x, f"{scope}.w_3")
    return pair.linear(inner, f"{scope}.w_2")


def _norm(pair: Pair, scope: str, x: Value, epsilon: float | None = None) -> Value:
    g, gain, epsilon = x.graph, pair.weight(f"{scope}.weight"), epsilon or pair.model.norm_eps
    if pair.has(f"{scope}.bias"):
        return g.LayerNormalization(x, gain, pair.weight(f"{scope}.bias"), epsilon=epsilon)
    return x / g.Sqrt(g.ReduceMean(x * x, axes=[-1]) + epsilon) * gain
