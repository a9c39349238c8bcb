"""The torch modules that turn text into a tensor. `torch.jit.script` accepts each of them."""

# TorchScript cannot return a comprehension as `Any` unless it has a name first.
# ruff: noqa: RET504

# mypy: allow-subclassing-any
# Attribute names are torchtext's, since pickles hold them.

from typing import Any, Optional, Union

import torch

from vocabbridge.compat.missing_names import refusing_classes
from vocabbridge.compat.torchtext import functional
from vocabbridge.compat.torchtext.text_transforms import (
    BERTTokenizer,
    GPT2BPETokenizer,
    RegexTokenizer,
    SentencePieceTokenizer,
)
from vocabbridge.compat.torchtext.vocab import modern, token_table

__all__ = [
    "AddToken",
    "BERTTokenizer",
    "GPT2BPETokenizer",
    "LabelToIndex",
    "PadTransform",
    "RegexTokenizer",
    "SentencePieceTokenizer",
    "Sequential",
    "StrToIntTransform",
    "ToTensor",
    "Truncate",
    "VocabTransform",
]

_NOT_INCLUDED = "CharBPETokenizer CLIPTokenizer MaskTransform"
globals().update(refusing_classes("torchtext.transforms", _NOT_INCLUDED))


class VocabTransform(torch.nn.Module):
    def __init__(self, vocab: modern.Vocab) -> None:
        super().__init__()
        if not isinstance(vocab, modern.Vocab):
            raise AssertionError("VocabTransform takes a Vocab of torchtext 0.10 or later.")
        self.vocab = vocab

    def forward(self, input: Any) -> Any:
        if torch.jit.isinstance(input, list[str]):
            return self.vocab.lookup_indices(input)
        if torch.jit.isinstance(input, list[list[str]]):
            rows = [self.vocab.lookup_indices(row) for row in input]
            return rows
        raise TypeError("expected a list of tokens, or a list of such lists.")


class LabelToIndex(torch.nn.Module):
    """Numbers the labels in a list, or in a file that has one on each line."""

    def __init__(
        self,
        label_names: Optional[list[str]] = None,
        label_path: Optional[str] = None,
        sort_names: bool = False,
    ) -> None:
        super().__init__()
        if bool(label_names) == bool(label_path):
            raise AssertionError("give either label_names or label_path.")
        labels = list(label_names or ())
        if label_path:
            with open(label_path, encoding="utf-8-sig") as lines:
                labels = list(filter(None, map(str.strip, lines)))
        self._label_names = sorted(labels) if sort_names else labels
        self._label_vocab = modern.Vocab(token_table.Vocab(self._label_names, None))

    def forward(self, input: Any) -> Any:
        if isinstance(input, str):
            return self._label_vocab.lookup_indices([input])[0]
        if torch.jit.isinstance(input, list[str]):
            return self._label_vocab.lookup_indices(input)
        raise TypeError("expected a label, or a list of labels.")

    @property
    def label_names(self) -> list[str]:
        return self._label_names


class Truncate(torch.nn.Module):
    def __init__(self, max_seq_len: int) -> None:
        super().__init__()
        self.max_seq_len = max_seq_len

    def forward(self, input: Any) -> Any:
        return functional.truncate(input, self.max_seq_len)


class AddToken(torch.nn.Module):
    def __init__(self, token: Union[int, str], begin: bool = True) -> None:
        super().__init__()
        self.token, self.begin = token, begin

    def forward(self, input: Any) -> Any:
        return functional.add_token(input, self.token, self.begin)


class StrToIntTransform(torch.nn.Module):
    def forward(self, input: Any) -> Any:
        return functional.str_to_int(input)


class ToTensor(torch.nn.Module):
    def __init__(
        self, padding_value: Optional[int] = None, dtype: torch.dtype = torch.long
    ) -> None:
        super().__init__()
        self.padding_value, self.dtype = padding_value, dtype

    def forward(self, input: Any) -> torch.Tensor:
        return functional.to_tensor(input, self.padding_value, self.dtype)


class PadTransform(torch.nn.Module):
    """Lengthens a tensor's last dimension to `max_length`, and never shortens it."""

    def __init__(self, max_length: int, pad_value: int) -> None:
        super().__init__()
        self.max_length, self.pad_value = max_length, float(pad_value)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        missing = self.max_length - x.shape[-1]
        if missing <= 0:
            return x
        return torch.nn.functional.pad(x, [0, missing], "constant", self.pad_value)


class Sequential(torch.nn.Sequential):
    """As torch's own, but TorchScript may pass it lists as well as tensors."""

    def forward(self, input: Any) -> Any:
        value = input
        for step in self:
            value = step(value)
        return value
