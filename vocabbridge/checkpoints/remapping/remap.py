"""Move a model to a new vocabulary."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from vocabbridge.checkpoints.files import (
    FilePath,
    Progress,
    Vocabs,
    given_bundle,
    no_progress,
    refuse_replacing,
    rewriting,
)
from vocabbridge.checkpoints.remapping import (
    choose_tensors,
    eole_folder,
    module_sizes,
    old_vocab,
    optimizer_moments,
    write_remapped,
)
from vocabbridge.checkpoints.remapping.choose_tensors import Chosen
from vocabbridge.checkpoints.remapping.matching import Matching, match_tokens
from vocabbridge.checkpoints.remapping.rows import STARTS, RowMover, Start
from vocabbridge.checkpoints.remapping.vector_starts import VectorStarts
from vocabbridge.checkpoints.weights import Weight, find_weights
from vocabbridge.containers.document import Document
from vocabbridge.containers.output import replacing_file
from vocabbridge.core.bundle import Bundle, notes_about
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted
from vocabbridge.vocabs.search import find_vocabs

# Words to add get their ids here, whatever their file meant.
_ON_IDS = ("ids-from-line-order", "blank-lines", "duplicates", "ambiguous-duplicates")


def remap(
    source: FilePath,
    destination: FilePath,
    new: Vocabs,
    *,
    old: Vocabs | None = None,
    name: str | None = None,
    init: Start = "mean",
    tensors: Sequence[str] | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> list[Note]:
    """Write the model in `source` with its rows in the order of the vocabulary `new`.

    `source` is a checkpoint or an eole folder, and the result goes to `destination`. `new` and
    `old` are each a `Vocab`, several by name, or a file. `old` defaults to the checkpoint's own,
    and `name` picks one of several. As `init` says, new words start as the `mean` row, the `unk`
    row or `zeros`, or in the embedding as their `vectors` in `new`. `tensors` names those to move,
    where their sizes do not tell. `encoding` and `progress` are as for `migrate`.
    """
    if init not in STARTS:
        raise ArgumentError(f"init is one of {', '.join(STARTS)}, and not {init!r}.")
    for given in (new, old):
        if isinstance(given, (str, os.PathLike)):
            refuse_replacing(given, destination)
    change = Change(
        given_bundle(new, encoding),
        None if old is None else given_bundle(old, encoding),
        name,
        init,
        [tensors] if isinstance(tensors, str) else tensors or (),
    )
    return apply_change(source, destination, change, encoding, progress or no_progress)


class Change(NamedTuple):
    """The arguments of `remap`, with the vocabularies read."""

    new: Bundle
    old: Bundle | None
    name: str | None
    init: Start
    tensors: Sequence[str]
    # Whether `new` is only the words to put at the end of the old vocabulary.
    appends: bool = False


def apply_change(
    source: FilePath,
    destination: FilePath,
    change: Change,
    encoding: str | None,
    progress: Progress,
) -> list[Note]:
    if os.path.isdir(source):
        refuse_replacing(source, destination)
        with prefix_errors(source):
            folder = eole_folder.read(source)
            notes = _remap_document(folder.document, change, in_order=True)
        return notes + eole_folder.write(folder, destination, progress)
    with rewriting(source, destination, encoding) as document:
        write_remapped.refuse_unwritable(document)
        numpy_mode = write_remapped.needs_numpy_mode(document)
        notes = _remap_document(document, change, in_order=False)
        with replacing_file(destination) as file:
            write_remapped.write(document, file, progress, numpy_mode=numpy_mode)
    return [*notes, *write_remapped.container_notes(document)]


def _remap_document(document: Document, change: Change, *, in_order: bool) -> list[Note]:
    findings = find_vocabs(document)
    old = old_vocab.find_old(findings.bundle, change.old, change.name)
    given = _new_vocab(change.new, change.name)
    new = old.vocab.extended(_words(given, change.new)) if change.appends else given
    matching = match_tokens(old.vocab, old_vocab.completed(old.vocab, new))
    weights = find_weights(document.root, findings.places)
    if change.tensors:
        chosen = choose_tensors.choose_named(weights, old.vocab, change.tensors)
    else:
        chosen = choose_tensors.choose_found(weights, old.vocab, old.known)
    moments, optimizer_notes = optimizer_moments.follow_parameters(
        document.root, weights, chosen, in_order=in_order
    )
    mover, moved = RowMover(matching), {}
    vectors = VectorStarts(matching, given) if change.init == "vectors" else None
    if vectors:  # First, since what is tied to an embedding shares its result.
        moved = _moved(mover, vectors.takers(chosen), change.init, vectors.rows)
    moved = {**_moved(mover, chosen, change.init), **_moved(mover, moments, "zeros"), **moved}
    for vocab in old_vocab.stored_vocabs(findings, old):
        # With --old and --name, the stored one need not be the one that the model was trained on.
        own = mover if vocab is old.vocab else RowMover(match_tokens(vocab, matching.new))
        for weight, axis in old_vocab.own_tensors(weights, findings, vocab).items():
            rows = vectors.rows if vectors and vectors.fits(weight, axis) else {}
            moved = {**_moved(own, {weight: axis}, "zeros", rows), **moved}
    module_settings = module_sizes.module_settings(document.root, moved, matching)
    notes = [
        *_reading_notes(change),
        *_tensor_notes(weights, chosen, moved, matching),
        *matching.notes,
        *(vectors.notes() if vectors else ()),
        *old_vocab.setting_notes(old.vocab, new),
        *optimizer_notes,
    ]
    write_remapped.replace_tensors(document, moved)
    notes += old_vocab.replace_stored(document, findings, old, matching.new)
    module_sizes.apply(module_settings)
    return [*notes, *module_sizes.stale_options(document.root, matching)]


def _words(given: Vocab, bundle: Bundle) -> list[Token]:
    """A blank line among the words to add holds no id in place, so it is no word."""
    return [token for token in given.tokens if token != "" or bundle.format != "lines"]


def _new_vocab(bundle: Bundle, name: str | None) -> Vocab:
    try:
        return old_vocab.pick(bundle, name)
    except VocabError as error:
        raise VocabError(
            f"in the file of the new vocabulary, {error.message}", error.hint
        ) from None


def _reading_notes(change: Change) -> Iterator[Note]:
    new = "the new words" if change.appends else "the new vocabulary"
    for what, bundle in [("the old vocabulary", change.old), (new, change.new)]:
        if bundle is None:
            continue
        for note in notes_about(bundle, old_vocab.pick(bundle, change.name)):
            if bundle is change.old or not change.appends or note.code not in _ON_IDS:
                yield note._replace(message=f"{what}: {note.message}", vocab=None)


def _moved(
    mover: RowMover, chosen: Chosen, start: Start, given: Mapping[int, Any] | None = None
) -> dict[Weight, Tensor]:
    moved = {}
    for weight, axis in chosen.items():
        if weight.tensor is None:
            raise VocabError(
                f"{weight} is sparse or quantised, so its rows cannot be moved.",
                "remap the dense model that it was made from.",
            )
        moved[weight] = mover.move(weight.tensor, axis, start, given or {})
    return moved


def _tensor_notes(
    weights: list[Weight], chosen: Chosen, moved: Mapping[Weight, Tensor], matching: Matching
) -> Iterator[Note]:
    for weight, axis in chosen.items():
        before, after = weight.shape[axis], moved[weight].shape[axis]
        lines = "rows" if axis == 0 else f"entries along axis {axis}"
        if weight.part != "optimizer":
            yield Note("remapped-tensor", f"remapped {weight} to {after:,} {lines}", "info")
        if before > len(matching.old) and weight.part != "optimizer":
            extra = counted(after - len(matching.new), "row")
            fact = f"{weight} had {counted(before - len(matching.old), 'row')} after its tokens"
            if after - len(matching.new) != before - len(matching.old):
                fact += ", taken for padding"
            yield Note("extra-rows", f"{fact}, and now has {extra} there.")
    for weight in weights:
        if weight.part == "model" and weight not in chosen and len(weight.shape) == 2:
            twin = next((other for other in chosen if choose_tensors.is_copy(weight, other)), None)
            if twin:
                fact = f"{weight} equalled {twin}, and is unchanged"
                yield Note("untied", f"{fact}. If they are tied, name it with --tensor too.")
