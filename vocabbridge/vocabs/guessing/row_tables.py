"""Tables of ids that hold more than a token and its id in each entry.

A token maps to `(id, count)`, to `{"id": 3}` or to an object; or there is a list or a matrix of
such rows; or one dict holds both directions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from vocabbridge.containers import numpy_records
from vocabbridge.containers.arrays import unwrap_scalar, unwrap_scalars
from vocabbridge.containers.pickles.records import Table
from vocabbridge.containers.pickles.views import as_list, as_table, attributes, entries
from vocabbridge.core import thresholds
from vocabbridge.vocabs.guessing import table_shapes
from vocabbridge.vocabs.guessing.table_shapes import Shape
from vocabbridge.vocabs.kit.id_tables import IdTable, as_ids, as_tokens
from vocabbridge.vocabs.kit.name_patterns import COUNTS_NAME, ID_NAME, TOKEN_NAME

_Columns = dict[str, Sequence[Any]]


def any_shape(node: Any) -> Shape | None:
    """`shape_of`, or else the same for a table of rows."""
    node = unwrap_scalar(node)
    return table_shapes.shape_of(node) or _two_way(node) or _from_rows(node) or _from_matrix(node)


def _two_way(node: Any) -> Shape | None:
    table = as_table(node)
    first = unwrap_scalars(table.keys[:1] + table.values[:1]) if table else ()
    if table is None or set(map(type, first)) != {str, int}:
        return None
    keys, values = as_tokens(table.keys), as_tokens(table.values)
    forward = {k: v for k, v in zip(keys or (), values or ()) if type(v) is int}
    backward = {v: k for k, v in zip(keys or (), values or ()) if type(k) is int}
    if not forward or forward != backward or 2 * len(forward) != len(table.keys):
        return None
    return Shape("numbered", IdTable(list(forward), list(forward.values())), node)


def _cells(row: Any) -> dict[str, Any]:
    items = as_list(row)
    if items is None:
        return entries(row, thresholds.MOST_CELLS) or attributes(row)
    return dict(zip(map(str, range(thresholds.MOST_CELLS + 1)), items))


def _columns(keys: Sequence[Any] | None, rows: Sequence[Any]) -> _Columns:
    cells = list(map(_cells, rows))
    names = cells[0].keys()
    if not 0 < len(names) <= thresholds.MOST_CELLS or any(row.keys() != names for row in cells):
        return {}
    columns = {name: unwrap_scalars([row[name] for row in cells]) for name in names}
    return columns if keys is None else {"": unwrap_scalars(keys), **columns}


def _from_rows(node: Any) -> Shape | None:
    table = as_table(node)
    keys, rows = (table.keys, table.values) if table else (None, as_list(node) or ())
    if len(rows) < thresholds.LEAST_SIZE_BEYOND_CHANCE:
        return None
    sample = slice(thresholds.ROW_SAMPLE)
    first = _columns(None if keys is None else keys[sample], rows[sample])
    is_likely = len(_token_columns(first)) == 1 and _distinct(first, int)
    return _shape(_columns(keys, rows), node) if is_likely else None


def _from_matrix(node: Any) -> Shape | None:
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
        # An array of strings spells its numbers too.
        columns[str(index)] = as_ids(column, from_text=True) or column
    if width == 1 and (shape := table_shapes.shape_of(list(cells))):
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
    return [name for name in names if not table_shapes.are_sentences(columns[name])]


def _shape(columns: _Columns, node: Any) -> Shape | None:
    """Exactly one column has to be the tokens, and one their ids."""
    words = _token_columns(columns)
    numbers = [name for name in _distinct(columns, int) if not COUNTS_NAME.search(name)]
    ids = [name for name in numbers if table_shapes.are_consecutive(columns[name])]
    ids = list(filter(ID_NAME.fullmatch, ids)) or ids
    if len(words) != 1 or len(ids) != 1:
        return None
    tokens = columns[words[0]]
    others = [name for name in columns if name != ids[0] and as_ids(columns[name])]
    counts = [name for name in others if COUNTS_NAME.search(name) or name.isdigit()]
    table = IdTable(tokens, columns[ids[0]])
    return Shape("numbered", table, node, Table(tokens, columns[counts[0]]) if counts else None)
