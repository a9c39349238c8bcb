"""The `weights-only` target: the same checkpoint, in what torch's safe loader accepts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from vocabbridge.checkpoints.files import refuse_other_containers
from vocabbridge.checkpoints.migration.contract import Request, Target
from vocabbridge.checkpoints.migration.simplify import (
    Simplifier,
    reading_notes,
    with_recorded_tokenizers,
)
from vocabbridge.checkpoints.torch_objects import is_module
from vocabbridge.checkpoints.weights import find_weights, vectors_of
from vocabbridge.containers import torch_writing
from vocabbridge.containers.document import Document
from vocabbridge.containers.output import replacing_file
from vocabbridge.containers.pickles.records import Record, Table, call
from vocabbridge.containers.pickles.views import attributes, class_path, entries
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core.bundle import LONE_NAME, Bundle, listed
from vocabbridge.core.notes import Note, refuse_differences
from vocabbridge.core.vocab import id_table
from vocabbridge.core.wording import examples
from vocabbridge.vocabs.formats import native
from vocabbridge.vocabs.formats.table import FORMATS
from vocabbridge.vocabs.guessing.table_shapes import shape_of
from vocabbridge.vocabs.kit.reading import StoredAt
from vocabbridge.vocabs.search import Findings, find_vocabs

_PLAIN_CLASSES = ("collections.OrderedDict", "collections.Counter", "_codecs.", "torch._utils.")


def _write(document: Document, request: Request) -> list[Note]:
    refuse_other_containers(document)
    findings = find_vocabs(document)
    descriptions = dict(_descriptions(findings, document.root))
    simplifier = Simplifier(descriptions, {id(place.node) for place in findings.places})
    root = simplifier.simplify(document.root)
    notes = simplifier.notes()
    metadata = dict(document.metadata or {})
    if metadata.pop(native.METADATA_KEY, None):
        # An attribute and not a key, which `load_state_dict` would call unexpected.
        vocabularies = {"vocabularies": findings.searched.root}
        root = call("collections.OrderedDict", table=root, state=vocabularies)
    if lost := [key for key in metadata if key != "format"]:
        fact = f"a torch file has no place for the metadata {examples(lost)}."
        notes.append(Note("dropped-metadata", fact))
    if descriptions:
        notes += _note_converted(findings, descriptions)
    if notes or document.metadata:
        notes += _read_back(findings, root)
    notes = refuse_differences(notes, request.accept)
    with replacing_file(request.destination) as file:
        torch_writing.write(root, file, request.progress)
    return notes


def _descriptions(findings: Findings, root: object) -> Iterator[tuple[int, Any]]:
    """Plain data for each record of a vocabulary that the loader would refuse."""
    complete = with_recorded_tokenizers(findings.bundle, root)
    by_node: dict[int, list[StoredAt]] = defaultdict(list)
    for place in findings.places:
        by_node[id(place.node)].append(place)
    for key, places in by_node.items():
        place = places[0]
        if _needs_no_change(place.node):
            continue
        description = native.to_records(_bundle_at(places, findings.bundle, complete), vectors_of)
        if not place.is_guessed or is_module(place.node):
            yield key, description
        elif own := attributes(place.node):
            # An object that wraps a model becomes a dict like any other, with its tables in it.
            if all(weight.part != "model" for weight in find_weights(place.node)):
                rest = {name: part for name, part in own.items() if id(part) not in by_node}
                yield key, {**description, "attributes": rest}
        elif sum(other.vocab is place.vocab for other in findings.places) == 1:
            yield key, description
        elif (shape := shape_of(place.node)) and shape.kind == "numbered":
            # Beside its reverse it stays a table, without the words that were only looked up.
            table = id_table(place.vocab)
            yield key, Table(table, table.values())


def _needs_no_change(node: object) -> bool:
    records = (part for part, _ in walk(node) if type(part) is Record)
    return all(class_path(record).startswith(_PLAIN_CLASSES) for record in records)


def _bundle_at(places: list[StoredAt], found: Bundle, complete: Bundle) -> Bundle:
    held = {id(place.vocab) for place in places}
    named = {name: complete[name] for name, vocab in found.items() if id(vocab) in held}
    if named and any(f.holds_several for f in FORMATS if f.name == places[0].format):
        return Bundle(named, settings=complete.settings)
    own = [complete[name] for name in named if found[name] is places[0].vocab]
    return Bundle({LONE_NAME: own[0] if own else places[0].vocab})


def _note_converted(findings: Findings, descriptions: dict[int, Any]) -> Iterator[Note]:
    bundle = findings.bundle
    fact = f"the vocabularies ({listed(bundle)}) became plain data"
    yield Note("vocab-to-plain", f"{fact}, which vocabbridge.load reads.", "info")
    # One that was a plain list or dict is copied as it is, however it would be read.
    converted = [place.vocab.tokens for place in findings.places if id(place.node) in descriptions]
    copied = {n for n, vocab in bundle.items() if not any(vocab.tokens is t for t in converted)}
    yield from reading_notes(note for note in bundle.notes if note.vocab not in copied)


def _read_back(findings: Findings, root: object) -> Iterator[Note]:
    """A vocabulary can owe its unknown id to its class, which is gone now."""
    read_back = list(find_vocabs(Document("torch-zip", root)).bundle.values())
    for name, vocab in findings.bundle.items():
        if vocab not in read_back:
            fact = "the result does not give it back as it was; keep it with 'vocabbridge convert'."
            yield Note("vocab-changed", fact, "error", name)


def _cautions(document: Document) -> Iterator[Note]:
    parts = entries(document.root)
    if "optimizer_history" in parts and "arch" in attributes(parts.get("args")):
        yield Note(
            "fairseq-cannot-load",
            "fairseq needs its `args` as an object, so it will not load this file. Keep the "
            "original for it. vocabbridge reads both.",
        )


TARGET: Target[Document] = Target(_write, cautions=_cautions)
