"""Token-to-id and id-to-token tables: checking them, and making one vocabulary of the two."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import as_sequence, as_tensor, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.pickles.records import Name, Record, call
from vocabbridge.containers.pickles.views import (
    as_list,
    as_table,
    callee_path,
    class_name,
    class_path,
    name_of,
)
from vocabbridge.core import limits, thresholds
from vocabbridge.core.arguments import DeferredCounts, NumberedTokens
from vocabbridge.core.errors import ArgumentError, VocabError
from vocabbridge.core.notes import Note
from vocabbridge.core.tensor import Tensor
from vocabbridge.core.tokens import TOKEN_TYPES, Token, checked_tokens, prefetched
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import counted, examples, short_repr
from vocabbridge.vocabs.kit.reading import NodeView
from vocabbridge.vocabs.kit.special_tokens import (
    is_conventional,
    is_special_at_the_end,
    suggested_role,
)


class IdTable(NamedTuple):
    """Tokens beside their ids, whichever of the two were the keys."""

    tokens: Sequence[Token]
    ids: Sequence[int]


class Numbering(NamedTuple):
    """Which token each id decodes to, and the tokens that encode to another place."""

    tokens: Sequence[Token]
    aliases: dict[Token, int]
    numbered: NumberedTokens | None = None

    def vocab(self, **rest: Any) -> Vocab:
        return Vocab(self.numbered or self.tokens, aliases=self.aliases, **rest)


def as_tokens(values: Sequence[Any]) -> tuple[Token, ...] | None:
    """The values as tokens that are safe to hash, if each can be one."""
    limits.TOKENS.check(len(values), f"a table has {len(values):,} entries")
    if len(values) and type(_stand_in(values[0])) is float:  # It spares four passes.
        return None
    kinds = set(map(type, prefetched(values)))
    if kinds == {str}:
        return tuple(values)
    if not kinds <= TOKEN_TYPES:
        values = unwrap_scalars(values)
        kinds = set(map(type, values))
        if str in kinds and not kinds.isdisjoint((bool, float)):
            values = list(map(_stand_in, values))
        if not set(map(type, values)) <= TOKEN_TYPES:
            return None
    try:
        return checked_tokens(values)
    except ArgumentError:  # Integers past 64 bits, as in the state of a random generator
        return None


def _stand_in(value: Any) -> Any:
    """pandas reads the word 'null' as NaN, a missing value. As a key, True is the same as 1."""
    if type(value) is float and math.isnan(value):
        return None
    return int(value) if type(value) is bool else value


def as_ids(values: Sequence[Any], *, from_text: bool = False) -> Sequence[int] | None:
    """The values as integers, if each is one. JSON keys spell them as text."""
    if set(map(type, values)) <= {int}:
        return values if max(map(int.bit_length, values), default=0) < 64 else None
    values = unwrap_scalars(values)
    kinds = set(map(type, values))
    if from_text and kinds == {str} and all(map(_is_numeral, values)):
        return list(map(int, values))
    return as_ids(values) if kinds == {int} else None


def _is_numeral(text: str) -> bool:
    is_short = len(text) <= thresholds.MOST_DIGITS
    return is_short and text.isascii() and text.removeprefix("-").isdigit()


def integer(node: Any) -> int | None:
    value = unwrap_scalar(node)
    return value if type(value) is int and value.bit_length() < 64 else None


def integer_column(node: Any, size: int) -> Sequence[int] | None:
    """A list or an array of exactly so many integers."""
    array = numpy_records.as_array(node)
    items = numpy_records.elements(array) if array and array.shape == (size,) else as_list(node)
    return as_ids(items) if items and len(items) == size else None


def required_tokens(node: Any, what: str) -> tuple[Token, ...]:
    """The token list of a recognised layout."""
    values = as_sequence(node)
    if values is None:
        raise VocabError(f"its {what} is not a list of tokens.")
    tokens = as_tokens(values)
    if tokens is None:
        odd = next((v for v in unwrap_scalars(values) if type(v) not in TOKEN_TYPES), None)
        if odd is None:
            raise VocabError(f"its {what} holds an integer of more than 64 bits.")
        kind = class_name(odd) or type(odd).__name__
        raise VocabError(
            f"its {what} holds a {short_repr(kind)}; a token is text, bytes or an integer."
        )
    return tokens


def required_table(node: Any, what: str) -> IdTable:
    """The token-to-id table of a recognised layout."""
    table = as_table(node)
    ids = None if table is None else as_ids(table.values)
    if table is None or ids is None:
        raise VocabError(f"its {what} is not a table of tokens and ids.")
    return IdTable(required_tokens(table.keys, what), ids)


def required_pair(
    view: NodeView, list_name: str, table_name: str
) -> tuple[tuple[Token, ...], IdTable]:
    """The token list and the token-to-id table among a recognised object's attributes."""
    listed = required_tokens(view.fields[list_name], list_name)
    table = as_table(view.fields[table_name])
    # The two nearly always hold the very same objects, which compare without being touched.
    if table is not None and table.keys == view.fields[list_name]:
        ids = as_ids(table.values)
        if ids is not None:
            return listed, IdTable(listed, ids)
    return listed, required_table(table, table_name)


