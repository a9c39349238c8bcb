"""What the graph beside an export's weights says of a BERT, and the weights alone cannot."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vocabbridge.containers.json_file import parse_json
from vocabbridge.core.errors import VocabError, prefix_errors

_FIRST_CELL = "encoder.transformer_cells.0."


class Graph(NamedTuple):
    file_name: str
    heads: int
    activation: str
    # The first layer's comes first.
    epsilons: list[float]
    mixes_biases: bool


def read_graph(weights: Path, names: Mapping[str, str]) -> Graph | None:
    """That of NAME-0000.params, in NAME-symbol.json. `names` leads to the file's own names."""
    found = re.fullmatch(r"(.+)-\d{4,}\.params", weights.name)
    path = weights.with_name(f"{found[1]}-symbol.json") if found else None
    if path is None or not path.is_file():
        return None
    with prefix_errors(path):
        try:
            return _graph(path.name, parse_json(path.read_text("utf-8-sig"))["nodes"], names)
        except (LookupError, StopIteration, TypeError, ValueError, AttributeError):
            raise VocabError(
                "it is not the graph of the BERT beside it.", "move it away, and give --heads."
            ) from None


def _graph(file_name: str, nodes: list[dict[str, Any]], names: Mapping[str, str]) -> Graph:
    def user(node: dict[str, Any]) -> dict[str, Any]:
        """The first operation that takes a node's result."""
        position = nodes.index(node)
        return next(n for n in nodes if any(source[0] == position for source in n["inputs"]))

    def user_of(name: str) -> dict[str, Any]:
        return user(next(node for node in nodes if node["name"] == names[_FIRST_CELL + name]))

    operations = {node["op"]: node for node in nodes}
    if fused := operations.get("_contrib_interleaved_matmul_selfatt_qk"):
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
    mixes_biases = user_of("attention_cell.proj_query.bias")["op"] == "Concat"
    return Graph(file_name, heads, activation, list(dict.fromkeys(epsilons)), mixes_biases)
