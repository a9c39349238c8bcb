"""Replaces a stored vocabulary in its records, and leaves the layout around it as it was.

Tensors that have a row for each token are the caller's to move: `own_nodes` tells which they are.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import as_tensor, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.pickles.records import Record, Table
from vocabbridge.containers.pickles.views import (
    as_list,
    as_set,
    as_table,
    attributes,
    table_of_pairs,
)
from vocabbridge.containers.pickles.walking import walk
from vocabbridge.core import settings, thresholds
from vocabbridge.core.errors import VocabError, refusal
from vocabbridge.core.notes import Note
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.core.wording import examples, short_repr
from vocabbridge.vocabs.formats import table
from vocabbridge.vocabs.guessing import home_made, table_shapes
from vocabbridge.vocabs.kit import name_patterns
from vocabbridge.vocabs.kit.id_tables import IdTable, constant_factory, default_id, integer
from vocabbridge.vocabs.kit.reading import NodeView, StoredAt
from vocabbridge.vocabs.kit.refusals import unknown_behaviour
from vocabbridge.vocabs.kit.rewriting import Replacement, assign, fill
from vocabbridge.vocabs.publishing import has_most_of, words_in
from vocabbridge.vocabs.search import Findings, find_vocabs

_WAY_FORWARD = "change the new vocabulary, or first run migrate --to safetensors, which stores any."


def own_nodes(findings: Findings, old: Vocab) -> list[Any]:
    """Every record that is part of one of the findings, and of no other vocabulary."""
    return _nodes_at(_own_places(findings, old))


def _nodes_at(places: list[StoredAt]) -> list[Any]:
    roots = []
    for place in places:
        if not place.is_guessed or table_shapes.shape_of(place.node):
            roots.append(place.node)
        else:  # Such an object may hold anything beside its tables, and may even be the model.
            roots += [node for name, node in attributes(place.node).items() if _is_own(name, node)]
    return [node for node, _ in walk(roots)][1:]


def _is_own(name: str, node: Any) -> bool:
    has_rows = name_patterns.VECTORS_NAME.search(name) or name_patterns.COUNTS_NAME.search(name)
    return bool(table_shapes.shape_of(node) or (has_rows and as_tensor(node)))


def replace_vocabs(findings: Findings, olds: Sequence[Vocab], new: Vocab) -> list[Note]:
    """Change the records so that `new` is stored wherever `olds`, some of the findings, were."""
    notes: list[Note] = []
    for old in olds:
        _refuse_what_does_not_fit(_own_places(findings, old), new)
        _replace(findings, old, new, notes)
    return [*notes, *_read_back(findings, olds, new)]


def forget_words(findings: Findings, roots: list[Any], old: Vocab, new: Vocab) -> set[Token]:
    """Remove the words that `new` drops from the counts, and from other tables of words.

    Outside the replaced vocabulary, a word stays if another stored one has an id for it. It
    returns those for which none has.
    """
    dropped = id_table(old).keys() - id_table(new).keys()
    if not dropped:
        return set()
    others = [vocab for vocab in findings.bundle.values() if vocab.tokens != old.tokens]
    gone = {word for word in dropped if all(word not in vocab for vocab in others)}
    own = {
        id(node)
        for vocab in findings.bundle.values()
        if vocab.tokens == old.tokens
        for node in own_nodes(findings, vocab)
    }
    in_vocabs = set(map(id, _nodes_at(findings.places)))
    records = [node for node, _ in walk(roots)]
    attribute_tables = {id(node.state) for node in records if type(node) is Record}
    for node in records:
        if type(node) in (list, tuple) and node and isinstance(node[0], str):
            continue  # Its later words would change places.
        words, unwanted = words_in(node), dropped if id(node) in own else gone
        if unwanted.isdisjoint(words) or id(node) in attribute_tables:
            continue
        if has_most_of(words, old) or (id(node) in in_vocabs and _has_only_counts(node)):
            _remove_entries(node, unwanted)
    return gone


def _has_only_counts(node: Any) -> bool:
    held = as_table(node) or table_of_pairs(as_list(node) or ())
    return held is not None and set(map(type, unwrap_scalars(held.values))) <= {int, float}


def _remove_entries(node: Any, words: set[Token]) -> None:
    """From a table, a set or a list of rows."""

    def is_kept(key: object) -> bool:
        return not (isinstance(key, (str, bytes)) and key in words)

    if isinstance(node, dict):
        fill(node, {key: value for key, value in node.items() if is_kept(key)})
    elif type(node) is Table:
        node.values = [value for key, value in zip(node.keys, node.values) if is_kept(key)]
        node.keys = list(filter(is_kept, node.keys))
    elif members := as_set(node):
        node.args = (list(filter(is_kept, members)),)
    elif type(node) is list:
        node[:] = [row for row in node if type(row) not in (list, tuple) or all(map(is_kept, row))]


def _replace(findings: Findings, old: Vocab, new: Vocab, notes: list[Note]) -> None:
    places = _own_places(findings, old)
    exact = [place for place in places if table.named(place.format).rewrites_tables]
    taken = set(map(id, _nodes_at(exact)))
    rewriter = _ShapeRewriter(old, new, notes)
    rewriter.rewrite(
        findings.searched.root,
        [node for node in _nodes_at(places) if id(node) not in taken],
        {id(place.node) for place in places},
        _other_nodes(findings, old),
    )
    for place in {(id(place.node), place.format): place for place in places}.values():
        if rewrite := table.named(place.format).rewrite:
            rewrite(NodeView.of(place.node), rewriter.replacement._replace(old=place.vocab))


def _own_places(findings: Findings, old: Vocab) -> list[StoredAt]:
    # A node that holds other vocabularies too only contains this one, and is no part of it.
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
            if any(not p.is_guessed for p in _own_places(findings, vocab)):
                raise VocabError(f"{what}: {fact}", _WAY_FORWARD)
            if not _keeps_unknown_row(vocab, stored, expected.unk_id):
                yield Note("unknown-not-stored", fact, "error", name)
        for role, token in stored.specials.items():
            if (wanted := expected.specials.get(role, token)) != token:
                fact = f"the stored layout takes {short_repr(token)} for the {role} token"
                yield Note("role-not-stored", f"{fact}, and not {short_repr(wanted)}.", "error")
        lost = settings.lost(expected.settings, stored.settings)
        if keys := [setting.key for setting in lost if setting.changes_ids or setting.counts_ids]:
            fact = f"the stored layout does not take the new vocabulary's {examples(keys, 12)}."
            yield Note("dropped-settings", fact, vocab=name)


def _keeps_unknown_row(before: Vocab, after: Vocab, unk_id: int | None) -> bool:
    """Whether the program's own code has the unknown id, and that id is still the same token's."""
    if before.unk_id is not None or after.unk_id is not None or unk_id is None:
        return False
    return before.tokens[unk_id : unk_id + 1] == after.tokens[unk_id : unk_id + 1]


class _ShapeRewriter:
    """Finds a stored vocabulary's tables by their content, and its numbers by their names."""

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
                    rest = [node for node in holder.values if id(node) not in table_ids]
                    tables += filter(self._is_exact_copy, rest)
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
        if shape is None or shape.size < len(self._old):
            return False
        return set(zip(*shape.table[:2])) == set(zip(*self._numbered[:2]))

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