def counts_of(node: Any) -> DeferredCounts | None:
    table = as_table(node)
    if table is None or not table.keys:
        return None
    tokens, numbers = as_tokens(table.keys), unwrap_scalars(table.values)
    if tokens is None or not set(map(type, numbers)) <= {int, float}:
        return None
    return DeferredCounts(lambda: zip(tokens, numbers))


def vectors_of(node: Any, rows: int, notes: list[Note]) -> Tensor | None:
    tensor = as_tensor(node)
    if tensor is None or (len(tensor.shape) == 2 and tensor.shape[0] == rows):
        return tensor
    message = f"its vectors, of shape {tensor.shape}, do not fit {rows:,} tokens and are left out."
    notes.append(Note("vectors-misfit", message, "error"))
    return None


def without_negative(table: IdTable) -> tuple[IdTable, dict[Token, int]]:
    """Split off the special tokens with an id such as -1, which has no row."""
    if table.ids == range(len(table.ids)) or min(table.ids, default=0) >= 0:
        return table, {}
    entries = list(zip(table.tokens, table.ids))
    negative = {token: index for token, index in entries if index < 0}
    are_few = len(negative) <= len(entries) // thresholds.ENTRIES_PER_NEGATIVE_ID
    is_marginal = are_few or all(map(is_conventional, negative))
    kept = [entry for entry in entries if entry[1] >= 0]
    if not is_marginal or not kept:
        return table, {}
    return IdTable([t for t, _ in kept], [i for _, i in kept]), negative


def note_negative(negative: Mapping[Token, int], notes: list[Note]) -> int | None:
    """Say what `without_negative` left out, and give the unknown id if it is among that."""
    unk_id = next((i for token, i in negative.items() if suggested_role(token) == "unk"), None)
    if negative:
        message = (
            f"it gives {examples(negative)} a negative id ({examples(negative.values())}), which"
            " no vocabulary can list, so here that is an unknown word. The other ids are kept."
        )
        is_same = set(negative.values()) == {unk_id}
        notes.append(Note("negative-ids", message, "info" if is_same else "warning"))
    return unk_id


def single_unknown_id(first: int, count: int, notes: list[Note]) -> int | None:
    """For a library that has `count` ids for unknown words, from `first` on."""
    if count > 1:
        message = (
            f"an unknown word got one of the ids {first} to {first + count - 1}, by its hash, and"
            f" here it is an error. --unk-id {first} gives each the first."
        )
        notes.append(Note("hashed-unknown", message, "info"))
    return first if count == 1 else None


