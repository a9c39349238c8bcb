"""Tells by shape alone whether a value is a table of ids, a list of tokens, or something else.

An entry may hold more than a token and its id: a token may map to `(id, count)`, to `{"id": 3}` or
to an object, there may be a list or a matrix of such rows, and one dict may hold both directions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import as_sequence, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.pandas_records import series_table
from vocabbridge.containers.pickles.records import Table
from vocabbridge.containers.pickles.views import (
    as_list,
    as_table,
    attributes,
    class_name,
    entries,
    table_of_pairs,
)
from vocabbridge.core import thresholds
from vocabbridge.core.tokens import Token
from vocabbridge.vocabs.kit.id_tables import IdTable, as_ids, as_tokens
from vocabbridge.vocabs.kit.name_patterns import COUNTS_NAME, ID_NAME, TOKEN_NAME
from vocabbridge.vocabs.kit.special_tokens import is_conventional, suggested_role

_Columns = dict[str, Sequence[Any]]


class TableShape(NamedTuple):
    """`numbered` maps tokens to integers, be they ids or counts; `indexed` maps ids to tokens."""

    kind: Literal["numbered", "indexed", "list"]
    table: IdTable
    node: Any
    # Where each entry holds its token's count too.
    counts: Table | None = None

    @property
    def size(self) -> int:
        return len(self.table.tokens)


def shape_of(node: Any) -> TableShape | None:
    node = unwrap_scalar(node)
    table = as_table(node) or series_table(node)
    if table is None:
        items = as_sequence(node)
        if not items:
            return None
        table = table_of_pairs(list(items)) if type(items[0]) in (list, tuple) else None
        if table is None:
            tokens = as_tokens(items)
            return (
                None
                if tokens is None
                else TableShape("list", IdTable(tokens, range(len(tokens))), node)
            )
    if not table.keys:
        return None
    forward = "numbered", table.keys, table.values
    backward = "indexed", table.values, table.keys
    # JSON spells its keys as text, so where both sides are numerals, the keys are the ids.
    for from_text, directions in ((False, (forward, backward)), (True, (backward, forward))):
        for kind, words, numbers in directions:
            # One entry settles most cases, and spares a pass over a large table.
            ids = as_ids(numbers[:1], from_text=from_text) and as_ids(numbers, from_text=from_text)
            tokens = as_tokens(words) if ids else None
            if ids and tokens is not None:
                return TableShape(kind, IdTable(tokens, _as_range(ids)), node)  # type: ignore[arg-type]
    if type(table.values[0]) is float:  # pandas makes floats of ids. Scores would have gaps.
        ids, tokens = as_ids(_with_integers("", table.values)), as_tokens(table.keys)
        if ids and tokens is not None and len(ids) > 1 and min(ids) == 0 and are_consecutive(ids):
            return TableShape("numbered", IdTable(tokens, ids), node)
    return None


def _as_range(ids: Sequence[int]) -> Sequence[int]:
    """Most tables count up from 0, and knowing it spares several passes over a large one."""
    counting = range(len(ids))
    return counting if ids[-1] == counting[-1] and ids == list(counting) else ids


def is_counter(node: Any) -> bool:
    return class_name(node) in ("Counter", "FreqDist")


def density(numbers: Sequence[int]) -> float:
    """The share of the ids from the lowest to the highest that are used."""
    return len(set(numbers)) / (max(numbers) - min(numbers) + 1)


def are_consecutive(numbers: Sequence[int]) -> bool:
    """Whether they are what counting gives, from a low number and in any order."""
    lowest = min(numbers)
    is_full = max(numbers) - lowest + 1 == len(numbers) == len(set(numbers))
    return is_full and 0 <= lowest <= thresholds.HIGHEST_FIRST_ID


def look_like_ids(numbers: Sequence[int]) -> bool:
    """Ids differ, start low and have few gaps. Counts repeat, and their gaps grow."""
    if numbers == range(len(numbers)):
        return True
    if len(set(numbers)) == len(numbers):
        return _look_like_distinct_ids(numbers)
    uses = Counter(numbers)
    lowest = min(index for index in uses if index >= 0) if max(uses) >= 0 else -1
    # Synonyms share a few ids, and unknown words that were looked up share one.
    shared = sum(times > 1 for times in uses.values())
    few_are_shared = shared <= max(1, len(uses) // thresholds.IDS_PER_SHARED_ID)
    few_share_each = len(numbers) <= thresholds.MOST_TOKENS_PER_ID * len(uses)
    if len(uses) == 1 or not (few_are_shared or few_share_each):
        return False
    are_many = len(uses) >= thresholds.LEAST_SHARED_IDS_FROM_ONE
    starts_low = lowest == 0 or (are_many and lowest <= thresholds.HIGHEST_FIRST_ID)
    return starts_low and density(numbers) >= thresholds.LEAST_DENSITY_WITH_SHARED_IDS


def _look_like_distinct_ids(numbers: Sequence[int]) -> bool:
    size, lowest = len(numbers), min(numbers)
    share = size / (max(numbers) - lowest + 1)
    if share < thresholds.DENSITY_WITH_FAR_IDS:
        core = sorted(n for n in numbers if n >= 0)[: size - size // thresholds.ENTRIES_PER_FAR_ID]
        share = len(core) / (core[-1] - core[0] + 1) if core else 0
    if size * share >= thresholds.CLOSE_NUMBERS_OF_IDS:
        return True
    if lowest <= 0:
        return share >= thresholds.LEAST_DENSITY_FROM_ZERO
    is_descending = list(numbers) == sorted(numbers, reverse=True)
    if (
        is_descending
        and size >= thresholds.LEAST_ORDERED_RUN
        and lowest > thresholds.USUAL_FIRST_ID
    ):
        return False
    return share >= thresholds.LEAST_DENSITY_FROM_ONE and lowest <= thresholds.HIGHEST_FIRST_ID


def has_words(tokens: Sequence[Token]) -> bool:
    return any(isinstance(token, (str, bytes)) for token in tokens)


def are_sentences(tokens: Sequence[Token]) -> bool:
    sample = tokens[: thresholds.SENTENCE_SAMPLE]
    spaces = (token.strip().count(" ") for token in sample if isinstance(token, str))
    long = sum(number >= thresholds.LEAST_SPACES_IN_A_SENTENCE for number in spaces)
    return long > len(sample) * thresholds.MOST_SHARE_OF_SENTENCES


def repeat_like_text(tokens: Sequence[Token]) -> bool:
    """A vocabulary may list a few specials twice. Running text repeats far more."""
    sample = [token for token in tokens[: thresholds.REPEAT_SAMPLE] if token is not None]
    different = len(set(sample))
    # One filler may be repeated at the end, to round the size up.
    while different >= thresholds.LEAST_SIZE_BEYOND_CHANCE and sample[-1] == sample[-2]:
        sample.pop()
    allowed = max(thresholds.MOST_REPEATED_SPECIALS, len(sample) // thresholds.TOKENS_PER_REPEAT)
    return len(sample) - different > allowed


def has_special_at_an_end(tokens: Sequence[Token]) -> bool:
    reach = thresholds.SPECIALS_AT_AN_END
    roles = set(map(suggested_role, (*tokens[:reach], *tokens[-reach:])))
    is_sentence = (suggested_role(tokens[0]), suggested_role(tokens[-1])) == ("bos", "eos")
    return bool(roles - ({None, "bos", "eos"} if is_sentence else {None}))


def agreement(forward: IdTable, backward: IdTable) -> float:
    """The share of the smaller table on which the two give the same token the same id."""
    small, large = sorted((forward, backward), key=lambda table: len(table.ids))
    sample = set(zip(small.tokens[: thresholds.COMPARED_ENTRIES], small.ids))
    common = sample.intersection(zip(large.tokens, large.ids))
    if not common:
        return 0
    # Different vocabularies start with the same specials.
    first = zip(small.tokens[: thresholds.NEAR_AN_END], small.ids)
    words = sample - {entry for entry in first if is_conventional(entry[0])} or sample
    return len(common & words) / len(words)


def overlap(tokens: Sequence[Token], others: Sequence[Token]) -> float:
    """The share of `tokens` that are among `others`."""
    sample = set(tokens[: thresholds.COMPARED_ENTRIES])
    return len(sample.intersection(others)) / len(sample)


def any_shape(node: Any) -> TableShape | None:
    """`shape_of`, or else the same for a table of rows."""
    node = unwrap_scalar(node)
    shape = shape_of(node) or _two_way(node) or _from_rows(node) or _from_matrix(node)
    return None if shape is None or _are_placeholders(shape.table) else shape


def _are_placeholders(table: IdTable) -> bool:
    """transformers numbers a config's labels so when nobody has named them."""
    return all(token == f"LABEL_{index}" for token, index in zip(*table))


