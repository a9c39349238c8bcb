"""OpenNMT-py as a source: what a checkpoint is, and why no target may take it.

Only what is tested against a real target is accepted.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vocabbridge.checkpoints.migration.contract import CheckpointSource, Request
from vocabbridge.checkpoints.migration.tensors import wrong_tensors
from vocabbridge.containers.document import Document
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.seq2seq.advice import verifying_note
from vocabbridge.seq2seq.model import ROTARY, Architecture
from vocabbridge.seq2seq.sources.opennmt import upgrades
from vocabbridge.seq2seq.sources.opennmt.architecture import architecture_of, feature_size_option
from vocabbridge.seq2seq.sources.opennmt.checkpoint import (
    Checkpoint,
    is_checkpoint,
    read_checkpoint,
)
from vocabbridge.seq2seq.sources.opennmt.expected_tensors import DECODERS, ENCODERS, expected_shapes
from vocabbridge.seq2seq.sources.opennmt.versions import EARLIEST, possible_versions
from vocabbridge.vocabs.kit.opennmt_sides import SPECIALS

Reasons = Iterator[str]

_KNOWN_VALUES: dict[str, tuple[str, ...]] = {
    "encoder_type": tuple(ENCODERS),
    "decoder_type": tuple(DECODERS),
    "rnn_type": ("LSTM", "GRU"),
    "feat_merge": ("concat", "sum", "mlp"),
    "global_attention": ("general", "dot", "mlp", "none"),
    "global_attention_function": ("softmax", "sparsemax"),
    "generator_function": ("softmax", "sparsemax"),
    "context_gate": ("", "source", "target", "both"),
    "position_encoding_type": ("SinusoidalInterleaved", "SinusoidalConcat"),
    "pos_ffn_activation_fn": ("relu", "gelu", "silu"),
    "layer_norm": ("standard", "rms"),
}
# Options outside the architecture, which must have the one value that we have proven.
_ONLY_VALUES = {"model_type": "text", "model_task": "seq2seq", "brnn_merge": "concat"}
_MUST_BE_OFF = (
    "lora_embedding",
    "lora_layers",
    "multiquery",
    "num_experts",
    "num_kv",
    "parallel_residual",
    "quant_layers",
    "relative_positions_buckets",
    "rotary_dim",
    "sliding_window",
)
_PROVEN_PAIRS = {
    *((encoder, "rnn") for encoder in ("rnn", "brnn", "mean")),
    *((encoder, "transformer") for encoder in ("rnn", "brnn", "transformer")),
    ("cnn", "cnn"),
}
_SPECIALS = {"src": (SPECIALS["unk"], SPECIALS["pad"]), "tgt": tuple(SPECIALS.values())}


def _read(document: Document, request: Request | None) -> Checkpoint:
    """A model with its weights under today's names. They are right only after `_prepare`."""
    checkpoint = read_checkpoint(document)
    upgrades.apply(upgrades.RENAMING, checkpoint)
    checkpoint.architecture = architecture_of(checkpoint)
    return checkpoint


def _prepare(checkpoint: Checkpoint) -> None:
    upgrades.apply(upgrades.COMPUTING, checkpoint)


def _describe(document: Document, model: Checkpoint | None) -> dict[str, Any]:
    return {
        "framework": Checkpoint.framework,
        "versions": possible_versions(document),
        "architecture": model.architecture.in_words() if model else "unknown",
    }


def _refusals(model: Checkpoint) -> list[str]:
    # An unknown architecture has no known tensors, so listing its own would only be noise.
    return list(_unproven(model, model.architecture)) or list(_misfits(model, model.architecture))


def _unproven(checkpoint: Checkpoint, model: Architecture) -> Reasons:
    if not checkpoint.weights:
        yield "it holds no weights. Those of -save_format safetensors are in another file."
    unknown = {
        name: getattr(model, name)
        for name, known in _KNOWN_VALUES.items()
        if getattr(model, name) not in known
    }
    for name, only in _ONLY_VALUES.items():
        if checkpoint.option(name, only) != only:
            unknown[name] = checkpoint.options[name]
    if model.max_relative_positions < ROTARY:
        unknown["max_relative_positions"] = model.max_relative_positions
    if model.has_transformer and (model.heads < 1 or model.hidden_size % model.heads):
        unknown["heads"] = model.heads
    if not 0 < model.norm_eps < 1:
        unknown["norm_eps"] = model.norm_eps
    yield from (f"-{name} {short_repr(value)} is not supported." for name, value in unknown.items())
    yield from (f"-{n} is not supported." for n in _MUST_BE_OFF if checkpoint.options.get(n))
    pair = (model.encoder_type, model.decoder_type)
    if pair[0] in ENCODERS and pair[1] in DECODERS and pair not in _PROVEN_PAIRS:
        yield "-encoder_type {} with -decoder_type {} is not supported.".format(*pair)
    if checkpoint.versions == [EARLIEST] and (model.decoder_type != "rnn" or model.copy_attn):
        yield "of the models from before 0.1, only RNNs without -copy_attn are supported."
    has_biases = model.add_qkvbias and model.add_ffnbias
    if model.has_transformer and not has_biases and not checkpoint.is_version_3:
        yield "a transformer without biases, from before version 3, is not supported."
    if checkpoint.matching(r"^decoder\.\S*emb_luts\.[1-9]"):
        yield "target features are not supported."


def _misfits(checkpoint: Checkpoint, model: Architecture) -> Reasons:
    """What does not fit together: the vocabularies, the options and the tensors."""
    vocabs, features = checkpoint.vocabs, checkpoint.feature_names
    for name, specials in _SPECIALS.items():
        if name not in vocabs:
            yield f"it has no vocabulary named {name}."
            return
        lacking = [token for token in specials if token not in vocabs[name]]
        if lacking:
            yield f"its {name} vocabulary lacks {examples(lacking, most=4)}."
    if len(features) != len(model.feature_sizes):
        yield (
            f"it has {counted(len(model.feature_sizes), 'table')} of source features, and "
            f"{counted(len(features), 'vocabulary', 'vocabularies')} for them."
        )
        return
    if feature_size_option(checkpoint, model) is None:
        yield f"no -feat_vec_size gives its source features their sizes, {model.feature_sizes}."
    if model.share_embeddings and vocabs["src"] != vocabs["tgt"]:
        yield "it has -share_embeddings, and its src and tgt vocabularies differ."
    expected = expected_shapes(model, checkpoint)
    yield from wrong_tensors(checkpoint.weights, expected, "its vocabularies and options")


SOURCE = CheckpointSource(
    "an OpenNMT-py checkpoint", is_checkpoint, _read, _describe, _refusals, _prepare, verifying_note
)
