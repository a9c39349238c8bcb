"""The table inside a modern Vocab, which torchtext wrote in C++.

TorchScript compiles the lookups, so their annotations are ones that it can read.
"""

# mypy: allow-subclassing-any

import operator
from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import count, repeat
from typing import Any, Optional, TypeVar

import torch

from vocabbridge.core.wording import short_repr

_STATE_VERSION = "0.0.2"
_Method = TypeVar("_Method")


def export_to_script(method: _Method) -> _Method:
    """`torch.jit.export`, which in many releases of torch hides a method's type."""
    torch.jit.export(method)
    return method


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

    @export_to_script
    def __len__(self) -> int:
        return len(self.itos_)

    @export_to_script
    def __contains__(self, token: str) -> bool:
        return token in self.ids

    @export_to_script
    def __getitem__(self, token: str) -> int:
        index = self.ids.get(token)
        if index is None:
            index = self.default_index_
        if index is None:
            return _fail(f"Token {token} not found and default index is not set")
        return index

    @export_to_script
    def lookup_indices(self, tokens: list[str]) -> list[int]:
        return [self.__getitem__(token) for token in tokens]

    @export_to_script
    def lookup_token(self, index: int) -> str:
        self._check_range(index, len(self.itos_))
        return self.itos_[index]

    @export_to_script
    def lookup_tokens(self, indices: list[int]) -> list[str]:
        return [self.lookup_token(index) for index in indices]

    @export_to_script
    def insert_token(self, token: str, index: int) -> None:
        self._check_range(index, len(self.itos_) + 1)
        if token in self.ids:
            _fail(f"Token {token} already exists in the Vocab with index: {self.ids[token]}")
        self.itos_.insert(index, token)
        self._renumber_from(index)

    @export_to_script
    def append_token(self, token: str) -> None:
        self.insert_token(token, len(self.itos_))

    @export_to_script
    def set_default_index(self, index: Optional[int]) -> None:
        self.default_index_ = index

    @export_to_script
    def get_default_index(self) -> Optional[int]:
        return self.default_index_

    @export_to_script
    def get_itos(self) -> list[str]:
        return self.itos_.copy()

    @export_to_script
    def get_stoi(self) -> dict[str, int]:
        return self.ids.copy()

    def _renumber_from(self, start: int) -> None:
        for moved in range(start, len(self.itos_)):
            self.ids[self.itos_[moved]] = moved

    def _check_range(self, index: int, end: int) -> None:
        if index < 0 or index >= end:
            _fail(f"Specified index {index} is out of bounds for vocab of size {len(self.itos_)}")


class Vocab(_Lookups):
    """The table as Python runs it, with the type checks that its C++ binding made."""

    def __init__(self, tokens: Iterable[str], default_index: Optional[int]) -> None:
        self.itos_ = list(tokens)
        if set(map(type, self.itos_)) != {str}:
            self.itos_ = [str(_text(token)) for token in self.itos_]
        self.ids = dict(zip(self.itos_, count()))
        if len(self.ids) < len(self.itos_):
            repeated = Counter(self.itos_).most_common(1)[0][0]
            raise RuntimeError(f"Duplicate token found in tokens list: {repeated}")
        self.set_default_index(default_index)

    # Each method answers the usual call itself, since a further call would double its time.

    def __contains__(self, token: str) -> bool:
        return (token if type(token) is str else _text(token)) in self.ids

    def __getitem__(self, token: str) -> int:
        index = self.ids.get(token if type(token) is str else _text(token), self.default_index_)
        return super().__getitem__(token) if index is None else index

    def lookup_indices(self, tokens: list[str]) -> list[int]:
        if not isinstance(tokens, list):
            raise TypeError(f"expected a list of tokens, not a {type(tokens).__name__}.")
        "".join(tokens)  # The quickest way to raise a TypeError for what is no str.
        if self.default_index_ is not None:
            return list(map(self.ids.get, tokens, repeat(self.default_index_)))
        try:
            return list(map(self.ids.__getitem__, tokens))
        except KeyError:
            pass
        return [self[token] for token in tokens]  # This raises torchtext's error.

    def lookup_token(self, index: int) -> str:
        if type(index) is int and 0 <= index < len(self.itos_):
            return self.itos_[index]
        # A tensor or a numpy number is an index too, even one of floats.
        whole = int(index) if isinstance(index, torch.Tensor) else operator.index(index)
        self._check_range(whole, len(self.itos_))
        return self.itos_[whole]

    def lookup_tokens(self, indices: list[int]) -> list[str]:
        tokens = self.itos_
        listed = indices.tolist() if hasattr(indices, "tolist") else indices
        try:
            # An array of unsigned numbers refuses a negative id, which a list would accept.
            return [tokens[index] for index in array("L", list(listed))]
        except (IndexError, OverflowError, TypeError):
            return [self.lookup_token(index) for index in indices]

    def append_token(self, token: str) -> None:
        if type(token) is not str or token in self.ids:
            self.insert_token(token, len(self.itos_))
        else:
            self.ids[token] = len(self.itos_)
            self.itos_.append(token)

    def insert_token(self, token: str, index: int) -> None:
        super().insert_token(str(_text(token)), operator.index(index))

    def _renumber_from(self, start: int) -> None:
        self.ids.update(zip(self.itos_[start:], count(start)))

    def set_default_index(self, index: Optional[int]) -> None:
        self.default_index_ = None if index is None else operator.index(index)

    def __getstate__(self) -> tuple[str, list[int], list[str], list[Any]]:
        default = [] if self.default_index_ is None else [self.default_index_]
        return _STATE_VERSION, default, self.itos_, []

    def __setstate__(self, state: tuple[str, list[int], list[str], list[Any]]) -> None:
        version, default, tokens, _ = state
        if version != _STATE_VERSION:
            raise RuntimeError(
                f"this Vocab was saved in layout {short_repr(version)}, which torchtext 0.10 to "
                "0.18 do not load.\n"
                "hint: rewrite it with `vocabbridge convert IN OUT --to torchtext`."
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
