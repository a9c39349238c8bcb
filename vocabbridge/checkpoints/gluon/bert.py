"""Finds a gluonnlp BERT among MXNet's arrays, under either naming scheme and under any head."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vocabbridge.checkpoints.bert import model
from vocabbridge.checkpoints.bert.model import BERT, DISTILBERT, ERNIE, ROBERTA, Bert, Config
from vocabbridge.checkpoints.migration.contract import Request
from vocabbridge.containers.json_file import parse_json
from vocabbridge.core.errors import VocabError, prefix_errors
from vocabbridge.core.tensor import Tensor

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
    model.SENTENCES: r"(?:classifier|regression)\.(\d+)\.|\w*berta?(?:classifier|regression)\d+_",
    model.ANSWERS: r"span_classifier\.|\w*bertforqa\d+_",
    model.TOKENS: r"tag_classifier\.|\w*berttagger\d+_",
}
# From the layers that `save_parameters` names to those of transformers, outside a cell and in one.
_LAYERS = {
    "word_embed.0": "embeddings.word_embeddings",
    "token_type_embed.0": "embeddings.token_type_embeddings",
    "encoder.layer_norm": "embeddings.LayerNorm",
    "pooler": model.POOLER,
    "decoder.0": f"{model.MASKED_LM}.transform.dense",
    "decoder.2": f"{model.MASKED_LM}.transform.LayerNorm",
    "decoder.3": model.DECODER,
    "classifier": model.NEXT_SENTENCE,
}
_CELL_LAYERS = {
    "attention_cell.proj_query": "attention.self.query",
    "attention_cell.proj_key": "attention.self.key",
    "attention_cell.proj_value": "attention.self.value",
    "proj": "attention.output.dense",
    "layer_norm": "attention.output.LayerNorm",
    "ffn.ffn_1": "intermediate.dense",
    "ffn.ffn_2": "output.dense",
    "ffn.layer_norm": "output.LayerNorm",
}
_FIRST_CELL = "encoder.transformer_cells.0."
_FUSED_ATTENTION = "_contrib_interleaved_matmul_selfatt_qk"
# ERNIE is a BERT with another activation, and the only one of gluonnlp's models with this table.
_ERNIE_POSITIONS = (513, 768)


class _Names(NamedTuple):
    # Where in the file each BERT is. The rest is about the first.
    places: list[str]
    # The file's name for each of its arrays, by the name that a bare BERTModel saves.
    inside: dict[str, str]
    # The arrays of the model around it.
    outside: list[str]


def read_bert(tensors: Mapping[str, Tensor], request: Request | None) -> Bert | None:
    names = _by_attributes(tensors) or _by_prefixes(tensors)
    if names is None:
        return None
    renaming = _transformers_names(names.inside)
    in_file = {new: names.inside.get(old, old) for old, new in renaming.items()}
    bert = Bert(
        model.GLUONNLP,
        {renaming.get(name, name): tensors[stored] for name, stored in names.inside.items()},
        lambda name: in_file.get(name) or names.inside.get(name, name),
        {name: tensors[name] for name in names.outside},
        names.places,
    )
    # Only 0.9 and 0.10, whose attention is fused, list a projection's bias before its weight.
    bert.is_early = next((n for n in names.inside if "proj_query." in n), "").endswith("weight")
    if request and request.to == "transformers":
        bert.given = model.read_given(request, bert.tokens)
        _read_graph(request.source, names.inside, bert)
    bert.family = _family(bert)
    if head := _find_head(names.outside):
        bert.take_head(*head)
    bert.take_linear_head(None)
    return bert


def _transformers_names(inside: Collection[str]) -> dict[str, str]:
    """For each tensor that a BERT with as many cells can have."""
    cells = {found[1] for found in map(re.compile(r".*_cells\.(\d+)\.").match, inside) if found}
    layers = dict(_LAYERS)
    for cell in sorted(cells | set(map(str, range(len(cells))))):
        old, new = f"encoder.transformer_cells.{cell}.", f"encoder.layer.{cell}."
        layers.update({old + name: new + theirs for name, theirs in _CELL_LAYERS.items()})
    names = {"encoder.position_weight": model.POSITIONS}
    for old, new in layers.items():
        weight, bias = ("gamma", "beta") if new.endswith("LayerNorm") else ("weight", "bias")
        names.update({f"{old}.{weight}": f"{new}.weight", f"{old}.{bias}": f"{new}.bias"})
    return names


def _family(bert: Bert) -> str:
    if bert.has(model.TYPES) or bert.has(model.POOLER):
        positions = bert.weights.get(model.POSITIONS)
        return ERNIE if positions and positions.shape == _ERNIE_POSITIONS else BERT
    # RoBERTa and DistilBERT have the same tensors, and only the latter has BERT's tokens.
    vocab, place = bert.given.vocab if bert.given else None, bert.places[0].lower()
    if "distil" in place or (vocab is not None and "[CLS]" in vocab and "roberta" not in place):
        return BERT if bert.has(model.MASKED_LM) else DISTILBERT
    return ROBERTA


def _starts(names: Collection[str], rest: str) -> list[str]:
    """What stands before `rest` in each name that has it, once each."""
    found = map(re.compile(rest).search, names)
    return list(dict.fromkeys(match.string[: match.start()] for match in found if match))


def _by_attributes(names: Collection[str]) -> _Names | None:
    with_tables = _starts(names, _BLOCK_NAMES)
    places = [p for p in _starts(names, r"encoder\.transformer_cells\.\d") if p in with_tables]
    if not places:
        return None
    own = [name for name in names if name.startswith(places[0])]
    # A table that the user passed in may have no Sequential around it.
    inside = {re.sub(r"_embed\.weight$", "_embed.0.weight", n[len(places[0]) :]): n for n in own}
    return _Names(places, inside, [name for name in names if not name.startswith(places[0])])


def _by_prefixes(names: Collection[str]) -> _Names | None:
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
    return _Names(models, inside, outside)


def _renamed(name: str, prefix: str, table: Mapping[str, str]) -> str | None:
    if name.startswith(prefix):
        for pattern, replacement in table.items():
            if found := re.compile(pattern).match(name, len(prefix)):
                return found.expand(replacement) + name[found.end() :]
    return None


def _find_head(outside: Collection[str]) -> tuple[str, list[dict[str, str]]] | None:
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


def _read_graph(weights: Path, names: Mapping[str, str], bert: Bert) -> None:
    """An export has NAME-symbol.json beside NAME-0000.params. `names` gives the file's names."""
    found = re.fullmatch(r"(.+)-\d{4,}\.params", weights.name)
    path = weights.with_name(f"{found[1]}-symbol.json") if found else None
    if path is None or not path.is_file():
        return
    with prefix_errors(path):
        try:
            nodes = parse_json(path.read_text("utf-8-sig"))["nodes"]
            bert.config = _config_of_graph(path.name, nodes, names)
        except (LookupError, StopIteration, TypeError, ValueError, AttributeError):
            raise VocabError(
                "it is not the graph of the BERT beside it.", "move it away, and give --heads."
            ) from None
    bert.is_early = all(node["op"] != _FUSED_ATTENTION for node in nodes)


