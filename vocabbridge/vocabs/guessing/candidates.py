"""Picks the vocabularies among the tables of one object. Names only break ties."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vocabbridge.containers.arrays import as_tensor
from vocabbridge.containers.pickles.views import as_table
from vocabbridge.core import thresholds
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.guessing.table_shapes import TableShape
from vocabbridge.vocabs.kit.id_tables import IdTable, as_ids, integer_column
from vocabbridge.vocabs.kit.name_patterns import (
    ADDITIONS_NAME,
    COUNTS_NAME,
    ID_NAME,
    ID_TO_TOKEN_NAME,
    NOT_A_VOCABULARY_NAME,
    VOCABULARY_NAME,
)
from vocabbridge.vocabs.kit.special_tokens import is_conventional


class Candidate(NamedTuple):
    """The tables of one vocabulary. A doubtful one counts only in a file that has no other."""

    name: str
    forward: TableShape | None
    backward: TableShape | None
    is_doubtful: bool = False

    @classmethod
    def of(cls, name: str, shape: TableShape, is_doubtful: bool = False) -> Candidate:
        is_forward = shape.kind == "numbered"
        return cls(name, shape if is_forward else None, None if is_forward else shape, is_doubtful)

    @property
    def shapes(self) -> list[TableShape]:
        return [shape for shape in (self.forward, self.backward) if shape]


def candidates(
    held: Mapping[str, TableShape], fields: Mapping[str, Any], *, named_holder: bool
) -> list[Candidate]:
    """The vocabularies among the tables of one object, dict or tuple, whose values are `fields`."""
    paired = list(pairs(held))
    taken = {id(shape.node) for pair in paired for shape in pair.shapes}
    found = [pair for pair in paired if not _is_excerpt(pair, held)]
    # Tables with ids go first, so that a list of the same words is recognised as a copy.
    rest = sorted(
        (item for item in held.items() if id(item[1].node) not in taken),
        key=lambda item: (item[1].kind == "list", min(item[1].table.ids), -item[1].size),
    )
    for name, shape in rest:
        if could_be_vocabulary(name, shape) and not any(
            _only_restates(shape, name, k) for k in found
        ):
            sure = [known for known in found if not known.is_doubtful]
            is_supported = _is_large_or_beside_another(shape, sure, named_holder, fields)
            is_doubtful = is_side_table(name, shape) or not (
                is_supported or _has_vocabulary_name_or_special(name, shape)
            )
            found.append(Candidate.of(name, _with_id_column(shape, fields), is_doubtful))
    order = list(held)
    return sorted(found, key=lambda candidate: order.index(candidate.name))


def pairs(held: Mapping[str, TableShape]) -> Iterator[Candidate]:
    """Each token-to-id table that has its reverse beside it, which no table of counts has."""
    forwards = {name: s for name, s in held.items() if s.kind == "numbered" and s.size > 1}
    backwards = {n: back for n, s in held.items() if s.size > 1 and (back := _as_backward(s))}
    scored = [
        # If tokens are integers too, only the denser side or the names show which are the ids.
        (score, not ID_TO_TOKEN_NAME.search(name), name, other)
        for name, forward in forwards.items()
        for other, backward in backwards.items()
        if other != name and (score := _reverse_score(forward, backward))
    ]
    used: set[str] = set()
    for _, _, name, other in sorted(scored, key=lambda row: row[:2], reverse=True):
        if used.isdisjoint((name, other)):
            used.update((name, other))
            forward = forwards[name]
            is_likely = table_shapes.has_words(forward.table.tokens) or VOCABULARY_NAME.search(name)
            is_doubtful = not is_likely or is_side_table(name, forward)
            yield Candidate(name, forward, backwards[other], is_doubtful)


def _reverse_score(forward: TableShape, backward: TableShape) -> float:
    """How nearly one is the whole reverse of the other, from 0, for not at all, to 1."""
    share = table_shapes.agreement(forward.table, backward.table)
    if share <= thresholds.MOST_CHANCE_AGREEMENT or table_shapes.is_counter(forward.node):
        return 0
    # Count ids, since unknown words share one. A short list of specials is not a reverse table.
    ids = set(forward.table.ids)
    if backward.size < len(ids) * thresholds.LEAST_SHARE_IN_A_REVERSE:
        return 0
    is_long = backward.size > thresholds.MOST_SLOTS_PER_ID * (max(ids) + 1)
    if is_long and table_shapes.repeat_like_text(backward.table.tokens):
        return 0
    return share * min(len(ids), backward.size) / max(len(ids), backward.size)


def _is_excerpt(pair: Candidate, held: Mapping[str, TableShape]) -> bool:
    """Whether a pair is only the specials, or other few entries, of a larger table beside it."""
    small = pair.shapes[0]
    is_small = small.size < thresholds.LEAST_SIZE_BEYOND_CHANCE
    is_few = is_small or not table_shapes.are_consecutive(small.table.ids)
    if not pair.is_doubtful and (VOCABULARY_NAME.search(pair.name) or not is_few):
        return False
    bound = thresholds.WHOLE_PER_EXCERPT * small.size
    larger = (s for s in held.values() if s.kind == "numbered" and s.size > bound)
    return any(table_shapes.agreement(small.table, s.table) == 1 for s in larger)


def _as_backward(shape: TableShape) -> TableShape | None:
    if shape.kind != "numbered":
        return shape
    if not all(type(token) is int for token in shape.table.tokens):
        return None
    return TableShape(
        "indexed", IdTable(shape.table.ids, as_ids(shape.table.tokens) or ()), shape.node
    )


def could_be_vocabulary(name: str, shape: TableShape) -> bool:
    tokens, ids = shape.table
    if table_shapes.is_counter(shape.node):
        return False
    if not table_shapes.has_words(tokens):
        # Numbers that are tokens, such as the items of a catalogue, are given ids one by one.
        is_numbering = (
            shape.kind == "numbered" and shape.size >= thresholds.LEAST_SIZE_BEYOND_CHANCE
        )
        numbers = as_ids(tokens) if is_numbering and table_shapes.are_consecutive(ids) else None
        return bool(numbers and not table_shapes.are_consecutive(numbers))
    if shape.kind == "numbered":
        if table_shapes.look_like_ids(ids):
            return not (COUNTS_NAME.search(name) and min(ids) > 0)
        is_named = VOCABULARY_NAME.search(name) and not COUNTS_NAME.search(name)
        return bool(is_named) and min(ids) == 0 and len(set(ids)) == len(ids)
    return not table_shapes.repeat_like_text(tokens) and not table_shapes.are_sentences(tokens)


def _only_restates(shape: TableShape, name: str, known: Candidate) -> bool:
    """Whether this is a copy of a found vocabulary's words, or a table of data about them."""
    table, is_list = known.shapes[0].table, shape.kind == "list"
    if not _lies_within(shape.table, table):
        # A table is often made from only the frequent words of a list.
        is_source = (
            is_list and known.forward and len(table.ids) >= thresholds.LEAST_SIZE_BEYOND_CHANCE
        )
        return bool(is_source and _lies_within(table, shape.table))
    is_numbered_alike = table_shapes.agreement(shape.table, table) == 1
    if known.forward and shape.kind != "numbered" and is_numbered_alike:
        return True
    # But one vocabulary can lie wholly inside another, as a target's inside a source's.
    is_named = VOCABULARY_NAME.search(name)
    if is_list:
        is_smaller = shape.size < len(table.ids) * thresholds.LEAST_SHARE_IN_A_RESTATEMENT
        return not (is_named and (not known.forward or is_smaller))
    return not (is_named or (min(shape.table.ids) == 0 and not is_numbered_alike))


