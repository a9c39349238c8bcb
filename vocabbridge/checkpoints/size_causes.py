"""The likely reason why a tensor's rows and a vocabulary's tokens differ in number."""

from __future__ import annotations

from vocabbridge.core.resizing import is_filler
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import counted

_PADDING_MULTIPLES = (8, 16, 32, 64, 128, 256)
_MOST_SPECIALS = 4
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
    gap = rows - len(vocab)
    causes = _causes_of_more_rows(gap, vocab) if gap > 0 else _causes_of_fewer_rows(-gap, vocab)
    other = "the vocabulary is from another run, or was built with another size or frequency limit"
    return "; or ".join(causes) or other


def _causes_of_more_rows(gap: int, vocab: Vocab) -> list[str]:
    causes = []
    if gap == 1 and vocab.unk_id == len(vocab):
        return ["the last row is for unknown words, which have an id and no token"]
    if gap <= _MOST_SPECIALS:
        causes.append(f"{_specials(gap)} (such as <unk> or <pad>) missing from the vocabulary")
    if multiple := padding_multiple(len(vocab) + gap, len(vocab)):
        causes.append(f"the rows were padded to a multiple of {multiple}, which moves no id")
    return causes


def _causes_of_fewer_rows(gap: int, vocab: Vocab) -> list[str]:
    if all(token is None or is_filler(token) for token in vocab.tokens[-gap:]):
        return [
            f"the vocabulary was padded with {counted(gap, 'unused id')}, and the model was not"
        ]
    causes = []
    if gap <= _MOST_SPECIALS:
        causes.append(f"{_specials(gap)}, or as many words, added to the vocabulary after training")
    if multiple := padding_multiple(len(vocab), len(vocab) - gap):
        causes.append(f"the vocabulary was padded to a multiple of {multiple} after training")
    return causes


def _specials(number: int) -> str:
    noun = "special token" if number == 1 else "special tokens"
    return f"{_NUMBER_WORDS[number]} {noun}"