def in_id_order(table: IdTable, size: int = 0) -> list[Token]:
    """The tokens by id, in at least `size` slots. Where several share an id, one names it."""
    if table.ids and min(table.ids) < 0:
        token, index = min(zip(table.tokens, table.ids), key=operator.itemgetter(1))
        raise VocabError(f"it gives {short_repr(token)} the negative id {index}.")
    size = max(size, max(table.ids, default=-1) + 1)
    limits.HIGHEST_ID.check(
        size - 1,
        f"a table of {counted(len(table.ids), 'entry', 'entries')} has the id {size - 1:,}",
        scaled_limit=len(table.ids) * limits.IDS_PER_ENTRY,
    )
    limits.TOKENS.check(size, f"a vocabulary has {size:,} ids")
    slots: list[Token] = [None] * size
    for token, index in zip(table.tokens, table.ids):
        named = slots[index]
        if named is None or (is_conventional(token) and not is_conventional(named)):
            slots[index] = token
    return slots


def reconcile(
    listed: Sequence[Token] | None,
    table: IdTable | None,
    notes: list[Note],
    *,
    unk_id: int | None = None,
    table_decides: bool = True,
) -> Numbering:
    """The numbering in which ids decode as `listed` says and tokens encode as `table` says.

    With `table_decides`, a listed token that the table lacks was an unknown word, and stays one.
    """
    if table is None:
        return Numbering(listed or (), {})
    ids = dict(zip(prefetched(table.tokens), table.ids))
    tokens = table.tokens if listed is None else listed
    if len(ids) == len(table.tokens) == len(tokens) and _agree(tokens, table, ids):
        return Numbering(tokens, {}, NumberedTokens(tuple(tokens), ids))
    if listed is None or any(i >= len(listed) and i != unk_id for i in ids.values()):
        is_polluted = listed is not None
        listed = _from_table(listed, table, ids, notes)
        unk_id, table_decides = unk_id if is_polluted else None, False
    aliases = _aliases(listed, ids, notes, unk_id)
    missing = [token for token in listed if token is not None and token not in ids]
    if missing and table_decides:
        aliases.update(_unreachable(missing, notes, unk_id, len(listed)))
    return Numbering(listed, aliases)


def later_wins(tokens: Sequence[Token]) -> Numbering:
    """As a program that fills a dict from a list numbers it: a repeated token has its last id."""
    ids = [index for index, token in enumerate(tokens) if token is not None]
    table = IdTable(tokens if len(ids) == len(tokens) else [tokens[i] for i in ids], ids)
    return reconcile(tokens, table, [])


def _agree(tokens: Sequence[Token], table: IdTable, ids: dict[Token, int]) -> bool:
    is_same = tokens is table.tokens or tokens == table.tokens
    found = table.ids if is_same else map(ids.get, prefetched(tokens))
    return None not in ids and (found == range(len(ids)) or all(map(operator.eq, found, count())))


def _from_table(
    listed: Sequence[Token] | None, table: IdTable, ids: dict[Token, int], notes: list[Note]
) -> list[Token]:
    # Not from `ids`: Python 2 held a word's bytes and its text as two keys, each with an id.
    tokens = in_id_order(table)
    if listed is None:
        return tokens
    # If the table only added words to the list, the list still names its own ids.
    if all(ids.get(token, index) == index for index, token in enumerate(listed)):
        for index, token in enumerate(listed):
            if tokens[index] is None or token in ids:
                tokens[index] = token
    # A program often adds its specials to the one direction that needs them, and nothing is lost.
    if tokens[: len(listed)] == list(listed) and all(
        map(is_special_at_the_end, tokens[len(listed) :])
    ):
        return tokens
    message = (
        f"its token-to-id table has {len(tokens):,} ids and its token list only {len(listed):,}."
        " Text was encoded by the table, so the table is taken as the vocabulary."
    )
    notes.append(Note("table-replaced", message, "info"))
    return tokens


