"""Replaces a stored vocabulary in its records, and leaves the layout round it as it was."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from vocabbridge.containers import mxnet, numpy_records, torch_writing
from vocabbridge.containers.arrays import as_sequence, as_tensor, plain
from vocabbridge.formats import native, shapes
from vocabbridge.formats.default_ids import constant_factory, default_id
from vocabbridge.formats.id_tables import IdTable, integer
from vocabbridge.formats.reading import Place
from vocabbridge.formats.search import Findings, find_vocabs
from vocabbridge.model.errors import VocabError
from vocabbridge.model.notes import Note
from vocabbridge.model.tensor import Tensor
from vocabbridge.model.vocab import Vocab, id_table
from vocabbridge.pickles.records import Record, Table
from vocabbridge.pickles.views import as_list, as_table, class_path, entries
from vocabbridge.pickles.walking import walk

_ID_NAME = re.compile(r"(?i)_default|_*(unk|unknown|pad|padding|bos|sos|eos|mask|sep|cls)(_\w+)?")
_SIZE_NAME = re.compile(r"(?i)_*(n_?\w+|num_?\w+|\w*size|\w*len|idx|index|count|next_\w+)")


def replace_vocab(findings: Findings, old: Vocab, new: Vocab) -> list[Note]:
    """Change the records so that `new` is stored wherever `old`, one of the findings, was."""
    own = [place for place in findings.places if place.vocab.tokens is old.tokens]
    others = {id(place.node) for place in findings.places if place.vocab.tokens is not old.tokens}
    notes: list[Note] = []
    # A node that holds other vocabularies too is only the frame round this one.
    places = [place for place in own if id(place.node) not in others]
    for place in places:
        if place.format == native.NAME and "tokens" in entries(place.node):
            _replace_native(place, new, notes)
    nodes = [place.node for place in places if place.format != native.NAME]
    for node in [node for node, _ in walk(nodes)][1:]:
        _replace_in(node, old, new)
    _verify(findings, old, new)
    return notes


def _replace_native(place: Place, new: Vocab, notes: list[Note]) -> None:
    entry = native.describe_entry(new)
    if "vectors" in entries(place.node):
        notes.append(Note("dropped-vectors", "the vectors of the old vocabulary are left out."))
    _fill(place.node, Table(entry, entry.values()))


def _fill(node: Any, content: Table) -> None:
    if isinstance(node, dict):
        node.clear()
        node.update(zip(content.keys, content.values))
    elif (table := as_table(node)) is not None:
        table.keys, table.values = content.keys, content.values


def _replace_in(node: Any, old: Vocab, new: Vocab) -> None:
    if type(node) is Record:
        _replace_default(node, old, new)
        _replace_attributes(node.state, old, new)
    elif type(node) in (list, Table, dict):  # The tables inside a record are visited themselves.
        _replace_table(node, old, new)


def _replace_table(node: Any, old: Vocab, new: Vocab) -> None:
    shape = shapes.shape_of(node)
    if shape is None or shape.size < len(id_table(old)) / 2:
        return
    if shapes.agreement(shape.table, IdTable(old.tokens, range(len(old)))) <= 0.5:
        return
    if shape.kind == "list":
        node[:] = [*new.tokens, *node[len(old) :]]
    elif type(node) is list:
        pairs = id_table(new).items()
        node[:] = pairs if shape.kind == "numbered" else [pair[::-1] for pair in pairs]
    elif shape.kind == "numbered":
        _fill(node, Table(id_table(new), id_table(new).values()))
    else:
        used = [index for index, token in enumerate(new.tokens) if token is not None]
        is_text = isinstance(next(iter(entries(node)), None), str)
        _fill(node, Table(map(str, used) if is_text else used, new.decode(used)))


def _replace_default(record: Record, old: Vocab, new: Vocab) -> None:
    if default_id(record) is not None and default_id(record) == old.unk_id != new.unk_id:
        if as_table(record) and shapes.shape_of(record):
            record.args = () if new.unk_id is None else (constant_factory(new.unk_id),)
    elif class_path(record).endswith("torchtext.Vocab") and type(record.state) is tuple:
        defaults = as_list(record.state[1])
        if type(defaults) is list and record.state[0] == "0.0.2":
            defaults[:] = [] if new.unk_id is None else [new.unk_id]


def _replace_attributes(state: Any, old: Vocab, new: Vocab) -> None:
    if type(state) is not Table:
        return
    for position, name in enumerate(state.keys):
        if isinstance(name, str):
            state.values[position] = _attribute(name, state.values[position], old, new)


def _attribute(name: str, value: Any, old: Vocab, new: Vocab) -> Any:
    number = integer(value)
    if number is not None and _ID_NAME.fullmatch(name) and 0 <= number < len(old):
        is_unknown = number == old.unk_id and name.lower().lstrip("_").startswith(
            ("unk", "default")
        )
        return new.unk_id if is_unknown else id_table(new).get(old.tokens[number], number)
    if number == len(old) and _SIZE_NAME.fullmatch(name):
        return len(new)
    tensor = as_tensor(value)
    if tensor is not None and tensor.shape[:1] == (len(old),):
        return _like(value, _moved_rows(tensor, old, new))
    items = as_sequence(value)
    if name == "count" and items is not None and len(items) == len(old):  # fairseq's, by id
        return [0 if row is None else plain(items[row]) for row in _old_rows(old, new)]
    return value


def _old_rows(old: Vocab, new: Vocab) -> Sequence[int | None]:
    return [id_table(old).get(token) for token in new.tokens]


def _moved_rows(tensor: Tensor, old: Vocab, new: Vocab) -> Tensor:
    """Vectors and masks follow their tokens. A new word's row is zero."""
    import numpy

    bits = tensor.bits()
    rows = numpy.array([len(old) if row is None else row for row in _old_rows(old, new)], "int64")
    padded = numpy.concatenate([bits, numpy.zeros_like(bits[:1])])
    return Tensor.from_array(padded[rows], tensor.dtype)


def _like(original: Any, tensor: Tensor) -> Record:
    if numpy_records.as_array(original) is not None:
        return numpy_records.describe(tensor)
    is_mxnet = class_path(original).startswith("mxnet.")
    return mxnet.describe(tensor) if is_mxnet else torch_writing.describe(tensor)


def _verify(findings: Findings, old: Vocab, new: Vocab) -> None:
    """Read the records again, since a layout can fix the unknown id or keep a table that we missed."""
    again = find_vocabs(findings.searched).bundle
    for name, vocab in findings.bundle.items():
        expected = new if vocab.tokens is old.tokens else vocab
        stored = again.get(name)
        is_same = stored is not None and (stored.tokens, stored.aliases) == (
            expected.tokens,
            expected.aliases,
        )
        if stored is None or not is_same or stored.unk_id != expected.unk_id:
            fact = "its unknown id" if is_same else "its ids"
            raise VocabError(
                f"the {findings.bundle.format!r} layout in it cannot store the new vocabulary with {fact}.",
                "migrate it to weights-only first, which stores any vocabulary.",
            )
