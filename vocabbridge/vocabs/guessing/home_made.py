"""Reads a vocabulary from a class or dict that we have never seen, with what lies beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from vocabbridge.containers.arrays import as_tensor, unwrap_scalar
from vocabbridge.containers.pickles.views import attributes
from vocabbridge.core import thresholds
from vocabbridge.core.arguments import DeferredCounts
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.notes import Note, with_readings
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, relabelled
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.guessing.candidates import Candidate
from vocabbridge.vocabs.guessing.table_shapes import TableShape
from vocabbridge.vocabs.kit.id_tables import (
    IdTable,
    counts_of,
    default_id,
    factory_of,
    has_unread_factory,
    id_left_by_lookups,
    in_id_order,
    integer,
    integer_column,
    later_wins,
    note_negative,
    reconcile,
    unread_factory_note,
    without_negative,
)
from vocabbridge.vocabs.kit.name_patterns import (
    ADDITIONS_NAME,
    COUNTS_NAME,
    DEFAULT_ID_NAME,
    VECTORS_OR_UNNAMED,
    VOCABULARY_NAME,
)
from vocabbridge.vocabs.kit.oddities import duplicates, synonyms
from vocabbridge.vocabs.kit.reading import ReadContext
from vocabbridge.vocabs.kit.special_tokens import (
    Use,
    is_bracketed,
    is_conventional,
    role_words,
    spelled_as,
    with_guessed_roles,
    with_guessed_unknown,
    with_roles,
)

NAME = "home-made"

_ROLES = role_words(Use.ATTRIBUTE)
_ROLE_NAME = lazy_pattern(
    rf"(?i)_*(?P<role>{'|'.join(_ROLES)})"
    r"(_?(?P<kind>token|tok|word|symbol|tag|index|idx|id|ix))?(?P<number>_?(id|idx|index))?_*"
)


def read(
    candidate: Candidate, fields: Mapping[str, Any], notes: list[Note], context: ReadContext
) -> Vocab:
    """The vocabulary, with the specials, counts and vectors in `fields`, its neighbours."""
    forward = candidate.forward
    fields = {**fields, **attributes(candidate.shapes[0].node)}
    stated = stated_roles(fields)
    table, listed, negative = _tables(candidate, fields, notes)
    if forward is None and listed is not None and candidate.shapes[0].kind == "list":
        listed = context.by_position(listed)
    unk_id = _unknown_id(forward, stated, note_negative(negative, notes))
    if forward and table and listed is None and unk_id is not None and factory_of(forward.node):
        listed = in_id_order(_before_lookups(table, unk_id))
    if table is None and listed is not None and context.requested_format == "dict":
        layout = later_wins(listed)
    else:
        layout = reconcile(listed, table, notes, unk_id=unk_id, table_decides=False)
    vocab = layout.vocab(
        counts=_counts(candidate, layout.tokens, fields),
        vectors=_vectors(len(layout.tokens), fields),
    )
    stated_size = integer(fields.get("vocab_size")) or 0
    if stated_size > thresholds.MOST_STATED_SIZE_PER_TOKEN * len(vocab):
        # A model's settings hold its labels, beside the special ids of its words.
        stated = {role: [v for v in stated[role] if not _is_word_id(v, vocab)] for role in stated}
        unk_id = _unknown_id(forward, stated, None)
    is_unread = forward is not None and has_unread_factory(forward.node)
    if rivals := _rivals_of_bare_unk(vocab, fields, unk_id):
        message = (
            f"its 'unk', {unk_id}, could be a count or the id of an unknown word, which"
            f" {examples(rivals)} could be too. Looking one up is an error; add --unk-id."
        )
        notes.append(Note("ambiguous-unknown", message, "info"))
        stated, unk_id = {**stated, "unk": [None]}, None
    vocab = with_stated(vocab, stated, unk_id, notes, may_guess=not is_unread)
    if is_unread and vocab.unk_id is None:
        notes.append(unread_factory_note())
    moved = [token for token, index in negative.items() if index != vocab.unk_id]
    if moved and vocab.unk_id is not None:
        fact = f"{examples(moved)} would get the unknown id in place of a negative one."
        readings = {f"--unk-id {vocab.unk_id}": "such a token is an unknown word"}
        notes.append(Note("negative-ids", with_readings(fact, readings), "error"))
    if len(candidate.shapes) == 1:
        notes += _open_questions(candidate, vocab, context)
    return vocab


def _tables(
    candidate: Candidate, fields: Mapping[str, Any], notes: list[Note]
) -> tuple[IdTable | None, Sequence[Token] | None, dict[Token, int]]:
    """The token-to-id table, the tokens by id, and the tokens that have a negative id."""
    added = _additions(candidate, fields, notes)
    table = None
    listed: Sequence[Token] | None = None
    negative: dict[Token, int] = {}
    if candidate.forward:
        table, negative = without_negative(_extended(candidate.forward.table, added))
    if candidate.backward and candidate.backward.kind == "list" and not added:
        listed = candidate.backward.table.tokens
    elif candidate.backward:
        reverse, unlisted = without_negative(_extended(candidate.backward.table, added))
        listed, negative = in_id_order(reverse), {**unlisted, **negative}
    return table, listed, negative


def _additions(
    candidate: Candidate, fields: Mapping[str, Any], notes: list[Note]
) -> dict[Token, int]:
    """Special and added tokens, which have a table of their own and ids that are still free."""
    own = candidate.shapes[0]
    added: dict[Token, int] = {}
    for name, node in fields.items():
        shape = table_shapes.shape_of(node) if ADDITIONS_NAME.search(name) else None
        if shape and shape.kind != "list" and not COUNTS_NAME.search(name):
            tokens = {token for known in candidate.shapes for token in known.table.tokens}
            ids = {index for known in candidate.shapes for index in known.table.ids}
            end = max(own.table.ids) + shape.size
            entries = zip(shape.table.tokens, shape.table.ids)
            free = {t: i for t, i in entries if t not in tokens and i not in ids and 0 <= i <= end}
            if table_shapes.has_words(list(free)) and not free.keys() <= added.keys():
                message = f"{short_repr(name)} beside its table gives {examples(free)} their ids."
                notes.append(Note("joined-tables", message, "info"))
                added.update(free)
    return added


def _extended(table: IdTable, added: Mapping[Token, int]) -> IdTable:
    if not added:
        return table
    return IdTable([*table.tokens, *added], [*table.ids, *added.values()])


def _before_lookups(table: IdTable, unk_id: int) -> IdTable:
    """A `defaultdict` less the unknown words at its end, which must not name the unknown id."""
    size = len(table.ids)
    while size > 1 and table.ids[size - 1] == unk_id:
        size -= 1
    last = table.tokens[size:]
    may_be_its_token = len(last) < thresholds.LEAST_LOOKUPS or any(map(is_conventional, last))
    if may_be_its_token or unk_id > max(table.ids[:size]):
        return table
    return IdTable(table.tokens[:size], table.ids[:size])


def _rivals_of_bare_unk(vocab: Vocab, fields: Mapping[str, Any], unk_id: int | None) -> list[Token]:
    """The unknown tokens whose id is not the number in `unk`, which programs also count in."""
    is_from_unk = unk_id is not None and unk_id == integer(fields.get("unk"))
    tokens = spelled_as("unk", vocab) if is_from_unk else []
    return [] if unk_id in vocab.encode(tokens) else tokens


def _is_word_id(value: Any, vocab: Vocab) -> bool:
    is_special = type(value) is int and any(map(is_conventional, vocab.tokens[value : value + 1]))
    return type(value) is int and not is_special


def _open_questions(candidate: Candidate, vocab: Vocab, context: ReadContext) -> list[Note]:
    """The doubts about a table that has no reverse table beside it."""
    (shape,) = candidate.shapes
    if shape.kind != "numbered":
        repeated = duplicates(vocab)
        if vocab.tokens[-1] in repeated and _ends_in_fillers(vocab):
            repeated.remove(vocab.tokens[-1])
        if not repeated or context.requested_format in ("dict", "list"):
            return []
        fact = f"it repeats {examples(repeated)}, and does not say which id that encodes to."
        readings = {
            "--from dict": "the last, as in a dict that is filled from the list",
            "--from list": "the first, as list.index gives",
        }
        message = with_readings(fact, readings)
        if context.is_live:
            message = f"{fact} Pass the program's table of token to id."
        return [Note("ambiguous-duplicates", message, "error")]
    if sharing := [token for token in synonyms(vocab) if vocab[token] != vocab.unk_id]:
        message = (
            f"it gives {counted(len(sharing), 'token')} ({examples(sharing)}) another's id, and"
            f" does not say what it decodes to; {short_repr(vocab.tokens[vocab[sharing[0]]])}"
            " is taken."
        )
        return [Note("ambiguous-synonyms", message, "info")]
    ids = shape.table.ids
    is_few = len(ids) < thresholds.LEAST_SIZE_BEYOND_CHANCE
    # Lua counts from 1, and its tables have no order.
    in_order = sorted(ids) if context.document.container == "torch7" else list(ids)
    is_like_counts = is_few and min(ids) > 0 and in_order != sorted(ids)
    # Real counts seldom run from 1 to their number with no gap, unless a list was sorted by them.
    is_shuffled = len(ids) >= thresholds.LEAST_SHUFFLED_IDS and in_order != sorted(ids)[::-1]
    is_numbering = is_shuffled and sorted(ids) == list(range(1, len(ids) + 1))
    is_stated = context.requested_format or context.is_live
    if not is_like_counts or is_numbering or is_stated or VOCABULARY_NAME.search(candidate.name):
        return []
    fact = "its few numbers could be ids, or counts for 'vocabbridge build'."
    return [Note("guessed-ids", with_readings(fact, {"--from dict": "they are ids"}), "error")]


def _ends_in_fillers(vocab: Vocab) -> bool:
    """One token that is in no text, such as fastai's xxfake, may be repeated to round the size."""
    last = vocab.tokens[-1]
    is_one_run = set(vocab.tokens[vocab.tokens.index(last) :]) == {last}
    return is_one_run and (last == "xxfake" or is_conventional(last) or is_bracketed(last))


