"""Sparsemax (Martins and Astudillo, 2016), which gives unlikely choices exactly zero."""

from __future__ import annotations

from vocabbridge.seq2seq.graphs.graph import Value


def sparsemax(x: Value) -> Value:
    """Over the last axis. The threshold is the highest (sum of the k largest - 1) / k."""
    g = x.graph
    x = x - g.ReduceMax(x, axes=[-1])
    size = x.size(-1)
    descending, _ = g.node("TopK", 2, x, size.unsqueeze(0))
    thresholds = (g.CumSum(descending, -1) - 1.0) / g.Range(1, size + 1, 1).to_float()
    return g.Relu(x - g.ReduceMax(thresholds, axes=[-1]))
