"""Embeddings by name, read from gluonnlp's cache folder. Nothing is downloaded."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, TypeVar

from vocabbridge.compat.gluonnlp.base import get_home_dir
from vocabbridge.compat.gluonnlp.embedding import files
from vocabbridge.compat.gluonnlp.embedding.table import TokenEmbedding
from vocabbridge.core.errors import VocabError

_Class = TypeVar("_Class", bound=type[TokenEmbedding])
_REGISTERED: dict[str, type[TokenEmbedding]] = {}

# fastText's languages. Each release covers those of the one above it too.
_ALIGNED = """
    ar bg ca cs da de el en es et fi fr he hr hu id it mk nl no pl pt ro ru sk sl sv tr uk vi
"""
_CRAWLED = """
    af als am an arz as ast az azb ba bar bcl be bh bn bo bpy br bs ce ceb ckb co cv cy diq dv
    eml eo eu fa frr fy ga gd gl gom gu gv hi hif hsb ht hy ia ilo io is ja jv ka kk km kn ko ku
    ky la lb li lmo lt lv mai mg mhr min ml mn mr mrj ms mt mwl my myv mzn nah nap nds ne new nn
    nso oc or os pa pam pfl pms pnb ps qu rm sa sah sc scn sco sd sh si so sq sr su sw ta te tg
    th tk tl tt ug ur uz vec vls vo wa war xmf yi yo zea zh
"""
_WIKIPEDIA = """
    aa ab ace ady ak ang arc av ay bat_smg bi bjn bm bug bxr cbk_zam cdo ch cho chr chy cr crh
    csb cu dsb dz ee ext ff fiu_vro fj fo frp fur gag gan glk gn got ha hak haw ho hz ie ig ii
    ik iu jam jbo kaa kab kbd kg ki kj kl koi kr krc ks ksh kv kw lad lbe lez lg lij ln lo lrc
    ltg map_bms mdf mh mi mo mus na nds_nl ng nov nrm nv ny olo om pag pap pcd pdc pi pih pnt
    rmy rn roa_rup roa_tara rue rw se sg simple sm sn srn ss st stq szl tcy tet ti tn to tpi ts
    tum tw ty tyv udm ve vep wo wuu xal xh za zh_classical zh_min_nan zh_yue zu
"""


def _name_cache_files(names: Iterable[str]) -> dict[str, tuple[str, None]]:
    return {name: (f"{name}.npz", None) for name in sorted(names)}


_GLOVE = _name_cache_files(
    [
        "glove.42B.300d",
        "glove.840B.300d",
        *(f"glove.6B.{width}d" for width in (50, 100, 200, 300)),
        *(f"glove.twitter.27B.{width}d" for width in (25, 50, 100, 200)),
    ]
)
_WORD2VEC = _name_cache_files(
    [
        "GoogleNews-vectors-negative300",
        "freebase-vectors-skipgram1000",
        "freebase-vectors-skipgram1000-en",
    ]
)
_FASTTEXT = _name_cache_files(
    [
        "crawl-300d-2M",
        "crawl-300d-2M-subword",
        "wiki-news-300d-1M",
        "wiki-news-300d-1M-subword",
        *(f"wiki.multi.{language}" for language in _ALIGNED.split()),
        *(f"cc.{language}.300" for language in (_ALIGNED + _CRAWLED).split()),
        *(f"wiki.{language}" for language in (_ALIGNED + _CRAWLED + _WIKIPEDIA).split()),
    ]
)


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
    return _find_registered(embedding_name, AssertionError)(**kwargs)


def list_sources(embedding_name: str | None = None) -> Any:
    """The source names of one kind of embedding, or of each kind."""
    if embedding_name is None:
        return {name: list_sources(name) for name in _REGISTERED}
    return list(_find_registered(embedding_name, KeyError).source_file_hash)


def _find_registered(name: object, error: type[Exception]) -> type[TokenEmbedding]:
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
    return files.read_into_arguments(path, " ", options.pop("encoding", "utf8"), options)


@register
class GloVe(TokenEmbedding):
    source_file_hash = _GLOVE

    def __init__(
        self, source: str = "glove.6B.50d", embedding_root: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**_from_cache(GloVe, source, embedding_root, kwargs))


@register
class FastText(TokenEmbedding):
    source_file_hash = _FASTTEXT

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

    source_file_hash = _WORD2VEC

    def __init__(
        self,
        source: Any = "GoogleNews-vectors-negative300",
        embedding_root: Any = None,
        encoding: str = "utf8",
        **kwargs: Any,
    ) -> None:
        if os.fspath(source).endswith(".bin"):
            arguments = files.read_into_arguments(source, None, encoding, kwargs)
        else:
            arguments = _from_cache(
                Word2Vec, source, embedding_root, kwargs | {"encoding": encoding}
            )
        super().__init__(**arguments)

    @classmethod
    def from_w2v_binary(cls, pretrained_file_path: Any, encoding: str = "utf8") -> Word2Vec:
        return cls(pretrained_file_path, encoding=encoding)
