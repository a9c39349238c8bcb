"""Whether `convert` may write over its input: only if that is vocabularies and nothing more."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from vocabbridge.checkpoints.files import FilePath
from vocabbridge.checkpoints.weights import find_weights, view_of
from vocabbridge.containers.document import ARCHIVES, Document
from vocabbridge.containers.output import descriptor_named, refuse_replacing
from vocabbridge.containers.pickles.walking import SCALARS, children
from vocabbridge.core.bundle import Bundle, distinct
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.notes import left_out
from vocabbridge.core.settings import SPLITTING
from vocabbridge.core.vocab import vector_shape
from vocabbridge.vocabs.kit.format import Format
from vocabbridge.vocabs.kit.rules import Rule
from vocabbridge.vocabs.load import open_for
from vocabbridge.vocabs.round_trip import write_and_compare
from vocabbridge.vocabs.save import writer_for
from vocabbridge.vocabs.search import Findings, find_vocabs

# A home-made vocabulary has a name, a size and a few special tokens beside its tables.
_MOST_OTHER_VALUES = 20
_READ_IN_PART = (*ARCHIVES, "torch7", "fasttext", "word2vec")


def refuse_losing_input(
    source: FilePath,
    destination: FilePath,
    bundle: Bundle,
    format: Format,
    *,
    source_format: str | None,
    encoding: str | None,
    rule: Rule,
) -> None:
    """Refuse to write `bundle` as `format` over a source that holds more than that."""
    is_in_place = os.path.isfile(destination) and os.path.samefile(source, destination)
    if not is_in_place or descriptor_named(destination) is not None:
        refuse_replacing(source, destination)
        return
    with prefix_errors(source):
        more = list(_dropped(bundle, format, Path(destination).suffix.lower()))
        if "-" in (rule.columns or ()):
            more.append("other columns")
        elif not rule.states_layout:
            document = open_for(source, source_format, encoding)
            more += _unread(document, bundle, os.fspath(source), source_format)
    if more:
        raise VocabError(
            f"writing {os.fspath(destination)} would replace the input, which also holds "
            f"{' and '.join(more)}.",
            "give the output a name of its own.",
        )


def _dropped(bundle: Bundle, format: Format, suffix: str) -> Iterator[str]:
    """What the format has no place for, and that cannot be stated again as a role or a flag."""
    notes = write_and_compare(bundle, format, writer_for(format, suffix), strict=False).notes
    codes = {note.code for note in notes}
    if "dropped-vectors" in codes:
        yield "word vectors"
    if "dropped-settings" in codes and any(map(SPLITTING.of, bundle.values())):
        yield "a tokenizer"


def _unread(document: Document, bundle: Bundle, path: str, format: str | None) -> Iterator[str]:
    if document.container in _READ_IN_PART:
        yield "other data"
        return
    findings = find_vocabs(document, path=path, asked=format)
    if _has_weights(document.root, findings):
        yield "weights"
    elif left_out(findings.bundle.notes) or _has_other_data(findings):
        yield "other data"
    if len(distinct(findings.bundle)) > len(distinct(bundle)):
        yield "other vocabularies"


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
