"""What an `onnx` folder holds. Running one imports this, and none of the code that writes it."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple

from vocabbridge.model.errors import VocabError

CONFIG, VOCABS, README = "config.json", "vocab.json", "README.md"
GRAPHS = ("encoder.onnx", "decoder.onnx")
FORMAT, VERSION = "vocabbridge-onnx", 1

# The releases whose search is repeated, and what their defaults differ in.
SEARCHES: dict[str, dict[str, Any]] = {
    "2.3": {"max_length": 100, "max_length_ratio": 0.0, "length_penalty": "none", "alpha": 0.0},
    "3.5.1": {"max_length": 250, "max_length_ratio": 1.25, "length_penalty": "avg", "alpha": 1.0},
}


class Config(NamedTuple):
    """What a search needs to know beside the graphs and the vocabularies."""

    # A key of SEARCHES.
    search: str
    # The defaults of the decoding options.
    decoding: dict[str, Any]
    # The vocabularies of the columns of the encoder's `source`.
    source_vocabs: list[str]
    # The words after this many are cut off; 0 for none.
    source_cut: int
    start_id: int
    end_id: int
    # OpenNMT-py tells an RNN decoder no step as it translates, so each word gets position 0.
    searches_at_position_0: bool
    # Each as [code, message, level].
    notes: list[list[Any]]


def required(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise VocabError(
            f"this needs the {package} package: {error}.",
            "install it with: pip install onnx onnxruntime",
        ) from None
