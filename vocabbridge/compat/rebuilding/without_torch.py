"""torchtext's vocabularies and Fields where torch is missing. They look up ids and split text.

The full stand-ins cannot serve there, since they derive from torch's classes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NoReturn

from vocabbridge.compat.rebuilding.allow import Placeholder
from vocabbridge.core.errors import VocabError
from vocabbridge.core.wording import short_repr
from vocabbridge.tokenizing.words import basic_english as _basic_english_normalize

_split_tokenizer = str.split
_ADVICE = "pip install torch, and load the file again."


def _default_unk_index() -> int:
    return 0


class _Partial:
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"without torch, a {type(self).__name__} has no {name!r}.\nhint: {_ADVICE}"
        )

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise VocabError(f"saving a {type(self).__name__} needs torch.", _ADVICE)


class Vocab(_Partial):
    """Up to torchtext 0.9."""

    itos: list[Any]
    stoi: dict[Any, Any]
    unk_index: int | None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"unk_index": 0, **state})  # Before 0.4, unknown words were always 0.
        if getattr(self.stoi, "default_factory", _default_unk_index) is _default_unk_index:
            factory = None if self.unk_index is None else self._default_unk_index
            self.stoi = defaultdict(factory, self.stoi)

    def _default_unk_index(self) -> int | None:
        return self.unk_index

    def __len__(self) -> int:
        return len(self.itos)

    def __getitem__(self, token: Any) -> Any:
        return self.stoi.get(token, self.stoi.get("<unk>"))

    def lookup_indices(self, tokens: Iterable[Any]) -> list[Any]:
        return [self[token] for token in tokens]


class TokenTable(_Partial):
    def __setstate__(self, state: tuple[str, list[int], list[str], list[Any]]) -> None:
        version, default, self.tokens, _ = state
        if version != "0.0.2":
            raise ValueError(f"torchtext 0.10 to 0.18 do not load the layout {short_repr(version)}")
        self.default_index = default[0] if default else None
        self.ids = {token: index for index, token in enumerate(self.tokens)}


class ModernVocab(_Partial):
    """From torchtext 0.10."""

    vocab: TokenTable

    def __len__(self) -> int:
        return len(self.vocab.tokens)

    def __contains__(self, token: str) -> bool:
        return token in self.vocab.ids

    def __getitem__(self, token: str) -> int:
        index = self.vocab.ids.get(token, self.vocab.default_index)
        if index is None:
            raise RuntimeError(f"Token {token} not found and default index is not set")
        return index

    def lookup_indices(self, tokens: Iterable[str]) -> list[int]:
        return [self[token] for token in tokens]

    __call__ = forward = lookup_indices

    def lookup_token(self, index: int) -> str:
        if not 0 <= index < len(self):
            raise RuntimeError(f"Specified index {index} is out of bounds for {len(self)} tokens")
        return self.vocab.tokens[index]

    def lookup_tokens(self, indices: Iterable[int]) -> list[str]:
        return list(map(self.lookup_token, indices))

    def get_itos(self) -> list[str]:
        return list(self.vocab.tokens)

    def get_stoi(self) -> dict[str, int]:
        return dict(self.vocab.ids)

    def get_default_index(self) -> int | None:
        return self.vocab.default_index

    def set_default_index(self, index: int | None) -> None:
        self.vocab.default_index = index


class Field(_Partial):
    """It has its settings and its `vocab`. `process` gives a tensor, so it needs torch."""

    sequential: bool
    use_vocab: bool
    lower: bool
    stop_words: set[str] | None
    preprocessing: Any

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"stop_words": None, **state})
        self.tokenize = state["tokenize"] or Placeholder("spacy", _ADVICE)

    def preprocess(self, x: Any) -> Any:
        if self.sequential and isinstance(x, str):
            x = self.tokenize(x.rstrip("\n"))
        if self.lower:
            x = [token.lower() for token in x] if isinstance(x, list) else x.lower()
        if self.stop_words is not None and self.sequential and self.use_vocab:
            x = [token for token in x if token not in self.stop_words]
        return x if self.preprocessing is None else self.preprocessing(x)


class NestedField(Field):
    nesting_field: Field

    def preprocess(self, x: Any) -> Any:
        return list(map(self.nesting_field.preprocess, super().preprocess(x)))


# By the full stand-in's module and name.
SUBSTITUTES: dict[str, Any] = {
    "vocab.classic.Vocab": Vocab,
    "vocab.modern.Vocab": ModernVocab,
    "vocab.token_table.Vocab": TokenTable,
    "vocab._default_unk_index": _default_unk_index,
    "data.utils._split_tokenizer": _split_tokenizer,
    "data.utils._basic_english_normalize": _basic_english_normalize,
    "data.NestedField": NestedField,
    **{f"data.{kind}Field": Field for kind in ("", "Label", "Reversible")},
}
