"""The `safetensors` target: the weights, with the vocabularies and options in the metadata."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator

from vocabbridge.checkpoints.files import refuse_other_containers
from vocabbridge.checkpoints.migration.contract import Request, Target
from vocabbridge.checkpoints.migration.options_json import OptionsConverter
from vocabbridge.checkpoints.migration.simplify import Simplifier
from vocabbridge.checkpoints.torch_objects import is_module
from vocabbridge.checkpoints.weights import Weight, find_weights, view_of, visits
from vocabbridge.containers import safetensors_file
from vocabbridge.containers.document import Document
from vocabbridge.containers.output import replacing_file
from vocabbridge.containers.pickles.views import attributes
from vocabbridge.containers.safetensors_file import OpaqueTensor
from vocabbridge.core.bundle import Bundle, listed
from vocabbridge.core.errors import LimitError, VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.vocab import vector_shape
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.formats import native
from vocabbridge.vocabs.kit.records_to_json import LEFT_OUT
from vocabbridge.vocabs.search import Findings, find_vocabs

OPTIONS_KEY = "options"


def _write(document: Document, request: Request) -> list[Note]:
    refuse_other_containers(document)
    findings = find_vocabs(document)
    weights = find_weights(document.root, findings.places)
    notes = list(_left_out(weights))
    tensors = _named_tensors([weight for weight in weights if _is_kept(weight)], notes)
    metadata = document.metadata
    if metadata is None:
        metadata = {
            # Libraries that build on safetensors look for this, and torch's layout is MXNet's too.
            "format": "pt",
            **_vocabularies(findings.bundle, notes),
            **_options(document, findings, notes),
        }
    with replacing_file(request.destination) as file:
        safetensors_file.write(tensors, metadata, file, request.progress)
    return notes


def _writable(weight: Weight) -> Tensor | OpaqueTensor | None:
    return weight.node if isinstance(weight.node, OpaqueTensor) else weight.tensor


def _is_kept(weight: Weight) -> bool:
    tensor = _writable(weight) if weight.part == "model" else None
    return tensor is not None and safetensors_file.can_hold(weight.name, tensor)


def _left_out(weights: list[Weight]) -> Iterator[Note]:
    if count := sum(weight.part == "optimizer" for weight in weights):
        fact = f"the optimizer's state ({counted(count, 'tensor')}) is left out"
        yield Note("dropped-optimizer", f"{fact}; --to weights-only keeps it.")
    kept = {id(weight.node) for weight in weights if _is_kept(weight)}
    lost = [w.name for w in weights if w.part != "optimizer" and id(w.node) not in kept]
    if lost:
        fact = "tensors that are no part of a state dict, or not of a kind that safetensors holds"
        yield Note("dropped-tensors", f"{fact}, are left out: {examples(lost, most=12)}.")


def _named_tensors(weights: list[Weight], notes: list[Note]) -> dict[str, Tensor | OpaqueTensor]:
    if not weights:
        raise VocabError("it holds no weights.", "to save a vocabulary, use 'vocabbridge convert'.")
    # The keys of a lone state dict are what its model will ask for.
    holders = {weight.holder for weight in weights if not weight.key.isdigit()} - {""}
    names = [w.key if {w.holder} == holders else w.name for w in weights]
    if len(set(names)) < len(names):
        names = [weight.name for weight in weights]
    elif len(holders) == 1:
        fact = f"the tensors of {short_repr(*holders)} have the names that they had inside it."
        notes.append(Note("tensor-names", fact, "info"))
    tensors: dict[str, Tensor | OpaqueTensor] = {}
    for name, tensor in zip(names, filter(None, map(_writable, weights))):
        if tensors.setdefault(name, tensor) is not tensor:
            fact = f"two tensors would have the name {short_repr(name)}."
            raise VocabError(fact, "--to weights-only keeps them apart.")
    notes += _tie_notes(tensors)
    return tensors


def _tie_notes(tensors: dict[str, Tensor | OpaqueTensor]) -> Iterator[Note]:
    names = defaultdict(list)
    for name, tensor in tensors.items():
        if isinstance(tensor, Tensor):
            names[view_of(tensor)].append(name)
    for tied in (group for group in names.values() if len(group) > 1):
        fact = f"safetensors has no ties, so {examples(tied)} each hold a copy."
        yield Note("tied-tensors", fact, "info")


def _vocabularies(bundle: Bundle, notes: list[Note]) -> dict[str, str]:
    if not bundle:
        return {}
    fact = f"the vocabularies ({listed(bundle)}) are in the metadata, which vocabbridge.load reads."
    notes += [Note("vocab-to-plain", fact, "info")]
    notes += [note for note in bundle.notes if note.level == "warning"]
    # As a tensor, they would be a key that the model does not expect.
    lost = "its word vectors are left out; 'vocabbridge convert' keeps them."
    notes += [Note("dropped-vectors", lost, vocab=n) for n, v in bundle.items() if vector_shape(v)]
    return {native.METADATA_KEY: json.dumps(native.to_records(bundle), separators=(",", ":"))}


def _options(document: Document, findings: Findings, notes: list[Note]) -> dict[str, str]:
    """Everything that is no tensor, model, optimizer or vocabulary."""
    places = findings.places
    tables = [p.node for p in places if not p.is_guessed or not attributes(p.node)]
    models = [v.node for v in visits(document.root) if v.part == "optimizer" or is_module(v.node)]
    simplifier = Simplifier(dict.fromkeys(map(id, tables + models), LEFT_OUT), ())
    rest, converter = simplifier.simplify(document.root), OptionsConverter()
    try:
        options = converter.convert(rest)
    except LimitError:
        fact = "the data beside the weights is too much for the metadata, and is left out"
        notes.append(Note("dropped-options", f"{fact}; --to weights-only keeps it."))
        return {}
    notes += [note for note in simplifier.notes() if note.level == "warning"]
    if lost := converter.lost:
        notes.append(Note("dropped-options", f"JSON cannot hold the bytes {examples(lost)}."))
    if options is LEFT_OUT or not options:
        return {}
    notes.append(Note("options", f"the rest is JSON in the metadata {OPTIONS_KEY!r}.", "info"))
    return {OPTIONS_KEY: json.dumps(options, separators=(",", ":"))}


TARGET: Target[Document] = Target(_write)
