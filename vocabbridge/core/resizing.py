"""Grow or shrink a vocabulary so that no id moves. Each function gives the parts that change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from itertools import count, islice
from typing import TYPE_CHECKING, Any

from vocabbridge.core import limits
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.attaching import VectorSource, rows_for
from vocabbridge.core.errors import ArgumentError
from vocabbridge.core.lazy_patterns import lazy_pattern
from vocabbridge.core.settings import FREQUENT_SIZE
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.wording import examples

if TYPE_CHECKING:
    from vocabbridge.core.vocab import Vocab

# The made-up tokens with which frameworks round a vocabulary's size up.
FAIRSEQ_FILLER = "madeupword{:04d}"
OPENNMT_FILLER = "averyunlikelytoken{}"
_FILLER = lazy_pattern(
    "|".join(re.sub("{.*}", "[0-9]+", filler) for filler in (FAIRSEQ_FILLER, OPENNMT_FILLER))
)


def is_filler(token: Token) -> bool:
    return isinstance(token, str) and _FILLER.fullmatch(token) is not None


def extension(
    vocab: Vocab,
    tokens: Iterable[Token],
    specials: Mapping[str, Token],
    vectors: VectorSource | None,
) -> dict[str, Any]:
    if isinstance(tokens, (str, bytes, set, frozenset)):
        raise ArgumentError(
            f"the new tokens must come in order, not as a {type(tokens).__name__}.",
            "pass a list.",
        )
    wanted = dict.fromkeys(checked_tokens([*specials.values(), *tokens]))
    added: list[Token] = [token for token in wanted if token is not None and token not in vocab]
    # An unknown id past the end, as OpenNMT-py has without <unk>, must not become a word's.
    if vocab.unk_id is not None and 0 <= vocab.unk_id - len(vocab) < len(added):
        added.insert(vocab.unk_id - len(vocab), None)
    return {**_appended(vocab, added, vectors), "specials": {**vocab.specials, **specials}}


def padding(vocab: Vocab, multiple: int, filler: str) -> dict[str, Any]:
    multiple = checked_integer(multiple, "the multiple")
    if multiple < 1:
        raise ArgumentError(f"the multiple must be at least 1, not {multiple}.")
    limits.TOKENS.check(multiple, f"the padding is to a multiple of {multiple:,}")
    if filler.format(0) == filler.format(1):
        raise ArgumentError("the filler needs a place for its number, as in 'madeupword{:04d}'.")
    unused = (name for name in map(filler.format, count()) if name not in vocab)
    return _appended(vocab, list(islice(unused, -len(vocab) % multiple)), None)


def _appended(vocab: Vocab, added: list[Token], source: VectorSource | None) -> dict[str, Any]:
    changes: dict[str, Any] = {"tokens": [*vocab.tokens, *added]}
    if vocab.vectors is None:
        if source is not None:
            raise ArgumentError(
                "the vocabulary has no vectors to add rows to.", "use with_vectors(...) afterwards."
            )
        return changes
    import numpy

    width = vocab.vectors.shape[1]
    rows = numpy.zeros((len(added), width)) if source is None else rows_for(added, source)
    if rows.shape[1] != width:
        raise ArgumentError(
            f"the new vectors have {rows.shape[1]:,} numbers, and the vocabulary's have {width:,}."
        )
    changes["vectors"] = numpy.concatenate([vocab.vectors, rows.astype(vocab.vectors.dtype)])
    return changes


def truncation(vocab: Vocab, size: int | None) -> dict[str, Any]:
    if size is None and FREQUENT_SIZE.of(vocab) is None:
        raise ArgumentError("only a cotk vocabulary has a size of its own to be cut to; give one.")
    size = checked_integer(FREQUENT_SIZE.of(vocab) if size is None else size, "the size")
    if size < 0:
        raise ArgumentError(f"the size must be at least 0, not {size}.")
    lost = [token for token in vocab.specials.values() if vocab[token] >= size]
    if vocab.unk_id is not None and size <= vocab.unk_id < len(vocab):
        lost.append(vocab.tokens[vocab.unk_id])
    if lost:
        raise ArgumentError(
            f"cutting it to {size:,} would lose special tokens ({examples(dict.fromkeys(lost))}), "
            "and keeping them would change their ids.",
            "keep more, or build a smaller vocabulary and remap the model to it.",
        )
    settings = dict(vocab.settings)
    if isinstance(frequent := FREQUENT_SIZE.of(vocab), int):
        settings[FREQUENT_SIZE.key] = min(frequent, size)
    # A repeated token whose live id is cut must become unknown, not fall back to its dead id.
    gone = {token for token, index in vocab.aliases.items() if index >= size}
    return {
        "tokens": [None if token in gone else token for token in vocab.tokens[:size]],
        "aliases": {token: index for token, index in vocab.aliases.items() if token not in gone},
        "vectors": None if vocab.vectors is None else vocab.vectors[:size],
        "settings": settings,
    }
