"""The transformer's encoder and decoder.

In attention, queries, keys and values have the shape (groups, heads, positions, head size).
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy

from vocabbridge.seq2seq.graphs.graph import Value
from vocabbridge.seq2seq.graphs.pair import Encoded, Pair, embedded_target, joined
from vocabbridge.seq2seq.model import ROTARY

_PARTS = ("query", "keys", "values")


def encoder(pair: Pair, x: Value) -> Encoded:
    x = pair.without_padding(x)  # Matrix products take most of the time, and need only the words.
    for layer in range(pair.model.enc_layers):
        scope = f"encoder.transformer.{layer}"
        given, add = _sublayer(pair, f"{scope}.layer_norm", x)
        x = add(_source_attention(pair, f"{scope}.self_attn", given))
        x = _feed_forward(pair, f"{scope}.feed_forward", x, pair.model.pos_ffn_activation_fn)
    return Encoded(pair.with_padding(pair.norm(x, "encoder.layer_norm")), [])


def decoder(pair: Pair, encoded: Encoded) -> tuple[Value, Value]:
    is_average = pair.model.self_attn_type == "average"
    self_attention = _average_attention if is_average else _target_attention
    x, memory = embedded_target(pair), pair.without_padding(encoded.memory)
    for layer in range(pair.model.dec_layers):
        scope = f"decoder.transformer_layers.{layer}"
        given, add = _sublayer(pair, f"{scope}.layer_norm_1", x)
        x = add(self_attention(pair, f"{scope}.self_attn", layer, given))
        given, add = _sublayer(pair, f"{scope}.layer_norm_2", x)
        context, weights = _context_attention(pair, f"{scope}.context_attn", layer, given, memory)
        x = add(context)
        x = _feed_forward(pair, f"{scope}.feed_forward", x, pair.model.pos_ffn_activation_fn)
    if pair.model.averages_heads:
        attention = pair.decoder.ReduceMean(weights, axes=[1], keepdims=0)
    else:
        attention = weights.at(0, 1)
    return pair.norm(x, "decoder.layer_norm"), attention


def _sublayer(
    pair: Pair, norm: str, x: Value, epsilon: float | None = None
) -> tuple[Value, Callable[[Value], Value]]:
    """A sublayer's input, and the function that adds its output to `x`."""
    if x.graph.name in pair.model.post_norm_sides:
        return x, lambda output: pair.norm(x + output, norm, epsilon)
    return pair.norm(x, norm, epsilon), lambda output: x + output


def _average_attention(pair: Pair, scope: str, layer: int, x: Value) -> Value:
    g, size, steps = pair.decoder, pair.model.hidden_size, pair.position.to_float()
    earlier, keep = pair.state(f"average_{layer}", pair.zeros(size), [size])
    average = keep((x + earlier * steps) / (steps + 1.0))
    if pair.model.aan_useffn:
        # OpenNMT-py passes this layer none of the model's options.
        average = _feed_forward(pair, f"{scope}.average_layer", average, "relu", 1e-6)
    gates = g.Sigmoid(pair.linear(joined(x, average), f"{scope}.gating_layer"))
    input_gate, forget_gate = gates.split(2)
    return input_gate * x + forget_gate * average


def _feed_forward(
    pair: Pair, scope: str, x: Value, activation: str, epsilon: float | None = None
) -> Value:
    g = x.graph
    x, add = _sublayer(pair, f"{scope}.layer_norm", x, epsilon)
    inner = pair.linear(x, f"{scope}.w_1")
    if activation == "relu":
        inner = g.Relu(inner)
    elif activation == "gelu":
        inner = inner * (g.Erf(inner / math.sqrt(2)) + 1.0) * 0.5
    elif activation == "gelu_tanh":
        cubic = inner + inner * inner * inner * 0.044715
        inner = inner * (g.Tanh(cubic * math.sqrt(2 / math.pi)) + 1.0) * 0.5
    else:
        inner = inner * g.Sigmoid(inner)
    if pair.has(f"{scope}.w_3.weight"):
        inner = inner * pair.linear(x, f"{scope}.w_3")
    return add(pair.linear(inner, f"{scope}.w_2"))


def _source_attention(pair: Pair, scope: str, x: Value) -> Value:
    """The encoder's self-attention."""
    query, keys, values = (
        _by_head(pair, _projected(pair, scope, part, x), "encoder") for part in _PARTS
    )
    positions = pair.source_positions
    query, keys = _rotated(pair, query, positions), _rotated(pair, keys, positions)
    relations = _relations(pair, scope, positions, positions)
    return _attend(pair, scope, query, keys, values, pair.encoder_mask, relations)[0]


