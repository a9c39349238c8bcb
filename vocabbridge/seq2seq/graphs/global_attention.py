"""The attention of an RNN decoder: dot, general or mlp.

Whatever multiplies the memory is applied to it once, in the encoder, and not at every step.
"""

from __future__ import annotations

import numpy

from vocabbridge.seq2seq.graphs.graph import Value
from vocabbridge.seq2seq.graphs.pair import Pair, affine
from vocabbridge.seq2seq.graphs.sparsemax import sparsemax


def attention_weights(pair: Pair, name: str, kind: str, query: Value, memory: Value) -> Value:
    """How much each hypothesis attends to each word, by sentence."""
    g, size, scope = pair.decoder, pair.model.hidden_size, f"decoder.{name}"
    if kind == "mlp":
        keys = pair.by_sentence(pair.linear(memory, f"{scope}.linear_context"), size)
        keys = pair.remembered(f"{name}_keys", keys.unsqueeze(1), [1, "length", size])
        query = pair.by_sentence(pair.linear(query, f"{scope}.linear_query"), 1, size)
        scores = g.Squeeze(g.Tanh(query + keys) @ pair.weight(f"{scope}.v.weight").T, [-1])
    else:
        if kind == "general":
            memory = affine(memory, pair.weight(f"{scope}.linear_in.weight").T)
        keys = pair.by_sentence(memory, size).transpose(0, 2, 1)
        keys = pair.remembered(f"{name}_keys", keys, [size, "length"])
        scores = pair.by_sentence(query, size) @ keys
    scores = scores + pair.decoder_mask
    if pair.model.global_attention_function == "sparsemax":
        return sparsemax(scores)
    return g.Softmax(scores)


def attended(pair: Pair, query: Value, memory: Value) -> tuple[Value, Value]:
    """linear_out([weights @ memory, query]), and the weights."""
    kind, size = pair.model.global_attention, pair.model.hidden_size
    weights = attention_weights(pair, "attn", kind, query, memory)
    of_context, of_query = numpy.hsplit(pair.weight("decoder.attn.linear_out.weight"), 2)
    values = pair.by_sentence(affine(memory, of_context), size)
    context = weights @ pair.remembered("attn_values", values, ["length", size])
    x = affine(query, of_query, context.reshape(-1, size))
    if kind == "mlp":
        return x + pair.weight("decoder.attn.linear_out.bias"), weights
    return pair.decoder.Tanh(x), weights
