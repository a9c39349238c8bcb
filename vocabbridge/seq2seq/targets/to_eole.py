"""Writes the model folder that eole predicts with."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from vocabbridge.checkpoints.migration.contract import (
    FolderLayout,
    Program,
    Request,
    StepNote,
    Target,
)
from vocabbridge.containers import json_file, safetensors_file
from vocabbridge.containers.output import replacing_folder
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.seq2seq import advice, token_lists
from vocabbridge.seq2seq.model import (
    ROTARY,
    Architecture,
)
from vocabbridge.seq2seq.runners import Line, Setup, forced_log_probs, tokens_of
from vocabbridge.seq2seq.sources.opennmt import successors
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.vocabs.formats.opennmt_3 import EOLE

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


def _refusals(model: Checkpoint) -> Iterator[str]:
    yield from advice.against_successors(model)
    architecture = model.architecture
    if architecture.feature_sizes:
        yield "eole has no source features."
    if architecture.self_attn_type == "average":
        yield "eole has no -self_attn_type average."
    if architecture.max_relative_positions > 0:
        yield "eole misplaces -max_relative_positions as it decodes."
    if architecture.decoder_type == "rnn" and architecture.position_encoding:
        yield "eole decodes an RNN with -position_encoding at other positions than OpenNMT-py did."
    if architecture.decoder_type == "rnn" and architecture.global_attention_function == "sparsemax":
        yield "-global_attention_function sparsemax is broken in eole."
    if architecture.bridge and architecture.encoder_type == "brnn":
        yield "eole cannot run -bridge with -encoder_type brnn."


def _cautions(model: Checkpoint) -> Iterator[Note]:
    yield from successors.about_bridge(model)
    yield from successors.warn_of_early_bugs(model)
    if _needs_single_batches(model.architecture):
        yield Note(
            "eole-batch-size",
            "eole does not mask padding in an RNN encoder, so this model says what it did only at "
            "batch size 1. Its config.json makes that the default; do not raise -batch_size.",
            "info",
        )
    if model.architecture.encoder_type == "mean":
        yield Note(
            "eole-one-word",
            "with -encoder_type mean, eole crashes on a batch whose sources all have one word.",
            "info",
        )
    yield from successors.about_search_and_input(model, "eole")


def _needs_single_batches(model: Architecture) -> bool:
    return model.encoder_type in ("rnn", "brnn")


def _command(model: Checkpoint, request: Request) -> Note:
    settings = successors.decoding_flags(model)
    if _needs_single_batches(model.architecture):
        settings["batch_size"] = 1
    program = ["eole", "predict", "-model_path"]
    return advice.decoding_note(
        successors.shell_command(program, request.destination, settings), []
    )


def _write(model: Checkpoint, request: Request) -> list[Note]:
    architecture = model.architecture
    vocab = token_lists.in_format(model, token_lists.listed_vocabs(model), EOLE)
    notes = refuse_differences(model.notes, request.accept)
    config = {
        "model": _model_config(architecture),
        "inference": {"batch_size": 1} if _needs_single_batches(architecture) else {},
        "training": {"compute_dtype": "fp32"},
        "share_vocab": vocab["src"] == vocab["tgt"],
        "src_vocab": "",
        "tgt_vocab": "",
    }
    for pattern, replacement in _RENAMES:
        model.rename(pattern, replacement)
    with replacing_folder(request.destination) as folder:
        for name, content in [("config.json", config), ("vocab.json", vocab)]:
            with open(folder / name, "wb") as file:
                json_file.write(content, file)
        with open(folder / "model.00.safetensors", "wb") as file:
            safetensors_file.write(model.weights, {}, file, request.progress)
    message = "the weights were given eole's names, and the options became its config.json."
    return [*notes, StepNote(*Note("rename-for-eole", message, "info"))]


def _model_config(model: Architecture) -> dict[str, Any]:
    is_transformer = model.encoder_type == model.decoder_type == "transformer"
    transformer = _transformer(model)
    rnn = {"rnn_type": model.rnn_type, "bridge": model.bridge}
    encoder = {**transformer, "layer_norm": model.encoder_layer_norm}
    encoders = {"transformer": encoder, "rnn": rnn, "brnn": rnn, "mean": {}}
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


class _Runner:
    def __init__(self, setup: Setup) -> None:
        from eole.config.run import PredictConfig
        from eole.inference_engine import InferenceEnginePY

        # These arguments override the folder's config.json.
        config = PredictConfig(
            model_path=[setup.path],
            src=os.devnull,
            output=os.devnull,
            log_file="",
            dump_beam="",
            transforms=[],
            batch_size=1,
            n_best=1,
            max_length_ratio=0,
            length_penalty="avg" if setup.length_power else "none",
            alpha=setup.length_power,
        )
        self._engine = InferenceEnginePY(config)
        self._engine.predictor.report_score = False

    def log_probs(self, line: Line, ids: list[int], tokens: list[str]) -> list[float]:
        line = line._replace(longest=len(ids))
        return forced_log_probs(self._engine.predictor, ids, lambda: self.best(line, 1))

    def best(self, line: Line, beam_size: int) -> list[str]:
        settings = {"beam_size": beam_size, "max_length": line.longest}
        _, _, [[text]] = self._engine.infer_list([" ".join(line.words)], settings)
        return tokens_of(text)


TARGET = Target(
    _write,
    _refusals,
    _cautions,
    _command,
    folder=FolderLayout(
        r"model\.\d+\.safetensors",
        r"vocab\.json",
        r"src_emb\.embeddings\.weight",
        r"(tgt_emb\.embeddings|generator)\.(weight|bias)",
    ),
    program=Program(
        "eole",
        ("0.6.",),
        # eole imports aiohttp, and does not declare it.
        "pip install eole==0.6.4 aiohttp",
        ("eole.config.run", "eole.inference_engine"),
        _Runner,
    ),
)
