"""GPT-2's merges: BPE over a text's UTF-8 bytes, each spelled as a printable character."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from vocabbridge.core.subwords import BYTE_CHARACTERS, MARKINGS
from vocabbridge.tokenizing.engines import splitting_by
from vocabbridge.tokenizing.merge_files import pairs_in, read_merges, symbols_in
from vocabbridge.tokenizing.pipeline import Part, Pipeline, bpe_model, document, numbered
from vocabbridge.tokenizing.steps import Split, Step, StepKind, rejoined

_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}


def gpt2_description(table: Mapping[str, int], pairs: Iterable[Iterable[str]]) -> Part:
    """The `tokenizer.json` for GPT-2's two files."""
    return document(bpe_model(table, pairs), pre_tokenizer=_BYTES, decoder=_BYTES)


def _from_file(content: bytes) -> Step | None:
    found = read_merges(content)
    return None if found is None else {"kind": KIND.name, "merges": found[1]}


def _pieces(step: Step) -> list[str]:
    return [*BYTE_CHARACTERS, *symbols_in(pairs_in(step["merges"]))]


def _description(step: Step) -> Part:
    return gpt2_description(numbered(_pieces(step)), pairs_in(step["merges"]))


def _splitter(step: Step, *_: object) -> Split:
    return rejoined(splitting_by(_description(step)))


def _describe(step: Step, pipeline: Pipeline) -> None:
    pipeline.adopt(_description(step))


KIND = StepKind(
    "gpt2",
    _splitter,
    _describe,
    {"merges": str},
    from_file=_from_file,
    pieces=_pieces,
    marking=lambda step: MARKINGS["bytes"],
)
