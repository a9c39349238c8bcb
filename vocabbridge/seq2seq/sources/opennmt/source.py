"""OpenNMT-py as a source: what a checkpoint of any version is."""

from __future__ import annotations

from typing import Any

from vocabbridge.checkpoints.migration.contract import CheckpointSource, Request
from vocabbridge.containers.document import Document
from vocabbridge.core.wording import counted, printable
from vocabbridge.seq2seq.sources.opennmt import advice, support, upgrades, vocabularies
from vocabbridge.seq2seq.sources.opennmt.architecture import Architecture, Model, architecture_of
from vocabbridge.seq2seq.sources.opennmt.checkpoint import is_checkpoint, read_checkpoint
from vocabbridge.seq2seq.sources.opennmt.versions import possible_versions


def read(document: Document, request: Request | None = None) -> Model:
    """A model with its weights under today's names. They are right only after `prepare`."""
    checkpoint = read_checkpoint(document, vocabularies.read(document), possible_versions(document))
    checkpoint.apply(upgrades.RENAMING)
    return Model(checkpoint, architecture_of(checkpoint))


def prepare(model: Model) -> None:
    model.checkpoint.apply(upgrades.COMPUTING)


def _describe(document: Document, model: Model | None) -> dict[str, Any]:
    return {
        "versions": possible_versions(document),
        "architecture": _in_words(model.architecture) if model else "unknown",
    }


def _in_words(model: Architecture) -> str:
    def side(kind: str, role: str, layers: int) -> str:
        cell = f"{model.rnn_type}, " if kind in ("rnn", "brnn") else ""
        return f"{kind} {role} ({cell}{counted(layers, 'layer')})"

    traits = {
        side(model.encoder_type, "encoder", model.enc_layers): True,
        side(model.decoder_type, "decoder", model.dec_layers): True,
        f"size {model.hidden_size}": model.hidden_size,
        counted(model.heads, "head"): model.has_transformer,
        counted(len(model.feature_sizes), "source feature"): model.feature_sizes,
        "relative positions": model.max_relative_positions,
        "average attention": model.self_attn_type == "average",
        "copy attention": model.copy_attn,
        "coverage": model.coverage_attn,
        "bridge": model.bridge,
        "shared embeddings": model.share_embeddings,
        "tied output": model.share_decoder_embeddings,
    }
    return printable(", ".join(trait for trait, present in traits.items() if present))


SOURCE = CheckpointSource(
    "an OpenNMT-py checkpoint",
    is_checkpoint,
    read,
    _describe,
    support.against_every_target,
    prepare,
    advice.verifying_note,
)
