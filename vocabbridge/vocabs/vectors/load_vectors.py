"""Open a file of word vectors, in whichever layout its content shows."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable
from typing import Any, Literal

from vocabbridge.containers.opening import (
    checked_encoding,
    has_signature,
    open_span,
    read_document,
    refuse_mistaken,
)
from vocabbridge.containers.streams import chunks_of, stream_of
from vocabbridge.containers.word_lists import FASTTEXT_MAGIC, is_binary
from vocabbridge.core.arguments import checked_integer
from vocabbridge.core.attaching import Fallback
from vocabbridge.core.errors import ArgumentError, VocabError, prefix_errors
from vocabbridge.core.notes import Note, issue_warnings
from vocabbridge.core.tokens import Token
from vocabbridge.core.vocab import Vocab
from vocabbridge.core.wording import short_repr
from vocabbridge.vocabs.vectors.caches import read_cached_vectors
from vocabbridge.vocabs.vectors.glove import read_text_vectors
from vocabbridge.vocabs.vectors.kept_rows import Duplicates, RowChooser, VectorTable
from vocabbridge.vocabs.vectors.word2vec import read_binary_vectors


def load_vectors(
    path: str | os.PathLike[str],
    *,
    only: Iterable[Token] | None = None,
    fallback: Fallback | None = None,
    duplicates: Literal["first", "last"] | None = None,
    encoding: str | None = None,
    dim: int | None = None,
) -> Vocab:
    """The words of the file at `path` and their float32 vectors, in file order.

    With `only`, such as a vocabulary, just the rows of those tokens and of their `fallback`
    spellings are parsed. Of several rows for one word the first is used, except in a torchtext or
    gluonnlp cache, which uses its last; `duplicates` overrides that. `dim` states the width, for a
    text file whose words may end in a number. `encoding` is that of its words.
    """
    if duplicates not in (None, "first", "last"):
        raise ArgumentError(f"duplicates is 'first' or 'last', not {short_repr(duplicates)}.")
    vocab, notes = vectors_and_notes(
        path, only=only, fallback=fallback, duplicates=duplicates, encoding=encoding, dim=dim
    )
    issue_warnings(notes)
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
                table = read_binary_vectors(
                    stream, RowChooser(only, duplicates or "first"), encoding
                )
            else:
                refuse_mistaken(head)
                table = read_text_vectors(
                    stream,
                    only=only,
                    duplicates=duplicates or "first",
                    encoding=encoding,
                    dim=dim,
                    may_be_saved_table=True,
                )
        if dim not in (None, table.vectors.shape[1]):
            raise VocabError(f"its vectors have {table.vectors.shape[1]:,} numbers, not {dim:,}.")
    return table