def _two_way(node: Any) -> TableShape | None:
    table = as_table(node)
    first = unwrap_scalars(table.keys[:1] + table.values[:1]) if table else ()
    if table is None or set(map(type, first)) != {str, int}:
        return None
    keys, values = as_tokens(table.keys), as_tokens(table.values)
    forward = {k: v for k, v in zip(keys or (), values or ()) if type(v) is int}
    backward = {v: k for k, v in zip(keys or (), values or ()) if type(k) is int}
    if not forward or forward != backward or 2 * len(forward) != len(table.keys):
        return None
    return TableShape("numbered", IdTable(list(forward), list(forward.values())), node)


def _cells(row: Any) -> dict[str, Any]:
    items = as_list(row)
    if items is None:
        return entries(row, thresholds.MOST_CELLS) or attributes(row)
    return dict(zip(map(str, range(thresholds.MOST_CELLS + 1)), items))


def _columns(keys: Sequence[Any] | None, rows: Sequence[Any]) -> _Columns:
    names = _cells(rows[0]).keys()
    if not 0 < len(names) <= thresholds.MOST_CELLS:
        return {}
    if {list, tuple}.issuperset(map(type, rows)):  # These need no dict for each row.
        is_even, places = set(map(len, rows)) == {len(names)}, list(map(int, names))
    else:
        rows = list(map(_cells, rows))
        is_even, places = all(row.keys() == names for row in rows), list[Any](names)
    if not is_even:
        return {}
    columns = {str(place): unwrap_scalars([row[place] for row in rows]) for place in places}
    if keys is not None:
        columns = {"": unwrap_scalars(keys), **columns}
    return {name: _with_integers(name, cells) for name, cells in columns.items()}


