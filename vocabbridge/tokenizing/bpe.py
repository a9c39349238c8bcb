"""Byte-pair encoding (BPE) from a file of merges, which has a line for each pair that is joined.

subword-nmt's codes, which fastBPE and OpenNMT-py write too, end an unfinished word with `@@`.
GPT-2's merges work on a text's UTF-8 bytes, each spelled as a printable character.
"""

from __future__ import annotations

import importlib.util
import io
import re
from collections.abc import Iterable, Mapping
from typing import NoReturn

from vocabbridge.containers.opening import open_span
from vocabbridge.containers.text import lines_text
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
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
    replacing,
)
from vocabbridge.tokenizing.steps import Split, Step, StepKind, rejoined
from vocabbridge.tokenizing.subword_steps import (
    SplitText,
    as_transform,
    keep_end_token_whole,
    with_word_cache,
)
from vocabbridge.tokenizing.tokenizer_json import splitting_by_word

WORD_END = "</w>"
_MARK = MARKINGS["@@"].mark
_COUNT = re.compile(r"([^ \t]+|\t)[ \t]+([0-9]{1,18})")
_WITHOUT_LINE_ENDS = replacing(r"\A[\r\n ]+|[\r\n ]+\z", "")
_OTHER_WHITESPACE_AS_TAB = replacing(r"(?! )[\s\x{1c}-\x{1f}]", "\t")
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


def frequent_pieces(step: Step) -> list[str]:
    """With a vocabulary threshold, any other piece is split further. Empty without one."""
    frequent = step.get("frequent")
    return list(map(str, frequent)) if isinstance(frequent, list) else []


def threshold_step(argument: str) -> Step:
    """From `N:FILE`, where the file has a piece and its count on each line."""
    least, _, path = argument.partition(":")
    if not re.fullmatch("[0-9]{1,18}", least) or not path:
        raise ArgumentError(f"a vocabulary threshold is written as {THRESHOLD.spec}.")
    frequent = []
    with prefix_errors(path):
        for number, line in enumerate(lines_text(open_span(path), "utf-8").split("\n"), 1):
            row = _COUNT.fullmatch(line.strip("\r\t "))
            if row is None and line.strip():
                raise VocabError(f"line {number} is not a piece and its count.")
            if row and int(row[2]) >= int(least):
                frequent.append(row[1])
        if not frequent:
            raise VocabError(f"no piece has a count of {least} or more.")
    return {"kind": THRESHOLD.name, "frequent": frequent}


def _refuse_lone_threshold(*_: object) -> NoReturn:
    raise VocabError("its tokenizer is damaged: a vocabulary threshold follows no subword model.")


def _codes_splitter(step: Step, *_: object) -> Split:
    codes = import_extra("subword_nmt.apply_bpe").BPE(
        io.StringIO(codes_text(step)), vocab=set(frequent_pieces(step))
    )

    def split_word(word: str) -> list[str]:
        codes.cache.clear()  # Its own has no limit.
        pieces: list[str] = codes.segment_tokens([word])
        # Outside OpenNMT-py it wrote text, which the model's own program split at whitespace.
        return pieces if step.get("spaces_only") else " ".join(pieces).split()

    edges = "" if step.get("spaces_only") else "\r\n "
    split = with_word_cache(lambda text: text.strip(edges).split(" "), _faster(step, split_word))
    return as_transform(step, split)


def _faster(step: Step, split_word: SplitText) -> SplitText:
    """subword-nmt is pure Python. Where tokenizers must give the same pieces, it does the work."""
    has_tokenizers = importlib.util.find_spec("tokenizers") is not None
    if step["version"] == "0.1" or frequent_pieces(step) or not has_tokenizers:
        return split_word
    pairs = pairs_in(step["merges"])
    table = numbered(symbols_in(pairs))
    model = import_extra("tokenizers").models.BPE(table, pairs, end_of_word_suffix=WORD_END)
    if not hasattr(model, "tokenize"):  # From tokenizers 1.0 on.
        return split_word
    # subword-nmt merges every place of a pair before it looks for the next pair, and tokenizers
    # looks after each place. That matters only for a symbol that is used before it is made.
    made_at = {left + right: rank for rank, (left, right) in enumerate(pairs)}
    early = {s for rank, pair in enumerate(pairs) for s in pair if made_at.get(s, -1) > rank}
    is_unsure = re.compile("|".join([r"\s", WORD_END, *map(re.escape, early)])).search

    def split(word: str) -> list[str]:
        # tokenizers drops a character that is in no merge, which the length shows.
        text = f"{_MARK} ".join([token.value for token in model.tokenize(word)])
        pieces = text.removesuffix(WORD_END).split(" ")
        is_whole = len(text) == len(word) + len(WORD_END) + (len(_MARK) + 1) * (len(pieces) - 1)
        is_sure = is_whole and text.endswith(WORD_END) and not is_unsure(word)
        return pieces if is_sure else split_word(word)

    return split


