"""Whether `convert` may write over its input: only if that is vocabularies and nothing more."""

from __future__ import annotations

import os
from pathlib import Path

from vocabbridge.checkpoints.files import FilePath
from vocabbridge.checkpoints.weights import find_weights, view_of
from vocabbridge.containers.output import descriptor_named, refuse_replacing
from vocabbridge.conversion.loading import open_for
from vocabbridge.conversion.round_trip import checked
from vocabbridge.conversion.saving import writer_for
from vocabbridge.conversion.search import Findings, find_vocabs
from vocabbridge.format_kit.format import Format
from vocabbridge.model.bundle import Bundle, distinct
from vocabbridge.model.errors import VocabError, naming
from vocabbridge.model.notes import left_out
from vocabbridge.model.vocab import vector_shape
from vocabbridge.pickles.walking import SCALARS, children

# A home-made vocabulary has a name, a size and a few special tokens beside its tables.
_MOST_OTHER_VALUES = 20


def refuse_losing_input(
    source: FilePath,
    destination: FilePath,
    bundle: Bundle,
    format: Format,
    source_format: str | None,
    encoding: str | None,
) -> None:
    """Refuse to write `bundle` as `format` over a source that holds more than that."""
    is_in_place = os.path.isfile(destination) and os.path.samefile(source, destination)
    if not is_in_place or descriptor_named(destination) is not None:
        refuse_replacing(source, destination)
        return
    with naming(source):
        document = open_for(source, source_format, encoding)
        findings = find_vocabs(document, path=os.fspath(source), asked=source_format)
        writer = writer_for(format, Path(destination).suffix.lower())
        dropped = [note.code for note in checked(bundle, format, writer, strict=False)[2]]
        more = ["word vectors"] if "dropped-vectors" in dropped else []
        if _has_weights(document.root, findings):
            more.append("weights")
        elif left_out(findings.bundle.notes) or _has_other_data(findings):
            more.append("other data")
        if len(distinct(findings.bundle)) > len(distinct(bundle)):
            more.append("other vocabularies")
    if more:
        raise VocabError(
            f"writing {os.fspath(destination)} would replace the input, which also holds "
            f"{' and '.join(more)}.",
            "give the output a name of its own.",
        )


def _has_weights(root: object, findings: Findings) -> bool:
    """Whether there are more tensors of real numbers than the vocabularies have as vectors."""
    tensors = [weight.tensor for weight in find_weights(root, findings.places)]
    real = {view_of(t) for t in tensors if t and "float" in t.dtype and t.elements > 1}
    return len(real) > sum(1 for _, vocab in distinct(findings.bundle) if vector_shape(vocab))


def _has_other_data(findings: Findings) -> bool:
    """Whether much lies outside the vocabularies, as a dataset's examples do."""
    seen = {id(place.node): place.node for place in findings.places if not place.is_guessed}
    # A home-made class counts as a place, and may hold anything beside its tables.
    for place in findings.places:
        if not children(place.node)[2]:
            seen[id(place.node)] = place.node
    pending, values = [findings.searched.root], 0
    while pending and values <= _MOST_OTHER_VALUES:
        node = pending.pop()
        if type(node) in SCALARS:
            values += 1
        elif id(node) not in seen:
            seen[id(node)] = node
            table, items, named = children(node)
            pending += [*(table.values if table else ()), *(items or ()), *named.values()]
    return values > _MOST_OTHER_VALUES
