"""The `safetensors` target: the weights, with the vocabularies and options in the metadata.

The file is made to be published, so it holds no word without an id and no folder's name.
"""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from typing import Any

from vocabbridge.checkpoints.files import refuse_other_containers
from vocabbridge.checkpoints.layer_tree import describe_modules
from vocabbridge.checkpoints.migration.contract import Request, Target
from vocabbridge.checkpoints.migration.simplify import (
    DERIVED_BUFFERS,
    Simplifier,
    reading_notes,
    with_recorded_tokenizers,
)
from vocabbridge.checkpoints.torch_objects import is_module, key_text
from vocabbridge.checkpoints.weights import (
    Visit,
    Weight,
    dotted,
    find_weights,
    is_tensor,
    view_of,
    visits,
)
from vocabbridge.containers import safetensors_file
from vocabbridge.containers.document import Document
from vocabbridge.containers.json_file import parse_json
from vocabbridge.containers.output import replacing_file
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import as_list, as_table, attributes, name_of
from vocabbridge.containers.safetensors_file import OpaqueTensor
from vocabbridge.core import limits, thresholds
from vocabbridge.core.bundle import Bundle, listed
from vocabbridge.core.errors import LimitError, VocabError
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.tensor import Storage, Tensor
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, vector_shape
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.formats import native
from vocabbridge.vocabs.guessing.table_shapes import are_sentences, is_counter
from vocabbridge.vocabs.kit.name_patterns import ADDITIONS_NAME, COUNTS_NAME
from vocabbridge.vocabs.kit.records_to_json import LEFT_OUT, JsonConverter, Trail
from vocabbridge.vocabs.publishing import for_publishing, has_most_of, without_folders, words_in
from vocabbridge.vocabs.search import Findings, find_vocabs

OPTIONS_KEY = "options"
LAYERS_KEY = "layers"
# The names under which programs keep words and sentences of their training text.
_TEXT_NAME = re.compile(
    r"(?i)(^|_)(words|tokens|oovs?|unks|rare|trimmed|pruned|removed|examples|samples|sentences"
    r"|texts|corpus|dataset|pairs)_?$"
)


def _write(document: Document, request: Request) -> list[Note]:
    refuse_other_containers(document)
    findings = find_vocabs(document)
    weights = find_weights(document.root, findings.places)
    notes = list(_note_left_out(weights))
    tensors = _named_tensors([weight for weight in weights if _is_kept(weight)], notes)
    if document.metadata is None:
        metadata = {
            # Libraries that build on safetensors look for this, and torch's layout is MXNet's too.
            "format": "pt",
            **_vocabularies(with_recorded_tokenizers(findings.bundle, document.root), notes),
        }
        if options := _options(document.root, findings, notes):
            metadata[OPTIONS_KEY] = _compact_json(options)
            fact = f"the rest is JSON in the metadata {OPTIONS_KEY!r}."
            notes.append(Note("options", fact, "info"))
        if layers := _layer_settings(document.root, findings):
            metadata[LAYERS_KEY] = _compact_json(layers)
    else:
        metadata = dict(_publishable_metadata(document.metadata, findings, notes))
    notes = refuse_differences(notes, request.accept)
    with replacing_file(request.destination) as file:
        safetensors_file.write(tensors, metadata, file, request.progress)
    return notes


