"""Why a tensor's rows and a vocabulary's tokens differ in number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from vocabbridge.core.resizing import is_filler
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted, examples
from vocabbridge.vocabs.kit.special_tokens import is_bracketed, suggested_role

_PADDING_MULTIPLES = (8, 16, 32, 64, 128, 256)
_MOST_SPECIALS = 4
# So many words in a row are in alphabetical order by chance once in 720 times.
_TIED_RUN = 6
_ROUND_SIZE = 500
_NUMBER_WORDS = ("no", "one", "two", "three", "four")


def padded_size(tokens: int, multiple: int) -> int:
    return -(-tokens // multiple) * multiple


def padding_multiple(rows: int, tokens: int) -> int | None:
    """The least of the usual multiples that pads `tokens` to `rows`."""
    explaining = (m for m in _PADDING_MULTIPLES if tokens < rows == padded_size(tokens, m))
    # Nobody pads a table to more than twice its size.
    return next(explaining, None) if rows <= 2 * tokens else None


def is_near(rows: int, tokens: int) -> bool:
    """Whether the sizes are so close that they were probably meant to be equal."""
    gap = abs(rows - tokens)
    is_close = gap <= max(_MOST_SPECIALS, tokens // 20) and 3 * gap <= tokens
    return is_close or (padding_multiple(rows, tokens) is not None and 3 * gap <= tokens)


def likely_cause(rows: int, vocab: Vocab) -> str:
    """A clause that follows 'likely cause:'."""
    return evident_cause(rows, vocab) or "the vocabulary is not the one that it was trained on"


def evident_cause(rows: int, vocab: Vocab) -> str | None:
    """Why the sizes differ, if the vocabulary or the number of rows shows it."""
    gap = rows - len(vocab)
    causes = _causes_of_more_rows(gap, vocab) if gap > 0 else _causes_of_fewer_rows(rows, vocab)
    return "; or ".join(causes) or None


def _causes_of_more_rows(gap: int, vocab: Vocab) -> Iterator[str]:
    if gap == 1 and vocab.unk_id == len(vocab):
        yield "the last row is for unknown words, which have an id and no token"
        return
    ends = (*vocab.tokens[:_MOST_SPECIALS], *vocab.tokens[-_MOST_SPECIALS:])
    roles = {
        *vocab.specials,
        *(suggested_role(token) for token in ends if token and is_bracketed(token)),
    }
    lacking = [f"<{role}>" for role in ("unk", "pad") if role not in roles]
    if gap <= (_MOST_SPECIALS if len(lacking) == 2 else len(lacking)):
        missing = _count_specials_in_words(gap)
        yield f"{missing} missing from the vocabulary, which has no {' or '.join(lacking)}"
    if multiple := padding_multiple(len(vocab) + gap, len(vocab)):
        yield f"the rows were padded to a multiple of {multiple}, which moves no id"


def _causes_of_fewer_rows(rows: int, vocab: Vocab) -> Iterator[str]:
    kept, extra = vocab.tokens[:rows], vocab.tokens[rows:]
    words = [token for token in kept if not _is_special(token, vocab)]
    if all(token is None or is_filler(token) for token in extra):
        padding = counted(len(extra), "unused id")
        yield f"the vocabulary was padded with {padding}, and the model was not"
    elif all(_is_special(token, vocab) for token in extra):
        yield f"the special tokens at its end ({examples(extra)}) were added after training"
    elif least := _least_count_kept(words, extra, vocab):
        yield f"a higher minimum count: its first {rows:,} are those seen {least:,} times or more"
    elif _is_sorted_up_to_a_break(kept[-_TIED_RUN:], extra[:_TIED_RUN]):
        yield (
            f"a higher minimum count: the alphabetical order of its words starts again at id"
            f" {rows:,}, as it does where the count changes"
        )
    elif round_sizes := [size for size in (len(words), rows) if size and size % _ROUND_SIZE == 0]:
        yield f"a maximum size of {round_sizes[0]:,}"


def _is_special(token: Token | None, vocab: Vocab) -> bool:
    return token is None or token in vocab.specials.values() or is_bracketed(token)


def _least_count_kept(words: Sequence[Any], extra: Sequence[Any], vocab: Vocab) -> float | None:
    """The minimum count that keeps `words` and none of `extra`, if the counts show one."""
    counts = vocab.counts or {}
    least = min((counts.get(word, 0) for word in words), default=0)
    return least if least > max(counts.get(token, 0) for token in extra) else None


def _is_sorted_up_to_a_break(before: Sequence[Any], after: Sequence[Any]) -> bool:
    """torchtext and gluonnlp sort words of equal count alphabetically."""
    tokens = [*before, *after]
    if len(tokens) < 2 * _TIED_RUN or set(map(type, tokens)) != {str}:
        return False
    return list(before) == sorted(before) and list(after) == sorted(after) and before[-1] > after[0]


def _count_specials_in_words(number: int) -> str:
    noun = "special token" if number == 1 else "special tokens"
    return f"{_NUMBER_WORDS[number]} {noun}"