def stated_roles(fields: Mapping[str, Any]) -> dict[str, list[Any]]:
    """For each role, the tokens and ids that attributes such as `unk_token` or `PAD_ID` give."""
    stated: dict[str, list[Any]] = {}
    for name, node in fields.items():
        match, value = _ROLE_NAME.fullmatch(name), unwrap_scalar(node)
        if match is None:
            continue
        word = match["role"].lower()
        # A bare `start` or `mask` holds all sorts of things, and `end_index` is seldom a token's.
        is_vague = word in ("start", "end", "init") or (word == "mask" and not match["kind"])
        is_id = integer(value) is not None and not is_vague
        if is_id or type(value) in (str, bytes) or (value is None and match["kind"]):
            stated.setdefault(_ROLES.get(word, word), []).append(value)
    return stated


def _unknown_id(
    forward: TableShape | None, stated: Mapping[str, list[Any]], negative: int | None
) -> int | None:
    # A subclass of dict keeps the id for a missing key in an attribute, as gluonnlp's does.
    own = attributes(forward.node) if forward else {}
    ids = [default_id(forward.node)] if forward else []
    ids += [integer(node) for name, node in own.items() if DEFAULT_ID_NAME.fullmatch(name)]
    ids += [value for value in (*stated.get("unk", ()), negative) if type(value) is int]
    if forward and factory_of(forward.node) is not None:
        ids.append(id_left_by_lookups(forward.table))
    return next((index for index in ids if index is not None), None)


