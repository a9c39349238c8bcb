"""The made-up tokens with which frameworks round a vocabulary's size up."""

from __future__ import annotations

import re

from vocabbridge.core.tokens import Token

FAIRSEQ_FILLER = "madeupword{:04d}"
OPENNMT_FILLER = "averyunlikelytoken{}"
_FILLER = re.compile(
    "|".join(re.sub("{.*}", "[0-9]+", filler) for filler in (FAIRSEQ_FILLER, OPENNMT_FILLER))
)


def is_filler(token: Token) -> bool:
    return isinstance(token, str) and _FILLER.fullmatch(token) is not None
