"""A pickled pandas Series of tokens and ids. Among other things, it is found as a dict is."""

from __future__ import annotations

from vocabbridge.containers.pandas_records import is_series
from vocabbridge.vocabs.guessing.whole_file import read_as
from vocabbridge.vocabs.kit import Bundle, Format, NodeView, ReadContext


def _read(view: NodeView, context: ReadContext) -> Bundle | None:
    if not is_series(view.node):
        return None
    return read_as(FORMAT.name, view, context)


FORMAT = Format("pandas", "A pickled pandas Series", _read, is_shaped=True)
