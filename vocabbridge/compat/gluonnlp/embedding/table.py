"""gluonnlp's `TokenEmbedding`. Its attributes are the real one's, since a pickle is their dict."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy

from vocabbridge.compat.gluonnlp.base import UNK_TOKEN
from vocabbridge.compat.gluonnlp.data.tokens import DefaultLookupDict, TokenIndex
from vocabbridge.compat.gluonnlp.embedding import files
from vocabbridge.compat.gluonnlp.mxnet.ndarray import (
    as_ndarray,
    as_numpy,
    find_mxnet_equivalent,
    zeros,
)

# The attributes that the earliest releases did not have.
_LATER_ATTRIBUTES = {"_init_unknown_vec": None, "_allow_extend": False, "_unknown_lookup": None}


class TokenEmbedding(TokenIndex):
    """A vector for each token, looked up and assigned by token or by list of tokens.

    If `idx_to_token` lacks the unknown token, it is put first, with `init_unknown_vec`'s vector.
    `unknown_lookup` gives vectors for missing tokens; `allow_extend` lets assignment add tokens.
    """

    # For a subclass with named sources: the name, and its file's name and checksum.
    source_file_hash: ClassVar[Mapping[str, tuple[str, str | None]]] = {}

    def __init__(
        self,
        unknown_token: Any = UNK_TOKEN,
        init_unknown_vec: Callable[..., Any] | None = zeros,
        allow_extend: bool = False,
        unknown_lookup: Any = None,
        idx_to_token: Sequence[Any] | None = None,
        idx_to_vec: Any = None,
    ) -> None:
        self._unknown_token = unknown_token
        self._init_unknown_vec: Any = init_unknown_vec
        self._allow_extend = allow_extend
        self._unknown_lookup = unknown_lookup
        self._idx_to_token = [unknown_token] if unknown_token else []
        self._idx_to_vec: Any = None
        if idx_to_token is not None or idx_to_vec is not None:
            self._fill(list(idx_to_token), idx_to_vec)  # type: ignore[arg-type]
        ids = {token: index for index, token in enumerate(self._idx_to_token)}
        if unknown_token:
            ids = DefaultLookupDict(self._idx_to_token.index(unknown_token), ids)
        self._token_to_idx = ids

    def _fill(self, tokens: list[Any], vectors: Any) -> None:
        if vectors is None or vectors.shape[0] != len(tokens):
            raise ValueError("idx_to_vec must have one row for each token of idx_to_token.")
        if self._unknown_token is not None and self._unknown_token not in tokens:
            if self._init_unknown_vec is None:
                raise ValueError(
                    f"the unknown token {self._unknown_token!r} needs a row in idx_to_vec, "
                    "or an init_unknown_vec."
                )
            row = self._init_unknown_vec((1, vectors.shape[1]))
            tokens, vectors = [self._unknown_token, *tokens], files.stack_rows(row, vectors)
        self._idx_to_token, self._idx_to_vec = tokens, as_ndarray(vectors)

    @property
    def idx_to_vec(self) -> Any:
        return self._idx_to_vec

    @property
    def allow_extend(self) -> bool:
        return self._allow_extend

    @property
    def unknown_lookup(self) -> Any:
        return self._unknown_lookup

    @unknown_lookup.setter
    def unknown_lookup(self, lookup: Any) -> None:
        self._unknown_lookup = lookup

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TokenEmbedding):
            return NotImplemented
        mine = (self._unknown_token, self._idx_to_token, self._token_to_idx)
        return mine == (other._unknown_token, other._idx_to_token, other._token_to_idx) and (
            numpy.array_equal(as_numpy(self._idx_to_vec), as_numpy(other._idx_to_vec))
        )

    def __getitem__(self, tokens: Any) -> Any:
        """A copy of a token's vector, or a row for each of a list or tuple of tokens."""
        if isinstance(tokens, (list, tuple)):
            return as_ndarray(self._rows(tokens))
        return as_ndarray(self._rows([tokens])[0])

    def _rows(self, tokens: Sequence[Any]) -> Any:
        ids, lookup = self._token_to_idx, self._unknown_lookup
        if lookup is None:
            chosen = [ids[token] for token in tokens]
            if self._idx_to_vec is None:
                raise AttributeError("the embedding has no vectors yet. Assign some first.")
            return self._idx_to_vec[chosen]
        if self._idx_to_vec is None:
            return lookup[tokens]
        rows = (
            lookup[token] if token not in ids and token in lookup else self._idx_to_vec[ids[token]]
            for token in tokens
        )
        return files.stack_rows(*rows)

    def __setitem__(self, tokens: Any, new_embedding: Any) -> None:
        """Replace vectors. The unknown vector changes only when its token is named."""
        tokens = tokens if isinstance(tokens, (list, tuple)) else [tokens]
        new_tokens = [token for token in dict.fromkeys(tokens) if token not in self._token_to_idx]
        if self._idx_to_vec is None:
            if new_tokens and not self._allow_extend:
                raise AssertionError("the embedding has no vectors yet, and cannot be extended.")
            self._idx_to_vec = as_ndarray(
                self._init_unknown_vec(shape=(1, new_embedding.shape[-1]))
            )
        rows = _checked_rows(new_embedding, (len(tokens), self._idx_to_vec.shape[1]))
        if new_tokens:
            self._extend(new_tokens)
        self._idx_to_vec[[self._token_to_idx[token] for token in tokens]] = rows

    def _extend(self, tokens: list[Any]) -> None:
        if not self._allow_extend:
            raise KeyError(
                f"{tokens[0]!r} has no vector of its own to replace. Pass allow_extend=True to add "
                "tokens; to change the vector of all unknown words, name the unknown token."
            )
        if len(tokens) == 1:
            message = "adding a token copies the whole embedding, so add several at a time."
            warnings.warn(message, stacklevel=3)
        for token in tokens:
            self._token_to_idx[token] = len(self._token_to_idx)
        self._idx_to_token += tokens
        rows, width = self._idx_to_vec.shape
        room = zeros((len(self._token_to_idx) - rows, width))
        self._idx_to_vec = as_ndarray(files.stack_rows(self._idx_to_vec, room))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_init_unknown_vec": find_mxnet_equivalent(self._init_unknown_vec)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({**_LATER_ATTRIBUTES, **state})

    @staticmethod
    def from_file(
        file_path: Any, elem_delim: str = " ", encoding: str = "utf8", **kwargs: Any
    ) -> TokenEmbedding:
        """The vectors of a text file, or of a `.npz` that `serialize` wrote."""
        return TokenEmbedding(**files.read_into_arguments(file_path, elem_delim, encoding, kwargs))

    def serialize(self, file_path: Any, compress: bool = True) -> None:
        """Write a `.npz` file, which is much faster to read than text."""
        if self._unknown_lookup is not None:
            message = "unknown_lookup is not saved. Pass it to deserialize again."
            warnings.warn(message, stacklevel=2)
        vectors = self._idx_to_vec.asnumpy()
        files.write_npz(file_path, self._idx_to_token, vectors, self._unknown_token, compress)

    @staticmethod
    def deserialize(file_path: Any, **kwargs: Any) -> TokenEmbedding:
        """What `serialize` wrote, with the unknown token that it had."""
        files.refuse_options(kwargs, "unknown_token", "init_unknown_vec")
        tokens, vectors, unknown_token = files.read_npz(file_path)
        return TokenEmbedding(
            unknown_token, None, idx_to_token=tokens, idx_to_vec=vectors, **kwargs
        )

    # gluonnlp's manual has programs build their own named embeddings from these three.

    @classmethod
    def _check_source(cls, source_file_hash: Mapping[str, Any], source: str) -> None:
        if source not in source_file_hash:
            raise KeyError(
                f"{cls.__name__} has no source {source!r}. list_sources() gives their names, and "
                "TokenEmbedding.from_file(path) reads any other file."
            )

    @classmethod
    def _get_file_path(
        cls, source_file_hash: Mapping[str, Any], embedding_root: Any, source: str
    ) -> str:
        folder = os.path.join(os.path.expanduser(embedding_root), cls.__name__.lower())
        return files.find_cached_file(folder, source_file_hash[source][0])

    _load_embedding = staticmethod(files.read_embedding)