def _lies_within(table: IdTable, other: IdTable) -> bool:
    overlap = table_shapes.overlap(table.tokens, other.tokens)
    return overlap > thresholds.MOST_OVERLAP_OF_DIFFERENT_WORDS


def _with_id_column(shape: TableShape, fields: Mapping[str, Any]) -> TableShape:
    """Tokens in a column, as a data frame has them, take the ids in the column beside it."""
    if shape.kind == "numbered":
        return shape
    for name, node in fields.items():
        if ID_NAME.fullmatch(name) and node is not shape.node:
            by_row = as_table(node)
            ids = integer_column(by_row.values if by_row else node, shape.size)
            if ids and len(set(ids)) == len(ids) and table_shapes.look_like_ids(ids):
                return TableShape("indexed", IdTable(shape.table.tokens, ids), shape.node)
    return shape


def is_side_table(name: str, shape: TableShape) -> bool:
    """Stop words, paths, and the special tokens of a vocabulary that is elsewhere."""
    is_named = NOT_A_VOCABULARY_NAME.search(name) or ADDITIONS_NAME.search(name)
    return bool(is_named) or shape.size <= 1 or all(map(is_conventional, shape.table.tokens))


def _has_vocabulary_name_or_special(name: str, shape: TableShape) -> bool:
    return bool(VOCABULARY_NAME.search(name)) or table_shapes.has_special_at_an_end(
        shape.table.tokens
    )


def _is_large_or_beside_another(
    shape: TableShape, sure: list[Candidate], named_holder: bool, fields: Mapping[str, Any]
) -> bool:
    """Whether its size, or a vocabulary beside it, shows that a table is no settings or options."""
    is_large = shape.size >= thresholds.LEAST_SIZE_BEYOND_CHANCE
    if shape.kind == "list":
        matrices = (t for t in map(as_tensor, fields.values()) if t and len(t.shape) == 2)
        is_a_side = is_large and any(shape.size in matrix.shape for matrix in matrices)
        return is_a_side or (is_large and named_holder and not sure)
    ids = shape.table.ids
    is_sparse = table_shapes.density(ids) < thresholds.LEAST_DENSITY_UNNAMED
    if is_sparse or not table_shapes.has_words(shape.table.tokens):
        return False
    if is_large or named_holder:
        return True
    # A small set of labels is often saved with the words.
    counts_up = list(ids) == list(range(ids[0], ids[0] + len(ids)))
    is_enumerated = counts_up and shape.size >= thresholds.LEAST_ORDERED_RUN
    return bool(sure) and is_enumerated and ids[0] <= thresholds.USUAL_FIRST_ID
