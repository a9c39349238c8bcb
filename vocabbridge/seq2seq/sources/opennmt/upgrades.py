"""The steps that bring the weights of any version to one form, whatever the target."""

from __future__ import annotations

import math

from vocabbridge.core.notes import Note
from vocabbridge.core.span import Span
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.seq2seq.sources.opennmt.checkpoint import Checkpoint
from vocabbridge.seq2seq.sources.opennmt.expected_tensors import TARGET_WORDS


def nest_embeddings(checkpoint: Checkpoint) -> Note | None:
    if not checkpoint.rename(r"\.embeddings\.emb_luts\.", ".embeddings.make_embedding.emb_luts."):
        return None
    return Note(
        "nest-embeddings",
        "the embedding tables moved under make_embedding, where they have been since 0.1.",
        "info",
    )


def flatten_biases(checkpoint: Checkpoint) -> Note | None:
    rows = {
        name: Tensor(tensor.storage, tensor.shape[1:], tensor.strides[1:], tensor.offset)
        for name, tensor in checkpoint.weights.items()
        if "bias" in name.rpartition(".")[2] and len(tensor.shape) == 2 and tensor.shape[0] == 1
    }
    checkpoint.weights.update(rows)
    if not rows:
        return None
    return Note(
        "flatten-biases", "biases of shape (1, n) were flattened, as later torch needs.", "info"
    )


def drop_attention_masks(checkpoint: Checkpoint) -> Note | None:
    masks = checkpoint.drop(r"^decoder\.transformer_layers\.\d+\.mask$")
    if not masks:
        return None
    return Note(
        "drop-attention-masks",
        "the decoder's stored masks were dropped: later versions make them.",
        "info",
    )


def drop_unused_copy_attention(checkpoint: Checkpoint) -> Note | None:
    is_transformer = checkpoint.options.get("decoder_type") == "transformer"
    if not is_transformer or not checkpoint.drop(r"^decoder\.copy_attn\."):
        return None
    return Note(
        "drop-unused-copy-attention",
        "decoder.copy_attn was dropped: early transformers built that layer and never ran it, "
        "since they copy by their last layer's attention.",
        "info",
    )


def rename_layer_norms(checkpoint: Checkpoint) -> Note | None:
    checkpoint.unbiased_norms = checkpoint.rename(r"(layer_norm\w*)\.a_2$", r"\1.weight")
    if not checkpoint.rename(r"(layer_norm\w*)\.b_2$", r"\1.bias"):
        return None
    return Note(
        "rename-layer-norms",
        "the layer norms' a_2 and b_2 became weight and bias, as in torch's own layer.",
        "info",
    )


def rescale_layer_norms(checkpoint: Checkpoint) -> Note | None:
    if not checkpoint.unbiased_norms:
        return None
    for name in checkpoint.unbiased_norms:
        # Half precision would round most of so small a change away.
        gain = checkpoint.weights[name].array().astype("float32")
        checkpoint.weights[name] = Tensor.from_array(gain * math.sqrt((gain.size - 1) / gain.size))
    return Note(
        "rescale-layer-norms",
        "each layer norm's gain was multiplied by sqrt((d-1)/d), since the old layer divided by "
        "the unbiased standard deviation and torch's divides by the biased one.",
        "info",
    )


def untie_copy_generator(checkpoint: Checkpoint) -> Note | None:
    output = checkpoint.weights.get("generator.linear.weight")
    if output is None or not checkpoint.option("share_decoder_embeddings", False):
        return None
    table = checkpoint.weights[TARGET_WORDS]
    if output.shape == table.shape and (output.array() == table.array()).all():
        return None
    checkpoint.options["share_decoder_embeddings"] = False
    return Note(
        "untie-copy-generator",
        "-share_decoder_embeddings was switched off: this copy model was trained untied in spite "
        "of it, and tying it now would overwrite its embeddings.",
        "info",
    )


def add_zero_biases(checkpoint: Checkpoint) -> Note | None:
    """For version 3 alone, which sets -add_ffnbias on finding a bias in any layer named w_1."""
    if not checkpoint.matching(r"\.average_layer\.w_1\.bias$"):
        return None
    for name in checkpoint.matching(r"\.feed_forward\.w_\d\.weight$"):
        weight, bias = checkpoint.weights[name], name.removesuffix("weight") + "bias"
        if bias not in checkpoint.weights:
            zeros = Span.of(bytes(weight.nbytes // weight.shape[1]))
            checkpoint.weights[bias] = Tensor(Storage(weight.dtype, zeros), weight.shape[:1])
            checkpoint.added_weights.append(bias)
    if not checkpoint.added_weights:
        return None
    return Note(
        "add-zero-biases",
        "the feed-forward layers got biases of zero: with -aan_useffn, 3.5.1 loads no model that "
        "lacks them.",
        "info",
    )


# These read no weight, so that a checkpoint can be described after them.
RENAMING = [
    nest_embeddings,
    flatten_biases,
    drop_attention_masks,
    drop_unused_copy_attention,
    rename_layer_norms,
]
COMPUTING = [rescale_layer_norms, untie_copy_generator]
