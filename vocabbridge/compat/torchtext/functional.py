"""Operations on one sequence or on a batch of them.

TorchScript compiles this module, so it spells out each type that an input may have, and its
annotations are ones that TorchScript can read.
"""

# TorchScript cannot return a comprehension as `Any` unless it has a name first.
# ruff: noqa: RET504

from typing import Any, Optional

import torch
from torch.nn.utils.rnn import pad_sequence

__all__ = ["add_token", "str_to_int", "to_tensor", "truncate"]


def to_tensor(
    input: Any, padding_value: Optional[int] = None, dtype: torch.dtype = torch.long
) -> torch.Tensor:
    if torch.jit.isinstance(input, list[int]):
        return torch.tensor(input, dtype=torch.long)  # torchtext ignores `dtype` here.
    if torch.jit.isinstance(input, list[list[int]]):
        if padding_value is None:
            return torch.tensor(input, dtype=dtype)
        rows = [torch.tensor(row, dtype=dtype) for row in input]
        return pad_sequence(rows, True, float(padding_value))
    raise TypeError("expected a list of ids, or a list of such lists.")


def truncate(input: Any, max_seq_len: int) -> Any:
    if torch.jit.isinstance(input, list[int]):
        return input[:max_seq_len]
    if torch.jit.isinstance(input, list[str]):
        return input[:max_seq_len]
    if torch.jit.isinstance(input, list[list[int]]):
        rows = [row[:max_seq_len] for row in input]
        return rows
    if torch.jit.isinstance(input, list[list[str]]):
        rows = [row[:max_seq_len] for row in input]
        return rows
    raise TypeError("expected a list of ids or of tokens, or a list of such lists.")


def add_token(input: Any, token_id: Any, begin: bool = True) -> Any:
    if isinstance(token_id, int):
        ids = [token_id]
        if torch.jit.isinstance(input, list[int]):
            return ids + input if begin else input + ids
        if torch.jit.isinstance(input, list[list[int]]):
            rows = [ids + row if begin else row + ids for row in input]
            return rows
    if isinstance(token_id, str):
        tokens = [token_id]
        if torch.jit.isinstance(input, list[str]):
            return tokens + input if begin else input + tokens
        if torch.jit.isinstance(input, list[list[str]]):
            rows = [tokens + row if begin else row + tokens for row in input]
            return rows
    raise TypeError("expected a list whose items have the token's type, or a list of such lists.")


def str_to_int(input: Any) -> Any:
    if torch.jit.isinstance(input, list[str]):
        numbers = [int(numeral) for numeral in input]
        return numbers
    if torch.jit.isinstance(input, list[list[str]]):
        rows = [[int(numeral) for numeral in row] for row in input]
        return rows
    raise TypeError("expected a list of numerals, or a list of such lists.")
