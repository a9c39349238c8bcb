"""The steps that bring the weights and options of any version up to date.

Each function changes a checkpoint, and gives a true value if there was anything to do. That value
fills the `{}` in its note.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping

from vocabbridge.checkpoints.migration.contract import StepNote
from vocabbridge.containers.pickles.records import call
from vocabbridge.core.notes import Note
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.seq2seq.model import ROTARY, TARGET_WORDS, Architecture
from vocabbridge.seq2seq.sources.opennmt.architecture import architecture_of, feature_size_option
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.seq2seq.sources.opennmt.versions import members

Upgrade = tuple[Callable[[Checkpoint], object], Note]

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


def apply(upgrades: Iterable[Upgrade], checkpoint: Checkpoint) -> None:
    for change, note in upgrades:
        if changed := change(checkpoint):
            checkpoint.notes.append(StepNote(note.code, note.message.format(changed), note.level))


def _nest_embeddings(checkpoint: Checkpoint) -> object:
    return checkpoint.rename(r"\.embeddings\.emb_luts\.", ".embeddings.make_embedding.emb_luts.")


def _flatten_biases(checkpoint: Checkpoint) -> object:
    rows = {
        name: Tensor(tensor.storage, tensor.shape[1:], tensor.strides[1:], tensor.offset)
        for name, tensor in checkpoint.weights.items()
        if "bias" in name.rpartition(".")[2] and len(tensor.shape) == 2 and tensor.shape[0] == 1
    }
    checkpoint.weights.update(rows)
    return rows


def _drop_attention_masks(checkpoint: Checkpoint) -> object:
    return checkpoint.drop(r"^decoder\.transformer_layers\.\d+\.mask$")


def _drop_unused_copy_attention(checkpoint: Checkpoint) -> object:
    is_transformer = checkpoint.options.get("decoder_type") == "transformer"
    return is_transformer and checkpoint.drop(r"^decoder\.copy_attn\.")


def _rename_layer_norms(checkpoint: Checkpoint) -> object:
    checkpoint.unbiased_norms = checkpoint.rename(r"(layer_norm\w*)\.a_2$", r"\1.weight")
    return checkpoint.rename(r"(layer_norm\w*)\.b_2$", r"\1.bias")


def _rescale_layer_norms(checkpoint: Checkpoint) -> object:
    for name in checkpoint.unbiased_norms:
        # Half precision would round most of so small a change away.
        gain = checkpoint.weights[name].array().astype("float32")
        checkpoint.weights[name] = Tensor.from_array(gain * math.sqrt((gain.size - 1) / gain.size))
    return checkpoint.unbiased_norms


def _untie_copy_generator(checkpoint: Checkpoint) -> object:
    output = checkpoint.weights.get("generator.linear.weight")
    if output is None or not checkpoint.option("share_decoder_embeddings", False):
        return False
    table = checkpoint.weights[TARGET_WORDS]
    if output.shape == table.shape and (output.array() == table.array()).all():
        return False
    checkpoint.options["share_decoder_embeddings"] = False
    return True


def _add_zero_biases(checkpoint: Checkpoint) -> object:
    """For version 3 alone, which sets -add_ffnbias on finding a bias in any layer named w_1."""
    if not checkpoint.matching(r"\.average_layer\.w_1\.bias$"):
        return False
    for name in checkpoint.matching(r"\.feed_forward\.w_\d\.weight$"):
        weight, bias = checkpoint.weights[name], name.removesuffix("weight") + "bias"
        if bias not in checkpoint.weights:
            zeros = Span.of(bytes(weight.nbytes // weight.shape[1]))
            checkpoint.weights[bias] = Tensor(Storage(weight.dtype, zeros), weight.shape[:1])
            checkpoint.added_weights.append(bias)
    return checkpoint.added_weights


def _set_options(checkpoint: Checkpoint, values: Mapping[str, object]) -> str:
    """Set options, and list those that changed."""
    options = checkpoint.options
    changed = [name for name in values if name not in options or options[name] != values[name]]
    options.update(values)
    return ", ".join(changed)


def _rename_frozen_vectors(checkpoint: Checkpoint) -> object:
    old = [side for side in ("enc", "dec") if f"fix_word_vecs_{side}" in checkpoint.options]
    for side in old:
        frozen = checkpoint.options.pop(f"fix_word_vecs_{side}")
        checkpoint.options[f"freeze_word_vecs_{side}"] = frozen
    return old


def _keep_decayed_rate(checkpoint: Checkpoint) -> object:
    rate = members(checkpoint.optimizer).get("lr")
    by_epoch = "start_decay_at" in checkpoint.options and not checkpoint.option("decay_method", "")
    if not by_epoch or type(rate) is not float:
        return False
    return _set_options(checkpoint, {"learning_rate": rate}) and f"{rate:g}"


def _supply_training_options(checkpoint: Checkpoint) -> object:
    missing = {k: v for k, v in _TRAINING_DEFAULTS.items() if k not in checkpoint.options}
    return _set_options(checkpoint, missing)


def _list_dropout(checkpoint: Checkpoint) -> object:
    dropout = checkpoint.options["dropout"]
    rates = dropout if isinstance(dropout, list) else [dropout]
    # Attention shared the one rate until it got an option of its own.
    attention = checkpoint.options.get("attention_dropout", rates)
    return _set_options(checkpoint, {"dropout": rates, "attention_dropout": attention})


def _restate_architecture(checkpoint: Checkpoint) -> object:
    stated = architecture_of(checkpoint)._asdict()
    # An option that the checkpoint lacks is added only if the weights contradict its default.
    values = {
        name: stated[name]
        for name in _RESTATED
        if stated[name] != checkpoint.options.get(name, Architecture._field_defaults[name])
    }
    return _set_options(checkpoint, values)


def _restate_feature_size(checkpoint: Checkpoint) -> object:
    size = feature_size_option(checkpoint, architecture_of(checkpoint))
    is_stated = size == checkpoint.option("feat_vec_size", -1)
    return not is_stated and _set_options(checkpoint, {"feat_vec_size": size}) and str(size)


def _split_rnn_size(checkpoint: Checkpoint) -> object:
    return _set_options(checkpoint, dict.fromkeys(_SIZES_IN_2, checkpoint.architecture.hidden_size))


def _rename_rnn_size(checkpoint: Checkpoint) -> object:
    for name in _SIZES_IN_2:
        checkpoint.options.pop(name, None)
    return _set_options(checkpoint, dict.fromkeys(_SIZES_IN_3, checkpoint.architecture.hidden_size))


def _declare_biases(checkpoint: Checkpoint) -> object:
    model = architecture_of(checkpoint)
    present = {name: True for name in ("add_qkvbias", "add_ffnbias") if getattr(model, name)}
    return _set_options(checkpoint, present)


def _declare_rotary_layout(checkpoint: Checkpoint) -> object:
    is_rotary = architecture_of(checkpoint).max_relative_positions == ROTARY
    is_stated = "rotary_interleave" in checkpoint.options
    return is_rotary and not is_stated and _set_options(checkpoint, {"rotary_interleave": True})


def _declare_features(checkpoint: Checkpoint) -> object:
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
    return _set_options(checkpoint, values)


def _upgrade(change: Callable[[Checkpoint], object], code: str, message: str) -> Upgrade:
    return change, Note(code, message, "info")


# These read no weight, so that a checkpoint can be described after them.
RENAMING = [
    _upgrade(
        _nest_embeddings,
        "nest-embeddings",
        "the embedding tables moved under make_embedding, where they have been since 0.1.",
    ),
    _upgrade(
        _flatten_biases,
        "flatten-biases",
        "biases of shape (1, n) were flattened, as later torch needs.",
    ),
    _upgrade(
        _drop_attention_masks,
        "drop-attention-masks",
        "the decoder's stored masks were dropped: later versions make them.",
    ),
    _upgrade(
        _drop_unused_copy_attention,
        "drop-unused-copy-attention",
        "decoder.copy_attn was dropped: early transformers built that layer and never ran it, "
        "since they copy by their last layer's attention.",
    ),
    _upgrade(
        _rename_layer_norms,
        "rename-layer-norms",
        "the layer norms' a_2 and b_2 became weight and bias, as in torch's own layer.",
    ),
]
COMPUTING = [
    _upgrade(
        _rescale_layer_norms,
        "rescale-layer-norms",
        "each layer norm's gain was multiplied by sqrt((d-1)/d), since the old layer divided by "
        "the unbiased standard deviation and torch's divides by the biased one.",
    ),
    _upgrade(
        _untie_copy_generator,
        "untie-copy-generator",
        "-share_decoder_embeddings was switched off: this copy model was trained untied in spite "
        "of it, and tying it now would overwrite its embeddings.",
    ),
]
_FOR_BOTH_VERSIONS = [
    _upgrade(
        _rename_frozen_vectors,
        "rename-frozen-vectors",
        "fix_word_vecs_* became freeze_word_vecs_*, their names since 2.0.",
    ),
    _upgrade(
        _keep_decayed_rate,
        "keep-decayed-rate",
        "learning_rate is the {} that it had decayed to: decay by epoch no longer exists.",
    ),
    _upgrade(
        _supply_training_options,
        "supply-training-options",
        "options that it was too old to have got their defaults: {}.",
    ),
    _upgrade(
        _list_dropout, "list-dropout", "dropout is now a schedule, so these became lists: {}."
    ),
    _upgrade(
        _restate_architecture,
        "restate-architecture",
        "options were set to what the weights show: {}.",
    ),
    _upgrade(
        _restate_feature_size,
        "restate-feature-size",
        "feat_vec_size became {}, which gives the features' tables the sizes that they have.",
    ),
]
FOR_VERSION_2 = [
    *_FOR_BOTH_VERSIONS,
    _upgrade(
        _split_rnn_size,
        "split-rnn-size",
        "the model's size is now read from three options; set: {}.",
    ),
]
FOR_VERSION_3 = [
    _upgrade(
        _add_zero_biases,
        "add-zero-biases",
        "the feed-forward layers got biases of zero: with -aan_useffn, 3.5.1 loads no model that "
        "lacks them.",
    ),
    *_FOR_BOTH_VERSIONS,
    _upgrade(
        _rename_rnn_size,
        "rename-rnn-size",
        "the model's size went under the names that version 3 reads: {}.",
    ),
    _upgrade(
        _declare_biases,
        "declare-biases",
        "version 3 builds a transformer without biases unless told; set: {}.",
    ),
    _upgrade(
        _declare_rotary_layout,
        "declare-rotary-layout",
        "rotary_interleave was set: before 3.5 it was the only layout, and now it is optional.",
    ),
    _upgrade(
        _declare_features,
        "declare-features",
        "version 3 checks the sizes of source features; set to pass: {}.",
    ),
]