def with_stated(
    vocab: Vocab,
    stated: Mapping[str, list[Any]],
    unk_id: int | None,
    notes: list[Note],
    *,
    may_guess: bool,
) -> Vocab:
    """The vocabulary with its stated roles and unknown id, and guesses for the rest."""
    named: dict[str, Token] = {}
    for role, values in stated.items():
        tokens = (vocab.tokens[v] if type(v) is int and 0 <= v < len(vocab) else v for v in values)
        named[role] = next((token for token in tokens if token in vocab), None)
    vocab = with_roles(vocab, named)
    if unk_id is None and "unk" in vocab.specials:
        unk_id = vocab[vocab.specials["unk"]]
    says_none = set(stated.get("unk", ())) == {None}
    if unk_id is not None or says_none or not may_guess:
        return with_guessed_roles(relabelled(vocab, unk_id=unk_id), notes)
    return with_guessed_roles(with_guessed_unknown(vocab, notes), notes)


def _counts(candidate: Candidate, tokens: Any, fields: Mapping[str, Any]) -> DeferredCounts | None:
    if candidate.shapes[0].counts:
        return counts_of(candidate.shapes[0].counts)
    own = [shape.node for shape in candidate.shapes]
    for name, node in sorted(fields.items(), key=lambda item: not COUNTS_NAME.search(item[0])):
        if COUNTS_NAME.search(name) and (column := integer_column(node, len(tokens))):
            return DeferredCounts(lambda: (p for p in zip(tokens, column) if p[0] is not None))
        shape = None if any(node is table for table in own) else table_shapes.shape_of(node)
        if shape is None or shape.kind != "numbered":
            continue
        words, numbers = shape.table
        is_named = COUNTS_NAME.search(name) or table_shapes.is_counter(node)
        if not is_named and (table_shapes.look_like_ids(numbers) or min(numbers) < 1):
            continue
        overlaps = (table_shapes.overlap(*pair) for pair in ((words, tokens), (tokens, words)))
        if any(share > thresholds.MOST_OVERLAP_OF_OTHER_COUNTS for share in overlaps):
            return DeferredCounts(lambda: zip(words, numbers))  # noqa: B023
        if is_named and all(type(key) is int and 0 <= key < len(tokens) for key in words):
            return DeferredCounts(lambda: zip(map(tokens.__getitem__, words), numbers))  # noqa: B023
    return None


def _vectors(rows: int, fields: Mapping[str, Any]) -> Any:
    tensors = (as_tensor(node) for name, node in fields.items() if VECTORS_OR_UNNAMED.search(name))
    matrices = (t for t in tensors if t and len(t.shape) == 2 and "float" in t.dtype)
    return next((matrix for matrix in matrices if matrix.shape[0] == rows), None)
