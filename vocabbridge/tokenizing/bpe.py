"""Byte-pair encoding (BPE) from a file of merges, which has a line for each pair that is joined.

subword-nmt's codes, which fastBPE and OpenNMT-py write too, end an unfinished word with `@@`.
GPT-2's merges work on a text's UTF-8 bytes, each spelled as a printable character.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Mapping

from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import BYTE_CHARACTERS, MARKINGS
from vocabbridge.core.vocab import Vocab, replace
from vocabbridge.tokenizing.pipeline import (
    JsonObject,
    Pipeline,
    bpe_model,
    cutting,
    document,
    numbered,
)
from vocabbridge.tokenizing.steps import Split, Step, StepKind, rejoined
from vocabbridge.tokenizing.tokenizer_json import splitting_by

WORD_END = "</w>"
_HEADER = re.compile(r"#version: *([0-9.]+)")
# fastBPE adds each pair's count.
_MERGE = re.compile(r"([^ ]+ [^ ]+)( [0-9]+)?")


def read_merges(content: bytes) -> tuple[str | None, str] | None:
    """The version, if a file states one, and its merges as clean lines. None for another file."""
    try:
        lines = content.decode("utf-8-sig").split("\n")
    except UnicodeError:
        return None
    header = _HEADER.match(lines[0])
    rows = [line.strip("\r ") for line in (lines[1:] if header else lines)]
    merges = [_MERGE.fullmatch(row) for row in rows if row]
    if not merges or not all(merges):
        return None
    # Nothing is merged yet at the first line, which tells these from a table of words and counts.
    text = "\n".join(merge[1] for merge in merges if merge)
    first = text.partition("\n")[0].removesuffix(WORD_END).split(" ")
    is_counts = all(merge and merge[1].rpartition(" ")[2].isdigit() for merge in merges)
    if not header and (is_counts or max(map(len, first)) > 1):
        return None
    return header[1] if header else None, text


def pairs_in(merges: str) -> list[tuple[str, str]]:
    """Of a pair that is listed twice, the first counts."""
    rows = [line.split(" ") for line in dict.fromkeys(merges.split("\n"))]
    if any(len(row) != 2 or not all(row) for row in rows):
        raise VocabError("its BPE merges are damaged: each line must hold two symbols.")
    return [(left, right) for left, right in rows]


def symbols_in(pairs: list[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(s for left, right in pairs for s in (left, right, left + right)))


_MARK = MARKINGS["@@"].mark


def _read_codes(content: bytes) -> Step | None:
    found = read_merges(content)
    if found is None or (WORD_END not in found[1] and "Ġ" in found[1]):
        return None
    # In version 0.1 a word's end is a symbol by itself, and in 0.2 it is part of the last letter.
    stated, merges = found
    is_first = f" {WORD_END}\n" in f"{merges}\n" if stated is None else stated == "0.1"
    return {"kind": SUBWORD_NMT.name, "merges": merges, "version": "0.1" if is_first else "0.2"}


def _codes_pieces(step: Step) -> list[str]:
    symbols = symbols_in(pairs_in(step["merges"]))
    return [s.removesuffix(WORD_END) if s.endswith(WORD_END) else s + _MARK for s in symbols]


def codes_text(step: Step) -> str:
    version = "0.1" if step.get("version") == "0.1" else "0.2"
    return "\n".join([f"#version: {version}", *map(" ".join, pairs_in(step["merges"]))]) + "\n"


def _codes_splitter(step: Step, *_: object) -> Split:
    codes = import_extra("subword_nmt.apply_bpe").BPE(io.StringIO(codes_text(step)))
    if step.get("spaces_only"):
        return rejoined(lambda text: codes.segment_tokens(text.split(" ")))
    # It wrote text, which the model's own program split at whitespace.
    return rejoined(lambda text: codes.segment(text).split())


def _respelled(vocab: Vocab) -> Vocab:
    kept = {*vocab.specials.values(), None}
    if vocab.unk_id is not None:
        kept.update(vocab.tokens[vocab.unk_id : vocab.unk_id + 1])

    def spelling(token: str) -> str:
        stem = token.removesuffix(_MARK)
        return stem if stem not in (token, "") else token + WORD_END

    tokens = [t if t in kept or not isinstance(t, str) else spelling(t) for t in vocab.tokens]
    return replace(vocab, tokens=tokens)


def _export_codes(step: Step, pipeline: Pipeline) -> None:
    pairs = pairs_in(step["merges"])
    if step["version"] == "0.1":
        pipeline.differs(
            "in these version 0.1 codes a word's end is a symbol by itself, which tokenizer.json"
            " cannot express, so the last pieces of many words differ. Use encode_text instead."
        )
        pairs = [pair for pair in pairs if pair[1] != WORD_END]
    message = f"tokenizers marks the last piece of a word: 'a{_MARK}' is written as 'a', and 'a' as"
    pipeline.notes.append(Note("respelled", f"{message} 'a{WORD_END}'. No id moves.", "info"))
    pipeline.vocab = _respelled(pipeline.vocab)
    if step.get("spaces_only") and not pipeline.pre_tokenizers:
        pipeline.pre_tokenizers.append(cutting(" "))
    else:
        pipeline.split_at_whitespace()
    pipeline.model = bpe_model(numbered(symbols_in(pairs)), pairs, end_of_word_suffix=WORD_END)
    pipeline.rest["decoder"] = {"type": "BPEDecoder", "suffix": WORD_END}


SUBWORD_NMT = StepKind(
    "subword-nmt",
    _codes_splitter,
    _export_codes,
    {"merges": str, "version": str},
    from_file=_read_codes,
    pieces=_codes_pieces,
    marking=lambda step: MARKINGS["@@"],
)


_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}


def gpt2_description(table: Mapping[str, int], pairs: Iterable[Iterable[str]]) -> JsonObject:
    """The `tokenizer.json` for GPT-2's two files."""
    return document(bpe_model(table, pairs), pre_tokenizer=_BYTES, decoder=_BYTES)


def _read_gpt2_merges(content: bytes) -> Step | None:
    found = read_merges(content)
    return None if found is None else {"kind": GPT2.name, "merges": found[1]}


def _gpt2_pieces(step: Step) -> list[str]:
    return [*BYTE_CHARACTERS, *symbols_in(pairs_in(step["merges"]))]


def _gpt2_json(step: Step) -> JsonObject:
    return gpt2_description(numbered(_gpt2_pieces(step)), pairs_in(step["merges"]))


def _gpt2_splitter(step: Step, *_: object) -> Split:
    return rejoined(splitting_by(_gpt2_json(step)))


def _export_gpt2(step: Step, pipeline: Pipeline) -> None:
    pipeline.adopt(_gpt2_json(step))


GPT2 = StepKind(
    "gpt2",
    _gpt2_splitter,
    _export_gpt2,
    {"merges": str},
    from_file=_read_gpt2_merges,
    pieces=_gpt2_pieces,
    marking=lambda step: MARKINGS["bytes"],
)
