"""A dataset shard as a source: OpenNMT-py's from 2017 to 1.2, and pickled torchtext examples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vocabbridge.checkpoints.migration.contract import CheckpointSource, Request
from vocabbridge.containers.arrays import as_sequence, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.document import Document
from vocabbridge.containers.pickles.views import as_list, as_table, class_name, entries
from vocabbridge.core import limits, thresholds
from vocabbridge.core.errors import VocabError
from vocabbridge.core.wording import printable
from vocabbridge.vocabs.kit.id_tables import as_ids
from vocabbridge.vocabs.kit.reading import MOST_FIELDS, NodeView

# OpenNMT-py computes these from the text, for copy attention.
_DERIVED = ("src_map", "alignment", "src_ex_vocab")
_SIDES = ("src", "tgt")


class Split(NamedTuple):
    """Examples in the corpus's order, as a column of values for each field. None is missing."""

    size: int
    columns: dict[str, list[Any]]
    # Each example's line in the corpus, from 0, where the file says.
    lines: Sequence[int] | None = None
    # For a field that is stored as ids, the token of each.
    tokens: Mapping[str, Mapping[Any, Any]] = {}


# By name, which is empty where the file holds one.
Shard = dict[str, Split]


def _examples(node: Any) -> Sequence[Any] | None:
    """The examples of a Dataset, or of a bare list of them."""
    held = NodeView.of(node).fields.get("examples")
    items = as_sequence(node if held is None else held)
    if not items:
        return None
    is_dataset = held is not None and bool(class_name(node)) and bool(class_name(items[0]))
    return items if is_dataset or class_name(items[0]) == "Example" else None


def _datasets(root: Any) -> dict[str, Sequence[Any]]:
    """The file's one dataset, or the few that it holds side by side."""
    if examples := _examples(root):
        return {"": examples}
    items = as_list(root) or ()
    parts = entries(root, MOST_FIELDS)
    if len(items) <= thresholds.MOST_SAVED_TOGETHER:
        parts.update({str(place): item for place, item in enumerate(items)})
    return {name: examples for name, part in parts.items() if (examples := _examples(part))}


def _numbered(root: Any) -> dict[str, dict[str, Any]]:
    """The first OpenNMT-py stored each sentence as a tensor of ids, beside its dictionaries."""
    parts = entries(root, MOST_FIELDS)
    splits = {name: entries(parts.get(name), MOST_FIELDS) for name in ("train", "valid")}
    if "dicts" not in parts:
        return {}
    return {name: split for name, split in splits.items() if as_list(split.get("src"))}


def _recognises(document: Document) -> bool:
    root = unwrap_scalar(document.root)
    return bool(_datasets(root) or _numbered(root))


def _read(document: Document, request: Request | None) -> Shard:
    root = unwrap_scalar(document.root)
    if numbered := _numbered(root):
        dictionaries = entries(entries(root)["dicts"])
        return {name: _of_ids(split, dictionaries) for name, split in numbered.items()}
    datasets = _datasets(root)
    size = sum(map(len, datasets.values()))
    limits.TOKENS.check(size, f"it has {size:,} examples")
    return {name: _of_examples(examples) for name, examples in datasets.items()}


def _of_ids(split: dict[str, Any], dictionaries: dict[str, Any]) -> Split:
    columns, tokens = {}, {}
    for side in _SIDES:
        table = as_table(NodeView.of(dictionaries.get(side)).fields.get("idxToLabel"))
        ids = None if table is None else as_ids(table.keys)
        columns[side] = list(as_list(split.get(side)) or ())
        if table is not None and ids is not None:
            tokens[side] = dict(zip(ids, unwrap_scalars(table.values)))
    if len(columns["src"]) != len(columns["tgt"]):
        raise VocabError("it has different numbers of source and target sentences.")
    return Split(len(columns["src"]), columns, None, tokens)


def _of_examples(examples: Sequence[Any]) -> Split:
    columns: dict[str, list[Any]] = {}
    for place, example in enumerate(examples):
        for name, value in _fields(example).items():
            if name not in columns:
                _check_size(len(columns) + 1, len(examples))
                columns[name] = [None] * len(examples)
            columns[name][place] = value
    lines = as_ids(columns["indices"]) if "indices" in columns else None
    if lines is None:
        return Split(len(examples), columns)
    del columns["indices"]
    corpora = unwrap_scalars(columns.get("corpus_id", ()))
    if all(isinstance(name, str) and name == corpora[0] for name in corpora):
        columns.pop("corpus_id", None)
    if len(set(lines)) < len(lines):  # Joined shards each count from 0.
        return Split(len(examples), columns)
    order = sorted(range(len(lines)), key=lines.__getitem__)
    in_order = {name: [column[place] for place in order] for name, column in columns.items()}
    return Split(len(examples), in_order, sorted(lines))


def _check_size(fields: int, examples: int) -> None:
    limits.EXAMPLE_FIELDS.check(fields, "its examples have too many fields")
    limits.EXAMPLE_VALUES.check(fields * examples, "its examples have too many values in all")


def _fields(example: Any) -> dict[str, Any]:
    """From 0.8, OpenNMT-py keeps a side's words and each of its features as a list in one field."""
    fields = NodeView.of(example).fields
    if "indices" not in fields:
        return fields
    flat = {name: value for name, value in fields.items() if name not in _DERIVED}
    for side in _SIDES:
        layers = as_list(flat.get(side))
        if layers and as_list(layers[0]) is not None:
            _check_size(len(layers), 1)
            flat[side] = layers[0]
            flat.update({f"{side}_feat_{n}": layer for n, layer in enumerate(layers[1:])})
    return flat


def _describe(document: Document, shard: Shard | None) -> dict[str, Any]:
    splits = (shard or {}).values()
    fields = dict.fromkeys(name for split in splits for name in split.columns)
    return {"examples": sum(split.size for split in splits), "fields": list(map(printable, fields))}


SOURCE = CheckpointSource("a dataset shard", _recognises, _read, _describe)
