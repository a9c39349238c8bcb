"""Words, their features and their positions, as vectors."""

from __future__ import annotations

import math
from functools import reduce

from vocabbridge.seq2seq.graphs.graph import Value
from vocabbridge.seq2seq.graphs.pair import Pair, joined
from vocabbridge.seq2seq.sources.opennmt.expected_tensors import TARGET_WORDS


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
    if not model.position_encoding:
        return x
    x = _positioned(pair, pair.by_sentence(x, model.source_width), pair.source_positions)
    return x.reshape(-1, model.source_width)


def embedded_target(pair: Pair) -> Value:
    x = pair.decoder.Gather(pair.weight(TARGET_WORDS), pair.tokens)
    return _positioned(pair, x, pair.position) if pair.model.position_encoding else x


def _positioned(pair: Pair, x: Value, positions: Value) -> Value:
    table = pair.weight(f"{x.graph.name}.embeddings.make_embedding.pe.pe")[:, 0]
    return x * math.sqrt(table.shape[1]) + x.graph.Gather(table, positions)
