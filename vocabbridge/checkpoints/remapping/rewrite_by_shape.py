"""Finds a stored vocabulary's tables by their content, and its numbers by their names."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import unwrap_scalar
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import as_list, as_table, attributes
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core import thresholds
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.vocabs.guessing import home_made, table_shapes
from vocabbridge.vocabs.kit import name_patterns
from vocabbridge.vocabs.kit.id_tables import IdTable, constant_factory, default_id, integer
from vocabbridge.vocabs.kit.rewriting import Replacement, assign, fill


class ShapeRewriter:
    def __init__(self, old: Vocab, new: Vocab, notes: list[Note]) -> None:
        self.replacement = Replacement(old, new, notes, self._update_attributes)
        self._old, self._new = old, new
        self._numbered = IdTable(old.tokens, range(len(old)))

    def rewrite(self, root: Any, nodes: list[Any], own: set[int], others: Collection[int]) -> None:
        """Change the tables among `nodes`, and what lies beside them or beside the `own` nodes.

        A holder of one of the `others`, which store another vocabulary, keeps its numbers.
        """
        tables = [node for node in nodes if self._lists_the_tokens(node)]
        table_ids = set(map(id, tables))
        own = own | table_ids
        records = [node for node, _ in walk(root)]
        holders = [n for n in records if type(n) is Table and not own.isdisjoint(map(id, n.values))]
        states = {id(node.state) for node in records if type(node) is Record}
        for holder in holders:
            held = set(map(id, holder.values))
            if held.isdisjoint(others):
                self._rename_specials(holder)
                if not table_ids.isdisjoint(held):
                    tables += filter(self._is_exact_copy, holder.values)
                    self._replace_numbers(holder, is_object=id(holder) in states)
        for node in nodes:
            self._replace_default(node)
        self._replace_tables(tables, holders)

    def _update_attributes(self, holder: Table) -> None:
        self._rename_specials(holder)
        self._replace_numbers(holder, is_object=True)
        self._replace_tables(list(filter(self._is_exact_copy, holder.values)), [holder])

    def _lists_the_tokens(self, node: Any) -> bool:
        shape, old = table_shapes.shape_of(node), self._old
        if (
            shape is None
            or shape.size < len(id_table(old)) * thresholds.LEAST_SHARE_IN_A_REVERSE
            or table_shapes.is_counter(node)
        ):
            return False
        is_excerpt = shape.size < len(old) and set(shape.table.tokens) <= {*old.specials.values()}
        return (
            not is_excerpt
            and table_shapes.agreement(shape.table, self._numbered)
            > thresholds.MOST_CHANCE_AGREEMENT
        )

    def _is_exact_copy(self, node: Any) -> bool:
        """The search passes over a third table of the same words."""
        shape = table_shapes.shape_of(node)
        return shape is not None and set(zip(*shape.table[:2])) == set(zip(*self._numbered[:2]))

    def _replace_tables(self, tables: list[Any], holders: list[Table]) -> None:
        # A table is known by its old content, and may be listed twice: as a record, and inside it.
        for shape in list(filter(None, map(table_shapes.shape_of, tables))):
            self._replace_table(shape, holders)

    def _replace_table(self, shape: table_shapes.TableShape, holders: list[Table]) -> None:
        node, new = shape.node, self._new
        if shape.kind == "list":
            _replace_sequence(node, list(new.tokens), holders)
        elif (held := as_table(node)) is None:
            pairs = id_table(new).items()
            is_forward = shape.kind == "numbered"
            _replace_sequence(node, [p if is_forward else p[::-1] for p in pairs], holders)
        elif shape.kind == "numbered":
            fill(node, id_table(new))
        else:
            used = [index for index, token in enumerate(new.tokens) if token is not None]
            keys = map(str, used) if isinstance(held.keys[0], str) else used
            fill(node, dict(zip(keys, (new.tokens[index] for index in used))))

    def _replace_default(self, node: Any) -> None:
        unk_id = self._new.unk_id
        is_default = default_id(node) is not None and default_id(node) == self._old.unk_id
        if is_default and unk_id != self._old.unk_id and self._lists_the_tokens(node):
            node.args = () if unk_id is None else (constant_factory(unk_id),)
        elif as_table(node) is not None:
            names = filter(name_patterns.DEFAULT_ID_NAME.fullmatch, attributes(node))
            assign(node, dict.fromkeys(names, unk_id))

    def _rename_specials(self, holder: Table) -> None:
        """A Field would go on padding with a token that is now unknown."""
        for position, (name, value) in enumerate(zip(holder.keys, holder.values)):
            if type(name) is str and type(value) is str and home_made.stated_roles({name: value}):
                holder.values[position] = self.replacement.new_name(value)

    def _replace_numbers(self, holder: Table, *, is_object: bool) -> None:
        """The ids of special tokens, the size and the counts that lie beside the tables."""
        for position, (name, value) in enumerate(zip(holder.keys, holder.values)):
            if isinstance(name, str):
                holder.values[position] = self._number(name, value, is_object)

    def _number(self, name: str, value: Any, is_object: bool) -> Any:
        old, new, number = self._old, self._new, integer(value)
        roles = home_made.stated_roles({name: value})
        if "unk" in roles and number is not None and number == old.unk_id:
            return new.unk_id
        if roles and number is not None and 0 <= number < len(old):
            return id_table(new).get(self.replacement.new_name(old.tokens[number]), number)
        is_size = name_patterns.SIZE_NAME.fullmatch(name) or (
            is_object and name_patterns.OWN_SIZE_NAME.fullmatch(name)
        )
        if is_size and number == len(old):
            return len(new)
        if (
            is_object
            and name_patterns.COUNTS_NAME.search(name)
            and table_shapes.has_words(old.tokens)
        ):
            self.replacement.move_counts(value)
        return value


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