def _with_integers(name: str, cells: Sequence[Any]) -> Sequence[Any]:
    """csv.DictReader leaves a number as "3", and pandas as 3.0."""
    if all(type(cell) is float and cell.is_integer() for cell in cells):
        return list(map(int, cells))
    is_named_token = name.strip("0123456789") and TOKEN_NAME.fullmatch(name)
    if is_named_token or set(map(type, cells)) != {str}:
        return cells
    return as_ids([cell.strip().removesuffix(".0") for cell in cells], from_text=True) or cells


def _from_rows(node: Any) -> TableShape | None:
    table = as_table(node)
    keys, rows = (table.keys, table.values) if table else (None, as_list(node) or ())
    titles = entries(rows[0], thresholds.MOST_CELLS) if rows else {}
    is_titled = any(map(ID_NAME.fullmatch, titles)) and any(map(TOKEN_NAME.fullmatch, titles))
    if len(rows) < thresholds.LEAST_SIZE_BEYOND_CHANCE and not is_titled:
        return None
    sample = slice(thresholds.ROW_SAMPLE)
    first = _columns(None if keys is None else keys[sample], rows[sample])
    is_likely = len(_token_columns(first)) == 1 and _distinct(first, int)
    return _shape(_columns(keys, rows), node) if is_likely else None


def _from_matrix(node: Any) -> TableShape | None:
    array = numpy_records.as_array(node)
    if array is None or array.dtype.kind not in "OSU" or len(array.shape) != 2:
        return None
    rows, width = array.shape
    if rows < thresholds.LEAST_SIZE_BEYOND_CHANCE or width > thresholds.MOST_CELLS:
        return None
    cells = unwrap_scalars(numpy_records.elements(array) or ())
    is_by_column = array.is_fortran and array.dtype.kind != "O"
    columns: _Columns = {}
    for index in range(width):
        column = cells[index * rows : (index + 1) * rows] if is_by_column else cells[index::width]
        columns[str(index)] = _with_integers(str(index), column)
    if width == 1 and (shape := shape_of(list(cells))):
        return shape._replace(node=node)
    return _shape(columns, node)


def _distinct(columns: _Columns, kind: type) -> list[str]:
    return [
        name
        for name, cells in columns.items()
        if set(map(type, cells)) == {kind}
        and (kind is str or as_ids(cells))
        and len(set(cells)) == len(cells)
    ]


def _token_columns(columns: _Columns) -> list[str]:
    names = filter(TOKEN_NAME.fullmatch, _distinct(columns, str))
    return [name for name in names if not are_sentences(columns[name])]


def _shape(columns: _Columns, node: Any) -> TableShape | None:
    """Exactly one column must be the tokens, and one their ids."""
    words = _token_columns(columns)
    numbers = [name for name in _distinct(columns, int) if not COUNTS_NAME.search(name)]
    ids = [name for name in numbers if are_consecutive(columns[name])]
    ids = list(filter(ID_NAME.fullmatch, ids)) or ids
    if len(words) != 1 or len(ids) != 1:
        return None
    tokens = columns[words[0]]
    others = [name for name in columns if name != ids[0] and as_ids(columns[name])]
    counts = [name for name in others if COUNTS_NAME.search(name) or name.isdigit()]
    table = IdTable(tokens, columns[ids[0]])
    return TableShape(
        "numbered", table, node, Table(tokens, columns[counts[0]]) if counts else None
    )