def _config_of_graph(origin: str, nodes: list[dict[str, Any]], names: Mapping[str, str]) -> Config:
    def user(node: dict[str, Any]) -> dict[str, Any]:
        """The first operation that takes a node's result."""
        position = nodes.index(node)
        return next(n for n in nodes if any(source[0] == position for source in n["inputs"]))

    def user_of(name: str) -> dict[str, Any]:
        return user(next(node for node in nodes if node["name"] == names[_FIRST_CELL + name]))

    operations = {node["op"]: node for node in nodes}
    if fused := operations.get(_FUSED_ATTENTION):
        heads = int(fused["attrs"]["heads"])
    else:  # The queries are reshaped to (0, 0, heads, -1).
        shape = user(user_of("attention_cell.proj_query.weight"))["attrs"]["shape"]
        heads = int(shape.split(",")[2])
    activation = user(user_of("ffn.ffn_1.weight")).get("attrs", {}).get("act_type")
    if activation is None:  # GELU, spelled out.
        activation = "gelu" if "erf" in operations else "gelu_new"
    norms = [user_of("layer_norm.gamma"), *(node for node in nodes if node["op"] == "LayerNorm")]
    own = set(names.values())
    epsilons = [float(n["attrs"]["eps"]) for n in norms if nodes[n["inputs"][1][0]]["name"] in own]
    mixes = user_of("attention_cell.proj_query.bias")["op"] == "Concat"
    return Config(origin, heads, activation, list(dict.fromkeys(epsilons)), mixes_biases=mixes)
