"""Open a file of word vectors: text, word2vec's binary layout, or a library's cache."""

from __future__ import annotations

import io
import os
from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from vocabbridge.containers.arrays import as_sequence, as_tensor, unwrap_scalar, unwrap_scalars
from vocabbridge.containers.compression import check_unpacked_size, chunks_of, stream_of
from vocabbridge.containers.document import Document
from vocabbridge.containers.opening import (
    checked_encoding,
    has_signature,
    open_span,
    read_document,
    refuse_mistaken,
)
from vocabbridge.containers.pickles.views import as_list, entries
from vocabbridge.containers.text import text_or_bytes
from vocabbridge.containers.word_lists import FASTTEXT_MAGIC, binary_rows, checked_width, is_binary
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.attaching import Fallback
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.notes import Note, issue_warnings, refuse_differences
from vocabbridge.core.span import CHUNK_BYTES
from vocabbridge.core.tensor import ITEM_SIZES, Tensor
from vocabbridge.core.tokens import Token, checked_tokens
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import short_repr
from vocabbridge.vocabs.vectors.glove import BareQuoteError, read_text_vectors
from vocabbridge.vocabs.vectors.kept_rows import Duplicates, RowChooser, VectorTable

if TYPE_CHECKING:
    from numpy.typing import NDArray

_USUAL_WORD_BYTES = 100


def load_vectors(
    path: str | os.PathLike[str],
    *,
    only: Iterable[Token] | None = None,
    fallback: Fallback | None = None,
    duplicates: Literal["first", "last"] | None = None,
    encoding: str | None = None,
    dim: int | None = None,
    accept: Iterable[str] = (),
) -> Vocab:
    """The words of the file at `path` and their float32 vectors, in file order.

    With `only`, such as a vocabulary, just the rows of those tokens and of their `fallback`
    spellings are parsed. Of several rows for one word the first is used, except in a torchtext or
    gluonnlp cache, which uses its last; `duplicates` overrides that. `dim` states the width, for a
    text file whose words may end in a number. `encoding` is that of its words. A file that has
    not the number of rows in its header is refused, unless `accept` has `vector-count`.
    """
    if duplicates not in (None, "first", "last"):
        raise ArgumentError(f"duplicates is 'first' or 'last', not {short_repr(duplicates)}.")
    vocab, notes = vectors_and_notes(
        path, only=only, fallback=fallback, duplicates=duplicates, encoding=encoding, dim=dim
    )
    issue_warnings(refuse_differences(notes, accept))
    return vocab


def vectors_and_notes(
    path: str | os.PathLike[str],
    *,
    only: Iterable[Token] | None = None,
    fallback: Fallback | None = None,
    **options: Any,
) -> tuple[Vocab, list[Note]]:
    table = read_vectors(path, only=_wanted(only, fallback), **options)
    unknown = table.unknown_token
    has_unknown = unknown is not None and unknown in table.tokens
    vocab = Vocab(
        table.tokens,
        unk_id=table.tokens.index(unknown) if has_unknown else None,
        specials={"unk": unknown} if has_unknown else None,
        vectors=table.vectors,
    )
    return vocab, [n._replace(message=f"{os.fspath(path)}: {n.message}") for n in table.notes]


def _wanted(only: Iterable[Token] | None, fallback: Fallback | None) -> set[Token] | None:
    if only is None:
        return None
    if isinstance(only, (str, bytes)):
        raise ArgumentError("only is a collection of tokens, not a single string.")
    wanted = set(only)
    if fallback is not None:
        wanted.update([fallback(token) for token in wanted if isinstance(token, str)])
    return wanted


