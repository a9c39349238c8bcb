"""The tokenizers that torchtext wrote in C++, on our engines, and pickled as it pickled them.

Their oddities are kept, since a trained model's ids depend on them.
"""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from vocabbridge.compat.errors import import_optional
from vocabbridge.compat.torchtext import re2_syntax
from vocabbridge.compat.torchtext.vocab.token_table import Vocab
from vocabbridge.core.subwords import BYTE_CHARACTERS
from vocabbridge.tokenizing import word_pieces

# This module is also `torchtext._torchtext`, where pickles look for these.
__all__ = [
    "BERTEncoder",
    "CLIPEncoder",
    "GPT2BPEEncoder",
    "RegexTokenizer",
    "SentencePiece",
    "Vocab",
]

_LONGEST_WORD_IN_BYTES = 100
_SPACE = r"\t\n\v\f\r "
# GPT-2's pattern, but white space is ASCII's alone, and after two spaces `'s` stays whole.
_GPT2_WORDS = (
    rf"(?:(?<=[{_SPACE}]) )?'(?:s|t|re|ve|m|ll|d)| ?\p{{L}}+| ?\p{{N}}+"
    rf"| ?[^{_SPACE}\p{{L}}\p{{N}}]+|[{_SPACE}]+(?![^{_SPACE}])|[{_SPACE}]+"
)
_CLIP_SPECIALS = ["<|startoftext|>", "<|endoftext|>"]
_CLIP_WORDS = (
    rf"(?i){'|'.join(map(re.escape, _CLIP_SPECIALS))}|'(?:s|t|re|ve|m|ll|d)"
    r"|\p{L}+|\p{N}|[^\t\n\f\r \p{L}\p{N}]+"
)
WORD_END = "</w>"


class _PickledAsArguments:
    """Pickled as the arguments that made it."""

    _state: Any

    def __getstate__(self) -> Any:
        return self._state

    def __setstate__(self, state: Any) -> None:
        type(self).__init__(self, *state)


class SentencePiece:
    def __init__(self, content: bytes) -> None:
        processor = import_optional("sentencepiece").SentencePieceProcessor
        self._processor = processor(model_proto=content)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._processor, name)

    def __getstate__(self) -> Any:
        return self._processor.serialized_model_proto()

    def __setstate__(self, content: bytes) -> None:
        SentencePiece.__init__(self, content)


class RegexTokenizer(_PickledAsArguments):
    def __init__(self, patterns: list[str], replacements: list[str], to_lower: bool) -> None:
        self._state = (patterns, replacements, to_lower)
        self.patterns_, self.replacements_, self.to_lower_ = self._state
        self._steps = list(map(re2_syntax.make_replacer, patterns, replacements))

    def forward(self, line: str) -> list[str]:
        text = line.encode().lower().decode() if self.to_lower_ else line
        for step in self._steps:
            text = step(text)
        return [token for token in text.split(" ") if token]


class BERTEncoder(_PickledAsArguments):
    def __init__(
        self, lower: bool, strip_accents: bool | None, never_split: list[str], tokens: list[str]
    ) -> None:
        self._state = (lower, strip_accents, never_split, tokens)
        self._lower, self._never_split = lower, set(never_split)
        # torchtext only asks whether `strip_accents` was given, so False strips them too.
        self._strips = lower or strip_accents is not None
        self._vocab = Vocab(tokens, None)

    def __setstate__(self, state: Any) -> None:
        # 0.13 had no `never_split`.
        super().__setstate__(state if len(state) == 4 else (*state[:2], [], state[2]))

    def tokenize(self, text: str) -> list[str]:
        return [piece for word in self._words(text) for piece in self._pieces(word)]

    def encode(self, text: str) -> list[int]:
        return self._vocab.lookup_indices(self.tokenize(text))

    def _words(self, text: str) -> Iterator[str]:
        for run in text.split(" "):
            is_kept = run in self._never_split
            characters = unicodedata.normalize("NFD", run) if self._strips else run
            spelled = (
                _normalize_character(each, self._lower, self._strips, is_kept)
                for each in characters
            )
            yield from filter(None, "".join(spelled).split(" "))

    def _pieces(self, word: str) -> list[str]:
        if len(word.encode()) > _LONGEST_WORD_IN_BYTES:
            return ["[UNK]"]
        return word_pieces.pieces_of(word, self._vocab.ids, len(word)) or ["[UNK]"]


@functools.cache
def _normalize_character(character: str, lower: bool, strips: bool, is_kept: bool) -> str:
    """What stands for a character in the text that is then split at spaces."""
    category = unicodedata.category(character)
    if word_pieces.is_whitespace(character):
        return " "
    if category.startswith("C") or character == "\N{REPLACEMENT CHARACTER}":
        return ""
    if any(first <= ord(character) <= last for first, last in word_pieces.IDEOGRAPHS):
        return f" {character} "
    if is_kept:
        return character
    if word_pieces.is_punctuation(character):
        return f" {character} "
    if strips and category == "Mn":
        return ""
    return character.lower() if lower else character


