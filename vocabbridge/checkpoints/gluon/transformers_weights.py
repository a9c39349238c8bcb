"""A gluonnlp BERT's tensors under the names of transformers' BERT or RoBERTa.

DistilBERT goes into the BERT classes, since transformers' own fixes another layer-norm epsilon.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from vocabbridge.checkpoints.gluon.bert import OUTPUT, POSITIONS, ROBERTA, TYPES, WORDS, Bert
from vocabbridge.checkpoints.migration.derived_tensors import are_equal, as_float32, zeros
from vocabbridge.core.tensor import Tensor

_CELL = re.compile(r"encoder\.transformer_cells\.(\d+)\.(.+)")
_IN_CELL = {
    "attention_cell.proj_query": "attention.self.query",
    "attention_cell.proj_key": "attention.self.key",
    "attention_cell.proj_value": "attention.self.value",
    "proj": "attention.output.dense",
    "layer_norm": "attention.output.LayerNorm",
    "ffn.ffn_1": "intermediate.dense",
    "ffn.ffn_2": "output.dense",
    "ffn.layer_norm": "output.LayerNorm",
}
_IN_BASE = {
    "word_embed.0": "embeddings.word_embeddings",
    "token_type_embed.0": "embeddings.token_type_embeddings",
    "encoder": "embeddings.position_embeddings",
    "encoder.layer_norm": "embeddings.LayerNorm",
    "pooler": "pooler.dense",
}
_TASK_HEADS = {"head.span_classifier": "qa_outputs", "head.tag_classifier": "classifier"}
_HEADS = {
    "bert": {
        "decoder.0": "cls.predictions.transform.dense",
        "decoder.2": "cls.predictions.transform.LayerNorm",
        "decoder.3": "cls.predictions.decoder",
        "classifier": "cls.seq_relationship",
        "head.classifier": "classifier",
        **_TASK_HEADS,
    },
    "roberta": {
        "decoder.0": "lm_head.dense",
        "decoder.2": "lm_head.layer_norm",
        "decoder.3": "lm_head.decoder",
        "head.classifier.hidden": "classifier.dense",
        "head.classifier": "classifier.out_proj",
        **_TASK_HEADS,
    },
}
_PARTS = {"gamma": "weight", "beta": "bias", "position_weight": "weight"}


def model_type(bert: Bert) -> str:
    return "roberta" if bert.family == ROBERTA else "bert"


def is_tied(bert: Bert) -> bool:
    """gluonnlp 0.5 meant to share the output layer's weight, and trained one of its own."""
    return OUTPUT not in bert.weights or are_equal(bert.weights[OUTPUT], bert.weights[WORDS])


def completed(bert: Bert, pad_id: int, *, tied: bool) -> dict[str, Tensor]:
    """The tensors that transformers wants, still under gluonnlp's names."""
    weights = dict(bert.weights)
    # Two rows, so that a pair's segment ids change nothing, and raise no error.
    weights.setdefault(TYPES, zeros(2, bert.units))
    if bert.family == ROBERTA:  # Its first position is the one after the padding id.
        weights[POSITIONS] = as_float32(weights[POSITIONS], before=pad_id + 1)
    if tied:
        weights.pop(OUTPUT, None)
    return weights


def renamed(weights: dict[str, Tensor], base: str) -> dict[str, Tensor]:
    return {
        new: tensor
        for name, tensor in weights.items()
        for new in _names(name, base, tied=OUTPUT not in weights)
    }


def _names(name: str, base: str, *, tied: bool) -> Iterator[str]:
    layer, _, part = name.rpartition(".")
    part = _PARTS.get(part, part)
    if cell := _CELL.fullmatch(layer):
        yield f"{base}.encoder.layer.{cell[1]}.{_IN_CELL[cell[2]]}.{part}"
    elif layer in _IN_BASE:
        yield f"{base}.{_IN_BASE[layer]}.{part}"
    elif name == "decoder.3.bias":  # The head and its last layer each have a name for it.
        yield _HEADS[base][layer].replace("decoder", "bias")
        if not tied:
            yield f"{_HEADS[base][layer]}.bias"
    else:
        yield f"{_HEADS[base][layer]}.{part}"


def biases_as_mixed(bert: Bert) -> dict[str, Tensor]:
    """The attention's biases as gluonnlp 0.9 applied them.

    It laid the weights out head by head, each with its query, key and value. The biases stayed
    in three whole runs, so nearly all were added to other units than their own.
    """
    import numpy

    mixed: dict[str, Tensor] = {}
    for layer in range(bert.layers):
        cell = f"encoder.transformer_cells.{layer}.attention_cell"
        names = [f"{cell}.proj_{role}.bias" for role in ("query", "key", "value")]
        joined = numpy.concatenate([bert.weights[name].array() for name in names])
        by_role = joined.reshape(bert.heads, 3, -1).swapaxes(0, 1).reshape(3, -1)
        mixed.update(zip(names, map(Tensor.from_array, by_role)))
    return mixed
