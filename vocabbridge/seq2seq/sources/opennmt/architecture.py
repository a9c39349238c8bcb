"""Works out the architecture of an OpenNMT-py checkpoint.

Options changed names and defaults over the years, so whatever the weights can tell comes from them.
"""

from __future__ import annotations

import re
from typing import Any

from vocabbridge.seq2seq.model import ROTARY, Architecture
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.seq2seq.sources.opennmt.versions import EARLIEST, all_within


def architecture_of(checkpoint: Checkpoint) -> Architecture:
    defaults = Architecture._field_defaults
    stated = {name: checkpoint.option(name, default) for name, default in defaults.items()}
    model = Architecture(**{**stated, **_sizes(checkpoint), **_parts(checkpoint)})
    model = _as_its_release_ran_it(checkpoint, model)
    return model._replace(
        # The embeddings are scaled only as positions are added to them.
        scales_embeddings=model.position_encoding,
        copy_attn_type=model.copy_attn_type or model.global_attention,
        # Up to 0.6 the default went by the name log_softmax.
        generator_function=model.generator_function.removeprefix("log_"),
        max_relative_positions=model.max_relative_positions if model.has_transformer else 0,
    )


def _as_its_release_ran_it(checkpoint: Checkpoint, model: Architecture) -> Architecture:
    """Where an option once meant something else, or a layer once worked in another way."""
    options = checkpoint.options
    # Rotary positions came with -layer_norm. Before that, -1 meant no relative positions.
    knows_rotary = "layer_norm" in options or "rotary_interleave" in options
    if model.max_relative_positions == ROTARY and not knows_rotary:
        model = model._replace(max_relative_positions=0)
    if checkpoint.option("lambda_align", 0.0) <= 0:
        model = model._replace(alignment_layer=-1, alignment_heads=1)
    else:
        model = model._replace(alignment_heads=checkpoint.option("alignment_heads", 0))
    # An RMS norm has no bias.
    has_standard_encoder = "encoder.layer_norm.bias" in checkpoint.weights
    # OpenNMT-py began to mask padding within a day of adding the option -adam_beta1.
    is_unmasked = checkpoint.versions[0] == EARLIEST and "adam_beta1" not in options
    is_cnn = model.decoder_type == "cnn"
    return model._replace(
        encoder_layer_norm="standard" if has_standard_encoder else model.layer_norm,
        attends_to_padding=is_unmasked and model.decoder_type == "rnn",
        attends_over_batch=is_cnn and all_within(checkpoint.versions, "0.2", "0.5.0"),
    )


def feature_size_option(checkpoint: Checkpoint, model: Architecture) -> int | None:
    """The -feat_vec_size that gives the features their sizes, or None if there is none."""
    exponent = min(checkpoint.option("feat_vec_exponent", 0.7), 10)  # More could overflow.
    rows = [len(checkpoint.vocabs[name]) for name in checkpoint.feature_names]

    def sizes(option: int) -> tuple[float, ...]:
        if model.feat_merge == "sum":
            return (model.src_word_vec_size,) * len(rows)
        return tuple(option if option > 0 else max(n, 1) ** exponent // 1 for n in rows)

    options = [checkpoint.option("feat_vec_size", -1), -1, *model.feature_sizes[:1]]
    return next((option for option in options if sizes(option) == model.feature_sizes), None)


def _sizes(checkpoint: Checkpoint) -> dict[str, Any]:
    def widths(pattern: str) -> list[int]:
        tensors = (checkpoint.weights[name] for name in checkpoint.matching(pattern))
        return [tensor.shape[-1] if tensor.shape else 0 for tensor in tensors]

    def width(pattern: str) -> int:
        return next(iter(widths(pattern)), 0)

    def layers(side: str) -> int:
        layer = re.compile(rf"{side}\.\S*(?:layers\.|transformer\.|_ih_l)(\d+)\b")
        return len({found[1] for found in map(layer.match, checkpoint.weights) if found})

    # A mean encoder has layers and no weights.
    is_mean = checkpoint.options.get("encoder_type") == "mean"
    stated = max(checkpoint.option("layers", -1), 0) or checkpoint.option("enc_layers", 2)
    return {
        "enc_layers": stated if is_mean else layers("encoder") or 1,
        "dec_layers": layers("decoder") or 1,
        "hidden_size": width(r"^generator\.(linear\.)?weight$"),
        "src_word_vec_size": width(r"^encoder\.\S*emb_luts\.0\."),
        "tgt_word_vec_size": width(r"^decoder\.\S*emb_luts\.0\."),
        "feature_sizes": tuple(widths(r"^encoder\.\S*emb_luts\.[1-9]")),
        "transformer_ff": width(r"\.feed_forward\.w_2\.weight$") or 2048,
    }


def _parts(checkpoint: Checkpoint) -> dict[str, Any]:
    def has(pattern: str) -> bool:
        return bool(checkpoint.matching(pattern))

    parts: dict[str, Any] = {
        "bridge": has(r"^encoder\.bridge\."),
        "self_attn_type": "average" if has(r"\.gating_layer\.") else "scaled-dot",
        "aan_useffn": has(r"\.average_layer\."),
        "add_qkvbias": has(r"\.self_attn\.linear_query\.bias$|\.context_attn\.\w+\.bias$"),
        "add_ffnbias": has(r"\.feed_forward\.w_1\.bias$"),
    }
    if has(r"^encoder\.rnn\.\w+_reverse$"):  # Once this was a flag beside -encoder_type rnn.
        parts["encoder_type"] = "brnn"
    return parts
