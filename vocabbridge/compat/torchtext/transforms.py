"""The torch modules that turn text into a tensor. `torch.jit.script` accepts most of them."""

# TorchScript cannot return a comprehension as `Any` unless it has a name first.
# ruff: noqa: RET504

# mypy: allow-subclassing-any
# Attribute names are torchtext's, since pickles hold them.

from typing import Any, Optional, Union

import torch

from vocabbridge.compat.torchtext import functional
from vocabbridge.compat.torchtext.text_transforms import (
    BERTTokenizer,
    CharBPETokenizer,
    CLIPTokenizer,
    GPT2BPETokenizer,
    RegexTokenizer,
    SentencePieceTokenizer,
)
from vocabbridge.compat.torchtext.vocab import modern, token_table

__all__ = [
    "AddToken",
    "BERTTokenizer",
    "CLIPTokenizer",
    "CharBPETokenizer",
    "GPT2BPETokenizer",
    "LabelToIndex",
    "MaskTransform",
    "PadTransform",
    "RegexTokenizer",
    "SentencePieceTokenizer",
    "Sequential",
    "StrToIntTransform",
    "ToTensor",
    "Truncate",
    "VocabTransform",
]


class VocabTransform(torch.nn.Module):
    def __init__(self, vocab: modern.Vocab) -> None:
        super().__init__()
        # A file that was loaded beside a real torchtext gives that library's class.
        if not (isinstance(vocab, torch.nn.Module) and hasattr(vocab, "get_itos")):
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


class MaskTransform(torch.nn.Module):
    """BERT's masking of a batch of ids: the new ids, the chosen ids as they were, and the choice.

    It draws random numbers in torchtext's order, so a seed gives the same result.
    """

    # The shares of the chosen tokens that become the mask, and that become a random token.
    mask_mask_prob = 0.8
    rand_mask_prob = 0.1

    def __init__(
        self,
        vocab_len: int,
        mask_idx: int,
        bos_idx: int,
        pad_idx: int,
        mask_bos: bool = False,
        mask_prob: float = 0.15,
    ) -> None:
        super().__init__()
        self.vocab_len, self.mask_idx = vocab_len, mask_idx
        self.bos_idx, self.pad_idx = bos_idx, pad_idx
        self.mask_bos, self.mask_prob = mask_bos, mask_prob

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        rows, length = tokens.shape
        orders = torch.stack([torch.randperm(length) for _ in range(rows)]).to(tokens.device)
        chosen = (orders < int(length * self.mask_prob)) & (tokens != self.pad_idx)
        if not self.mask_bos:
            chosen &= tokens != self.bos_idx
        if not chosen.any():  # A loss needs at least one target.
            chosen[0, 0] = True
        draws = torch.rand_like(tokens, dtype=torch.float)
        masked = tokens.long().masked_fill(
            chosen & (draws >= 1 - self.mask_mask_prob), self.mask_idx
        )
        random_ids = torch.randint_like(tokens, self.vocab_len).long()
        masked = torch.where(chosen & (draws < self.rand_mask_prob), random_ids, masked)
        return masked, tokens[chosen], chosen.int()


class Sequential(torch.nn.Sequential):
    """As torch's own, but TorchScript may pass it lists as well as tensors."""

    def forward(self, input: Any) -> Any:
        value = input
        for step in self:
            value = step(value)
        return value
