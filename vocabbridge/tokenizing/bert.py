"""BERT's tokenizer: words and punctuation marks, and then the vocabulary's own WordPiece pieces.

Google's version is run by tokenizers. gluonnlp's splits a special token in the text like any word,
and allows longer words. From 0.9 on it also drops accents and splits Hangul where it keeps case.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.notes import Note
from vocabbridge.core.subwords import MARKINGS
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.tokenizing import word_pieces
from vocabbridge.tokenizing.pipeline import (
    FINAL_SIGMA,
    LOWERCASE,
    JsonObject,
    Pipeline,
    added_token,
    document,
    replacing,
)
from vocabbridge.tokenizing.steps import (
    GLUONNLP,
    Split,
    Step,
    StepKind,
    is_uncased,
    split_each,
    stored_steps,
    stored_tokenizer,
    with_stored,
)
from vocabbridge.tokenizing.tokenizer_json import splitting_by

_LONGEST_WORD, _LONGEST_IN_GLUONNLP = 100, 200
_UNKNOWN = "[UNK]"
_SPECIALS = ("[PAD]", _UNKNOWN, "[CLS]", "[SEP]", "[MASK]")
_RELEASES = {
    "gluonnlp-0.8": {"version": GLUONNLP, "keeps_accents": True},
    "gluonnlp-0.9": {"version": GLUONNLP, "keeps_accents": False},
}
_PRE_TOKENIZER = {"type": "BertPreTokenizer"}
_PUNCTUATION = r"[\p{P}$+<=>^`|~]"
DECODER = {"type": "WordPiece", "prefix": word_pieces.CONTINUATION, "cleanup": True}
# BertNormalizer's own cleaning would drop the private-use characters too.
_EARLY_CONTROLS = replacing(r"(?![\t\n\r])[\p{C}\x{fffd}]", "")
_CONTROLS = replacing(r"(?![\t\n\r])[\p{Cc}\p{Cf}\x{fffd}]", "")


def _normalizer(lower: bool, strip_accents: bool | None, *, clean: bool = True) -> JsonObject:
    return {
        "type": "BertNormalizer",
        "clean_text": clean,
        "handle_chinese_chars": True,
        "strip_accents": strip_accents,
        "lowercase": lower,
    }


def word_piece_model(unknown: str = _UNKNOWN, longest_word: int = _LONGEST_WORD) -> JsonObject:
    return {
        "type": "WordPiece",
        "unk_token": unknown,
        "continuing_subword_prefix": word_pieces.CONTINUATION,
        "max_input_chars_per_word": longest_word,
    }


def bert_description(
    table: Mapping[str, int],
    *,
    lower: bool,
    strip_accents: bool | None = None,
    kept: Iterable[str] = (),
    unknown: str = _UNKNOWN,
    longest_word: int = _LONGEST_WORD,
) -> JsonObject:
    """The `tokenizer.json` of Google's version. The `kept` tokens are never split."""
    return document(
        {**word_piece_model(unknown, longest_word), "vocab": dict(table)},
        added_tokens=[added_token(token, table[token]) for token in kept if token in table],
        normalizer=_normalizer(lower, strip_accents),
        pre_tokenizer=_PRE_TOKENIZER,
    )


def with_accents(vocab: Vocab, *, keeps: bool) -> Vocab:
    """A copy whose gluonnlp tokenizer is that of 0.8 or before (`keeps`), or of a later release."""
    stored = stored_tokenizer(vocab)
    steps = [
        {**step, "keeps_accents": keeps} if step.get("kind") == KIND.name else step
        for step in stored_steps(vocab)
    ]
    return with_stored(vocab, {**stored, "steps": steps}) if steps else vocab


def _from_spec(argument: str) -> Step:
    if argument and argument not in _RELEASES:
        raise ArgumentError(f"the tokenizer bert is written as {KIND.spec}.")
    return {"kind": KIND.name, **_RELEASES.get(argument, {})}


def _keeps_accents(step: Step) -> bool:
    return step.get("keeps_accents") is True


def _lowers(step: Step, vocab: Vocab) -> bool:
    return bool(step["lower"]) if "lower" in step else is_uncased(vocab)


def _splitter(step: Step, vocab: Vocab, notes: list[Note]) -> Split:
    lower, ids = _lowers(step, vocab), id_table(vocab)
    unknown = str(vocab.specials.get("unk", _UNKNOWN))
    split_words = partial(word_pieces.split_words, lower=lower, keeps_accents=_keeps_accents(step))
    if step.get("words_only"):
        return split_each(split_words)
    if step.get("version") != GLUONNLP:
        table = {unknown: len(vocab), **{t: i for t, i in ids.items() if isinstance(t, str)}}
        description = bert_description(table, lower=lower, kept=_SPECIALS, unknown=unknown)
        return split_each(splitting_by(description))

    def split(text: str) -> list[str]:
        return [
            piece
            for word in split_words(text)
            for piece in word_pieces.pieces_of(word, vocab, _LONGEST_IN_GLUONNLP) or [unknown]
        ]

    return split_each(split)


def _add_to_json(step: Step, pipeline: Pipeline) -> None:
    vocab = pipeline.vocab
    lower = _lowers(step, vocab)
    if step.get("words_only") or step.get("version") == GLUONNLP:
        lowering = [FINAL_SIGMA, LOWERCASE] if lower else []
        strips = lower or not _keeps_accents(step)
        controls = _EARLY_CONTROLS if _keeps_accents(step) else _CONTROLS
        pipeline.normalize(controls, *lowering, _normalizer(False, strips, clean=False))
        longest = _LONGEST_IN_GLUONNLP
    else:
        pipeline.normalize(_normalizer(lower, None))
        pipeline.rest["added_tokens"] = [added_token(t, vocab[t]) for t in _SPECIALS if t in vocab]
        longest = _LONGEST_WORD
    if step.get("words_only"):
        # By a normalizer, since the next step's own may turn one mark into several.
        pipeline.normalize(replacing(f"(?<=.)(?={_PUNCTUATION})|(?<={_PUNCTUATION})(?=.)", " "))
        pipeline.split_at_whitespace()
    else:
        pipeline.pre_tokenizers.append(_PRE_TOKENIZER)
        pipeline.model, pipeline.rest["decoder"] = word_piece_model(_UNKNOWN, longest), DECODER


KIND = StepKind(
    "bert",
    _splitter,
    _add_to_json,
    spec=f"bert[:{'|'.join(_RELEASES)}]",
    from_spec=_from_spec,
    marking=lambda step: MARKINGS["##"],
    is_by_word=True,
)
