"""What a user states about a file, because it lay in the old program's code and not in the file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.bundle import Bundle, change_each, distinct
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.vocab import Vocab, relabelled
from vocabbridge.core.wording import short_repr
from vocabbridge.vocabs.kit.special_tokens import suggested_role, unknown_token

COLUMN_NAMES = ("token", "id", "count", "-")
# The notes about the unknown id that --unk-id makes needless.
_ABOUT_THE_UNKNOWN = frozenset(
    {
        "ambiguous-unknown",
        "guessed-unknown",
        "hashed-unknown",
        "odd-unknown",
        "unknown-not-read",
        "unknown-out-of-range",
        "unused-unknown-token",
    }
)
_ORDER_OPTIONS = "--first-id, --prepend and --append"


class Rule(NamedTuple):
    """`load`'s arguments of the same names."""

    first_id: int | None = None
    prepend: tuple[Token, ...] = ()
    append: tuple[Token, ...] = ()
    unk_id: int | None = None
    columns: tuple[str, ...] | None = None
    skip_lines: int = 0

    @property
    def states_start(self) -> bool:
        return self.first_id is not None or bool(self.prepend)

    @property
    def states_ids(self) -> bool:
        return self.states_start or bool(self.append)

    @property
    def states_layout(self) -> bool:
        return self.columns is not None or self.skip_lines > 0

    def around(self, tokens: Sequence[Token]) -> tuple[Token, ...]:
        """The token of each id, given those that a file lists."""
        if not self.states_ids:
            return tuple(tokens)
        return (*[None] * (self.first_id or 0), *self.prepend, *tokens, *self.append)


NO_RULE = Rule()


def checked_rule(
    first_id: int | None,
    prepend: Iterable[Token],
    append: Iterable[Token],
    unk_id: int | None,
    columns: Iterable[str] | None,
    skip_lines: int,
) -> Rule:
    if first_id is not None:
        first_id = _not_negative(first_id, "first_id")
        limits.HIGHEST_ID.check(first_id, f"first_id is {first_id:,}")
    return Rule(
        first_id,
        checked_tokens(_in_order(prepend, "prepend")),
        checked_tokens(_in_order(append, "append")),
        None if unk_id is None else _not_negative(unk_id, "unk_id"),
        None if columns is None else _checked_columns(_in_order(columns, "columns")),
        _not_negative(skip_lines, "skip_lines"),
    )


def _not_negative(value: int, name: str) -> int:
    number = checked_integer(value, name)
    if number < 0:
        raise ArgumentError(f"{name} must be at least 0, not {number}.")
    return number


def _in_order(values: Iterable[Any], name: str) -> tuple[Any, ...]:
    if isinstance(values, (str, bytes, set, frozenset)) or not isinstance(values, Iterable):
        raise ArgumentError(f"{name} must be a list, not a {type(values).__name__}.")
    return tuple(values)


def _checked_columns(columns: tuple[str, ...]) -> tuple[str, ...]:
    hint = "name each column token, id, count or -, which is ignored, as in id,token,-."
    for name in columns:
        if name not in COLUMN_NAMES:
            raise ArgumentError(f"no column can be called {short_repr(name)}.", hint)
        if name != "-" and columns.count(name) > 1:
            raise ArgumentError(f"only one column can be the {name}.", hint)
    if "token" not in columns:
        raise ArgumentError("one of the columns must be the token.", hint)
    return columns


def apply_rule(bundle: Bundle, rule: Rule, by_position: Collection[str]) -> Bundle:
    """Apply `--unk-id`, and check that `--first-id`, `--prepend` and `--append` fit.

    The readers have applied those three to the vocabularies named in `by_position`.
    """
    vocabs, notes = dict(bundle), bundle.notes
    if rule.states_ids:
        if not by_position:
            raise ArgumentError(
                f"it has ids of its own, and {_ORDER_OPTIONS} are for a file that gives only an"
                " order.",
                "leave them out; in Python, vocab.extended(tokens) adds tokens at the end.",
            )
        message = f"it has ids of its own, so {_ORDER_OPTIONS} do not apply to it. Leave them out."
        others = [name for name, _ in distinct(bundle) if name not in by_position]
        notes += [Note("rule-not-applied", message, "error", name) for name in others]
    if (unk_id := rule.unk_id) is not None:
        guessed = {note.vocab for note in notes if note.code == "guessed-unknown"}
        notes = [note for note in notes if not _is_settled_by_unk_id(note)]
        vocabs = change_each(bundle, lambda _, vocab: _with_unknown(vocab, unk_id))
        for name, vocab in distinct(bundle):
            if vocab.unk_id not in (None, unk_id) and name not in guessed:
                fact = f"the file gives an unknown word id {vocab.unk_id}"
                message = f"{fact}; as asked, it gets {unk_id}."
                notes.append(Note("unknown-overridden", message, vocab=name))
            if unk_id >= len(vocab) and unk_id != vocab.unk_id:
                message = f"as asked, an unknown word gets id {unk_id}, past the last id."
                notes.append(Note("unknown-out-of-range", message, vocab=name))
    return Bundle(vocabs, format=bundle.format, notes=notes, settings=bundle.settings)


def _is_settled_by_unk_id(note: Note) -> bool:
    return note.code in _ABOUT_THE_UNKNOWN or (note.code, note.level) == ("negative-ids", "error")


def _with_unknown(vocab: Vocab, unk_id: int) -> Vocab:
    changed = relabelled(vocab, unk_id=unk_id)
    token = unknown_token(changed)
    specials = {role: t for role, t in vocab.specials.items() if role != "unk" or t == token}
    if suggested_role(token) == "unk":
        specials = {"unk": token, **specials}
    return relabelled(changed, specials=specials)


def open_questions(bundle: Bundle, rule: Rule, by_position: Collection[str]) -> list[Note]:
    """For `inspect`: what the file leaves to the old program, with the options that state it."""
    notes = []
    codes = (*_ABOUT_THE_UNKNOWN, "unknown-skipped")
    explained = {note.vocab for note in bundle.notes if note.code in codes}
    for name, vocab in distinct(bundle):
        if name in by_position and not rule.states_ids:
            message = (
                "it gives an order and no ids, so each token's position, from 0, is its id. If the"
                f" old program began at another id or added tokens, say so with {_ORDER_OPTIONS}."
            )
            notes.append(Note("ids-from-position", message, "info", name))
        if vocab.unk_id is None and name not in explained:
            message = (
                "it has no id for unknown words. If the old program gave them one, say so with"
                " --unk-id."
            )
            notes.append(Note("no-unknown-id", message, "info", name))
    return notes
