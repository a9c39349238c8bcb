"""The steps that bring the weights of any version to one form, whatever the target."""

from __future__ import annotations

import math

from vocabbridge.checkpoints.opennmt.checkpoint import Checkpoint
from vocabbridge.checkpoints.opennmt.expected_tensors import TARGET_WORDS
from vocabbridge.model.tensor import Tensor


def nest_embeddings(checkpoint: Checkpoint) -> str | None:
    if not checkpoint.rename(r"\.embeddings\.emb_luts\.", ".embeddings.make_embedding.emb_luts."):
        return None
    return "the embedding tables moved under make_embedding, where they have been since 0.1."


def flatten_biases(checkpoint: Checkpoint) -> str | None:
    rows = {
        name: Tensor(tensor.storage, tensor.shape[1:], tensor.strides[1:], tensor.offset)
        for name, tensor in checkpoint.weights.items()
        if "bias" in name.rpartition(".")[2] and len(tensor.shape) == 2 and tensor.shape[0] == 1
    }
    checkpoint.weights.update(rows)
    return "biases of shape (1, n) were flattened, as later torch needs." if rows else None


def drop_attention_masks(checkpoint: Checkpoint) -> str | None:
    masks = checkpoint.drop(r"^decoder\.transformer_layers\.\d+\.mask$")
    return "the decoder's stored masks were dropped: later versions make them." if masks else None


def drop_unused_copy_attention(checkpoint: Checkpoint) -> str | None:
    is_transformer = checkpoint.options.get("decoder_type") == "transformer"
    if not is_transformer or not checkpoint.drop(r"^decoder\.copy_attn\."):
        return None
    return (
        "decoder.copy_attn was dropped: early transformers built that layer and never ran it, "
        "since they copy by their last layer's attention."
    )


def rename_layer_norms(checkpoint: Checkpoint) -> str | None:
    checkpoint.unbiased_norms = checkpoint.rename(r"(layer_norm\w*)\.a_2$", r"\1.weight")
    if not checkpoint.rename(r"(layer_norm\w*)\.b_2$", r"\1.bias"):
        return None
    return "the layer norms' a_2 and b_2 became weight and bias, as in torch's own layer."


def rescale_layer_norms(checkpoint: Checkpoint) -> str | None:
    if not checkpoint.unbiased_norms:
        return None
    for name in checkpoint.unbiased_norms:
        # Half precision would round most of so small a change away.
        gain = checkpoint.weights[name].array().astype("float32")
        checkpoint.weights[name] = Tensor.from_array(gain * math.sqrt((gain.size - 1) / gain.size))
    return (
        "each layer norm's gain was multiplied by sqrt((d-1)/d), since the old layer divided by "
        "the unbiased standard deviation and torch's divides by the biased one."
    )


def untie_copy_generator(checkpoint: Checkpoint) -> str | None:
    output = checkpoint.weights.get("generator.linear.weight")
    if output is None or not checkpoint.option("share_decoder_embeddings", False):
        return None
    table = checkpoint.weights[TARGET_WORDS]
    if output.shape == table.shape and (output.array() == table.array()).all():
        return None
    checkpoint.options["share_decoder_embeddings"] = False
    return (
        "-share_decoder_embeddings was switched off: this copy model was trained untied in spite "
        "of it, and tying it now would overwrite its embeddings."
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
