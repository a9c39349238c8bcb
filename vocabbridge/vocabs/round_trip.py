"""Checks a writer's result: refuses what would move an id, and notes what is dropped.

The file's bytes are read back as `load` reads them, and the tests hold the readers to the real
frameworks. What differs is then known exactly, so a writer needs no list of its losses.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from vocabbridge.containers import json_file, pickle_file, safetensors_file, torch_writing
from vocabbridge.containers.opening import read_document
from vocabbridge.core import settings
from vocabbridge.core.bundle import Bundle, distinct, listed
from vocabbridge.core.errors import VocabError, refusal
from vocabbridge.core.notes import Note
from vocabbridge.core.shell import shell_line
from vocabbridge.core.span import Span
from vocabbridge.core.vocab import Vocab, has_counts, id_table, own_functions, vector_shape
from vocabbridge.core.wording import counted, examples, printable, short_repr
from vocabbridge.vocabs.kit.format import FileKind, Format, Writer, about, only
from vocabbridge.vocabs.kit.refusals import OVERWRITTEN_SPECIALS, unknown_behaviour
from vocabbridge.vocabs.kit.special_tokens import unknown_token
from vocabbridge.vocabs.load import doubts_of, read_bundle

_WAY_FORWARD = (
    "--to vocabbridge keeps every id, and in a .safetensors file the vectors too; docs/formats.md"
    " lists what each format holds."
)
# These can be of level info, where nobody expects the format to keep them.
_EXPECTED_LOSSES = ("dropped-counts", "dropped-settings")


class WrittenFile(NamedTuple):
    records: Any
    # The file that holds them.
    content: bytes
    read_back: Bundle
    notes: list[Note]


def write_and_compare(
    bundle: Bundle, format: Format, writer: Writer, *, strict: bool
) -> WrittenFile:
    refuse_too_many(bundle, format)
    bundle, notes = format.arrange(bundle) if format.arrange else (bundle, [])
    rules = list(writer.refuses)
    if not (format.keeps_reserved_ids or format.is_plain):
        # Other frameworks look a role up by its name, which our own read-back would not show.
        rules.append(OVERWRITTEN_SPECIALS)
    _refuse(
        bundle,
        format,
        [(n, rule.broken_by(vocab)) for n, vocab in distinct(bundle) for rule in rules],
    )
    records = writer.to_records(bundle, notes)
    content = _encoded(records, writer.kind)
    if not content:
        raise VocabError("it would be an empty file, which reads as a failed save.", _WAY_FORWARD)
    # Where the writer has noted a loss itself, its advice is better.
    stated = {note.code for note in notes}
    back = _read_unnamed(content, only(bundle), format, notes) if format.is_plain else None
    back = back or _read_back(content, format)
    found = _compared(bundle, back, format)
    notes += [note for note in found if note.code not in stated]
    if strict:
        refuse_losses(note for note in notes if note.code != "needs-format")
    return WrittenFile(records, content, back, notes)


def to_checked_records(
    bundle: Bundle, format: Format, writer: Writer, *, strict: bool
) -> tuple[Any, list[Note]]:
    """For a live object or a part of a checkpoint, which is no file of its own."""
    records, _, _, notes = write_and_compare(bundle, format, writer, strict=strict)
    return records, [note for note in notes if note.code != "needs-format"]


def _read_unnamed(content: bytes, vocab: Vocab, format: Format, notes: list[Note]) -> Bundle | None:
    """A plain file as it reads when no format is named, if that gives its ids back."""
    advice = f"read it with --from {format.name}."
    try:
        back = read_bundle(read_document(Span.of(content)))
    except VocabError:
        back = None
    if back is None or doubts_of(back):
        notes.append(
            Note("needs-format", f"its content does not show its format: {advice}", "info")
        )
        return None
    again = only(back)
    is_same = (again.tokens, again.aliases) == (vocab.tokens, vocab.aliases)
    if not is_same and id_table(again) != id_table(vocab):
        notes.append(Note("needs-format", f"its content could pass for something else: {advice}"))
    return back if is_same and back.format == format.name else None


def refuse_losses(notes: Iterable[Note]) -> None:
    if lost := [str(n) for n in notes if n.level == "warning" or n.code in _EXPECTED_LOSSES]:
        raise refusal("strict mode allows no loss", lost, "leave out --strict to accept that.")


def refuse_too_many(bundle: Bundle, format: Format) -> None:
    if not bundle:
        raise VocabError("there is no vocabulary to write.")
    if len(bundle) > 1 and not format.holds_several:
        first = shell_line(printable(next(iter(bundle))))
        raise VocabError(
            f"{len(bundle)} vocabularies ({listed(bundle)}) are too many for the {format.name!r}"
            " format, which holds one.",
            f"choose with --name {first}, or write all with --to vocabbridge.",
        )


def _refuse(bundle: Bundle, format: Format, findings: list[tuple[str, str | None]]) -> None:
    named = len(bundle) > 1
    reasons = [f"{printable(name)}: {why}" if named else why for name, why in findings if why]
    if reasons:
        raise refusal(f"the {format.name!r} format cannot keep these ids", reasons, _WAY_FORWARD)


def _compared(bundle: Bundle, back: Bundle, format: Format) -> list[Note]:
    pairs = list(_pairs(bundle, back, format))
    _refuse(
        bundle, format, [(n, why) for n, old, new in pairs for why in _changes(old, new, format)]
    )
    notes: list[Note] = []
    for name, vocab, again in pairs:
        losses = _losses(vocab, again, format, back)
        notes += about(name, losses) if len(bundle) > 1 else losses
    if format.holds_several:
        notes += _lost_settings(bundle, back, format)
    return notes


def _encoded(records: Any, kind: FileKind) -> bytes:
    file = io.BytesIO()
    if kind == "text":
        # What UTF-8 cannot hold comes back altered, and is refused by name.
        file.write(records.encode(errors="replace"))
    elif kind in ("json", "folder"):  # A folder is read as one object of its JSON files.
        json_file.write(records, file)
    elif kind == "pickle":
        pickle_file.write(records, file)
    elif kind == "torch":
        torch_writing.write(records, file)
    else:
        tensors, metadata = records
        safetensors_file.write(tensors, metadata, file)
    return file.getvalue()


def _read_back(content: bytes, format: Format) -> Bundle:
    try:
        document = read_document(Span.of(content), as_text=format.is_only_text)
        return read_bundle(document, format=format.name)
    except VocabError as error:
        fact = f"the {format.name!r} format cannot hold this vocabulary. Read back, {error.message}"
        raise VocabError(fact, _WAY_FORWARD) from error


def _pairs(bundle: Bundle, back: Bundle, format: Format) -> Iterator[tuple[str, Vocab, Vocab]]:
    seen = set()
    for name, vocab in bundle.items():
        again = back.get(name) if format.holds_several else only(back)
        if again is None:
            fact = f"the {format.name!r} format cannot hold a vocabulary named {short_repr(name)}."
            raise VocabError(fact, _WAY_FORWARD)
        if (id(vocab), again.unk_id) not in seen:
            seen.add((id(vocab), again.unk_id))
            yield name, vocab, again


def _changes(vocab: Vocab, again: Vocab, format: Format) -> Iterator[str]:
    if vocab.unk_id != again.unk_id and not format.is_plain:
        yield (
            f"an unknown word {unknown_behaviour(vocab.unk_id)} here, and there it"
            f" {unknown_behaviour(again.unk_id)}."
        )
    if vocab.tokens == again.tokens and vocab.aliases == again.aliases:
        return
    ids, new_ids = id_table(vocab), id_table(again)
    moved = [
        t for t in {**ids, **new_ids} if ids.get(t, vocab.unk_id) != new_ids.get(t, again.unk_id)
    ]
    if moved:
        # Where a token is altered, show only the spelling that the user knows.
        moved = [token for token in moved if token in ids] or moved
        yield f"{counted(len(moved), 'token')} ({examples(moved)}) would get another id."
    elif vocab.tokens != again.tokens and not format.is_plain:
        yield "some ids would decode to another token, or to none."


def _losses(vocab: Vocab, again: Vocab, format: Format, back: Bundle) -> Iterator[Note]:
    if format.is_plain and vocab.unk_id is not None:
        message = f"the {format.name!r} format has no place for the unknown id, {vocab.unk_id}."
        yield Note("dropped-unknown", message)
    elif vocab.unk_id != again.unk_id:
        message = (
            f"the {format.name!r} format cannot say that an unknown word is an error; read back,"
            f" one gets id {again.unk_id}."
        )
        yield Note("dropped-unknown", message)
    if vocab.tokens != again.tokens:
        ids = [i for i, token in enumerate(vocab.tokens) if again.tokens[i : i + 1] != (token,)]
        message = f"every token keeps its id, but ids {examples(ids)} no longer decode as they did."
        yield Note("dropped-ids", message)
    elif vocab.aliases != again.aliases:
        message = "tokens that share the unknown id are read back as unknown words, with that id."
        yield Note("dropped-aliases", message, "info")
    yield from _lost_counts(vocab, again, format)
    if vector_shape(vocab) and not vector_shape(again):
        yield Note("dropped-vectors", f"the {format.name!r} format has no place for the vectors.")
    roles = [role for role, token in vocab.specials.items() if again.specials.get(role) != token]
    if "unk" in roles and vocab.specials["unk"] == unknown_token(vocab):
        roles.remove("unk")  # The unknown id still shows this role.
    if roles:
        yield Note("dropped-roles", _no_place_for("roles", roles, format))
    if (
        not roles
        and set(vocab.specials) - {"unk"}
        and any(n.code == "guessed-roles" for n in back.notes)
    ):
        message = f"the {format.name!r} format stores no roles, but their spelling shows them."
        yield Note("implied-roles", message, "info")
    if own_functions(vocab):
        message = (
            "its tokenizer is a function, which no file can store. Give it to with_tokenizer again"
            " after loading, or state it with SPECs such as delete:PATTERN."
        )
        yield Note("dropped-settings", message)
    yield from _lost_settings(vocab, again, format)


def _lost_counts(vocab: Vocab, again: Vocab, format: Format) -> Iterator[Note]:
    if not has_counts(vocab) or not vocab.counts:
        return
    kept = again.counts or {}
    if kept == vocab.counts:
        return
    if not kept:
        message = f"the {format.name!r} format has no place for the counts."
        yield Note("dropped-counts", message, "info" if format.is_tokenizer else "warning")
    elif lost := [token for token, number in vocab.counts.items() if kept.get(token, 0) != number]:
        message = f"the counts of {counted(len(lost), 'word')} ({examples(lost)}) are not kept."
        yield Note("dropped-counts", message)


def _lost_settings(old: Vocab | Bundle, new: Vocab | Bundle, format: Format) -> list[Note]:
    lost = settings.lost(old.settings, new.settings)
    if settings.SPLITTING in lost and isinstance(old, Vocab) and isinstance(new, Vocab):
        from vocabbridge.tokenizing.tokenizer import splits_alike

        if own_functions(old) or splits_alike(old, new):  # A function has a note of its own.
            lost.remove(settings.SPLITTING)
    # Only the first few are shown, and those that change ids matter most.
    keys = [setting.key for setting in sorted(lost, key=lambda setting: not setting.changes_ids)]
    message = _no_place_for("settings", keys, format)
    is_expected = format.is_tokenizer and not any(setting.changes_ids for setting in lost)
    return [Note("dropped-settings", message, "info" if is_expected else "warning")] if keys else []


def _no_place_for(what: str, names: list[str], format: Format) -> str:
    return f"the {format.name!r} format has no place for these {what}: {examples(names, 12)}."
