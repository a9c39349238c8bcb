"""One row of a dataset, with an attribute for each of its preprocessed columns."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# An opening bracket with its label, a closing one, or a word.
_TREE_PARTS = re.compile(r"\(\s*([^\s()]*)|(\))|([^\s()]+)")


class Example:
    """`fields` is a list of (name, field) by position, or a dict of key to one or a list."""

    @classmethod
    def fromlist(cls, data: Iterable[Any], fields: Iterable[tuple[Any, Any]]) -> Example:
        example = cls()
        for (name, field), cell in zip(fields, data):
            if field is not None:
                targets = zip(name, field) if isinstance(name, tuple) else [(name, field)]
                _fill(example, targets, cell.rstrip("\n") if isinstance(cell, str) else cell)
        return example

    @classmethod
    def fromdict(cls, data: Mapping[Any, Any], fields: Mapping[Any, Any]) -> Example:
        example = cls()
        for key, targets in fields.items():
            value = _value_of(data, key)
            if targets is not None:
                _fill(example, named_fields(targets), value)
        return example

    @classmethod
    def fromJSON(cls, data: str, fields: Mapping[str, Any]) -> Example:
        """A key such as `a.b` reaches into nested objects, and into each item of a list."""
        example = cls()
        document = json.loads(data)
        for path, targets in fields.items():
            if targets is not None:
                _fill(example, named_fields(targets), _value_at(document, path))
        return example

    @classmethod
    def fromCSV(
        cls, data: Sequence[str], fields: Any, field_to_index: Mapping[str, int] | None = None
    ) -> Example:
        if field_to_index is None:
            return cls.fromlist(data, fields)
        if not isinstance(fields, dict):
            raise AssertionError("field_to_index goes with a dict of fields.")
        return cls.fromdict({key: data[column] for key, column in field_to_index.items()}, fields)

    @classmethod
    def fromtree(cls, data: str, fields: Any, subtrees: bool = False) -> Example | list[Example]:
        """The words and the label of a bracketed tree, or of each of its subtrees."""
        nodes = _nodes(data)
        wanted = nodes if subtrees else nodes[:1]
        examples = [cls.fromlist([" ".join(words), label], fields) for label, words in wanted]
        return examples if subtrees else examples[0]


def _nodes(tree: str) -> list[tuple[str, list[str]]]:
    """Each node's label and the words under it, parents first."""
    nodes: list[tuple[str, list[str]]] = []
    unclosed: list[list[str]] = []
    for label, closing, word in _TREE_PARTS.findall(tree):
        if not unclosed and (nodes or closing or word):
            raise ValueError(f"{tree!r} has something outside its outer brackets.")
        if closing:
            unclosed.pop()
        elif word:
            for words in unclosed:
                words.append(word)
        else:
            unclosed.append([])
            nodes.append((label, unclosed[-1]))
    if unclosed or not nodes:
        raise ValueError(f"{tree!r} is not a whole bracketed tree.")
    return nodes


def named_fields(targets: Any) -> list[tuple[str, Any]]:
    """The (name, field) pairs that one key of a dict of fields feeds."""
    return targets if isinstance(targets, list) else [targets]


def _fill(example: Example, targets: Iterable[tuple[str, Any]], value: Any) -> None:
    for name, field in targets:
        setattr(example, name, field.preprocess(value))


def _value_of(record: Any, key: Any) -> Any:
    if key not in record:
        raise ValueError(f"Specified key {key} was not found in the input data")
    return record[key]


def _value_at(document: Any, path: str) -> Any:
    # Before 0.4 a dot had no meaning, so a program of that time may have one in a plain key.
    if isinstance(document, dict) and path.partition(".")[0] not in document:
        return _value_of(document, path)
    value = document
    for key in path.split("."):
        is_list = isinstance(value, list)
        value = [_value_of(item, key) for item in value] if is_list else _value_of(value, key)
    return value
