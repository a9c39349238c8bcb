"""A SentencePiece model, stored whole in Base64."""

from __future__ import annotations

import base64
import functools
import unicodedata
from collections.abc import Mapping
from typing import Any

from vocabbridge.containers import sentencepiece_file
from vocabbridge.containers.sentencepiece_file import Model, PieceType
from vocabbridge.core.errors import VocabError
from vocabbridge.core.extras import import_extra
from vocabbridge.core.subwords import MARKINGS
from vocabbridge.core.tokens import Token
from vocabbridge.core.wording import printable
from vocabbridge.tokenizing import oniguruma
from vocabbridge.tokenizing.bpe import frequent_pieces
from vocabbridge.tokenizing.pipeline import (
    WHITESPACE_SPLIT,
    JsonObject,
    Pipeline,
    bpe_model,
    cutting,
    numbered,
    replacing,
)
from vocabbridge.tokenizing.steps import EncodeBatch, Split, Step, StepKind
from vocabbridge.tokenizing.subword_steps import NEWLINE, as_transform, keep_end_token_whole

_SPACE = MARKINGS["sentencepiece"].mark
_GIVEN_TO_TEXT = (PieceType.NORMAL, PieceType.USER_DEFINED)
# Unicode keeps these two out of any text.
_FENCE, _INNER_FENCE = "\ufdd0", "\ufdd1"
_BEFORE_A_MARK = r"(?<=[\s\S])(?=[\p{M}\x{200c}\x{200d}\x{ff9e}\x{ff9f}])"


def step_for(content: bytes) -> Step:
    return {"kind": KIND.name, "model": base64.b64encode(content).decode()}


def _from_file(content: bytes) -> Step | None:
    return step_for(content) if sentencepiece_file.recognise(content[:1024]) else None


def content_of(step: Step) -> bytes:
    try:
        return base64.b64decode(step["model"])
    except ValueError:
        raise VocabError("its SentencePiece model is damaged.") from None


def _texts(model: Model, *types: PieceType) -> list[str]:
    return [piece.text for piece in model.pieces if piece.type in types]


def _pieces(step: Step) -> list[str]:
    return _texts(sentencepiece_file.parse(content_of(step)), *_GIVEN_TO_TEXT, PieceType.BYTE)


def _content_in_use(step: Step) -> bytes:
    """The model, with the pieces below a vocabulary threshold marked as unused."""
    content, frequent = content_of(step), frequent_pieces(step)
    return sentencepiece_file.with_only_pieces(content, set(frequent)) if frequent else content


def _processor(step: Step) -> tuple[Any, list[str]]:
    """sentencepiece's object, and its pieces in the order of its own ids."""
    make = import_extra("sentencepiece").SentencePieceProcessor
    try:
        processor = make(model_proto=_content_in_use(step))
    except (RuntimeError, OSError, ValueError) as error:
        raise VocabError(f"sentencepiece refuses the model: {printable(str(error))}") from None
    return processor, processor.id_to_piece(list(range(len(processor))))


def _batch_encoder(step: Step, table: Mapping[Token, int]) -> EncodeBatch | None:
    """No cache of words, since rounding in a unigram model depends on the words before."""
    if "spaces_only" in step:
        return None
    processor, pieces = _processor(step)
    ids, unk_id = [table.get(piece) for piece in pieces], processor.unk_id()
    is_renumbered = ids != list(range(len(ids)))

    def encode(texts: list[str]) -> list[list[int] | None]:
        try:
            rows: list[Any] = processor.encode(texts, num_threads=1)
        except (TypeError, RuntimeError, UnicodeError):
            return [None] * len(texts)
        if not is_renumbered:
            return [None if unk_id in row else row for row in rows]
        rows = [[None] if unk_id in row else [*map(ids.__getitem__, row)] for row in rows]
        return [None if None in row else row for row in rows]

    return encode


def _splitter(step: Step, *_: object) -> Split:
    processor, pieces = _processor(step)
    encode, unk_id = processor.encode, processor.unk_id()
    is_control = functools.lru_cache(2**16)(lambda p: processor.is_control(processor[p]))
    has_newlines = bool(step.get("spaces_only"))

    def split(text: str) -> list[str]:
        try:
            if has_newlines:
                text = text.replace(NEWLINE, "\n")
            ids = encode(text)  # Far quicker than a new string for each piece.
        except (TypeError, RuntimeError, UnicodeError):
            raise VocabError("the text holds a lone surrogate, which is no character.") from None
        if unk_id not in ids:
            return [*map(pieces.__getitem__, ids)]
        # A run of unknown characters keeps its spelling, unless that is a control piece's.
        return [pieces[unk_id] if is_control(p) else p for p in encode(text, out_type=str)]

    return as_transform(step, split)


def _merges(model: Model) -> list[tuple[str, str]]:
    """SentencePiece joins whichever two neighbours make the piece of the highest score."""
    scores = {piece.text: piece.score for piece in model.pieces if piece.type == PieceType.NORMAL}
    return [
        (text[:cut], text[cut:])
        for text in sorted(scores, key=scores.__getitem__, reverse=True)
        for cut in range(1, len(text))
        if text[:cut] in scores and text[cut:] in scores
    ]