def _aliases(
    listed: Sequence[Token], ids: dict[Token, int], notes: list[Note], unk_id: int | None
) -> dict[Token, int]:
    first = dict(zip(reversed(listed), reversed(range(len(listed)))))
    aliases = {t: i for t, i in ids.items() if t is None or first.get(t) != i}
    polluting = [token for token, i in aliases.items() if i == unk_id and token not in first]
    for token in polluting:
        del aliases[token]
    if polluting:
        message = (
            f"its token-to-id table is polluted with {counted(len(polluting), 'unknown word')}"
            f" ({examples(polluting)}), which are left out. They get the same id as before."
        )
        notes.append(Note("polluted", message, "info"))
    for token, index in aliases.items():
        if not 0 <= index < len(listed):
            raise VocabError(
                f"it gives {short_repr(token)} the id {index}, outside the vocabulary."
            )
    moved = [t for t, i in aliases.items() if t in first and listed[i] != t]
    if moved:
        message = (
            f"its two tables disagree on {counted(len(moved), 'token')} ({examples(moved)})."
            " Encoding follows the token-to-id table and decoding the list, as they did."
        )
        notes.append(Note("tables-disagree", message, "info"))
    return aliases


def _unreachable(
    missing: Sequence[Token], notes: list[Note], unk_id: int | None, size: int
) -> dict[Token, int]:
    fact = (
        f"its token-to-id table lacks {counted(len(missing), 'listed token')} ({examples(missing)})"
    )
    if unk_id is None:
        message = f"{fact}. Looking one up failed, and here it gives its place in the list."
        notes.append(Note("missing-from-table", message, "info"))
        return {}
    if not 0 <= unk_id < size:
        raise VocabError(f"{fact}, which got the id {unk_id}, outside the vocabulary.")
    message = f"{fact}, which encode as unknown, as they did."
    notes.append(Note("missing-from-table", message, "info"))
    return dict.fromkeys(missing, unk_id)


def is_defaultdict(node: Any) -> bool:
    return class_path(node) == "collections.defaultdict"


def factory_of(node: Any) -> Any:
    return node.args[0] if is_defaultdict(node) and node.args else None


def default_id(node: Any) -> int | None:
    """The id that a `defaultdict` gives an unknown word, if its factory shows that uncalled."""
    factory = factory_of(node)
    if name_of(factory) == "builtins.int" or name_of(factory).endswith("._default_unk_index"):
        return 0
    if class_path(factory) == "functools.partial":
        state = as_list(factory.state) or ()
        arguments = as_list(state[1]) if len(state) > 1 else None
        if arguments and name_of(state[0]) == "builtins.int":
            return integer(arguments[0])
    if callee_path(factory).endswith(("._create_function", "._make_function")) and factory.args:
        return _constant_of(factory.args[0])
    return None


def has_unread_factory(node: Any) -> bool:
    return factory_of(node) is not None and default_id(node) is None


def unread_factory_note() -> Note:
    message = (
        "its table asks a function for the id of an unknown word, and that was not run, so here"
        " such a word is an error. State the id with --unk-id."
    )
    return Note("unknown-not-read", message, "info")


def id_left_by_lookups(table: IdTable) -> int | None:
    """A `defaultdict` stores its default under every unknown word that was looked up."""
    return next((index for index, uses in Counter(table.ids).most_common(1) if uses > 1), None)


def _constant_of(code: Any) -> int | None:
    """What a `lambda: 3` that dill stored returns: its one constant, if it uses no name."""
    tuples = [part for part in code.args if type(part) is tuple] if type(code) is Record else []
    if not tuples or any(tuples[1:]):
        return None
    constants = [constant for constant in tuples[0] if constant is not None]
    return integer(constants[0]) if len(constants) == 1 else None


def constant_factory(index: int) -> Record:
    """A factory that every Python can unpickle, as a lambda is not."""
    integer_type = Name("__builtin__", "int")
    return call("functools.partial", integer_type, state=(integer_type, (index,), {}, None))


def table_to_records(vocab: Vocab) -> Any:
    """The token-to-id table as a mapping that gives an unknown word its id by itself."""
    table = as_table(id_table(vocab))
    if vocab.unk_id is None:
        return table
    return call("collections.defaultdict", constant_factory(vocab.unk_id), table=table)