def read_vectors(
    path: str | os.PathLike[str],
    *,
    only: Container[Any] | None = None,
    duplicates: Duplicates | None = None,
    encoding: str | None = None,
    dim: int | None = None,
) -> VectorTable:
    encoding = checked_encoding(encoding)
    dim = None if dim is None else checked_integer(dim, "dim")
    with prefix_errors(path):
        span = open_span(path)
        with stream_of(chunks_of(span)) as stream:
            head = stream.peek()
            if head.startswith(FASTTEXT_MAGIC):
                raise VocabError("it is a fastText model.", "give the .vec file made with it.")
            if has_signature(span, head):
                table = read_cached_vectors(read_document(span, encoding), only, duplicates)
            elif is_binary(head):
                table = _read_binary_vectors(
                    stream, RowChooser(only, duplicates or "first"), encoding
                )
            else:
                refuse_mistaken(head)
                read = partial(
                    read_text_vectors,
                    only=only,
                    duplicates=duplicates or "first",
                    encoding=encoding,
                    dim=dim,
                )
                try:
                    table = read(stream, layouts="quoted")
                except BareQuoteError:
                    table = read(stream_of(chunks_of(span)), layouts="tables")
        if dim not in (None, table.vectors.shape[1]):
            raise VocabError(f"its vectors have {table.vectors.shape[1]:,} numbers, not {dim:,}.")
    return table


def _read_binary_vectors(
    stream: io.BufferedReader, chooser: RowChooser, encoding: str
) -> VectorTable:
    import numpy

    width, rows = binary_rows(stream)
    kept = bytearray()
    while block := list(islice(rows, CHUNK_BYTES // (4 * width + _USUAL_WORD_BYTES))):
        for place in chooser.choose([text_or_bytes(word, encoding) for word, _ in block]):
            kept += block[place][1]
    return chooser.table(numpy.frombuffer(kept, "<f4").reshape(-1, width))


def read_cached_vectors(
    document: Document, only: Container[Any] | None, duplicates: Duplicates | None
) -> VectorTable:
    """What torchtext (.pt) and gluonnlp (.npz) saved after parsing a text file."""
    if document.container == "npz":
        arrays = entries(document.root)
        words, vectors = arrays.get("idx_to_token"), arrays.get("idx_to_vec")
        unknown = unwrap_scalar(arrays.get("unknown_token"))
    else:
        # torchtext saves (itos, stoi, vectors, dim).
        parts = as_list(document.root) or ()
        words, vectors = (parts[0], parts[2]) if len(parts) == 4 else (None, None)
        unknown = None
    listed, tensor = as_sequence(words), as_tensor(vectors)
    if listed is None or tensor is None or len(tensor.shape) != 2:
        raise VocabError(
            "it is not a vector file: GloVe, fastText or word2vec, torchtext's .pt cache or "
            "gluonnlp's .npz.",
            "a vocabulary file with vectors is opened with load(...), and is then a source too.",
        )
    # torchtext leaves a spare row at the end for each word that it could not decode.
    if len(listed) > tensor.shape[0] or tensor.dtype.startswith("complex"):
        raise VocabError(f"its {len(listed):,} words do not each have a row of real numbers.")
    # Both libraries look a repeated word up at its last place in these files.
    chooser = RowChooser(only, duplicates or "last")
    tokens = checked_tokens(unwrap_scalars(listed))
    table = chooser.table(_read_rows(tensor, chooser.choose(tokens, skips_bytes=False)))
    return table._replace(unknown_token=unknown if isinstance(unknown, str) and unknown else None)


def _read_rows(tensor: Tensor, rows: Sequence[int]) -> NDArray[Any]:
    """Some ascending rows, read a block at a time so that the rest is never in memory at once."""
    import numpy

    width = checked_width(tensor.shape[1])
    check_unpacked_size(
        len(rows) * width * ITEM_SIZES[tensor.dtype], tensor.storage.span.stored_size
    )
    if not tensor.contiguous:
        return tensor.array()[rows].astype("float32")
    picked = numpy.empty((len(rows), width), "float32")
    block_rows = CHUNK_BYTES // (4 * width)
    done = 0
    while done < len(rows):
        first = rows[done]
        stop = bisect_left(rows, first + block_rows, done)
        shape = (rows[stop - 1] - first + 1, width)
        block = Tensor(tensor.storage, shape, offset=tensor.offset + first * width).array()
        is_whole = len(block) == stop - done
        picked[done:stop] = block if is_whole else block[numpy.array(rows[done:stop]) - first]
        done = stop
    return picked
