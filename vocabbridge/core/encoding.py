"""Between sentences and ids: padded batches one way, and any kind of array the other."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from vocabbridge.core import limits
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.errors import ArgumentError, IdError, UnknownTokenError
from vocabbridge.core.tokens import Token
from vocabbridge.core.wording import counted, short_repr

if TYPE_CHECKING:
    from numpy.typing import NDArray


class BatchLayout(NamedTuple):
    """Where a batch puts each sentence in its row."""

    bos_id: int | None
    eos_id: int | None
    pad_id: int | None
    length: int | None
    pad_first: bool
    truncate_first: bool


def unknown_token_error(token: object) -> UnknownTokenError:
    return UnknownTokenError(
        f"{short_repr(token)} is not in the vocabulary, which has no id for unknown words.",
        "if the old program gave them one, state it with --unk-id (unk_id=... in load).",
    )


def unsplit_text_error() -> ArgumentError:
    return ArgumentError(
        "a sentence is a list of tokens, and this one is a single string.",
        "pass text.split() for its words, or list(text) for its characters.",
    )


def padded_batch(
    sentences: Iterable[Iterable[Token]],
    ids: Mapping[Token, int],
    unk_id: int | None,
    layout: BatchLayout,
) -> tuple[NDArray[Any], NDArray[Any]]:
    import numpy

    opens = 0 if layout.bos_id is None else 1
    closes = 0 if layout.eos_id is None else 1
    rows = _cut(_as_sequences(sentences), layout, opens + closes)
    words = numpy.fromiter(map(len, rows), "int64", len(rows))
    lengths = words + (opens + closes)
    width = int(lengths.max(initial=0)) if layout.length is None else layout.length
    limits.TENSOR_ELEMENTS.check(len(rows) * width, f"the batch is {len(rows):,} by {width:,}")
    if layout.pad_id is None and (lengths != width).any():
        raise ArgumentError(
            "the sentences need padding, and the vocabulary has no 'pad' token.",
            "give the id to pad with, as pad_id=...",
        )
    flat = _look_up(chain.from_iterable(rows), ids, unk_id, int(words.sum()))

    batch = numpy.full((len(rows), width), layout.pad_id or 0, "int64")
    first = opens + (width - lengths if layout.pad_first else numpy.zeros_like(lengths))
    columns = numpy.arange(width)
    batch[(columns >= first[:, None]) & (columns < (first + words)[:, None])] = flat
    if opens:
        batch[numpy.arange(len(rows)), first - 1] = layout.bos_id
    if closes:
        batch[numpy.arange(len(rows)), first + words] = layout.eos_id
    return batch, lengths


def _as_sequences(sentences: Iterable[Any]) -> list[Sequence[Token]]:
    rows = list(sentences)
    kinds = set(map(type, rows))
    if any(issubclass(kind, (str, bytes)) for kind in kinds):
        raise unsplit_text_error()
    if not all(issubclass(kind, Iterable) for kind in kinds):
        raise ArgumentError("a batch is a list of sentences, each a list of tokens.")
    return rows if kinds <= {list, tuple} else list(map(list, rows))


def _cut(rows: list[Sequence[Token]], layout: BatchLayout, marks: int) -> list[Sequence[Token]]:
    """Shorten long sentences, keeping room for the start and end tokens as a Field does."""
    if layout.length is None:
        return rows
    room = layout.length - marks
    if room < 0:
        raise ArgumentError(f"the length must be at least {marks}, not {layout.length}.")
    if layout.truncate_first:
        return [row[max(len(row) - room, 0) :] for row in rows]
    return [row[:room] for row in rows]


def _look_up(
    tokens: Iterable[Token], ids: Mapping[Token, int], unk_id: int | None, total: int
) -> NDArray[Any]:
    import numpy

    found = map(ids.__getitem__, tokens) if unk_id is None else map(ids.get, tokens, repeat(unk_id))
    try:
        return numpy.fromiter(found, "int64", total)
    except KeyError as error:
        raise unknown_token_error(error.args[0]) from None


def to_list(values: Any) -> list[Any]:
    """A list, a numpy array, or a torch or MXNet tensor, as a list."""
    if type(values) is list:
        return values[:]
    if hasattr(values, "asnumpy"):
        values = values.asnumpy()
        whole = values.astype("int64")
        # MXNet's argmax gives its ids as floats.
        values = whole if (whole == values).all() else values
    if hasattr(values, "tolist"):
        values = values.tolist()
    if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
        raise ArgumentError(f"expected a list, an array or a tensor, not {short_repr(values)}.")
    return list(values)


def is_batch(values: list[Any]) -> bool:
    return bool(values) and (
        isinstance(values[0], (list, tuple)) or getattr(values[0], "ndim", 0) > 0
    )


def tokens_at(tokens: Sequence[Token], ids: list[Any], stop_id: int | None) -> list[Token]:
    """The tokens of the ids that come before `stop_id`."""
    if stop_id is None and len(ids) > 1:
        try:  # Indexing refuses all that is no id, but for negative numbers and booleans.
            lowest = min(ids)
            if type(lowest) is int and lowest >= 0:
                return [*itemgetter(*ids)(tokens)]
        except (IndexError, TypeError, ValueError):
            pass
    if not set(map(type, ids)) <= {int}:
        ids = [checked_integer(i.item() if hasattr(i, "item") else i, "an id") for i in ids]
    if stop_id in ids:
        ids = ids[: ids.index(stop_id)]
    if ids and not 0 <= min(ids) <= max(ids) < len(tokens):
        outside = next(index for index in ids if not 0 <= index < len(tokens))
        raise IdError(
            f"id {checked_integer(outside, 'an id')} is outside a vocabulary of "
            f"{counted(len(tokens), 'token')}."
        )
    return [tokens[index] for index in ids]
