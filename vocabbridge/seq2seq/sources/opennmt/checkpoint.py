"""An OpenNMT-py checkpoint of any version, read into parts that the upgrade steps can change."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import entries
from vocabbridge.core.bundle import Bundle
from vocabbridge.core.notes import Note
from vocabbridge.core.settings import DECODER_START_TOKEN
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.wording import examples
from vocabbridge.seq2seq.advice import AFFIXES
from vocabbridge.seq2seq.model import Model, Value, dense_tensors, typed_option
from vocabbridge.seq2seq.sources.opennmt.versions import (
    EARLIEST,
    all_within,
    members,
    possible_versions,
    search_of,
)
from vocabbridge.tokenizing.opennmt_transforms import named_transforms, with_transforms
from vocabbridge.vocabs.kit.opennmt_sides import SIDES, SPECIALS, feature_names
from vocabbridge.vocabs.kit.records_to_json import option_value
from vocabbridge.vocabs.search import find_vocabs

_ENTRIES = ("model", "generator", "vocab", "opt", "optim", "epoch")


@dataclass
class Checkpoint(Model):
    framework = "OpenNMT-py"
    specials = SPECIALS

    options: dict[str, Any] = field(default_factory=dict)
    # The releases that could have written it, oldest first.
    versions: list[str] = field(default_factory=list)
    # The entry "optim", still as records.
    optimizer: Any = None
    # The options that were more than plain values, and so were left out.
    omitted_options: list[str] = field(default_factory=list)
    # The gains of the layer norms that OpenNMT-py once defined for itself.
    unbiased_norms: list[str] = field(default_factory=list)
    # The weights that a step added, which the optimizer has never seen.
    added_weights: list[str] = field(default_factory=list)
    # All the options, still as records. Those of pyonmttok are a dict, and so not in `options`.
    option_records: dict[str, Any] = field(default_factory=dict)

    @property
    def is_version_3(self) -> bool:
        return self.versions[0].startswith("3.")

    @property
    def start_token(self) -> str:
        return str(DECODER_START_TOKEN.of(self.vocabs) or SPECIALS["bos"])

    @property
    def bridge_mixed_batch(self) -> bool:
        return self.architecture.bridge and not self.is_version_3

    @property
    def mean_took_padding(self) -> bool:
        is_early = self.versions[0].startswith(("0.", EARLIEST))
        return self.architecture.encoder_type == "mean" and is_early

    def option(self, name: str, default: Value) -> Value:
        return typed_option(self.options, name, default)

    def dropout_rates(self) -> tuple[float, float, float]:
        def last_rate(option: str, default: float) -> float:
            rate = self.options.get(option)
            if isinstance(rate, list) and rate:  # From 0.9 on, a dropout is a schedule.
                rate = rate[-1]
            return float(rate) if isinstance(rate, (int, float)) and 0 <= rate < 1 else default

        dropout = last_rate("dropout", 0.1)
        return dropout, dropout, last_rate("attention_dropout", dropout)

    def with_recorded_tokenizers(self, vocabs: Bundle) -> Bundle:
        return with_transforms(vocabs, self.option_records)

    def graph_refusals(self) -> Iterator[str]:
        unproven = {
            "-copy_attn": self.architecture.copy_attn,
            "-encoder_type cnn": self.architecture.encoder_type == "cnn",
            "-generator_function sparsemax": self.architecture.generator_function == "sparsemax",
        }
        for option in filter(unproven.get, unproven if self.is_version_3 else ()):
            yield f"{option} is supported only in a model from before OpenNMT-py 3."
        if self.architecture.feature_sizes and set(AFFIXES) & set(self.transforms):
            yield "a prefix or suffix is not supported together with source features."

    def graph_notes(self) -> Iterator[Note]:
        architecture = self.architecture
        if {"3.4.2", "3.4.3"} <= set(self.versions):
            message = (
                "the search is that of OpenNMT-py 3.4.3. 3.4.2 wrote the same checkpoints and "
                "ended a beam search later, which changes some lines under a length penalty."
            )
            yield Note("search-differs", message, "info")
        elif all_within(self.versions, EARLIEST, "0.7.2"):
            message = (
                "the search is that of OpenNMT-py 2.2. Releases before 0.8 applied the penalties, "
                "--min-length and --block-ngram-repeat in other ways."
            )
            yield Note("search-differs", message, "info")
        if architecture.decoder_type == "cnn":
            message = (
                "OpenNMT-py went on averaging a CNN's kernels as it translated, so a line's result "
                "depends on the lines before it. That is repeated, one line at a time."
            )
            yield Note("cnn-drift", message, "info")
        if architecture.attends_over_batch:
            message = (
                "it is a CNN of OpenNMT-py 0.2 to 0.5, whose attention took its softmax over all "
                "the hypotheses of a batch. Only its output at -batch_size 1 and -beam_size 1 can "
                "be repeated, so it translates only with --beam-size 1."
            )
            yield Note("cnn-attention-over-batch", message, "info")
        elif self._depended_on_batch():
            message = (
                "in OpenNMT-py this model's output depended on the other lines of a batch. Here it "
                "does not: expect what the old version gave with -batch_size 1."
            )
            yield Note("batch-size-one", message, "info")

    def _depended_on_batch(self) -> bool:
        architecture = self.architecture
        has_own_copy_attention = architecture.copy_attn and not architecture.reuse_copy_attn
        return (
            architecture.encoder_type == "cnn"
            or architecture.attends_to_padding
            or (has_own_copy_attention and architecture.decoder_type == "rnn")
            or self.bridge_mixed_batch
            or self.mean_took_padding
        )


def is_checkpoint(document: Document) -> bool:
    parts = entries(document.root)
    return "vocab" in parts and "decoder_type" in members(parts.get("opt"))


def read_checkpoint(document: Document) -> Checkpoint:
    parts, versions = entries(document.root), possible_versions(document)
    vocabs, records = _read_vocabs(document), members(parts.get("opt"))
    checkpoint = Checkpoint(
        _read_weights(parts),
        vocabs,
        search_of(versions),
        notes=list(vocabs.notes),
        transforms=named_transforms(records),
        versions=versions,
        optimizer=parts.get("optim"),
        option_records=records,
    )
    if others := [name for name in parts if name not in _ENTRIES]:
        message = f"entries that no target reads were left out: {examples(others, most=10)}."
        checkpoint.notes.append(Note("dropped-entries", message))
    for name, node in records.items():
        try:
            checkpoint.options[name] = option_value(node)
        except TypeError:
            checkpoint.omitted_options.append(name)
    return checkpoint


def _read_vocabs(document: Document) -> Bundle:
    findings = find_vocabs(document._replace(root=entries(document.root)["vocab"]))
    if findings.passed_over:
        raise findings.passed_over[0]
    found = findings.bundle
    used = [name for name in (*SIDES, *feature_names(found, "src")) if name in found]
    notes = [note for note in found.notes if note.level != "info"]
    if others := [name for name in found if name not in used]:
        message = f"vocabularies that no layer uses were left out: {examples(others, most=10)}."
        notes.append(Note("dropped-vocabularies", message))
    return Bundle({name: found[name] for name in used}, notes=notes, settings=found.settings)


def _read_weights(parts: dict[str, Any]) -> dict[str, Tensor]:
    # Up to version 2 the output layer is the first of a Sequential.
    generator = {
        f"generator.{name.removeprefix('0.')}": node
        for name, node in entries(parts.get("generator")).items()
    }
    return dense_tensors({**entries(parts.get("model")), **generator})
