"""The steps that give OpenNMT-py 2 and 3 the options that they read from a checkpoint."""

from __future__ import annotations

from vocabbridge.containers.pickles.records import call
from vocabbridge.core.notes import Note
from vocabbridge.seq2seq.sources.opennmt.architecture import (
    ROTARY,
    Architecture,
    architecture_of,
    feature_size_option,
)
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint, members

# Both versions fill in missing model options themselves, but not these.
_TRAINING_DEFAULTS = {
    "freeze_word_vecs_enc": False,
    "freeze_word_vecs_dec": False,
    "dropout": [0.3],
    "optim": "sgd",
    "learning_rate": 1.0,
    "max_grad_norm": 5,
    "adam_beta1": 0.9,
    "adam_beta2": 0.999,
    "adagrad_accumulator_init": 0,
    "decay_method": "none",
    "warmup_steps": 4000,
    "start_decay_steps": None,
    "learning_rate_decay": 0.5,
    "decay_steps": 10000,
    "tensorboard_log_dir": "runs/onmt",
}
_RESTATED = (
    "encoder_type",
    "enc_layers",
    "dec_layers",
    "src_word_vec_size",
    "tgt_word_vec_size",
    "bridge",
    "aan_useffn",
    "generator_function",
    "max_relative_positions",
)
_SIZES_IN_2 = ("rnn_size", "enc_rnn_size", "dec_rnn_size")
_SIZES_IN_3 = ("hidden_size", "enc_hid_size", "dec_hid_size")


def _set(checkpoint: Checkpoint, values: dict[str, object]) -> str:
    """Set options, and list those that changed."""
    options = checkpoint.options
    changed = [name for name in values if name not in options or options[name] != values[name]]
    options.update(values)
    return ", ".join(changed)


def rename_frozen_vectors(checkpoint: Checkpoint) -> Note | None:
    old = [side for side in ("enc", "dec") if f"fix_word_vecs_{side}" in checkpoint.options]
    for side in old:
        frozen = checkpoint.options.pop(f"fix_word_vecs_{side}")
        checkpoint.options[f"freeze_word_vecs_{side}"] = frozen
    if not old:
        return None
    return Note(
        "rename-frozen-vectors",
        "fix_word_vecs_* became freeze_word_vecs_*, their names since 2.0.",
        "info",
    )


def keep_decayed_rate(checkpoint: Checkpoint) -> Note | None:
    rate = members(checkpoint.optimizer).get("lr")
    by_epoch = "start_decay_at" in checkpoint.options and not checkpoint.option("decay_method", "")
    if not by_epoch or type(rate) is not float or not _set(checkpoint, {"learning_rate": rate}):
        return None
    return Note(
        "keep-decayed-rate",
        f"learning_rate is the {rate:g} that it had decayed to: decay by epoch no longer exists.",
        "info",
    )


def supply_training_options(checkpoint: Checkpoint) -> Note | None:
    missing = {k: v for k, v in _TRAINING_DEFAULTS.items() if k not in checkpoint.options}
    if not (added := _set(checkpoint, missing)):
        return None
    return Note(
        "supply-training-options",
        f"options that it was too old to have got their defaults: {added}.",
        "info",
    )


def list_dropout(checkpoint: Checkpoint) -> Note | None:
    dropout = checkpoint.options["dropout"]
    rates = dropout if isinstance(dropout, list) else [dropout]
    # Attention shared the one rate until it got an option of its own.
    attention = checkpoint.options.get("attention_dropout", rates)
    if not (changed := _set(checkpoint, {"dropout": rates, "attention_dropout": attention})):
        return None
    return Note(
        "list-dropout", f"dropout is now a schedule, so these became lists: {changed}.", "info"
    )


def restate_architecture(checkpoint: Checkpoint) -> Note | None:
    stated = architecture_of(checkpoint)._asdict()
    # What the checkpoint leaves unsaid needs saying only if the weights differ from the default.
    values = {
        name: stated[name]
        for name in _RESTATED
        if stated[name] != checkpoint.options.get(name, Architecture._field_defaults[name])
    }
    if not (changed := _set(checkpoint, values)):
        return None
    return Note(
        "restate-architecture", f"options were set to what the weights show: {changed}.", "info"
    )


def restate_feature_size(checkpoint: Checkpoint) -> Note | None:
    size = feature_size_option(checkpoint, architecture_of(checkpoint))
    if size == checkpoint.option("feat_vec_size", -1):
        return None
    checkpoint.options["feat_vec_size"] = size
    return Note(
        "restate-feature-size",
        f"feat_vec_size became {size}, which gives the features' tables the sizes that they have.",
        "info",
    )


def split_rnn_size(checkpoint: Checkpoint) -> Note | None:
    size = architecture_of(checkpoint).hidden_size
    if not (changed := _set(checkpoint, dict.fromkeys(_SIZES_IN_2, size))):
        return None
    return Note(
        "split-rnn-size",
        f"the model's size is now read from three options; set: {changed}.",
        "info",
    )


def rename_rnn_size(checkpoint: Checkpoint) -> Note | None:
    for name in _SIZES_IN_2:
        checkpoint.options.pop(name, None)
    if not (
        changed := _set(
            checkpoint, dict.fromkeys(_SIZES_IN_3, architecture_of(checkpoint).hidden_size)
        )
    ):
        return None
    return Note(
        "rename-rnn-size",
        f"the model's size went under the names that version 3 reads: {changed}.",
        "info",
    )


def declare_biases(checkpoint: Checkpoint) -> Note | None:
    model = architecture_of(checkpoint)
    present = {name: True for name in ("add_qkvbias", "add_ffnbias") if getattr(model, name)}
    if not (changed := _set(checkpoint, dict(present))):
        return None
    return Note(
        "declare-biases",
        f"version 3 builds a transformer without biases unless told; set: {changed}.",
        "info",
    )


def declare_rotary_layout(checkpoint: Checkpoint) -> Note | None:
    model = architecture_of(checkpoint)
    if model.max_relative_positions != ROTARY or "rotary_interleave" in checkpoint.options:
        return None
    checkpoint.options["rotary_interleave"] = True
    return Note(
        "declare-rotary-layout",
        "rotary_interleave was set: before 3.5 it was the only layout, and now it is optional.",
        "info",
    )


def declare_features(checkpoint: Checkpoint) -> Note | None:
    model = architecture_of(checkpoint)
    size, features = checkpoint.option("feat_vec_size", -1), len(model.feature_sizes)
    values: dict[str, object] = {"n_src_feats": features}
    if not features:
        values["feat_vec_size"] = -1
    elif size > 0 and model.feat_merge == "concat" and model.source_width != model.hidden_size:
        # Version 3 asserts that size * n_src_feats + src_word_vec_size is the hidden size, which
        # an RNN does not need. It uses the stored number for nothing else.
        rest = model.hidden_size - model.src_word_vec_size
        is_exact = size * (rest / size) == rest
        values["n_src_feats"] = rest / size if is_exact else call("fractions.Fraction", rest, size)
    if not (changed := _set(checkpoint, values)):
        return None
    return Note(
        "declare-features",
        f"version 3 checks the sizes of source features; set to pass: {changed}.",
        "info",
    )


_FOR_BOTH = [
    rename_frozen_vectors,
    keep_decayed_rate,
    supply_training_options,
    list_dropout,
    restate_architecture,
    restate_feature_size,
]
FOR_VERSION_2 = [*_FOR_BOTH, split_rnn_size]
FOR_VERSION_3 = [
    *_FOR_BOTH,
    rename_rnn_size,
    declare_biases,
    declare_rotary_layout,
    declare_features,
]