def join_embeddings(
    tokens: list[Any], unknown_token: Any, embeddings: Sequence[Any]
) -> TokenEmbedding:
    """An embedding of just these tokens, with the columns of each of `embeddings` in turn."""
    for each in embeddings:
        if not isinstance(each, TokenEmbedding) or each.idx_to_vec is None:
            raise AssertionError("each embedding must be a TokenEmbedding that has vectors.")
    if len({bool(each.unknown_token) for each in embeddings}) > 1:
        raise AssertionError("either all of the embeddings have an unknown token, or none has.")
    if not tokens:
        raise AssertionError("an empty vocabulary cannot have an embedding.")
    # Id 0 gets each source's first row whatever its token is. Models were trained with that.
    columns = [files.stack_rows(each.idx_to_vec[0], each[tokens[1:]]) for each in embeddings]
    vectors = numpy.concatenate(columns, axis=1, dtype="float32")
    return TokenEmbedding(unknown_token, None, idx_to_token=tokens, idx_to_vec=vectors)


def _checked_rows(vectors: Any, shape: tuple[int, int]) -> Any:
    rows = numpy.atleast_2d(as_numpy(vectors))
    if not hasattr(vectors, "shape") or rows.shape != shape:
        raise AssertionError(f"the new vectors must be an array of shape {shape}.")
    return rows
