"""The names that gluonnlp gave to published vectors, and where it kept their files."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable

from vocabbridge.core.errors import VocabError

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


def _files(names: Iterable[str]) -> dict[str, tuple[str, None]]:
    return {name: (f"{name}.npz", None) for name in sorted(names)}


GLOVE = _files(
    [
        "glove.42B.300d",
        "glove.840B.300d",
        *(f"glove.6B.{width}d" for width in (50, 100, 200, 300)),
        *(f"glove.twitter.27B.{width}d" for width in (25, 50, 100, 200)),
    ]
)
WORD2VEC = _files(
    [
        "GoogleNews-vectors-negative300",
        "freebase-vectors-skipgram1000",
        "freebase-vectors-skipgram1000-en",
    ]
)
FASTTEXT = _files(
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


def cached_file(folder: str, name: str) -> str:
    """The file as gluonnlp cached it, or the publisher's own text file put beside it."""
    stem, suffix = os.path.splitext(os.path.join(folder, name))
    # Later sources were cached with the start of their checksum after the name.
    with_checksum = glob.glob(f"{glob.escape(stem)}-{'[0-9a-f]' * 8}*{suffix}")
    for path in (stem + suffix, *sorted(with_checksum), stem + ".txt", stem + ".vec"):
        if os.path.isfile(path):
            return path
    raise VocabError(
        f"{stem + suffix} is missing, and vocabbridge downloads nothing.",
        "copy it there from a machine that has it, or put the publisher's text file there as "
        f"{os.path.basename(stem)}.txt. Set MXNET_HOME or embedding_root= to use another folder.",
    )
