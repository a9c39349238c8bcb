"""Replaces a stored vocabulary in its records, and leaves the layout round it as it was.

Tensors that have a row for each token are the caller's to move: `own_nodes` tells which they are.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import as_tensor, unwrap_scalar
from vocabbridge.conversion.search import Findings, find_vocabs
from vocabbridge.format_kit.defaultdicts import constant_factory, default_id
from vocabbridge.format_kit.id_tables import IdTable, as_ids, integer
from vocabbridge.format_kit.reading import StoredAt
from vocabbridge.format_kit.refusals import unknown_behaviour
from vocabbridge.formats import native, table
from vocabbridge.guessing import home_made, table_shapes
from vocabbridge.model.errors import VocabError, refusal
from vocabbridge.model.notes import Note
from vocabbridge.model.tokens import Token
from vocabbridge.model.vocab import Vocab, has_counts, id_table, replace
from vocabbridge.model.wording import shown
from vocabbridge.pickles.records import Record, Table
from vocabbridge.pickles.views import as_list, as_table, attributes, class_path, entries
from vocabbridge.pickles.walking import walk

_SIZE_NAME = re.compile(
    r"(?i)_*((n|num)_?(words?|tokens?|chars?|symbols?|types|labels|tags|classes|voc[a-z]*)"
    r"|[a-z_]*(voc|vocab|vocabulary|word|token)_?(size|count|num))"
)
# In a dict, such as the checkpoint itself, these may be anything's.
_OWN_SIZE_NAME = re.compile(
    r"(?i)_*(size|len|length|count(er)?|((next|cur|current)_?)?i(d|dx|ndex))"
)
_BY_ID_NAME = re.compile(r"(?i)count|freq|cnt|occur|^[cd]fs$|index_docs")
_VECTORS_NAME = re.compile(r"(?i)vec|emb")
_WAY_FORWARD = "change the new vocabulary, or first run migrate --to safetensors, which stores any."


def own_nodes(findings: Findings, old: Vocab) -> list[Any]:
    """Every record that is part of one of the findings, and of no other vocabulary."""
    roots = []
    for place in _own_places(findings, old):
        if place.format != home_made.NAME or table_shapes.shape_of(place.node):
            roots.append(place.node)
        else:  # Such an object may hold anything beside its tables, and may even be the model.
            roots += [
                node
                for name, node in attributes(place.node).items()
                if table_shapes.shape_of(node)
                or (as_tensor(node) and (_VECTORS_NAME.search(name) or _BY_ID_NAME.search(name)))
            ]
    return [node for node, _ in walk(roots)][1:]


def replace_vocabs(findings: Findings, olds: Sequence[Vocab], new: Vocab) -> list[Note]:
    """Change the records so that `new` is stored wherever `olds`, some of the findings, were."""
    notes: list[Note] = []
    for old in olds:
        _refuse_what_does_not_fit(_own_places(findings, old), new)
        _Replacement(findings, old, new, notes).apply()
    return [*notes, *_read_back(findings, olds, new)]


def _own_places(findings: Findings, old: Vocab) -> list[StoredAt]:
    # A node that holds other vocabularies too is only the frame round this one.
    others = _other_nodes(findings, old)
    return [place for place in findings.places if id(place.node) not in others]


def _other_nodes(findings: Findings, old: Vocab) -> set[int]:
    return {id(place.node) for place in findings.places if place.vocab.tokens is not old.tokens}


def _refuse_what_does_not_fit(places: list[StoredAt], new: Vocab) -> None:
    for name in dict.fromkeys(place.format for place in places):
        writers = [writer for writer in table.named(name).writers if writer.kind != "text"]
        reasons = [rule.broken_by(new) for writer in writers[:1] for rule in writer.refuses]
        if any(reasons):
            what = f"its {name!r} layout cannot store the new vocabulary"
            raise refusal(what, [reason for reason in reasons if reason], _WAY_FORWARD)


class _Replacement:
    def __init__(self, findings: Findings, old: Vocab, new: Vocab, notes: list[Note]) -> None:
        self._findings, self._old, self._new, self._notes = findings, old, new, notes
        self._numbered = IdTable(old.tokens, range(len(old)))
        self._renamed = {
            token: new.specials[role]
            for role, token in old.specials.items()
            if token not in new and role in new.specials
        }

    def apply(self) -> None:
        places = _own_places(self._findings, self._old)
        described = [place.node for place in places if place.format == native.NAME]
        nodes = [] if described else own_nodes(self._findings, self._old)
        tables = [node for node in nodes if self._lists_the_tokens(node)]
        own = {id(node) for node in [*tables, *(place.node for place in places)]}
        table_ids, others = set(map(id, tables)), _other_nodes(self._findings, self._old)
        records = [node for node, _ in walk(self._findings.searched.root)]
        holders = [n for n in records if type(n) is Table and not own.isdisjoint(map(id, n.values))]
        states = {id(node.state) for node in records if type(node) is Record}
        for holder in holders:
            held = set(map(id, holder.values))
            if others.isdisjoint(held):
                self._rename_specials(holder)
                if not table_ids.isdisjoint(held):
                    tables += filter(self._is_exact_copy, holder.values)
                    self._replace_numbers(holder, is_object=id(holder) in states)
        for node in nodes:
            self._replace_default(node)
        self._replace_tables(tables, holders)
        for node in described:
            self._replace_description(node)

    def _lists_the_tokens(self, node: Any) -> bool:
        shape, old = table_shapes.shape_of(node), self._old
        if shape is None or shape.size < len(id_table(old)) / 2 or table_shapes.is_counter(node):
            return False
        is_excerpt = shape.size < len(old) and set(shape.table.tokens) <= {*old.specials.values()}
        return not is_excerpt and table_shapes.agreement(shape.table, self._numbered) > 0.5

    def _is_exact_copy(self, node: Any) -> bool:
        """The search passes over a third table of the same words."""
        shape = table_shapes.shape_of(node)
        return shape is not None and set(zip(*shape.table[:2])) == set(zip(*self._numbered[:2]))

    def _replace_tables(self, tables: list[Any], holders: list[Table]) -> None:
        # A table is known by its old content, and may be listed twice: as a record, and inside it.
        for shape in list(filter(None, map(table_shapes.shape_of, tables))):
            self._replace_table(shape, holders)

    def _replace_table(self, shape: table_shapes.Shape, holders: list[Table]) -> None:
        node, new = shape.node, self._new
        if shape.kind == "list":
            # One state of torchtext's C++ Vocab has the unknown token's name after the tokens.
            tokens = [*new.tokens, *shape.table.tokens[len(self._old) :]]
            _replace_sequence(node, tokens, holders)
        elif (held := as_table(node)) is None:
            pairs = id_table(new).items()
            is_forward = shape.kind == "numbered"
            _replace_sequence(node, [p if is_forward else p[::-1] for p in pairs], holders)
        elif shape.kind == "numbered":
            _fill(node, Table(id_table(new), id_table(new).values()))
        else:
            used = [index for index, token in enumerate(new.tokens) if token is not None]
            keys = map(str, used) if isinstance(held.keys[0], str) else used
            _fill(node, Table(keys, [new.tokens[index] for index in used]))

    def _replace_default(self, node: Any) -> None:
        unk_id = self._new.unk_id
        if default_id(node) is not None and default_id(node) == self._old.unk_id != unk_id:
            if self._lists_the_tokens(node):
                node.args = () if unk_id is None else (constant_factory(unk_id),)
        elif "_default" in attributes(node) and type(node.state) is Table:  # gluonnlp's table
            node.state.values[node.state.keys.index("_default")] = unk_id
        elif class_path(node).endswith("torchtext.Vocab") and type(node.state) is tuple:
            defaults = as_list(node.state[1])
            if type(defaults) is list and node.state[0] == "0.0.2":
                defaults[:] = [] if unk_id is None else [unk_id]

    def _rename_specials(self, holder: Table) -> None:
        """A Field would go on padding with a token that is now unknown."""
        for position, (name, value) in enumerate(zip(holder.keys, holder.values)):
            if type(name) is str and type(value) is str and home_made.stated_roles({name: value}):
                holder.values[position] = self._renamed.get(value, value)

    def _replace_numbers(self, holder: Table, *, is_object: bool) -> None:
        """The ids of special tokens, the size and the counts that lie beside the tables."""
        for position, (name, value) in enumerate(zip(holder.keys, holder.values)):
            if isinstance(name, str):
                holder.values[position] = self._number(name, value, is_object)

    def _number(self, name: str, value: Any, is_object: bool) -> Any:
        old, new, number = self._old, self._new, integer(value)
        roles = home_made.stated_roles({name: value})
        if "unk" in roles and number == old.unk_id and (number is not None or name == "unk_index"):
            return new.unk_id
        if roles and number is not None and 0 <= number < len(old):
            return id_table(new).get(self._new_name(number), number)
        is_size = _SIZE_NAME.fullmatch(name) or (is_object and _OWN_SIZE_NAME.fullmatch(name))
        if is_size and number == len(old):
            return len(new)
        if is_object and _BY_ID_NAME.search(name) and table_shapes.has_words(old.tokens):
            self._move_counts(value)
        return value

    def _new_name(self, old_id: int) -> Token:
        token = self._old.tokens[old_id]
        return self._renamed.get(token, token)

    def _move_counts(self, node: Any) -> None:
        """Counts that go by id. Those that go by token need no change."""
        size, new_ids = len(self._old), id_table(self._new)
        if type(node) is list and len(node) == size and as_ids(node):
            counts = dict(zip(map(self._new_name, range(size)), node))
            node[:] = [counts.get(token, 0) for token in self._new.tokens]
        elif (held := as_table(node)) and (ids := as_ids(held.keys)) and min(ids) >= 0:
            pairs = ((self._new_name(i), n) for i, n in zip(ids, held.values) if i < size)
            moved = {new_ids[token]: count for token, count in pairs if token in new_ids}
            _fill(node, Table(moved, moved.values()))

    def _replace_description(self, node: Any) -> None:
        """Our own format has a frame, which may keep a home-made object's other attributes."""
        fields, new = entries(node), self._new
        if type(kept := fields.get("attributes")) is Table:
            self._rename_specials(kept)
            self._replace_numbers(kept, is_object=True)
            self._replace_tables(list(filter(self._is_exact_copy, kept.values)), [kept])
        if "tokens" not in fields:
            return
        entry = native.entry_to_records(
            new if has_counts(new) else replace(new, counts=self._old.counts)
        )
        if as_tensor(fields.get("vectors")):
            entry["vectors"] = fields["vectors"]
        elif "vectors" in fields:
            self._notes.append(Note("dropped-vectors", "the new vocabulary has no vectors."))
        _fill(node, Table(entry, entry.values()))


