"""The table inside a modern Vocab, which torchtext wrote in C++.

TorchScript compiles the lookups, so their annotations are ones that it can read.
"""

# mypy: allow-subclassing-any, allow-untyped-decorators

import operator
from collections import Counter
from collections.abc import Iterable
from typing import Any, Optional

import torch

from vocabbridge.core.wording import short_repr

_STATE_VERSION = "0.0.2"


def _fail(message: str) -> int:
    """Raise a RuntimeError. In TorchScript `raise` gives another type, and a failed lookup this."""
    if torch.jit.is_scripting():
        nothing: dict[str, str] = {}
        message = nothing[message]
    raise RuntimeError(message)


class _Lookups:
    """What the table does, whether Python runs it or TorchScript."""

    itos_: list[str]
    ids: dict[str, int]
    default_index_: Optional[int]

    @torch.jit.export
    def __len__(self) -> int:
        return len(self.itos_)

    @torch.jit.export
    def __contains__(self, token: str) -> bool:
        return token in self.ids

    @torch.jit.export
    def __getitem__(self, token: str) -> int:
        index = self.ids.get(token)
        if index is None:
            index = self.default_index_
        if index is None:
            return _fail(f"Token {token} not found and default index is not set")
        return index

    @torch.jit.export
    def lookup_indices(self, tokens: list[str]) -> list[int]:
        return [self.__getitem__(token) for token in tokens]

    @torch.jit.export
    def lookup_token(self, index: int) -> str:
        self._check_range(index, len(self.itos_))
        return self.itos_[index]

    @torch.jit.export
    def lookup_tokens(self, indices: list[int]) -> list[str]:
        return [self.lookup_token(index) for index in indices]

    @torch.jit.export
    def insert_token(self, token: str, index: int) -> None:
        self._check_range(index, len(self.itos_) + 1)
        if token in self.ids:
            _fail(f"Token {token} already exists in the Vocab with index: {self.ids[token]}")
        self.itos_.insert(index, token)
        for moved in range(index, len(self.itos_)):
            self.ids[self.itos_[moved]] = moved

    @torch.jit.export
    def append_token(self, token: str) -> None:
        self.insert_token(token, len(self.itos_))

    @torch.jit.export
    def set_default_index(self, index: Optional[int]) -> None:
        self.default_index_ = index

    @torch.jit.export
    def get_default_index(self) -> Optional[int]:
        return self.default_index_

    @torch.jit.export
    def get_itos(self) -> list[str]:
        return self.itos_.copy()

    @torch.jit.export
    def get_stoi(self) -> dict[str, int]:
        return self.ids.copy()

    def _check_range(self, index: int, end: int) -> None:
        if index < 0 or index >= end:
            _fail(f"Specified index {index} is out of bounds for vocab of size {len(self.itos_)}")


class Vocab(_Lookups):
    """The table as Python runs it, with the type checks that its C++ binding made."""

    def __init__(self, tokens: Iterable[str], default_index: Optional[int]) -> None:
        self.itos_ = [str(_text(token)) for token in tokens]
        self.ids = {token: index for index, token in enumerate(self.itos_)}
        if len(self.ids) < len(self.itos_):
            repeated = Counter(self.itos_).most_common(1)[0][0]
            raise RuntimeError(f"Duplicate token found in tokens list: {repeated}")
        self.set_default_index(default_index)

    def __contains__(self, token: str) -> bool:
        return _text(token) in self.ids

    def __getitem__(self, token: str) -> int:
        index = self.ids.get(token)
        return super().__getitem__(_text(token)) if index is None else index

    def lookup_indices(self, tokens: list[str]) -> list[int]:
        if not isinstance(tokens, list):
            raise TypeError(f"expected a list of tokens, not a {type(tokens).__name__}.")
        ids = self.ids
        return [ids[token] if token in ids else self[token] for token in tokens]

    def lookup_token(self, index: int) -> str:
        # A tensor or a numpy number is an index too, even one of floats.
        whole = int(index) if isinstance(index, torch.Tensor) else operator.index(index)
        token: str = super().lookup_token(whole)
        return token

    def insert_token(self, token: str, index: int) -> None:
        super().insert_token(str(_text(token)), operator.index(index))

    def set_default_index(self, index: Optional[int]) -> None:
        self.default_index_ = None if index is None else operator.index(index)

    def __getstate__(self) -> tuple[str, list[int], list[str], list[Any]]:
        default = [] if self.default_index_ is None else [self.default_index_]
        return _STATE_VERSION, default, self.itos_, []

    def __setstate__(self, state: tuple[str, list[int], list[str], list[Any]]) -> None:
        version, default, tokens, _ = state
        if version != _STATE_VERSION:
            raise RuntimeError(
                f"this Vocab was saved in layout {short_repr(version)}, which torchtext 0.10"
                " to 0.18 "
                "do not load.\nhint: rewrite it with `vocabbridge convert IN OUT --to torchtext`."
            )
        Vocab.__init__(self, tokens, default[0] if default else None)


class ScriptableTable(_Lookups, torch.nn.Module):
    """A copy of a table that `torch.jit.script` can compile."""

    # Repeated, since TorchScript reads only a class's own annotations.
    itos_: list[str]
    ids: dict[str, int]
    default_index_: Optional[int]

    def __init__(self, table: _Lookups) -> None:
        super().__init__()
        self.itos_ = table.get_itos()
        self.ids = table.get_stoi()
        self.default_index_ = table.get_default_index()


def _text(token: object) -> str:
    if not isinstance(token, str):
        raise TypeError(f"a token is a str, not a {type(token).__name__}.")
    return token
