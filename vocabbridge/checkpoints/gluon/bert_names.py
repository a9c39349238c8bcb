"""Finds a BERT among MXNet's arrays, under either naming scheme and in any model that holds it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

_BLOCK_NAMES = r"(?:word_embed|token_type_embed|pooler)[._]|decoder\.3\."
# From the blocks' own prefixes to the names that `save_parameters` gives.
_CELL = r"encoder.transformer_cells.\1."
_IN_ENCODER = {
    r"position_(weight)": r"encoder.position_\1",
    r"[a-z]*layernorm\d+_": "encoder.layer_norm.",
    r"transformer(\d+)_[a-z]+cell\d+_(query|key|value)_": _CELL + r"attention_cell.proj_\2.",
    r"transformer(\d+)_proj_": _CELL + "proj.",
    r"transformer(\d+)_[a-z]*layernorm\d+_": _CELL + "layer_norm.",
    r"transformer(\d+)_[a-z]+ffn\d+_(ffn_[12])_": _CELL + r"ffn.\2.",
    r"transformer(\d+)_[a-z]+ffn\d+_[a-z]*layernorm\d+_": _CELL + "ffn.layer_norm.",
}
_IN_MODEL = {
    r"(word_embed|token_type_embed)_embedding\d+_weight": r"\1.0.weight",
    # The output layer takes the prefix of the table that it shares. In 0.5 it has its own.
    r"word_embed_(?:embedding\d+_)?": "decoder.3.",
    r"pooler_": "pooler.",
    r"cls_": "classifier.",
    r"dense\d+_": "decoder.0.",
    r"[a-z]*layernorm\d+_": "decoder.2.",
}
# The heads of gluonnlp and its scripts: an attribute's name, or a class's prefix.
_HEADS = {
    "classifier": r"(?:classifier|regression)\.(\d+)\.|\w*berta?(?:classifier|regression)\d+_",
    "span_classifier": r"span_classifier\.|\w*bertforqa\d+_",
    "tag_classifier": r"tag_classifier\.|\w*berttagger\d+_",
}


class Names(NamedTuple):
    # Where in the file each BERT is. The rest is about the first.
    places: list[str]
    # The file's name for each of its arrays, by the name that a bare BERTModel saves.
    inside: dict[str, str]
    # The arrays of the model round it.
    outside: list[str]


def find_bert(names: Collection[str]) -> Names | None:
    return _by_attributes(names) or _by_prefixes(names)


def _starts(names: Collection[str], rest: str) -> list[str]:
    """What stands before `rest` in each name that has it, once each."""
    found = map(re.compile(rest).search, names)
    return list(dict.fromkeys(match.string[: match.start()] for match in found if match))


def _by_attributes(names: Collection[str]) -> Names | None:
    with_tables = _starts(names, _BLOCK_NAMES)
    places = [p for p in _starts(names, r"encoder\.transformer_cells\.\d") if p in with_tables]
    if not places:
        return None
    own = [name for name in names if name.startswith(places[0])]
    # A table that the user passed in may have no Sequential round it.
    inside = {re.sub(r"_embed\.weight$", "_embed.0.weight", n[len(places[0]) :]): n for n in own}
    return Names(places, inside, [name for name in names if not name.startswith(places[0])])


def _by_prefixes(names: Collection[str]) -> Names | None:
    encoders = _starts(names, r"transformer\d+_[a-z]+cell\d+_query_")
    models = _starts(names, r"(?:word|token_type)_embed_embedding\d")
    if not encoders or not models:
        return None
    inside: dict[str, str] = {}
    outside = []
    for name in names:
        known = _renamed(name, encoders[0], _IN_ENCODER) or _renamed(name, models[0], _IN_MODEL)
        if known and known not in inside:
            inside[known] = name
        elif name.startswith((encoders[0], models[0])):
            inside[name] = name
        else:
            outside.append(name)
    return Names(models, inside, outside)


def _renamed(name: str, prefix: str, table: Mapping[str, str]) -> str | None:
    if name.startswith(prefix):
        for pattern, replacement in table.items():
            if found := re.compile(pattern).match(name, len(prefix)):
                return found.expand(replacement) + name[found.end() :]
    return None


def find_head(outside: Collection[str]) -> tuple[str, list[dict[str, str]]] | None:
    """The known head that is all of these arrays, and the names of each Dense's weight and bias.

    With any other array beside it, nothing tells what such a head is given.
    """
    for kind, start in _HEADS.items():
        pattern = re.compile(rf"(?:{start})(?:dense(\d+)_)?(weight|bias)")
        layers: dict[tuple[int, ...], dict[str, str]] = defaultdict(dict)
        for name in outside:
            if found := pattern.fullmatch(name):
                *numbers, part = found.groups()
                layers[tuple(int(number[-9:]) for number in numbers if number)][part] = name
        if layers and sum(map(len, layers.values())) == len(outside):
            return kind, [layers[number] for number in sorted(layers)]
    return None
