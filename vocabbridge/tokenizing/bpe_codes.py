"""subword-nmt's codes, which fastBPE and OpenNMT-py write too. `@@` ends an unfinished word."""

from __future__ import annotations

import io

from vocabbridge.core.extras import import_extra
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import MARKINGS
from vocabbridge.core.vocab import Vocab, replace
from vocabbridge.tokenizing.merge_files import WORD_END, pairs_in, read_merges, symbols_in
from vocabbridge.tokenizing.pipeline import Pipeline, bpe_model, cutting, numbered
from vocabbridge.tokenizing.steps import Split, Step, StepKind, rejoined

_MARK = MARKINGS["@@"].mark


def _from_file(content: bytes) -> Step | None:
    found = read_merges(content)
    if found is None or (WORD_END not in found[1] and "Ġ" in found[1]):
        return None
    # In version 0.1 a word's end is a symbol by itself, and in 0.2 it is part of the last letter.
    stated, merges = found
    is_first = f" {WORD_END}\n" in f"{merges}\n" if stated is None else stated == "0.1"
    return {"kind": KIND.name, "merges": merges, "version": "0.1" if is_first else "0.2"}


def _pieces(step: Step) -> list[str]:
    symbols = symbols_in(pairs_in(step["merges"]))
    return [s.removesuffix(WORD_END) if s.endswith(WORD_END) else s + _MARK for s in symbols]


def codes_text(step: Step) -> str:
    version = "0.1" if step.get("version") == "0.1" else "0.2"
    return "\n".join([f"#version: {version}", *map(" ".join, pairs_in(step["merges"]))]) + "\n"


def _splitter(step: Step, *_: object) -> Split:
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


def _describe(step: Step, pipeline: Pipeline) -> None:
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


KIND = StepKind(
    "subword-nmt",
    _splitter,
    _describe,
    {"merges": str, "version": str},
    from_file=_from_file,
    pieces=_pieces,
    marking=lambda step: MARKINGS["@@"],
)
