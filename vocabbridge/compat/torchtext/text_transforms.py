"""The torch modules that split text. Attribute names are torchtext's, since pickles hold them.

`torch.jit.script` takes them by calling back into Python, so the result runs but cannot be saved.
"""

# TorchScript cannot return a comprehension as `Any` unless it has a name first.
# ruff: noqa: RET504

# mypy: allow-subclassing-any, allow-untyped-decorators

import copy
import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Optional, Union

import torch

from vocabbridge.compat.torchtext import encoders
from vocabbridge.compat.torchtext.files import get_asset_local_path

_SEPARATOR = "\x01"
_ROLES = {f"{role}_token" for role in ("bos", "cls", "eos", "mask", "pad", "sep", "unk")}
_OTHER_SPECIALS = "additional_special_tokens"
# TorchScript holds no Python object, so a scripted tokenizer finds its original here.
_SCRIPTED: dict[int, Any] = {}


@torch.jit.ignore
def _split_in_python(key: int, text: str) -> list[str]:
    return list(_SCRIPTED[key]._split(text))


class _Tokenizer(torch.nn.Module):
    # A pickle from 0.12 has no such attribute.
    _return_tokens = False
    __jit_unused_properties__ = ["is_jitable"]  # noqa: RUF012

    def forward(self, input: Any) -> Any:
        if torch.jit.isinstance(input, list[str]):
            rows = [self._tokens(text) for text in input]
            return rows
        if isinstance(input, str):
            return self._tokens(input)
        raise TypeError("expected a text, or a list of texts.")

    def _tokens(self, text: str) -> list[str]:
        if torch.jit.is_scripting():
            tokens: list[str] = _split_in_python(self._key, text)
        else:
            tokens = self._split(text)
        return tokens

    @property
    def is_jitable(self) -> bool:
        return "_key" in vars(self)

    def __prepare_scriptable__(self) -> Any:
        scriptable = copy.copy(self)
        scriptable._key = id(self)
        _SCRIPTED[id(self)] = self
        return scriptable


class SentencePieceTokenizer(_Tokenizer):
    """Text to the pieces of the model at `sp_model_path`."""

    def __init__(self, sp_model_path: str) -> None:
        super().__init__()
        self.sp_model = encoders.SentencePiece(_asset(sp_model_path).read_bytes())

    def _split(self, text: str) -> list[str]:
        return list(self.sp_model.EncodeAsPieces(text))


class BERTTokenizer(_Tokenizer):
    """Text to WordPiece ids, as numerals, or to the pieces themselves with `return_tokens`."""

    def __init__(
        self,
        vocab_path: str,
        do_lower_case: bool = True,
        strip_accents: Optional[bool] = None,
        return_tokens: bool = False,
        never_split: Optional[list[str]] = None,
    ) -> None:
        super().__init__()
        self._vocab_path, self._return_tokens = vocab_path, return_tokens
        self._do_lower_case, self._strip_accents = do_lower_case, strip_accents
        self._never_split = list(never_split or ())
        lines = _asset(vocab_path).read_text("utf-8-sig").removesuffix("\n").split("\n")
        # As in torchtext, an empty line is the line break's token, and a repeat takes no id.
        tokens = list(dict.fromkeys(line or "\n" for line in lines))
        self.bert_model = encoders.BERTEncoder(
            do_lower_case, strip_accents, self._never_split, tokens
        )

    def _split(self, text: str) -> list[str]:
        return _tokens_or_numerals(self.bert_model, text.strip(), self._return_tokens)


class GPT2BPETokenizer(_Tokenizer):
    """Text to GPT-2's ids, as numerals, or to the tokens themselves with `return_tokens`."""

    def __init__(
        self, encoder_json_path: str, vocab_bpe_path: str, return_tokens: bool = False
    ) -> None:
        super().__init__()
        self._seperator, self._return_tokens = _SEPARATOR, return_tokens
        ids = json.loads(_asset(encoder_json_path).read_bytes())
        # torchtext takes the first line for a header and the last for empty, whatever they hold.
        merges = _asset(vocab_bpe_path).read_text("utf-8").split("\n")[1:-1]
        ranks = {_SEPARATOR.join(line.split()): rank for rank, line in enumerate(merges)}
        self.bpe = encoders.GPT2BPEEncoder(ids, ranks, _SEPARATOR)

    def _split(self, text: str) -> list[str]:
        return _tokens_or_numerals(self.bpe, text, self._return_tokens)

    def add_special_tokens(self, special_tokens_dict: Mapping[str, Any]) -> int:
        """Keep these tokens whole, and return how many of them needed a new id."""
        if unknown := special_tokens_dict.keys() - {*_ROLES, _OTHER_SPECIALS}:
            raise AssertionError(f"{sorted(unknown)} are not among {sorted(_ROLES)}.")
        named = [token for role, token in special_tokens_dict.items() if role in _ROLES]
        return self.bpe.add_special_tokens([*named, *special_tokens_dict.get(_OTHER_SPECIALS, ())])

    def decode(self, tokens: list[str]) -> str:
        """The text for ids that are given as numerals."""
        return self.bpe.decode(list(map(int, tokens)))