def _fill(node: Any, content: Table) -> None:
    if isinstance(node, dict):
        node.clear()
        node.update(zip(content.keys, content.values))
    elif (held := as_table(node)) is not None:
        held.keys, held.values = content.keys, content.values


def _replace_sequence(node: Any, items: list[Any], holders: list[Table]) -> None:
    if array := numpy_records.as_array(node):
        made = _array_like(array, items)
        node.callee, node.args, node.state = made.callee, made.args, made.state
    elif type(held := as_list(node)) is list:
        held[:] = items
    else:  # A tuple cannot change, so another takes its place.
        for holder in holders:
            holder.values[:] = [tuple(items) if v is node else v for v in holder.values]


def _array_like(array: numpy_records.Array, items: list[Any]) -> Record:
    import numpy

    if array.dtype.kind == "O" or {type(unwrap_scalar(item)) for item in items} not in (
        {str},
        {bytes},
    ):
        objects = numpy_records.dtype_record("|O8")
        objects.state = (*objects.state[:-1], 63)  # numpy's flags for a type that holds objects
        return numpy_records.array_record((len(items),), objects, False, items)
    made = numpy.array(items)
    dtype = numpy_records.dtype_record(made.dtype.str)
    return numpy_records.array_record(made.shape, dtype, False, made.tobytes())


