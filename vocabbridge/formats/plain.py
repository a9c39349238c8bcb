"""A bare token-to-id dict, id-to-token dict or token list, in any container."""

from __future__ import annotations

from typing import Any

from vocabbridge.containers.arrays import as_sequence, plain
from vocabbridge.format_kit import refusals
from vocabbridge.format_kit.format import Format, Live, Rule, Writer, lone, of_one
from vocabbridge.format_kit.reading import Reading, Seen
from vocabbridge.formats import plain_text
from vocabbridge.guessing import home_made, table_shapes
from vocabbridge.guessing.candidates import Candidate, could_be_vocabulary
from vocabbridge.guessing.row_tables import any_shape
from vocabbridge.model.bundle import Bundle
from vocabbridge.model.notes import Note
from vocabbridge.model.vocab import Vocab, id_table
from vocabbridge.pickles.views import as_table, attributes

PICKLE_SUFFIXES = (".pkl", ".pickle", ".p")
TORCH_SUFFIXES = (".pt", ".pth")


def read(seen: Seen, reading: Reading) -> Bundle | None:
    """A table that is the whole file. Deeper ones are judged beside their neighbours."""
    if seen.node is not plain(reading.document.root) and seen.node is not reading.document.root:
        return None
    is_asked = reading.asked in ("dict", "list")
    table = as_table(seen.node)
    items = as_sequence(seen.node) if table is None else table.keys
    if items is not None and not items and (is_asked or reading.is_live):
        return lone(Vocab([]), "list" if table is None else "dict")
    shape = any_shape(seen.node)
    if shape is None or not (is_asked or _is_vocabulary(shape, reading)):
        return None
    notes: list[Note] = []
    vocab = home_made.read(Candidate.of("", shape), {}, notes)
    return lone(vocab, "list" if shape.kind == "list" else "dict", notes)


def _is_vocabulary(shape: table_shapes.Shape, reading: Reading) -> bool:
    # A subclass of dict may keep its reverse in an attribute; the search pairs the two.
    if any(map(table_shapes.shape_of, attributes(shape.node).values())):
        return False
    # What a program hands over is meant as a vocabulary, even a few integers.
    if reading.is_live and 0 in shape.table.ids and table_shapes.are_consecutive(shape.table.ids):
        return not table_shapes.is_counter(shape.node)
    return could_be_vocabulary("", shape)


def _describe_dict(vocab: Vocab, notes: list[Note]) -> dict[Any, int]:
    # A token that names its id comes before its synonyms, which is how it is told from them.
    ids = id_table(vocab)
    return dict(sorted(ids.items(), key=lambda item: (item[1], vocab.tokens[item[1]] != item[0])))


def _describe_list(vocab: Vocab, notes: list[Note]) -> list[Any]:
    return list(vocab.tokens)


def _format(
    name: str, summary: str, describe: Any, refuses: tuple[Rule, ...], in_json: Rule
) -> Format:
    pickle = Writer("pickle", of_one(describe), refuses, PICKLE_SUFFIXES)
    writers = (
        Writer("json", pickle.describe, (in_json, *refuses)),
        pickle,
        Writer("torch", pickle.describe, refuses, TORCH_SUFFIXES),
    )
    read_text = plain_text.read_ids if name == "dict" else None
    return Format(name, summary, read, read_text, writers, Live(None, pickle), is_plain=True)


DICT = _format(
    "dict", "Token to id: JSON, or a pickle by suffix", _describe_dict, (), refusals.NOT_TEXT
)
LIST = _format(
    "list",
    "Tokens in id order: JSON, or a pickle by suffix",
    _describe_list,
    (refusals.SYNONYMS, refusals.LATER_DUPLICATES),
    refusals.NOT_IN_JSON,
)
