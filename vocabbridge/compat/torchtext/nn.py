"""`torchtext.nn`: multi-head attention in three parts. Attributes and errors are torchtext's.

Unless `batch_first` is set, a sequence's tensor has the shape (..., length, batch, width).
TorchScript compiles this module, so its annotations are ones that it can read.
"""

# mypy: allow-subclassing-any

from typing import Any, Optional

import torch
from torch import Tensor

__all__ = ["InProjContainer", "MultiheadAttentionContainer", "ScaledDotProduct"]


class InProjContainer(torch.nn.Module):
    """Applies one layer to each of the query, the key and the value."""

    def __init__(self, query_proj: Any, key_proj: Any, value_proj: Any) -> None:
        super().__init__()
        self.query_proj, self.key_proj, self.value_proj = query_proj, key_proj, value_proj

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.query_proj(query), self.key_proj(key), self.value_proj(value)


class ScaledDotProduct(torch.nn.Module):
    """The attention's result and its weights. `attn_mask` is true where a key is hidden."""

    def __init__(self, dropout: float = 0.0, batch_first: bool = False) -> None:
        super().__init__()
        self.dropout, self.batch_first = dropout, batch_first

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_mask: Optional[Tensor] = None,
        bias_k: Optional[Tensor] = None,
        bias_v: Optional[Tensor] = None,
    ) -> tuple[Tensor, Tensor]:
        if self.batch_first:
            query, key, value = _swap(query), _swap(key), _swap(value)
        if bias_k is not None and bias_v is not None:
            key, value = _append_position(key, bias_k), _append_position(value, bias_v)
            if attn_mask is not None:
                attn_mask = torch.nn.functional.pad(attn_mask, [0, 1])
        width = query.size(-1)
        if key.size(-1) != width or value.size(-1) != width:
            raise AssertionError("The feature dim of query, key, value must be equal.")
        if key.size() != value.size():
            raise AssertionError("Shape of key, value must match")
        scores = (_swap(query) * float(width) ** -0.5) @ _swap(key).transpose(-2, -1)
        if attn_mask is not None:
            _check_mask(attn_mask, scores)
            # A finite number, so that a query with every key hidden gives no NaN.
            scores = scores.masked_fill(attn_mask, -1e8)
        weights = torch.nn.functional.dropout(scores.softmax(-1), self.dropout, self.training)
        result = weights @ _swap(value)
        return result if self.batch_first else _swap(result), weights


class MultiheadAttentionContainer(torch.nn.Module):
    """Projects the inputs, gives `attention_layer` each head as a batch item, and joins them."""

    def __init__(
        self,
        nhead: int,
        in_proj_container: Any,
        attention_layer: Any,
        out_proj: Any,
        batch_first: bool = False,
    ) -> None:
        super().__init__()
        self.nhead, self.batch_first = nhead, batch_first
        self.in_proj_container = in_proj_container
        self.attention_layer = attention_layer
        self.out_proj = out_proj

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_mask: Optional[Tensor] = None,
        bias_k: Optional[Tensor] = None,
        bias_v: Optional[Tensor] = None,
    ) -> tuple[Tensor, Tensor]:
        if self.batch_first:
            query, key, value = _swap(query), _swap(key), _swap(value)
        queries, keys, values = self.in_proj_container(query, key, value)
        heads, weights = self.attention_layer(
            _split_heads(queries, self.nhead),
            _split_heads(keys, self.nhead),
            _split_heads(values, self.nhead),
            attn_mask=attn_mask,
            bias_k=bias_k,
            bias_v=bias_v,
        )
        result = self.out_proj(heads.reshape(query.shape[-3:]))
        return _swap(result) if self.batch_first else result, weights


def generate_square_subsequent_mask(nbatch: int, sz: int) -> Tensor:
    """True on and below the diagonal, as in torchtext."""
    return torch.ones(nbatch, sz, sz, dtype=torch.bool).tril()


def _swap(sequences: Tensor) -> Tensor:
    """Swap the length and the batch."""
    return sequences.transpose(-3, -2)


def _split_heads(sequences: Tensor, count: int) -> Tensor:
    if sequences.size(-1) % count != 0:
        raise AssertionError("each width must be a multiple of the number of heads.")
    return sequences.reshape(sequences.size(-3), sequences.size(-2) * count, -1)


def _append_position(sequences: Tensor, bias: Tensor) -> Tensor:
    if bias.size(-3) != 1 or bias.shape[-2:] != sequences.shape[-2:]:
        raise AssertionError("bias_k and bias_v have the shape (1, batch, width).")
    return torch.cat([sequences, bias])


def _check_mask(mask: Tensor, scores: Tensor) -> None:
    """Its shape is (1 or batch * heads, queries, keys)."""
    fits = mask.dim() == 3 and mask.shape[1:] == scores.shape[-2:]
    if not fits or mask.size(0) not in [1, scores.size(-3)]:
        raise RuntimeError("The size of the attn_mask is not correct.")
    if mask.dtype != torch.bool:
        raise RuntimeError("attn_mask is a tensor of bools.")