def _hugging_face_model(model: Model) -> JsonObject:
    options = {"byte_fallback": model.has_byte_fallback}
    table = numbered(_texts(model, *_GIVEN_TO_TEXT, PieceType.BYTE))
    if model.algorithm == "word":
        return {"type": "WordLevel"}
    if model.algorithm == "unigram":
        # A byte piece has the best score of all, and would be matched where the text spells it.
        scored = [[p.text, p.score] for p in model.pieces if p.type in _GIVEN_TO_TEXT]
        return {"type": "Unigram", **options, "vocab": scored}
    if _texts(model, PieceType.USER_DEFINED):
        options["ignore_merges"] = True  # No merge leads to such a piece.
    return bpe_model(table, _merges(model), fuse_unk=True, **options)


def _add_space_marks(model: Model, pipeline: Pipeline) -> None:
    if pipeline.pre_tokenizers:  # The words are apart already.
        marking = {"type": "Metaspace", "replacement": _SPACE, "prepend_scheme": "always"}
        pipeline.pre_tokenizers.append({**marking, "split": True})
        if model.marks_word_ends or not model.adds_first_space:
            pipeline.differs(
                "after another tokenizer, tokenizer.json marks the start of every word, and this"
                " SentencePiece model does not. Give it text that the first has split already."
            )
        return
    if model.squeezes_spaces:
        pipeline.normalizers += [replacing(rf"\A +|[ {_SPACE}]+\z", ""), replacing(" {2,}", " ")]
    if model.adds_first_space and model.marks_word_ends:
        # Before tokenizers 0.21, a look-behind at the end of the text finds nothing.
        pipeline.normalizers.append(replacing(r"(?!\A)\z", _SPACE))
    elif model.adds_first_space:
        pipeline.normalizers.append({"type": "Prepend", "prepend": _SPACE})
    pipeline.normalizers.append(replacing(" ", _SPACE))
    if model.algorithm == "word":
        pipeline.pre_tokenizers.append(cutting(f"{_SPACE}[^{_SPACE}]*", "Isolated"))


@functools.cache
def _where_marks_stay_apart() -> str:
    """A pattern for the places where NFC may sort or join marks, and SentencePiece does not.

    SentencePiece composes only the exact, full decomposition of a character.
    """
    parts = {c: unicodedata.normalize("NFD", c) for c in map(chr, range(0x80, 0x20000))}
    parts = {c: text for c, text in parts.items() if unicodedata.category(text[-1])[0] == "M"}
    composed = oniguruma.literal("".join(c for c, text in parts.items() if c != text))
    stacks = {t for t in parts.values() if len(t) > 1 and unicodedata.category(t[-2])[0] == "M"}
    return rf"(?=\p{{M}})(?<=[\p{{M}}{composed}])(?!\p{{M}}(?<={oniguruma.any_of(sorted(stacks))}))"


def _character_mapping(model: Model) -> list[JsonObject]:
    table = base64.b64encode(model.character_map).decode()
    mapping = {"type": "Precompiled", "precompiled_charsmap": table}
    if "nfkc" not in model.normalization:
        return [mapping]
    # Precompiled looks at too few bytes to compose a Hangul syllable or half-width kana, so NFC
    # does that. And it drops the marks on a character that it replaces, unless they are parted.
    compose = {"type": "NFC"}
    return [
        replacing(_where_marks_stay_apart(), _FENCE),
        compose,
        replacing(_BEFORE_A_MARK, _INNER_FENCE),
        mapping,
        replacing(_INNER_FENCE, ""),
        compose,
        replacing(_FENCE, ""),
    ]


def _add_to_json(step: Step, pipeline: Pipeline) -> None:
    model = sentencepiece_file.parse(_content_in_use(step))
    if model.algorithm == "bpe" and _texts(model, PieceType.UNUSED):
        pipeline.differs(
            "this SentencePiece model merges through pieces that it then splits again, as for a"
            " vocabulary threshold, and tokenizer.json cannot. Use encode_text instead."
        )
    keep_end_token_whole(step, pipeline)
    if step.get("spaces_only"):
        pipeline.normalize(replacing(NEWLINE, "\n"))
    if pipeline.pre_tokenizers == [WHITESPACE_SPLIT]:  # The model gets words with spaces between.
        pipeline.pre_tokenizers.clear()
        pipeline.normalize(replacing(r"\s+", " "), replacing(r"\A | \z", ""))
    if model.character_map:
        pipeline.normalize(*_character_mapping(model))
    _add_space_marks(model, pipeline)
    if model.algorithm == "word":
        pipeline.differs(
            "this SentencePiece model gives one unknown id to a run of unknown words, and"
            " tokenizer.json gives one to each. Other ids are the same."
        )
    if symbols := _texts(model, PieceType.USER_DEFINED):
        pipeline.pre_tokenizers.append(cutting(oniguruma.any_of(symbols), "Isolated"))
    pipeline.model = _hugging_face_model(model)
    pipeline.rest["decoder"] = {
        "type": "Sequence",
        "decoders": [
            {"type": "Replace", "pattern": {"String": _SPACE}, "content": " "},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Strip", "content": " ", "start": int(model.adds_first_space), "stop": 0},
        ],
    }


KIND = StepKind(
    "sentencepiece",
    _splitter,
    _add_to_json,
    {"model": str},
    from_file=_from_file,
    pieces=_pieces,
    batch_encoder=_batch_encoder,
    marking=lambda step: MARKINGS["sentencepiece"],
)
