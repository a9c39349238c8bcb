"""Moves a model to a new vocabulary: finds the old one, and has each part of the file changed."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from vocabbridge.checkpoints.files import (
    FilePath,
    Progress,
    Vocabs,
    no_progress,
    read_vocabs,
    refuse_replacing,
    rewriting,
)
from vocabbridge.checkpoints.layer_names import side_of
from vocabbridge.checkpoints.migration.to_safetensors import OPTIONS_KEY, is_training_text
from vocabbridge.checkpoints.remapping import (
    choose_tensors,
    optimizer_moments,
    stored_numbers,
    write_remapped,
)
from vocabbridge.checkpoints.remapping.choose_tensors import TokenAxes
from vocabbridge.checkpoints.remapping.rewrite_vocab import forget_words, own_nodes, replace_vocabs
from vocabbridge.checkpoints.remapping.rows import (
    STARTS,
    Matching,
    RowMover,
    RowStart,
    VectorStarts,
    match_tokens,
)
from vocabbridge.checkpoints.weights import Weight, dotted, find_weights, visits
from vocabbridge.containers.document import Document
from vocabbridge.containers.json_file import parse_json
from vocabbridge.containers.output import replacing_file
from vocabbridge.containers.pickles.walking import parts, walk
from vocabbridge.core import settings
from vocabbridge.core.bundle import LONE_NAME, Bundle, as_bundle, choose, notes_about
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.notes import ACCEPTABLE, Note, accepted_codes, refuse_differences
from vocabbridge.core.shell import shell_line
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, id_table, replace
from vocabbridge.core.wording import counted, examples, printable
from vocabbridge.vocabs.formats import native
from vocabbridge.vocabs.publishing import has_most_of
from vocabbridge.vocabs.search import Findings, find_vocabs

# Notes on a file's ids, which do not matter for words that are added at the end.
_ON_IDS = (
    *("ids-from-line-order", "guessed-ids", "implied-specials", "assumed-order", "size-not-stored"),
    *("blank-lines", "duplicates", "ambiguous-duplicates", "guessed-unknown", "gaps"),
)
_CONVERT_FIRST = "For a flag that remap lacks, run 'convert' with it, and give remap the result."


def remap(
    source: FilePath,
    destination: FilePath,
    new: Vocabs,
    *,
    old: Vocabs | None = None,
    name: str | None = None,
    init: RowStart = "mean",
    tensors: Sequence[str] | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
    accept: Iterable[str] = (),
) -> list[Note]:
    """Write the model in `source` with its rows in the order of the vocabulary `new`.

    `source` is a checkpoint or an eole folder, and the result goes to `destination`. `new` and
    `old` are each a `Vocab`, several by name, or a file. `old` defaults to the checkpoint's own,
    and `name` picks one of several. As `init` says, new words start as the `mean` row, the `unk`
    row or `zeros`, or in the embedding as their `vectors` in `new`. `tensors` names those to move,
    where their sizes do not tell. `encoding`, `progress` and `accept` are as for `migrate`.
    """
    if init not in STARTS:
        raise ArgumentError(f"init is one of {', '.join(STARTS)}, and not {init!r}.")
    for given in (new, old):
        if isinstance(given, (str, os.PathLike)):
            refuse_replacing(given, destination)
    change = RemapRequest(
        _given_vocabs(new, encoding),
        None if old is None else _given_vocabs(old, encoding),
        name,
        init,
        [tensors] if isinstance(tensors, str) else tensors or (),
        accepted_codes(accept),
    )
    return apply_request(source, destination, change, encoding, progress or no_progress)


def _given_vocabs(vocabs: Vocabs, encoding: str | None) -> Bundle:
    if isinstance(vocabs, (str, os.PathLike)):
        return read_vocabs(vocabs, None, encoding)
    return as_bundle(vocabs)


class RemapRequest(NamedTuple):
    """The arguments of `remap`, with the vocabularies read."""

    new: Bundle
    old: Bundle | None
    name: str | None
    init: RowStart
    tensors: Sequence[str]
    accept: Sequence[str]
    # Whether `new` is only the words to put at the end of the old vocabulary.
    appends: bool = False


def apply_request(
    source: FilePath,
    destination: FilePath,
    change: RemapRequest,
    encoding: str | None,
    progress: Progress,
) -> list[Note]:
    if os.path.isdir(source):
        refuse_replacing(source, destination)
        with prefix_errors(source):
            folder = write_remapped.read_eole_folder(source)
            notes = _remap_document(folder.document, change, in_order=True)
        return notes + write_remapped.write_eole_folder(folder, destination, progress)
    with rewriting(source, destination, encoding) as document:
        write_remapped.refuse_unwritable(document)
        numpy_mode = write_remapped.needs_numpy_mode(document)
        notes = _remap_document(document, change, in_order=False)
        with replacing_file(destination) as file:
            write_remapped.write_file(document, file, progress, numpy_mode=numpy_mode)
    return [*notes, *write_remapped.container_notes(document)]


def _remap_document(document: Document, change: RemapRequest, *, in_order: bool) -> list[Note]:
    """Changes the records in memory, and refuses a result that would disagree with itself."""
    findings = find_vocabs(document)
    old = _find_old(findings.bundle, change.old, change.name)
    given = _new_vocab(change.new, change.name)
    new = old.vocab.extended(_words_to_add(given, change.new)) if change.appends else given
    matching = match_tokens(old.vocab, _complete_new_vocab(old.vocab, new))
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
        moved = _move_tensors(mover, vectors.embeddings_among(chosen), change.init, vectors.rows)
    moved = {
        **_move_tensors(mover, chosen, change.init),
        **_move_tensors(mover, moments, "zeros"),
        **moved,
    }
    for vocab in _stored_vocabs(findings, old):
        # With --old and --name, the stored one need not be the one that the model was trained on.
        own = mover if vocab is old.vocab else RowMover(match_tokens(vocab, matching.new))
        for weight, axis in _own_tensors(weights, findings, vocab).items():
            rows = vectors.rows if vectors and vectors.fits(weight, axis) else {}
            moved = {**_move_tensors(own, {weight: axis}, "zeros", rows), **moved}
    notes = [
        *_reading_notes(change, findings.bundle, old),
        *_tensor_notes(chosen, moved, matching),
        *matching.notes,
        *(vectors.notes() if vectors else ()),
        *_setting_notes(old.vocab, new),
        *optimizer_notes,
    ]
    notes += _rewrite_records(
        document, findings, old, stored_numbers.Move(matching, weights, moved, old.known)
    )
    return refuse_differences(notes, change.accept)


def _rewrite_records(
    document: Document, findings: Findings, old: _OldVocab, move: stored_numbers.Move
) -> list[Note]:
    notes: list[Note] = []
    # A safetensors file has its vocabularies and its options as JSON in the metadata.
    metadata, parsed = document.metadata or {}, {}
    if native.METADATA_KEY in metadata:
        parsed[native.METADATA_KEY] = findings.searched.root
    with suppress(KeyError, VocabError):  # Another program's options need not be JSON.
        parsed[OPTIONS_KEY] = parse_json(metadata[OPTIONS_KEY])
    roots = [document.root, *parsed.values()]
    updates = stored_numbers.find_updates(roots, findings.places, move, notes)
    write_remapped.replace_tensors(document, move.moved)
    notes += _replace_stored(findings, old, move.matching.new)
    if gone := forget_words(findings, roots, old.vocab, move.matching.new):
        notes += _stored_text_notes(roots, findings, move.matching.new, gone)
    for update in updates:
        update.apply()
    metadata.update({key: json.dumps(data, separators=(",", ":")) for key, data in parsed.items()})
    return notes


def _stored_text_notes(
    roots: list[Any], findings: Findings, new: Vocab, gone: set[Token]
) -> Iterator[Note]:
    """Sentences are not edited, since a word in them may as well be a label."""
    names = []
    for visit in (visit for root in roots for visit in visits(root, findings.places)):
        if is_training_text(visit, [new]):
            texts = (t for node, _ in walk(visit.node) for t in parts(node) if type(t) is str)
            if any(not gone.isdisjoint(text.split()) for text in texts):
                names.append(dotted(visit.holder, visit.key))
    if names:
        fact = f"words that are dropped would stay in the stored text {examples(names)}."
        way = "migrate --to safetensors leaves such text out."
        yield Note("words-in-text", f"{fact} {way}", "error")


def _words_to_add(given: Vocab, bundle: Bundle) -> list[Token]:
    """The words to add. A blank line is skipped, since no id depends on it here."""
    return [token for token in given.tokens if token != "" or bundle.format != "lines"]


def _new_vocab(bundle: Bundle, name: str | None) -> Vocab:
    try:
        return _pick_vocab(bundle, name)
    except VocabError as error:
        raise VocabError(
            f"in the file of the new vocabulary, {error.message}", error.hint
        ) from None


def _reading_notes(change: RemapRequest, stored: Bundle, old: _OldVocab) -> Iterator[Note]:
    new = "the new words" if change.appends else "the new vocabulary"
    notes = {new: notes_about(change.new, _pick_vocab(change.new, change.name))}
    # The unknown id is carried over from the old vocabulary.
    settled = ("unused-unknown-token", *(_ON_IDS if change.appends else ()))
    notes[new] = [note for note in notes[new] if note.code not in settled]
    if change.old is None:
        errors = [note for note in notes_about(stored, old.vocab) if note.level == "error"]
        notes["the stored vocabulary (--old takes its place)"] = errors
    else:
        given = _pick_vocab(change.old, change.name)
        notes["the old vocabulary"] = notes_about(change.old, given)
    for what in reversed(notes):
        for note in notes[what]:
            needs_flag = note.level == "error" and note.code not in ACCEPTABLE
            way = f"\n  {_CONVERT_FIRST}" if needs_flag else ""
            yield note._replace(message=f"{what}: {note.message}{way}", vocab=None)


def _move_tensors(
    mover: RowMover, chosen: TokenAxes, start: RowStart, given: Mapping[int, Any] | None = None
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
    chosen: TokenAxes, moved: Mapping[Weight, Tensor], matching: Matching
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


class _OldVocab(NamedTuple):
    vocab: Vocab
    # Every vocabulary that the model is known to use. Each side that moves has `vocab` itself.
    known: dict[str, Vocab]
    # The names under which the checkpoint stores it.
    stored_as: list[str]


def _pick_vocab(bundle: Bundle, name: str | None) -> Vocab:
    """The named vocabulary. One that is alone, or shared by all sides, needs no name."""
    first = next(iter(bundle.values()), None)
    if first is not None and all(vocab == first for vocab in bundle.values()):
        return bundle.get(name or "", first)
    return choose(bundle, name)


def _find_old(stored: Bundle, given: Bundle | None, name: str | None) -> _OldVocab:
    if given is None and not stored:
        raise VocabError("it holds no vocabulary.", "give the one it was trained on with --old.")
    if given is None:
        old = _pick_vocab(stored, name) if name is None else choose(stored, name)
    else:
        old = _pick_vocab(given, name)
    if name is not None and name in stored:
        stored_as = [each for each, vocab in stored.items() if vocab.tokens is stored[name].tokens]
    else:
        stored_as = [each for each, vocab in stored.items() if vocab.tokens == old.tokens]
    if stored_as and stored[stored_as[0]].tokens == old.tokens:
        # A token list cannot say which of two duplicates was trained, and the stored table can.
        old = stored[stored_as[0]]
    others = given if given is not None and len(given) > 1 and not stored else stored
    known = {**others, **dict.fromkeys(stored_as, old)}
    if not any(vocab is old for vocab in known.values()):
        known[name or f"old {LONE_NAME}"] = old
    return _OldVocab(old, known, stored_as)


def _stored_vocabs(findings: Findings, old: _OldVocab) -> list[Vocab]:
    """Each copy of the old vocabulary in the checkpoint."""
    named = (findings.bundle[name] for name in old.stored_as)
    return list({id(vocab.tokens): vocab for vocab in named}.values())


def _own_tensors(weights: list[Weight], findings: Findings, vocab: Vocab) -> dict[Weight, int]:
    """A stored vocabulary's vectors, and the flags that OpenNMT-py 1 keeps beside it in a Field."""
    inside = set(map(id, own_nodes(findings, vocab)))
    sides = {side_of(n) for n, each in findings.bundle.items() if each.tokens is vocab.tokens}
    flags = [w for w in weights if w.part == "vocabulary" and w.key.endswith("_mask")]
    return {
        weight: 0
        for weight in weights
        if weight.shape[:1] == (len(vocab),)
        if id(weight.node) in inside or (weight in flags and side_of(weight.name) in sides)
    }


