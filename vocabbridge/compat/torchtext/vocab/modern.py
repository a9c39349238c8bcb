"""The Vocab of torchtext 0.10 to 0.18: a torch module that passes each call to its table.

TorchScript compiles these methods, so their annotations are ones that it can read.
"""

# mypy: allow-subclassing-any, no-warn-return-any

from typing import TYPE_CHECKING, Any, Optional

import torch

from vocabbridge.compat.torchtext import releases
from vocabbridge.compat.torchtext.vocab import token_table
from vocabbridge.compat.torchtext.vocab.token_table import export_to_script

__all__ = ["Vocab"]

# What a pickle with a classic state becomes. `classic.py`, which builds on this module, sets it.
classic_class: Any = None


class Vocab(torch.nn.Module):
    """Made by `vocab` or `build_vocab_from_iterator`, or from another one's `.vocab`."""

    __jit_unused_properties__ = ["is_jitable"]  # noqa: RUF012

    def __init__(self, vocab: Any) -> None:
        super().__init__()
        self.vocab = vocab
        releases.notice(releases.Era.MODERN)

    @export_to_script
    def __len__(self) -> int:
        return self.vocab.__len__()

    @export_to_script
    def __contains__(self, token: str) -> bool:
        return self.vocab.__contains__(token)

    @export_to_script
    def __getitem__(self, token: str) -> int:
        return self.vocab.__getitem__(token)

    def forward(self, tokens: list[str]) -> list[int]:
        return self.vocab.lookup_indices(tokens)

    if TYPE_CHECKING:
        __call__ = forward

    @export_to_script
    def lookup_indices(self, tokens: list[str]) -> list[int]:
        return self.vocab.lookup_indices(tokens)

    @export_to_script
    def lookup_token(self, index: int) -> str:
        return self.vocab.lookup_token(index)

    @export_to_script
    def lookup_tokens(self, indices: list[int]) -> list[str]:
        return self.vocab.lookup_tokens(indices)

    @export_to_script
    def get_itos(self) -> list[str]:
        return self.vocab.get_itos()

    @export_to_script
    def get_stoi(self) -> dict[str, int]:
        return self.vocab.get_stoi()

    @export_to_script
    def get_default_index(self) -> Optional[int]:
        return self.vocab.get_default_index()

    @export_to_script
    def set_default_index(self, index: Optional[int]) -> None:
        self.vocab.set_default_index(index)

    @export_to_script
    def append_token(self, token: str) -> None:
        self.vocab.append_token(token)

    @export_to_script
    def insert_token(self, token: str, index: int) -> None:
        self.vocab.insert_token(token, index)

    @property
    def is_jitable(self) -> bool:
        return isinstance(self.vocab, token_table.ScriptableTable)

    def __prepare_scriptable__(self) -> "Vocab":
        return self if self.is_jitable else Vocab(token_table.ScriptableTable(self.vocab))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        # Scripting a model leaves the scriptable table in it, and torchtext has no such class.
        if self.is_jitable:
            state["_modules"] = {key: m for key, m in self._modules.items() if key != "vocab"}
            state["vocab"] = token_table.Vocab(self.get_itos(), self.get_default_index())
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if is_modern_state(state):
            super().__setstate__(state)
            releases.notice(releases.Era.MODERN)
        else:
            move_to_era(self, Vocab, classic_class)
            self.__setstate__(state)


def is_modern_state(state: dict[str, Any]) -> bool:
    return "_modules" in state and ("vocab" in state or "itos" not in state)


def move_to_era(instance: Any, old: type, new: type) -> None:
    """Make an empty `old` a `new`. A subclass gets the new base, since it is for one era."""
    if type(instance) is old:
        object.__setattr__(instance, "__class__", new)
    for heir in type(instance).__mro__:
        if old in heir.__bases__:
            heir.__bases__ = tuple(new if base is old else base for base in heir.__bases__)
