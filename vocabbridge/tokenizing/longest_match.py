"""The subwords of tfds and tensor2tensor, which each take the longest piece that has an id.

Their model is the vocabulary itself, and neither runs without TensorFlow.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby
from typing import Any

from vocabbridge.core.subwords import Marking
from vocabbridge.core.vocab import Vocab, id_table
from vocabbridge.tokenizing.pipeline import Pipeline
from vocabbridge.tokenizing.steps import Split, Step, StepKind, split_each

# In both, `_` ends a word. This is how tfds spells one that is in the text.
_UNDERSCORE = "\\&undsc"
_RUNS = re.compile(r"\w+|\W+")
_ESCAPE = re.compile(r"\\u|\\\\|\\([0-9]{1,7});")


def _subwords(vocab: Vocab) -> set[str]:
    return {token for token in id_table(vocab) if isinstance(token, str) and token}


def _matcher(subwords: Collection[str]) -> Callable[[str], Iterator[str]]:
    """Splits a word. A character that starts no subword stands alone."""
    longest = max(map(len, subwords), default=1)

    def pieces(word: str) -> Iterator[str]:
        start = 0
        while start < len(word):
            end = min(len(word), start + longest)
            while end > start + 1 and word[start:end] not in subwords:
                end -= 1
            yield word[start:end]
            start = end

    return pieces


def kept_whole(tokens: Iterable[str]) -> str:
    """A pattern for the tokens that tfds finds in text first: those of letters and other marks."""
    mixed = {token for token in tokens if len(_RUNS.findall(token)) > 1}
    return "|".join(map(re.escape, sorted(mixed, key=lambda token: (-len(token), token))))


def _tfds_words(text: str, reserved: re.Pattern[str]) -> list[str]:
    parts: list[str] = []
    for place, part in enumerate(reserved.split(text)):
        parts += [part] if place % 2 else _RUNS.findall(part)
    words, has_its_space = [], False
    for part, following in zip(parts, [*parts[1:], ""]):
        if has_its_space:
            has_its_space = False
            continue
        end = "_" if following == " " else ""
        if part == _UNDERSCORE:  # Cut in two, so that it is not read as an underscore.
            words += [part[:2], part[2:] + end]
        else:
            words.append(part.replace("_", _UNDERSCORE) + end)
            has_its_space = bool(end)
    return words


def _tfds(step: Step, vocab: Vocab, *_: object) -> Split:
    subwords = _subwords(vocab)
    pieces = _matcher(subwords | {_UNDERSCORE})
    reserved = re.compile(f"({kept_whole([*subwords, _UNDERSCORE])})")

    def split(text: str) -> list[Any]:
        tokens: list[Any] = []
        for word in _tfds_words(text, reserved):
            for piece in pieces(word):
                if piece in subwords and piece != _UNDERSCORE:
                    tokens.append(piece)
                else:
                    spelled = {_UNDERSCORE: "_", "_": " "}.get(piece, piece)
                    tokens += [bytes([byte]) for byte in spelled.encode(errors="surrogatepass")]
        return tokens

    return split_each(split)


def _tensor2tensor(step: Step, vocab: Vocab, *_: object) -> Split:
    subwords = _subwords(vocab)
    pieces = _matcher(subwords)
    alphabet = set("\\_u;0123456789").union(*subwords) - {"\n"}

    def split(text: str) -> list[str]:
        runs = ["".join(run) for _, run in groupby(text, str.isalnum)]
        # One space between two words goes without saying.
        words = [run for place, run in enumerate(runs) if run != " " or place in (0, len(runs) - 1)]
        tokens: list[str] = []
        for word in words:
            escaped = word.replace("\\", "\\\\").replace("_", "\\u")
            tokens += pieces("".join(c if c in alphabet else f"\\{ord(c)};" for c in escaped) + "_")
        return tokens

    return split_each(split)


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return "_" if escape[0] == "\\u" else "\\"
    return chr(int(escape[1])) if int(escape[1]) < 0x110000 else "\N{GETA MARK}"


def _tensor2tensor_text(joined: str) -> str:
    text = ""
    for word in filter(None, joined.split("_")):
        word = _ESCAPE.sub(_unescaped, word)
        text += f" {word}" if text[-1:].isalnum() and word[0].isalnum() else word
    return text


def _add_to_json(step: Step, pipeline: Pipeline) -> None:
    pipeline.differs(
        f"tokenizer.json cannot split text into {step['kind']}'s subwords, so raw text gets other"
        " ids. Use encode_text, or look each subword up with token_to_id."
    )


TFDS = StepKind("tfds", _tfds, _add_to_json, marking=lambda step: Marking("tfds", "_"))
TENSOR2TENSOR = StepKind(
    "tensor2tensor",
    _tensor2tensor,
    _add_to_json,
    marking=lambda step: Marking("characters", ""),
    joiner=lambda step: _tensor2tensor_text,
)
