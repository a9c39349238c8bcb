"""What an `onnx` folder holds. Running one imports this, and none of the code that writes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from vocabbridge.core.bundle import Bundle
from vocabbridge.core.extras import import_extra
from vocabbridge.core.notes import Note
from vocabbridge.core.vocab import Vocab, marking_in_use
from vocabbridge.tokenizing.steps import stored_tokenizer

if TYPE_CHECKING:
    from vocabbridge.tokenizing.specs import Specs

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


def with_tokenizers(
    vocabs: Bundle, tokenizer: Specs | None, target_tokenizer: Specs | None, notes: list[Note]
) -> Bundle:
    """The target's tokenizer defaults to the source's. A poor fit is added to `notes`."""
    if tokenizer is None and target_tokenizer is None:
        return vocabs
    from vocabbridge.tokenizing.specs import with_specs

    sides = dict(vocabs)
    given = {"src": tokenizer, "tgt": tokenizer if target_tokenizer is None else target_tokenizer}
    for side, specs in given.items():
        if specs is not None:
            found: list[Note] = []
            sides[side] = with_specs(vocabs[side], specs, found)
            notes += [note._replace(vocab=side) for note in found]
    return Bundle(sides, settings=vocabs.settings)


def about_missing_tokenizer(source: Vocab) -> list[Note]:
    if stored_tokenizer(source):
        from vocabbridge.tokenizing.tokenizer import shortcomings

        return shortcomings(source)
    if mark := marking_in_use(source).mark:
        message = (
            f"the input must be split into subwords ({mark}) already, as for OpenNMT-py. To give "
            "raw text, name the subword model with --tokenizer."
        )
        return [Note("subwords", message, "info")]
    return []


def import_onnx(package: str) -> Any:
    """`onnx` or `onnxruntime`. Who lacks one usually lacks both."""
    return import_extra(package, "onnx onnxruntime")
