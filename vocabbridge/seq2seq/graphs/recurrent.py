"""LSTM and GRU encoders and decoders, the mean encoder, and the attention of an RNN decoder.

Whatever multiplies the memory in that attention is applied once, in the encoder.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy
from numpy.typing import NDArray

from vocabbridge.seq2seq.graphs.graph import Value
from vocabbridge.seq2seq.graphs.pair import (
    Encoded,
    Pair,
    affine,
    embedded_target,
    joined,
    side_by_side,
    sparsemax,
)
from vocabbridge.seq2seq.model import TARGET_WORDS

# torch orders the gates i, f, g, o and r, z, n. ONNX's operators want i, o, f, g and z, r, n.
_GATE_ORDER = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2]}
_STATES = {"LSTM": ["hidden", "cell"], "GRU": ["hidden"]}
_INT32 = 6
# Up to this many tokens, their products with the first layer are computed in advance.
_SMALL_VOCABULARY = 1024


def encoder(pair: Pair, x: Value) -> Encoded:
    g, model = pair.encoder, pair.model
    directions = ["", "_reverse"] if model.encoder_type == "brnn" else [""]
    order = _GATE_ORDER[model.rnn_type]
    options = {"linear_before_reset": 1} if model.rnn_type == "GRU" else {}

    def stacked(part: str, layer: int) -> NDArray[Any]:
        weights = [pair.weight(f"encoder.rnn.{part}_l{layer}{name}") for name in directions]
        return numpy.stack([w.reshape(len(order), -1)[order].reshape(w.shape) for w in weights])

    x = pair.by_sentence(x, model.source_width).transpose(1, 0, 2)
    final = []
    for layer in range(model.enc_layers):
        x, *states = g.node(
            model.rnn_type,
            1 + len(_STATES[model.rnn_type]),
            x,
            stacked("weight_ih", layer),
            stacked("weight_hh", layer),
            side_by_side(stacked("bias_ih", layer), stacked("bias_hh", layer)),
            g.Cast(pair.lengths, to=_INT32),
            hidden_size=model.hidden_size // len(directions),
            direction="bidirectional" if len(directions) == 2 else "forward",
            **options,
        )
        x = x.transpose(0, 2, 1, 3).reshape(0, 0, model.hidden_size)
        final.append([state.transpose(1, 0, 2).reshape(0, model.hidden_size) for state in states])
    if model.bridge:
        final = _bridged(pair, final)
    return Encoded(x.transpose(1, 0, 2).reshape(-1, model.hidden_size), final)


def _bridged(pair: Pair, final: list[list[Value]]) -> list[list[Value]]:
    """A sentence's states are laid end to end, and cut into pieces as wide as the bridge."""
    bridged = []
    for index, layers in enumerate(zip(*final)):
        scope = f"encoder.bridge.{index}"
        pieces = joined(*layers).reshape(-1, len(pair.weight(f"{scope}.bias")))
        states = pair.by_sentence(pair.encoder.Relu(pair.linear(pieces, scope)))
        bridged.append(states.split(len(layers)))
    return [list(states) for states in zip(*bridged)]


def mean_encoder(pair: Pair, x: Value) -> Encoded:
    size = pair.model.source_width
    shares = pair.is_word / pair.lengths.to_float().unsqueeze(1)
    mean = (shares.unsqueeze(1) @ pair.by_sentence(x, size)).reshape(-1, size)
    return Encoded(x, [[mean, mean]] * pair.model.enc_layers)


def decoder(pair: Pair, encoded: Encoded) -> tuple[Value, Value | None]:
    model, size = pair.model, pair.model.hidden_size
    fed = []
    if model.input_feed:
        feed, keep_feed = pair.state("feed", pair.zeros(size), [size])
        fed.append(feed)
    hidden = _cell(pair, 0, fed, encoded.final[0])
    for layer in range(1, model.dec_layers):
        hidden = _cell(pair, layer, [hidden], encoded.final[layer])

    output, weights = hidden, None
    if model.global_attention != "none":
        output, weights = _attended(pair, hidden, encoded.memory)
    if model.context_gate:
        output = _context_gate(pair, joined(embedded_target(pair), *fed, hidden), output)
    if model.input_feed:
        keep_feed(output)
    if model.copy_attn and not model.reuse_copy_attn:
        weights = _attention_weights(
            pair, "copy_attn", model.copy_attn_type, output, encoded.memory
        )
    return output, weights


