"""Writes the model folder that eole predicts with."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from vocabbridge.checkpoints.files import Progress
from vocabbridge.checkpoints.opennmt import advice, steps, vocabularies
from vocabbridge.checkpoints.opennmt.architecture import ROTARY, Architecture
from vocabbridge.checkpoints.opennmt.checkpoint import Checkpoint
from vocabbridge.containers import json_file, safetensors_file
from vocabbridge.containers.output import replacing_folder

_RENAMES = [
    (r"^encoder\.embeddings\.make_embedding\.", "src_emb."),
    (r"^decoder\.embeddings\.make_embedding\.", "tgt_emb."),
    (r"\.emb_luts\.0\.", ".embeddings."),
    (r"^encoder\.transformer\.", "encoder.transformer_layers."),
    (r"\.feed_forward\.w_1\.", ".mlp.gate_up_proj."),
    (r"\.feed_forward\.w_2\.", ".mlp.down_proj."),
    (r"\.feed_forward\.w_3\.", ".mlp.up_proj."),
    (r"\.feed_forward\.layer_norm\.", ".post_attention_layernorm."),
    (r"(\d)\.layer_norm(_1)?\.", r"\1.input_layernorm."),
    (r"\.layer_norm_2\.", ".precontext_layernorm."),
]


def rename_for_eole(checkpoint: Checkpoint) -> str:
    for pattern, replacement in _RENAMES:
        checkpoint.rename(pattern, replacement)
    return "the weights were given eole's names, and the options became its config.json."


def write(
    checkpoint: Checkpoint,
    model: Architecture,
    destination: Path,
    progress: Progress,
) -> None:
    vocab = vocabularies.for_eole(checkpoint)
    config = {
        "model": _model_config(model),
        "inference": {"batch_size": 1} if advice.needs_single_batches("eole", model) else {},
        "training": {"compute_dtype": "fp32"},
        "share_vocab": vocab["src"] == vocab["tgt"],
        "src_vocab": "",
        "tgt_vocab": "",
    }
    steps.apply(checkpoint, [rename_for_eole])
    with replacing_folder(destination) as folder:
        for name, content in [("config.json", config), ("vocab.json", vocab)]:
            with open(folder / name, "wb") as file:
                json_file.write(content, file)
        with open(folder / "model.00.safetensors", "wb") as file:
            safetensors_file.write(checkpoint.weights, {}, file, progress)


def _model_config(model: Architecture) -> dict[str, Any]:
    is_transformer = model.encoder_type == model.decoder_type == "transformer"
    transformer = _transformer(model)
    rnn = {"rnn_type": model.rnn_type, "bridge": model.bridge}
    encoders = {"transformer": transformer, "rnn": rnn, "brnn": rnn, "mean": {}}
    decoders = {"transformer": transformer, "rnn": {**rnn, **_rnn_attention(model)}}
    return {
        # eole's own "rnn" architecture forces an encoder of one direction.
        "architecture": "transformer" if is_transformer else "custom",
        **(transformer if model.has_transformer else {}),
        "hidden_size": model.hidden_size,
        "input_feed": model.input_feed,
        "share_embeddings": model.share_embeddings,
        "share_decoder_embeddings": model.share_decoder_embeddings,
        "embeddings": {
            "src_word_vec_size": model.src_word_vec_size,
            "tgt_word_vec_size": model.tgt_word_vec_size,
            **_positions(model),
        },
        "encoder": {
            "encoder_type": model.encoder_type,
            "layers": model.enc_layers,
            "hidden_size": model.hidden_size,
            **encoders[model.encoder_type],
        },
        "decoder": {
            "decoder_type": model.decoder_type,
            "layers": model.dec_layers,
            "hidden_size": model.hidden_size,
            **decoders[model.decoder_type],
        },
    }


def _positions(model: Architecture) -> dict[str, Any]:
    if model.max_relative_positions == ROTARY:
        return {"position_encoding_type": "Rotary"}
    kind = model.position_encoding_type if model.position_encoding else None
    return {"position_encoding_type": kind}


def _transformer(model: Architecture) -> dict[str, Any]:
    config: dict[str, Any] = {
        "heads": model.heads,
        "transformer_ff": model.transformer_ff,
        "mlp_activation_fn": "gated-silu" if model.has_gated_ffn else model.pos_ffn_activation_fn,
        "layer_norm": model.layer_norm,
        "norm_eps": model.norm_eps,
        "add_qkvbias": model.add_qkvbias,
        # eole split this from add_qkvbias, and loads the model without a word if it is left out.
        "add_final_linear_bias": model.add_qkvbias,
        "add_ffnbias": model.add_ffnbias,
        **_positions(model),
    }
    if model.max_relative_positions == ROTARY:
        config["rope_config"] = {
            "rotary_interleave": model.rotary_interleave,
            "rotary_theta": model.rotary_theta,
        }
    return config


def _rnn_attention(model: Architecture) -> dict[str, Any]:
    return {
        "global_attention": None if model.global_attention == "none" else model.global_attention,
        "global_attention_function": model.global_attention_function,
        "context_gate": model.context_gate or None,
        "coverage_attn": model.coverage_attn,
    }