def _respelled(vocab: Vocab, kept: Iterable[str], lone_mark: str) -> Vocab:
    same = {*vocab.specials.values(), *kept, None}
    if vocab.unk_id is not None:
        same.update(vocab.tokens[vocab.unk_id : vocab.unk_id + 1])

    def spelling(token: str) -> str:
        if token == _MARK:
            return lone_mark
        return token.removesuffix(_MARK) if token.endswith(_MARK) else token + WORD_END

    tokens = [t if t in same or not isinstance(t, str) else spelling(t) for t in vocab.tokens]
    return replace(vocab, tokens=tokens)


def _add_codes(step: Step, pipeline: Pipeline) -> None:
    pairs = pairs_in(step["merges"])
    if step["version"] == "0.1":
        pipeline.differs(
            "in these version 0.1 codes a word's end is a symbol by itself, which tokenizer.json"
            " cannot express, so the last pieces of many words differ. Use encode_text instead."
        )
        pairs = [pair for pair in pairs if pair[1] != WORD_END]
    if frequent_pieces(step):
        pipeline.differs(
            "tokenizer.json cannot split rare pieces further, as the vocabulary threshold does."
            " Use encode_text instead."
        )
    symbols, lone_mark = symbols_in(pairs), _MARK + WORD_END
    if pipeline.pre_tokenizers:
        pipeline.split_at_whitespace()
    else:
        pipeline.pre_tokenizers.append(cutting(" "))
        if not step.get("spaces_only"):
            pipeline.normalizers += [_WITHOUT_LINE_ENDS, _OTHER_WHITESPACE_AS_TAB]
            # Other whitespace in a word became a piece, of which only the mark was left.
            if lone_mark not in symbols:
                lone_mark = "\t"
            elif _MARK in pipeline.vocab:
                pipeline.differs(
                    f"{_MARK} is both a word and what is left of a tab or a no-break space, so in"
                    " tokenizer.json those are unknown. If the text was split at whitespace first,"
                    " give --tokenizer whitespace before the codes."
                )
    message = f"tokenizers marks the last piece of a word: 'a{_MARK}' is written as 'a', and 'a' as"
    pipeline.notes.append(Note("respelled", f"{message} 'a{WORD_END}'. No id moves.", "info"))
    tags = " ".join(map(str, step.get("tags") or ())).split()
    pipeline.vocab = _respelled(pipeline.vocab, tags, lone_mark)
    keep_end_token_whole(step, pipeline)
    pipeline.model = bpe_model(numbered(symbols), pairs, end_of_word_suffix=WORD_END)
    pipeline.rest["decoder"] = {"type": "BPEDecoder", "suffix": WORD_END}


SUBWORD_NMT = StepKind(
    "subword-nmt",
    _codes_splitter,
    _add_codes,
    {"merges": str, "version": str},
    from_file=_read_codes,
    pieces=_codes_pieces,
    marking=lambda step: MARKINGS["@@"],
)

THRESHOLD = StepKind(
    "threshold",
    _refuse_lone_threshold,
    _refuse_lone_threshold,
    spec="threshold:N:COUNTS_FILE",
    from_spec=threshold_step,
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
    return rejoined(splitting_by_word(_gpt2_json(step)))


def _add_gpt2(step: Step, pipeline: Pipeline) -> None:
    pipeline.adopt(_gpt2_json(step))


GPT2 = StepKind(
    "gpt2",
    _gpt2_splitter,
    _add_gpt2,
    {"merges": str},
    from_file=_read_gpt2_merges,
    pieces=_gpt2_pieces,
    marking=lambda step: MARKINGS["bytes"],
)