class GPT2BPEEncoder(_PickledAsArguments):
    def __init__(self, ids: dict[str, int], ranks: dict[str, int], separator: str, *_: Any) -> None:
        self._state = (ids, ranks, separator, dict(enumerate(BYTE_CHARACTERS)), True)
        self.bpe_encoder_, self.bpe_merge_ranks_, self.seperator_ = dict(ids), ranks, separator
        self._specials: list[str] = []

    def add_special_tokens(self, tokens: Iterable[str]) -> int:
        """The number of them that were new to the table, and so got an id."""
        size = len(self.bpe_encoder_)
        for token in tokens:
            self._specials.append(token)
            self.bpe_encoder_.setdefault(token, len(self.bpe_encoder_))
        return len(self.bpe_encoder_) - size

    def tokenize(self, text: str) -> list[str]:
        if not self._specials:
            return self._split(text)
        # A special token takes one character of white space from each side.
        specials = "|".join(map(re.escape, self._specials))
        parts = re.split(f"[{_SPACE}]?({specials})[{_SPACE}]?", text)
        runs = ([part] if place % 2 else self._split(part) for place, part in enumerate(parts))
        return [token for run in runs for token in run]

    def encode(self, text: str) -> list[int]:
        return [self.bpe_encoder_[token] for token in self.tokenize(text)]

    def decode(self, ids: list[int]) -> str:
        token_of = {index: token for token, index in self.bpe_encoder_.items()}
        parts: list[str] = []
        for is_special, run in groupby(map(token_of.__getitem__, ids), self._specials.__contains__):
            if is_special:
                parts += run
            else:
                parts.append(bytes(map(BYTE_CHARACTERS.index, "".join(run))).decode())
        return " ".join(parts)

    @functools.cached_property
    def _split(self) -> Callable[[str], list[str]]:
        words = {"pattern": {"Regex": _GPT2_WORDS}, "behavior": "Isolated", "invert": False}
        return self._make_splitter(words, "")

    def _make_splitter(self, words: dict[str, Any], suffix: str) -> Callable[[str], list[str]]:
        merges = sorted(self.bpe_merge_ranks_, key=self.bpe_merge_ranks_.__getitem__)
        pairs = [tuple(merge.split(self.seperator_)) for merge in merges]
        as_bytes = {"add_prefix_space": False, "trim_offsets": True, "use_regex": False}
        steps = [{"type": "Split", **words}, {"type": "ByteLevel", **as_bytes}]
        before = {"type": "Sequence", "pretokenizers": steps}
        return make_bpe_splitter(pairs, BYTE_CHARACTERS, suffix, before)


class CLIPEncoder(GPT2BPEEncoder):
    """As GPT-2's, but the spaces are dropped, and a word's last piece is marked."""

    def tokenize(self, text: str) -> list[str]:
        pieces = self._split(text)
        if "<|" not in text:
            return pieces
        tokens: list[str] = []
        word: list[str] = []
        for piece in pieces:
            word.append(piece)
            if piece.endswith(WORD_END):
                whole = "".join(word).removesuffix(WORD_END)
                tokens += [whole] if whole in _CLIP_SPECIALS else word
                word = []
        return tokens

    @functools.cached_property
    def _split(self) -> Callable[[str], list[str]]:
        words = {"pattern": {"Regex": _CLIP_WORDS}, "behavior": "Removed", "invert": True}
        return self._make_splitter(words, WORD_END)


def make_clip_table(merges: Iterable[Iterable[str]]) -> dict[str, int]:
    """CLIP's ids, which follow from its merges: bytes, last bytes, merged pieces and specials."""
    letters = sorted(BYTE_CHARACTERS)
    last_letters = [letter + WORD_END for letter in letters]
    tokens = [*letters, *last_letters, *map("".join, merges), *_CLIP_SPECIALS]
    return {token: index for index, token in enumerate(tokens)}


def make_bpe_splitter(
    merges: Iterable[tuple[str, ...]],
    letters: Iterable[str],
    suffix: str,
    pre_tokenizer: Any = None,
) -> Callable[[str], list[str]]:
    """BPE by the tokenizers package. It gives a space for a letter that it does not know."""
    from vocabbridge.tokenizing import bpe, pipeline, tokenizer_json

    pairs = [(merge[0], merge[1]) for merge in merges if len(merge) == 2]
    alone = [letter + end for letter in letters for end in ("", suffix)]
    table = pipeline.numbered([*alone, *bpe.symbols_in(pairs), " "])
    model = pipeline.bpe_model(table, pairs, end_of_word_suffix=suffix or None, unk_token=" ")
    return tokenizer_json.splitting_by(pipeline.document(model, pre_tokenizer=pre_tokenizer))