def _cell(pair: Pair, layer: int, inputs: list[Value], first: list[Value]) -> Value:
    """One layer's new hidden state. The first layer takes the token before its `inputs`."""
    g, model = pair.decoder, pair.model
    template = f"layers.{layer}.{{}}" if model.input_feed else f"{{}}_l{layer}"
    of_input, of_hidden, input_bias, hidden_bias = (
        pair.weight(f"decoder.rnn.{template.format(part)}")
        for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    product: Callable[..., Value] = _product_with_token if layer == 0 else _product
    (hidden, keep_hidden), *cells = (
        pair.state(f"{name}_{layer}", state, [model.hidden_size])
        for name, state in zip(_STATES[model.rnn_type], first)
    )
    if model.rnn_type == "GRU":
        xr, xz, xn = product(pair, inputs, of_input, input_bias).split(3)
        hr, hz, hn = affine(hidden, of_hidden, hidden_bias).split(3)
        candidate = g.Tanh(xn + g.Sigmoid(xr + hr) * hn)
        return keep_hidden(candidate + g.Sigmoid(xz + hz) * (hidden - candidate))
    [(cell, keep_cell)] = cells
    weight, bias = side_by_side(of_input, of_hidden), input_bias + hidden_bias
    i, f, candidate, o = product(pair, [*inputs, hidden], weight, bias).split(4)
    cell = keep_cell(g.Sigmoid(f) * cell + g.Sigmoid(i) * g.Tanh(candidate))
    return keep_hidden(g.Sigmoid(o) * g.Tanh(cell))


def _product(pair: Pair, inputs: list[Value], weight: NDArray[Any], bias: object) -> Value:
    return affine(joined(*inputs), weight, bias)


def _product_with_token(pair: Pair, inputs: list[Value], weight: NDArray[Any], bias: Any) -> Value:
    words = pair.weight(TARGET_WORDS)
    if len(words) > _SMALL_VOCABULARY or pair.model.position_encoding or not inputs:
        return _product(pair, [embedded_target(pair), *inputs], weight, bias)
    of_token, of_inputs = numpy.hsplit(weight, [words.shape[1]])
    from_token = pair.decoder.Gather(words @ of_token.T + bias, pair.tokens)
    return _product(pair, inputs, of_inputs, from_token)


def _context_gate(pair: Pair, own: Value, context: Value) -> Value:
    """`own` is the decoder's input and hidden state."""
    g, scope = pair.decoder, "decoder.context_gate.context_gate"
    gate = g.Sigmoid(pair.linear(joined(own, context), f"{scope}.gate"))
    source = pair.linear(context, f"{scope}.source_proj")
    target = pair.linear(own, f"{scope}.target_proj")
    if pair.model.context_gate == "source":
        return g.Tanh(target + gate * source)
    if pair.model.context_gate == "target":
        return g.Tanh(gate * target + source)
    return g.Tanh((1.0 - gate) * target + gate * source)


def _attention_weights(pair: Pair, name: str, kind: str, query: Value, memory: Value) -> Value:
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


def _attended(pair: Pair, query: Value, memory: Value) -> tuple[Value, Value]:
    """linear_out([weights @ memory, query]), and the weights."""
    kind, size = pair.model.global_attention, pair.model.hidden_size
    weights = _attention_weights(pair, "attn", kind, query, memory)
    of_context, of_query = numpy.hsplit(pair.weight("decoder.attn.linear_out.weight"), 2)
    values = pair.by_sentence(affine(memory, of_context), size)
    context = weights @ pair.remembered("attn_values", values, ["length", size])
    x = affine(query, of_query, context.reshape(-1, size))
    if kind == "mlp":
        return x + pair.weight("decoder.attn.linear_out.bias"), weights
    return pair.decoder.Tanh(x), weights
