"""A transformer's attention. Queries, keys and values are (groups, heads, positions, head size)."""

from __future__ import annotations

import numpy

from vocabbridge.seq2seq.graphs.graph import Value
from vocabbridge.seq2seq.graphs.pair import Pair
from vocabbridge.seq2seq.sources.opennmt.architecture import ROTARY


def source_attention(pair: Pair, scope: str, x: Value) -> Value:
    """The encoder's self-attention."""
    query, keys, values = (_by_head(pair, _projected(pair, scope, p, x)) for p in _PARTS)
    positions = pair.source_positions
    query, keys = _rotated(pair, query, positions), _rotated(pair, keys, positions)
    relations = _relations(pair, scope, positions, positions)
    return _attend(pair, scope, query, keys, values, pair.encoder_mask, relations)[0]


def target_attention(pair: Pair, scope: str, layer: int, x: Value) -> Value:
    """The decoder's self-attention. Each hypothesis keeps the keys and values of its past."""
    g, heads, size = pair.decoder, pair.model.heads, _head_size(pair)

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


def context_attention(
    pair: Pair, scope: str, layer: int, x: Value, memory: Value
) -> tuple[Value, Value]:
    """The decoder's attention to the source, and the weights of each head."""
    keys, values = (
        pair.remembered(
            f"{part}_{layer}",
            _by_head(pair, _projected(pair, scope, part, memory)),
            [pair.model.heads, "length", _head_size(pair)],
        )
        for part in ("keys", "values")
    )
    query = _by_head(pair, _projected(pair, scope, "query", x))
    return _attend(pair, scope, query, keys, values, pair.decoder_mask, None)


_PARTS = ("query", "keys", "values")


def _head_size(pair: Pair) -> int:
    return pair.model.hidden_size // pair.model.heads


def _projected(pair: Pair, scope: str, part: str, x: Value) -> Value:
    scale = _head_size(pair) ** -0.5 if part == "query" else 1.0
    return pair.linear(x, f"{scope}.linear_{part}", scale)


def _by_head(pair: Pair, x: Value) -> Value:
    return pair.by_sentence(x, pair.model.heads, _head_size(pair)).transpose(0, 2, 1, 3)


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
    context = context.transpose(0, 2, 1, 3).reshape(-1, pair.model.hidden_size)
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
    g, model, size = x.graph, pair.model, _head_size(pair)
    if model.max_relative_positions != ROTARY:
        return x
    axes = numpy.arange(size)
    first, second = axes.reshape(-1, 2).T if model.rotary_interleave else axes.reshape(2, -1)
    speeds, quarter_turn = numpy.zeros(size), numpy.zeros((size, size))
    speeds[first] = speeds[second] = float(model.rotary_theta) ** (-axes[::2] / size)
    quarter_turn[first, second], quarter_turn[second, first] = 1, -1
    angles = positions.to_float().unsqueeze(1) * speeds
    return x * g.Cos(angles) + (x @ quarter_turn) * g.Sin(angles)
