"""What an OpenNMT-py checkpoint is, and where it can go. No weight is read."""

from __future__ import annotations

from typing import Any

from vocabbridge.checkpoints.opennmt import steps, upgrades, vocabularies
from vocabbridge.checkpoints.opennmt.architecture import Architecture, architecture_of
from vocabbridge.checkpoints.opennmt.checkpoint import Checkpoint, is_checkpoint, read_checkpoint
from vocabbridge.checkpoints.opennmt.support import TARGET_NAMES, reasons_against
from vocabbridge.checkpoints.opennmt.versions import possible_versions
from vocabbridge.containers.document import Document
from vocabbridge.model.errors import VocabError
from vocabbridge.model.wording import counted, printable


def summarise_opennmt(document: Document) -> dict[str, Any] | None:
    """JSON data on a checkpoint, or None for any other document."""
    if not is_checkpoint(document):
        return None
    try:
        checkpoint = opened(document)
        model = architecture_of(checkpoint)
        architecture = summary(model)
        reasons = {target: reasons_against(target, checkpoint, model) for target in TARGET_NAMES}
    except VocabError as error:
        architecture, reasons = "unknown", {target: [error.message] for target in TARGET_NAMES}
    return {
        "versions": possible_versions(document),
        "architecture": architecture,
        "targets": [target for target in TARGET_NAMES if not reasons[target]],
        "refused": {target: reasons[target] for target in TARGET_NAMES if reasons[target]},
    }


def opened(document: Document) -> Checkpoint:
    """A checkpoint with its weights under today's names."""
    checkpoint = read_checkpoint(document, vocabularies.read(document), possible_versions(document))
    steps.apply(checkpoint, upgrades.RENAMING)
    return checkpoint


def summary(model: Architecture) -> str:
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