def _compact_json(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"))


def _writable(weight: Weight) -> Tensor | OpaqueTensor | None:
    return weight.node if isinstance(weight.node, OpaqueTensor) else weight.tensor


def _is_kept(weight: Weight) -> bool:
    tensor = _writable(weight) if weight.part == "model" else None
    return tensor is not None and safetensors_file.can_hold(weight.name, tensor)


def _note_left_out(weights: list[Weight]) -> Iterator[Note]:
    if count := sum(weight.part == "optimizer" for weight in weights):
        fact = f"the optimizer's state ({counted(count, 'tensor')}) is left out"
        yield Note("dropped-optimizer", f"{fact}; --to weights-only keeps it.", "info")
    kept = {id(weight.node) for weight in weights if _is_kept(weight)}
    # A vocabulary's vectors have a note of their own, and a Field derives its masks.
    lost = [w.name for w in weights if w.part in ("model", "attribute") and id(w.node) not in kept]
    if lost := [name for name in lost if not name.endswith(DERIVED_BUFFERS)]:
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
    notes += reading_notes(bundle.notes)
    # As a tensor, they would be a key that the model does not expect.
    lost = "its word vectors are left out; 'vocabbridge convert' keeps them."
    notes += [Note("dropped-vectors", lost, vocab=n) for n, v in bundle.items() if vector_shape(v)]
    return {native.METADATA_KEY: _compact_json(native.to_records(for_publishing(bundle)))}


def _publishable_metadata(
    metadata: Mapping[str, str], findings: Findings, notes: list[Note]
) -> Iterator[tuple[str, str]]:
    """The metadata of an input that is a safetensors file already."""
    for key, text in metadata.items():
        try:
            data = parse_json(text)
        except VocabError:
            data = None
        if not isinstance(data, (dict, list)):
            yield key, without_folders(text, key)
        elif key == native.METADATA_KEY and isinstance(data, dict):
            published = native.to_records(for_publishing(findings.bundle))
            # Each entry keeps the name of the tensor that has its vectors.
            for name, entry in published["vocabs"].items():
                published["vocabs"][name] = {**data["vocabs"][name], **entry}
            yield key, _compact_json(published)
        elif (options := _options(data, findings, notes)) is not None:
            yield key, text if options == data else _compact_json(options)


def _options(root: Any, findings: Findings, notes: list[Note]) -> Any:
    """As JSON data, all that is no tensor, model, optimizer, vocabulary or training text."""
    places = findings.places
    tables = [p.node for p in places if not p.is_guessed or not attributes(p.node)]
    visited = list(visits(root, places))
    models = [v.node for v in visited if v.part == "optimizer" or is_module(v.node)]
    elsewhere = set(map(id, tables + models))
    vocabs = findings.bundle.values()
    texts = [v for v in visited if id(v.node) not in elsewhere and is_training_text(v, vocabs)]
    if names := [dotted(visit.holder, visit.key) for visit in texts]:
        fact = f"words of the training text are not published: {examples(names)}."
        notes.append(Note("dropped-options", fact, "info"))
    left_out = dict.fromkeys([*elsewhere, *(id(visit.node) for visit in texts)], LEFT_OUT)
    simplifier = Simplifier(left_out, ())
    rest, converter = simplifier.simplify(root), OptionsConverter()
    try:
        options = converter.convert(rest)
    except LimitError:
        fact = "the data beside the weights is too much for the metadata, and is left out"
        notes.append(Note("dropped-options", f"{fact}; --to weights-only keeps it."))
        return None
    notes += [note for note in simplifier.notes() if note.level == "warning"]
    if lost := converter.lost:
        notes.append(Note("dropped-options", f"JSON cannot hold the bytes {examples(lost)}."))
    return None if options is LEFT_OUT else without_folders(options)


def _layer_settings(root: Any, findings: Findings) -> Any:
    """The settings of a whole model's layers, without its vocabularies and training text."""
    vocabs = findings.bundle.values()
    texts = [v for v in visits(root, findings.places) if is_training_text(v, vocabs)]
    left_out = {id(visit.node) for visit in texts} | {id(place.node) for place in findings.places}
    return without_folders(describe_modules(root, left_out))


def is_training_text(visit: Visit, vocabs: Collection[Vocab]) -> bool:
    """Whether it counts or lists words, as `word2count`, `stop_words_` and `examples` do."""
    if visit.part in ("vocabulary", "optimizer") or is_tensor(visit.node):
        return False
    words = words_in(visit.node)
    if is_counter(visit.node) or any(has_most_of(words, vocab) for vocab in vocabs):
        return bool(words)
    if as_table(visit.node) is None and _are_text(visit.node, words, vocabs):
        return True
    is_named = COUNTS_NAME.search(visit.key) or _TEXT_NAME.search(visit.key)
    if not is_named or ADDITIONS_NAME.search(visit.key):
        return False
    table = as_table(visit.node)
    if table is not None and not set(map(type, table.values)) <= {int, float}:
        return False  # A section of a config, such as `dataset`
    holds_records = any(type(item) in (Record, Table) for item in as_list(visit.node) or ())
    return holds_records or any(all(word not in vocab for vocab in vocabs) for word in words)


def _are_text(node: object, words: list[Token], vocabs: Collection[Vocab]) -> bool:
    """Whether a list has sentences, or more words without an id than any option has."""
    known = [word for word in words if any(word in vocab for vocab in vocabs)]
    if len(words) - len(known) >= thresholds.LEAST_LONG_LIST or are_sentences(words):
        return len(known) < len(words)
    # Sentences that are split already mix words that have ids with words that have none.
    has_rows = any(as_list(item) for item in as_list(node) or ())
    return has_rows and len(words) <= 2 * len(known) < 2 * len(words)


class OptionsConverter(JsonConverter):
    """Takes what `Simplifier` gives. `lost` names the values that JSON cannot hold."""

    sorts_sets = False

    def __init__(self) -> None:
        super().__init__()
        self._values = 1
        self.lost: list[str] = []

    def admit(self, node: object, size: int, trail: Trail) -> None:
        self._values += size
        limits.METADATA_VALUES.check(self._values, "it has too much data beside its weights")

    def number(self, number: float) -> Any:
        # A best loss of `inf` says more as text than as null.
        return number if type(number) is int or math.isfinite(number) else str(number)

    def key(self, key: object, position: int, trail: Trail) -> str:
        return key_text(key, position)

    def other(self, node: Any, trail: Trail) -> Any:
        if node is LEFT_OUT or is_tensor(node) or isinstance(node, Storage):
            return LEFT_OUT
        if type(node) is Record:  # A torch.Size, a device or a complex number
            return self.convert(node.args[0] if len(node.args) == 1 else node.args, trail)
        if not name_of(node):
            self.lost.append(reduce(dotted, map(str, trail), ""))
        return name_of(node) or LEFT_OUT


TARGET: Target[Document] = Target(_write)