def _complete_new_vocab(old: Vocab, new: Vocab) -> Vocab:
    """The new vocabulary with what a plain list of tokens cannot say, taken from the old one."""
    specials = {role: token for role, token in old.specials.items() if token in new}
    return replace(
        new,
        unk_id=_carried_unknown_id(old, new) if new.unk_id is None else new.unk_id,
        specials={**specials, **new.specials},
        settings={**settings.carried_over(old, new), **_recounted(old, new)},
    )


def _recounted(old: Vocab, new: Vocab) -> dict[str, int]:
    """Settings such as `num_words`, where the words that they counted still come first."""
    counts = {}
    for key in settings.recounted(old, new):
        kept = {token for token in old.tokens[: old.settings[key]] if token in new or token is None}
        size = sum(token in kept for token in new.tokens[: old.settings[key]])
        if set(new.tokens[:size]) == kept:
            counts[key] = size
    return counts


def _setting_notes(old: Vocab, new: Vocab) -> list[Note]:
    fact = "would count other words in the new order. Give the new vocabulary one of its own."
    keys = [key for key in settings.recounted(old, new) if key not in _recounted(old, new)]
    return [Note("inherited-setting", f"the old vocabulary's {k} {fact}", "error") for k in keys]


def _carried_unknown_id(old: Vocab, new: Vocab) -> int | None:
    if old.unk_id is None or old.unk_id < 0:
        return old.unk_id
    if old.unk_id >= len(old):  # Its row comes after the tokens, and stays there.
        return old.unk_id - len(old) + len(new)
    return id_table(new).get(old.tokens[old.unk_id])


def _replace_stored(findings: Findings, old: _OldVocab, new: Vocab) -> list[Note]:
    if old.stored_as:
        return replace_vocabs(findings, _stored_vocabs(findings, old), new)
    notes = []
    for name, vocab in findings.bundle.items():
        sides = {side_of(each) for each, known in old.known.items() if known is old.vocab}
        is_other_side = None not in sides and side_of(name) not in (*sides, None)
        if not is_other_side and _is_alike(vocab, old.vocab):
            fact = (
                "it is stored in the checkpoint and is like the old vocabulary, but would keep its"
                f" old ids. To replace it, add --name {printable(shell_line(name))}."
            )
            notes.append(Note("vocab-unchanged", fact, "error", name))
    return notes


def _is_alike(stored: Vocab, old: Vocab) -> bool:
    """Whether it may be for the same rows. A vocabulary of labels, say, is not."""
    words = [token for token in stored.tokens if isinstance(token, str)]
    return len(stored) == len(old) or has_most_of(words, old)
