"""Embeddings by name, read from gluonnlp's cache folder. Nothing is downloaded."""

from __future__ import annotations

import os
from typing import Any, TypeVar

from vocabbridge.compat.gluonnlp.base import get_home_dir
from vocabbridge.compat.gluonnlp.embedding import files, sources
from vocabbridge.compat.gluonnlp.embedding.table import TokenEmbedding
from vocabbridge.core.errors import VocabError

_Class = TypeVar("_Class", bound=type[TokenEmbedding])
_REGISTERED: dict[str, type[TokenEmbedding]] = {}


def register(embedding_cls: _Class) -> _Class:
    """Let `create` make a subclass of `TokenEmbedding` by its name."""
    if not issubclass(embedding_cls, TokenEmbedding):
        raise AssertionError("only a subclass of TokenEmbedding can be registered.")
    _REGISTERED[embedding_cls.__name__.lower()] = embedding_cls
    return embedding_cls


def create(embedding_name: str | TokenEmbedding, **kwargs: Any) -> TokenEmbedding:
    """An embedding such as `create("glove", source="glove.6B.50d")`."""
    if isinstance(embedding_name, TokenEmbedding) and not kwargs:
        return embedding_name
    return _registered(embedding_name, AssertionError)(**kwargs)


def list_sources(embedding_name: str | None = None) -> Any:
    """The source names of one kind of embedding, or of each kind."""
    if embedding_name is None:
        return {name: list_sources(name) for name in _REGISTERED}
    return list(_registered(embedding_name, KeyError).source_file_hash)


def _registered(name: object, error: type[Exception]) -> type[TokenEmbedding]:
    found = _REGISTERED.get(str(name).lower())
    if found is None:
        raise error(f"{name!r} is not one of the embeddings: {', '.join(_REGISTERED)}.")
    return found


def _from_cache(
    kind: type[TokenEmbedding], source: str, root: Any, options: dict[str, Any]
) -> dict[str, Any]:
    kind._check_source(kind.source_file_hash, source)
    root = os.path.join(get_home_dir(), "embedding") if root is None else root
    path = kind._get_file_path(kind.source_file_hash, root, source)
    return files.embedding_arguments(path, " ", options.pop("encoding", "utf8"), options)


@register
class GloVe(TokenEmbedding):
    source_file_hash = sources.GLOVE

    def __init__(
        self, source: str = "glove.6B.50d", embedding_root: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**_from_cache(GloVe, source, embedding_root, kwargs))


@register
class FastText(TokenEmbedding):
    source_file_hash = sources.FASTTEXT

    def __init__(
        self,
        source: str = "wiki.simple",
        embedding_root: Any = None,
        load_ngrams: bool = False,
        ctx: object = None,
        **kwargs: Any,
    ) -> None:
        if load_ngrams:
            raise VocabError(
                "load_ngrams=True needs a model that runs on MXNet.",
                "pass unknown_lookup= an object that gives a word's vector, such as the fasttext "
                "package's model.",
            )
        super().__init__(**_from_cache(FastText, source, embedding_root, kwargs))


@register
class Word2Vec(TokenEmbedding):
    """`source` is a name, or the path of a binary file that ends in `.bin`."""

    source_file_hash = sources.WORD2VEC

    def __init__(
        self,
        source: Any = "GoogleNews-vectors-negative300",
        embedding_root: Any = None,
        encoding: str = "utf8",
        **kwargs: Any,
    ) -> None:
        if os.fspath(source).endswith(".bin"):
            arguments = files.embedding_arguments(source, None, encoding, kwargs)
        else:
            arguments = _from_cache(
                Word2Vec, source, embedding_root, kwargs | {"encoding": encoding}
            )
        super().__init__(**arguments)

    @classmethod
    def from_w2v_binary(cls, pretrained_file_path: Any, encoding: str = "utf8") -> Word2Vec:
        return cls(pretrained_file_path, encoding=encoding)