def _read_back(findings: Findings, olds: Sequence[Vocab], new: Vocab) -> Iterator[Note]:
    """A layout can fix the ids of special tokens, or keep a table that we missed."""
    again = find_vocabs(findings.searched).bundle
    for name, vocab in findings.bundle.items():
        is_replaced = any(vocab.tokens is old.tokens for old in olds)
        expected, stored = new if is_replaced else vocab, again.get(name)
        what = f"its {findings.bundle.format!r} layout cannot store the new vocabulary"
        if stored is None or stored.tokens != expected.tokens or stored.aliases != expected.aliases:
            raise VocabError(f"{what} with its ids.", _WAY_FORWARD)
        if stored.unk_id != expected.unk_id:
            fact = (
                f"an unknown word {unknown_behaviour(expected.unk_id)} in the new vocabulary, and"
                f" in the stored one it {unknown_behaviour(stored.unk_id)}."
            )
            # Plain tables have no place for the unknown id.
            if any(p.format != home_made.NAME for p in _own_places(findings, vocab)):
                raise VocabError(f"{what}: {fact}", _WAY_FORWARD)
            yield Note("unknown-not-stored", fact, vocab=name)
        for role, token in stored.specials.items():
            if expected.specials.get(role, token) != token:
                fact = f"the stored layout takes {shown(token)} for the {role} token"
                yield Note("role-not-stored", f"{fact}, and not {shown(expected.specials[role])}.")