def _target_attention(pair: Pair, scope: str, layer: int, x: Value) -> Value:
    """The decoder's self-attention. Each hypothesis keeps the keys and values of its past."""
    g, (heads, size) = pair.decoder, _heads_and_size(pair, "decoder")

    def with_past(name: str, new: Value) -> Value:
        shape = (heads, "steps", size)
        past, keep = pair.state(f"{name}_{layer}", pair.zeros(heads, 0, size), shape)
        return keep(g.Concat(past, new, axis=2))

    query, key, value = (_projected(pair, scope, p, x).reshape(0, heads, 1, size) for p in _PARTS)
    now = pair.position.unsqueeze(0)
    query, key = _rotated(pair, query, now), _rotated(pair, key, now)
    keys, values = with_past("keys", key), with_past("values", value)
    relations = _relations(pair, scope, now, g.Range(0, pair.position + 1, 1))
    return _attend(pair, scope, query, keys, values, None, relations)[0]


def _context_attention(
    pair: Pair, scope: str, layer: int, x: Value, memory: Value
) -> tuple[Value, Value]:
    """The decoder's attention to the source, and the weights of each head."""
    heads, size = _heads_and_size(pair, "decoder")
    keys, values = (
        pair.remembered(
            f"{part}_{layer}",
            _by_head(pair, _projected(pair, scope, part, memory), "decoder"),
            [heads, "length", size],
        )
        for part in ("keys", "values")
    )
    query = _by_head(pair, _projected(pair, scope, "query", x), "decoder")
    return _attend(pair, scope, query, keys, values, pair.decoder_mask, None)


def _heads_and_size(pair: Pair, side: str) -> tuple[int, int]:
    heads = pair.model.heads_of(side)
    return heads, pair.model.size_of(side) // heads


def _projected(pair: Pair, scope: str, part: str, x: Value) -> Value:
    scale = _heads_and_size(pair, x.graph.name)[1] ** -0.5 if part == "query" else 1.0
    return pair.linear(x, f"{scope}.linear_{part}", scale)


def _by_head(pair: Pair, x: Value, side: str) -> Value:
    if x.graph is pair.encoder:
        x = pair.with_padding(x)
    return pair.by_sentence(x, *_heads_and_size(pair, side)).transpose(0, 2, 1, 3)


def _attend(
    pair: Pair,
    scope: str,
    query: Value,
    keys: Value,
    values: Value,
    mask: Value | None,
    relations: Value | None,
) -> tuple[Value, Value]:
    g = query.graph
    scores = query @ keys.transpose(0, 1, 3, 2)
    if relations:
        scores = scores + g.Einsum(query, relations, equation="bhqd,qkd->bhqk")
    if mask:
        scores = scores + mask.unsqueeze(1)
    weights = g.Softmax(scores)
    context = weights @ values
    if relations:
        context = context + g.Einsum(weights, relations, equation="bhqk,qkd->bhqd")
    context = context.transpose(0, 2, 1, 3).reshape(-1, pair.model.size_of(g.name))
    if g is pair.encoder:
        context = pair.without_padding(context)
    return pair.linear(context, f"{scope}.final_linear"), weights


def _relations(pair: Pair, scope: str, of_queries: Value, of_keys: Value) -> Value | None:
    """The vector of each key's distance from each query, given their positions."""
    g, farthest = of_keys.graph, pair.model.max_relative_positions
    if farthest <= 0:
        return None
    distances = g.Clip(of_keys - of_queries.unsqueeze(1), -farthest, farthest)
    table = pair.weight(f"{scope}.relative_positions_embeddings.weight")
    return g.Gather(table, distances + farthest)


def _rotated(pair: Pair, x: Value, positions: Value) -> Value:
    """Rotary positions: each pair of a head's numbers turns by an angle of its own."""
    g, model, (_, size) = x.graph, pair.model, _heads_and_size(pair, x.graph.name)
    if model.max_relative_positions != ROTARY:
        return x
    axes = numpy.arange(size)
    first, second = axes.reshape(-1, 2).T if model.rotary_interleave else axes.reshape(2, -1)
    speeds, quarter_turn = numpy.zeros(size), numpy.zeros((size, size))
    speeds[first] = speeds[second] = float(model.rotary_theta) ** (-axes[::2] / size)
    quarter_turn[first, second], quarter_turn[second, first] = 1, -1
    angles = positions.to_float().unsqueeze(1) * speeds
    return x * g.Cos(angles) + (x @ quarter_turn) * g.Sin(angles)
