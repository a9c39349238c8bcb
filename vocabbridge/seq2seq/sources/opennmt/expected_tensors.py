"""The tensors that an architecture has, in the order of the parameters of OpenNMT-py 2 and 3.

OpenNMT-py 2 and eole leave a missing tensor at random values and go on, so a checkpoint is held
against this list before it is accepted.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from vocabbridge.seq2seq.model import POSITIONS, Architecture
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint

Shapes = Iterator[tuple[str, tuple[int, ...]]]

_GATES = {"LSTM": 4, "GRU": 3}


def expected_shapes(model: Architecture, checkpoint: Checkpoint) -> dict[str, tuple[int, ...]]:
    source_rows = [len(checkpoint.vocabs[name]) for name in ("src", *checkpoint.feature_names)]
    target_rows = len(checkpoint.vocabs["tgt"])
    source = list(zip(source_rows, (model.src_word_vec_size, *model.feature_sizes)))
    target = [(target_rows, model.tgt_word_vec_size)]
    return dict(
        [
            *_embeddings(model, "encoder", source, model.source_width),
            *ENCODERS[model.encoder_type](model),
            *_embeddings(model, "decoder", target, model.tgt_word_vec_size),
            *DECODERS[model.decoder_type](model),
            *_generator(model, target_rows),
        ]
    )


def _linear(name: str, inputs: int, outputs: int, bias: bool = True) -> Shapes:
    yield f"{name}.weight", (outputs, inputs)
    if bias:
        yield f"{name}.bias", (outputs,)


def _embeddings(
    model: Architecture, side: str, tables: Sequence[tuple[int, int]], width: int
) -> Shapes:
    scope = f"{side}.embeddings.make_embedding"
    for index, shape in enumerate(tables):
        yield f"{scope}.emb_luts.{index}.weight", shape
    if len(tables) > 1 and model.feat_merge == "mlp":
        yield from _linear(f"{scope}.mlp.0", sum(size for _, size in tables), width)
    if model.position_encoding:
        yield f"{scope}.pe.pe", (POSITIONS, 1, width)


def _generator(model: Architecture, rows: int) -> Shapes:
    if model.copy_attn:
        yield from _linear("generator.linear", model.hidden_size, rows)
        yield from _linear("generator.linear_copy", model.hidden_size, 1)
    else:
        yield from _linear("generator", model.hidden_size, rows)


def _cell(model: Architecture, template: str, inputs: int, size: int) -> Shapes:
    rows = _GATES[model.rnn_type] * size
    yield template.format("weight_ih"), (rows, inputs)
    yield template.format("weight_hh"), (rows, size)
    yield template.format("bias_ih"), (rows,)
    yield template.format("bias_hh"), (rows,)


def _rnn_encoder(model: Architecture) -> Shapes:
    directions = ["", "_reverse"] if model.encoder_type == "brnn" else [""]
    size = model.hidden_size // len(directions)
    for layer in range(model.enc_layers):
        inputs = model.hidden_size if layer else model.source_width
        for direction in directions:
            yield from _cell(model, f"encoder.rnn.{{}}_l{layer}{direction}", inputs, size)
    if model.bridge:
        width = size * model.enc_layers
        for state in range(2 if model.rnn_type == "LSTM" else 1):
            yield from _linear(f"encoder.bridge.{state}", width, width)


def _rnn_decoder(model: Architecture) -> Shapes:
    size = model.hidden_size
    inputs = model.tgt_word_vec_size + (size if model.input_feed else 0)
    for layer in range(model.dec_layers):
        template = f"layers.{layer}.{{}}" if model.input_feed else f"{{}}_l{layer}"
        yield from _cell(model, f"decoder.rnn.{template}", size if layer else inputs, size)
    if model.context_gate:
        scope = "decoder.context_gate.context_gate"
        yield from _linear(f"{scope}.gate", inputs + 2 * size, size)
        yield from _linear(f"{scope}.source_proj", size, size)
        yield from _linear(f"{scope}.target_proj", inputs + size, size)
    yield from _global_attention("decoder.attn", model.global_attention, size)
    if model.coverage_attn:
        yield from _linear("decoder.attn.linear_cover", 1, size, bias=False)
    if model.copy_attn and not model.reuse_copy_attn:
        yield from _global_attention("decoder.copy_attn", model.copy_attn_type, size)


def _global_attention(scope: str, kind: str, size: int) -> Shapes:
    if kind == "general":
        yield from _linear(f"{scope}.linear_in", size, size, bias=False)
    if kind == "mlp":
        yield from _linear(f"{scope}.linear_context", size, size, bias=False)
        yield from _linear(f"{scope}.linear_query", size, size)
        yield from _linear(f"{scope}.v", size, 1, bias=False)
    if kind != "none":
        yield from _linear(f"{scope}.linear_out", 2 * size, size, bias=kind == "mlp")


def _transformer_encoder(model: Architecture) -> Shapes:
    model = model._replace(layer_norm=model.encoder_layer_norm)
    for layer in range(model.enc_layers):
        scope = f"encoder.transformer.{layer}"
        yield from _self_attention(model, f"{scope}.self_attn")
        yield from _feed_forward(model, f"{scope}.feed_forward", model.transformer_ff)
        yield from _norm(model, f"{scope}.layer_norm")
    yield from _norm(model, "encoder.layer_norm")


def _transformer_decoder(model: Architecture) -> Shapes:
    attention = _average_attention if model.self_attn_type == "average" else _self_attention
    yield from _norm(model, "decoder.layer_norm")
    for layer in range(model.dec_layers):
        scope = f"decoder.transformer_layers.{layer}"
        yield from attention(model, f"{scope}.self_attn")
        yield from _feed_forward(model, f"{scope}.feed_forward", model.transformer_ff)
        yield from _norm(model, f"{scope}.layer_norm_1")
        yield from _attention(model, f"{scope}.context_attn")
        yield from _norm(model, f"{scope}.layer_norm_2")


def _attention(model: Architecture, scope: str) -> Shapes:
    size = model.hidden_size
    for part in ("linear_keys", "linear_values", "linear_query", "final_linear"):
        yield from _linear(f"{scope}.{part}", size, size, model.add_qkvbias)


def _self_attention(model: Architecture, scope: str) -> Shapes:
    yield from _attention(model, scope)
    if model.max_relative_positions > 0:
        shape = (2 * model.max_relative_positions + 1, model.hidden_size // model.heads)
        yield f"{scope}.relative_positions_embeddings.weight", shape


def _average_attention(model: Architecture, scope: str) -> Shapes:
    if model.aan_useffn:
        # OpenNMT-py builds this layer with its defaults, whatever the model's options.
        fixed = Architecture(hidden_size=model.hidden_size, add_ffnbias=True)
        yield from _feed_forward(fixed, f"{scope}.average_layer", model.hidden_size)
    yield from _linear(f"{scope}.gating_layer", 2 * model.hidden_size, 2 * model.hidden_size)


def _feed_forward(model: Architecture, scope: str, inner: int) -> Shapes:
    yield from _linear(f"{scope}.w_1", model.hidden_size, inner, model.add_ffnbias)
    yield from _linear(f"{scope}.w_2", inner, model.hidden_size, model.add_ffnbias)
    yield from _norm(model, f"{scope}.layer_norm")
    if model.has_gated_ffn:
        yield from _linear(f"{scope}.w_3", model.hidden_size, inner, model.add_ffnbias)


def _norm(model: Architecture, scope: str) -> Shapes:
    yield f"{scope}.weight", (model.hidden_size,)
    if model.layer_norm != "rms":
        yield f"{scope}.bias", (model.hidden_size,)


def _cnn_encoder(model: Architecture) -> Shapes:
    yield from _linear("encoder.linear", model.source_width, model.hidden_size)
    for layer in range(model.enc_layers):
        yield from _convolution(model, f"encoder.cnn.layers.{layer}.conv")


def _cnn_decoder(model: Architecture) -> Shapes:
    size = model.hidden_size
    yield from _linear("decoder.linear", model.tgt_word_vec_size, size)
    for layer in range(model.dec_layers):
        yield from _convolution(model, f"decoder.conv_layers.{layer}.conv")
    for layer in range(model.dec_layers):
        yield from _linear(f"decoder.attn_layers.{layer}.linear_in", size, size)


def _convolution(model: Architecture, scope: str) -> Shapes:
    kernel = (2 * model.hidden_size, model.hidden_size, model.cnn_kernel_width, 1)
    for part in ("weight", "bias", "V", "g", "b", "V_avg", "g_avg", "b_avg"):
        yield f"{scope}.{part}", kernel if part.startswith(("weight", "V")) else kernel[:1]


def _mean_encoder(model: Architecture) -> Shapes:
    return iter(())


ENCODERS = {
    "rnn": _rnn_encoder,
    "brnn": _rnn_encoder,
    "mean": _mean_encoder,
    "transformer": _transformer_encoder,
    "cnn": _cnn_encoder,
}
DECODERS = {"rnn": _rnn_decoder, "transformer": _transformer_decoder, "cnn": _cnn_decoder}
