"""Checks a writer's result: refuses what would move an id, and notes what is dropped.

Each description is read back with the format's own reader, which the tests hold to the real
framework. What differs is then known exactly, and no writer can lose something in silence.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from vocabbridge.containers.document import Document
from vocabbridge.format_kit.format import Format, Writer, about
from vocabbridge.format_kit.reading import NodeView, ReadContext
from vocabbridge.format_kit.refusals import unknown_behaviour
from vocabbridge.format_kit.special_tokens import unknown_token
from vocabbridge.formats import native
from vocabbridge.formats.table import readers
from vocabbridge.model.bundle import Bundle, distinct, listed
from vocabbridge.model.errors import VocabError, refusal
from vocabbridge.model.notes import Note
from vocabbridge.model.vocab import Vocab, has_counts, id_table, vector_shape
from vocabbridge.model.wording import counted, examples, printable

_WAY_FORWARD = "--to vocabbridge keeps everything; docs/formats.md lists what each format holds."
# Settings that every format is as good as keeping, since they are what it does anyway.
_DEFAULT_SETTINGS = {"tokenizer": "whitespace", "sequential": True, "data_task": "seq2seq"}


def to_checked_records(
    bundle: Bundle, format: Format, writer: Writer, *, strict: bool
) -> tuple[Any, list[Note]]:
    """The description to write, and the notes on it."""
    check_number(bundle, format)
    bundle, notes = format.arrange(bundle) if format.arrange else (bundle, [])
    _refuse(
        bundle,
        format,
        [(n, rule.broken_by(vocab)) for n, vocab in distinct(bundle) for rule in writer.refuses],
    )
    description = writer.to_records(bundle, notes)
    if description == "":
        raise VocabError("it would be an empty file, which reads as a failed save.", _WAY_FORWARD)
    if format.name != native.NAME:
        notes += _compared(bundle, _read_back(description, format, writer), format)
    if strict:
        refuse_losses(notes)
    return description, notes


def refuse_losses(notes: list[Note]) -> None:
    if lost := [str(note) for note in notes if note.level == "warning"]:
        raise refusal("strict mode allows no loss", lost, "leave out --strict to accept that.")


def check_number(bundle: Bundle, format: Format) -> None:
    if not bundle:
        raise VocabError("there is no vocabulary to write.")
    if len(bundle) > 1 and not format.holds_several:
        first = shlex.quote(printable(next(iter(bundle))))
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
        notes += _dropped("settings", _lost_settings(bundle.settings, back.settings), format)
    return notes


def _read_back(description: Any, format: Format, writer: Writer) -> Bundle:
    document = Document("text" if writer.kind == "text" else "pickle", description)
    context = ReadContext(document, readers(format.name), requested_format=format.name)
    if writer.kind == "text":
        back = format.read_text(description, context) if format.read_text else None
    else:
        back = format.read(NodeView.of(description), context) if format.read else None
    if back is None:
        raise VocabError(f"the {format.name!r} format cannot hold this vocabulary.", _WAY_FORWARD)
    return back


def _pairs(bundle: Bundle, back: Bundle, format: Format) -> Iterator[tuple[str, Vocab, Vocab]]:
    seen = set()
    for name, vocab in bundle.items():
        again = back[name] if format.holds_several else next(iter(back.values()))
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
        roles.remove("unk")  # The unknown id says as much.
    yield from _dropped("roles", roles, format)
    if (
        not roles
        and set(vocab.specials) - {"unk"}
        and any(n.code == "guessed-roles" for n in back.notes)
    ):
        message = f"the {format.name!r} format stores no roles, but their spelling shows them."
        yield Note("implied-roles", message, "info")
    yield from _dropped("settings", _lost_settings(vocab.settings, again.settings), format)


def _lost_counts(vocab: Vocab, again: Vocab, format: Format) -> Iterator[Note]:
    if not has_counts(vocab) or not vocab.counts:
        return
    kept = again.counts or {}
    if not kept:
        yield Note("dropped-counts", f"the {format.name!r} format has no place for the counts.")
    elif lost := [token for token, number in vocab.counts.items() if kept.get(token, 0) != number]:
        message = f"the counts of {counted(len(lost), 'word')} ({examples(lost)}) are not kept."
        yield Note("dropped-counts", message)


def _lost_settings(settings: Mapping[str, Any], kept: Mapping[str, Any]) -> list[str]:
    return [
        key
        for key, value in settings.items()
        if value and value != _DEFAULT_SETTINGS.get(key) and kept.get(key) != value
    ]


def _dropped(what: str, names: list[str], format: Format) -> list[Note]:
    message = f"the {format.name!r} format has no place for these {what}: {examples(names, 12)}."
    return [Note(f"dropped-{what}", message)] if names else []