class CLIPTokenizer(_Tokenizer):
    """Text to CLIP's ids, as numerals, or to the tokens themselves with `return_tokens`."""

    def __init__(
        self,
        merges_path: str,
        encoder_json_path: Optional[str] = None,
        num_merges: Optional[int] = None,
        return_tokens: bool = False,
    ) -> None:
        super().__init__()
        self._seperator, self._return_tokens = _SEPARATOR, return_tokens
        merges = [line.split() for line in _asset(merges_path).read_text("utf-8").split("\n")[1:]]
        if encoder_json_path:
            ids = json.loads(_asset(encoder_json_path).read_bytes())
            merges = merges[: len(ids) - len(encoders.make_clip_table([]))]
        else:
            merges = merges[: num_merges or None]
            ids = encoders.make_clip_table(merges)
        ranks = {_SEPARATOR.join(merge): rank for rank, merge in enumerate(merges)}
        self.bpe = encoders.CLIPEncoder(ids, ranks, _SEPARATOR)

    def _split(self, text: str) -> list[str]:
        return _tokens_or_numerals(self.bpe, text.lower().strip(), self._return_tokens)


class CharBPETokenizer(torch.nn.Module):
    """Text to the ids of a BPE over letters, or to its tokens. `suffix` marks a word's end."""

    def __init__(
        self,
        bpe_encoder_path: str,
        bpe_merges_path: str,
        return_tokens: bool = False,
        unk_token: Optional[str] = None,
        suffix: Optional[str] = None,
        special_tokens: Optional[list[str]] = None,
    ) -> None:
        super().__init__()
        self._encoder: dict[Any, int] = dict(json.loads(_asset(bpe_encoder_path).read_bytes()))
        self._decoder = {index: token for token, index in self._encoder.items()}
        lines = _asset(bpe_merges_path).read_text("utf-8").split("\n")[1:-1]
        self._bpe_ranks = {tuple(line.split()): rank for rank, line in enumerate(lines)}
        self._return_tokens, self._unk_token, self._suffix = return_tokens, unk_token, suffix
        # A word keeps the line break that follows it.
        self._pat = r"\S+\n?"
        # Each word's pieces, joined by spaces. A special token is its own one piece.
        self._cache = {token: token for token in special_tokens or ()}
        for token in filter(None, [unk_token, *self._cache]):
            if token not in self._encoder:
                raise RuntimeError(f"the special token {token!r} is not in {bpe_encoder_path}.")

    @property
    def vocab_size(self) -> int:
        return len(self._encoder)

    def forward(self, input: Union[str, list[str]]) -> list[Any]:
        split = self._tokenize if self._return_tokens else self.encode
        if isinstance(input, list):
            return [split(text) for text in input]
        if isinstance(input, str):
            return split(input)
        raise TypeError("expected a text, or a list of texts.")

    def encode(self, text: str) -> list[int]:
        ids, unknown = self._encoder, self._unk_token
        return [ids[t if t in ids or not unknown else unknown] for t in self._tokenize(text)]

    def decode(self, tokens: list[int]) -> str:
        known, unknown = self._decoder, self._unk_token
        pieces = [known.get(index, unknown) if unknown else known[index] for index in tokens]
        return "".join(pieces).replace(self._suffix, " ") if self._suffix else " ".join(pieces)

    def _tokenize(self, text: str) -> list[str]:
        words = re.findall(self._pat, text)
        for word in set(words).difference(self._cache):
            self._cache[word] = " ".join(self._split_word(word))
        return [piece for word in words for piece in self._cache[word].split(" ")]

    def _split_word(self, word: str) -> list[str]:
        suffix = self._suffix or ""
        pieces, rest = [], word + suffix
        for piece in self._merge(word):
            if piece == " ":  # A letter that is in no merge.
                piece = rest if len(rest) == 1 + len(suffix) else rest[0]
            pieces.append(piece)
            rest = rest[len(piece) :]
        return pieces

    @cached_property
    def _merge(self) -> Callable[[str], list[str]]:
        merges = sorted(self._bpe_ranks, key=self._bpe_ranks.__getitem__)
        return encoders.make_bpe_splitter(merges, "", self._suffix or "")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_merge"}


class RegexTokenizer(_Tokenizer):
    """Applies each (pattern, replacement) in turn, and splits the line at spaces."""

    def __init__(self, patterns_list: Iterable[tuple[str, str]]) -> None:
        super().__init__()
        pairs = list(patterns_list)
        patterns, replacements = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        self.regex_tokenizer = encoders.RegexTokenizer(patterns, replacements, False)

    def forward(self, line: str) -> list[str]:
        if not isinstance(line, str):
            raise TypeError("expected one text.")
        return self._tokens(line)

    def _split(self, text: str) -> list[str]:
        return self.regex_tokenizer.forward(text)


def _tokens_or_numerals(encoder: Any, text: str, wants_tokens: bool) -> list[str]:
    return list(encoder.tokenize(text) if wants_tokens else map(str, encoder.encode(text)))


def _asset(path_or_url: str) -> Path:
    return Path(get_asset_local_path(path_or_url))
