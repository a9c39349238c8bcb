"""The vocabularies of gluonnlp's published models, read from its cache folder by name."""

from __future__ import annotations

import glob
import os
import warnings
from pathlib import Path
from typing import Any

from vocabbridge.compat.gluonnlp.vocab.bert import PADDING_TOKEN, BERTVocab
from vocabbridge.compat.gluonnlp.vocab.vocab import Vocab
from vocabbridge.core.errors import VocabError

# A cached file has the start of its checksum after the name.
_CHECKSUM = "[0-9a-f]" * 8


def _load_vocab(dataset_name: str | None, vocab: Any, root: Any, cls: Any = None) -> Any:
    """The vocabulary of `dataset_name` in the folder `root` or, with no name, `vocab` itself."""
    if not dataset_name:
        if vocab is None:
            raise AssertionError("give a dataset_name or a vocab.")
        return vocab
    if vocab is not None:
        warnings.warn(f"vocab is ignored, since {dataset_name} has its own.", stacklevel=2)
    path = _cached_file(os.path.join(os.path.expanduser(root), dataset_name))
    if path.endswith(".spiece"):
        return BERTVocab.from_sentencepiece(path, padding_token=PADDING_TOKEN)
    return (cls or Vocab).from_json(Path(path).read_bytes())


def _cached_file(stem: str) -> str:
    patterns = (f"{glob.escape(stem)}-{_CHECKSUM}.{ending}" for ending in ("vocab", "spiece"))
    found = sorted(path for pattern in patterns for path in glob.glob(pattern))
    if not found:
        raise VocabError(
            f"{stem}-CHECKSUM.vocab is missing, and vocabbridge downloads nothing.",
            "copy it there from a machine that has it.",
        )
    if len(found) > 1:
        raise VocabError(
            f"{' and '.join(found)} are versions of one vocabulary, and their ids may differ.",
            "leave in that folder only the one that the model was trained with.",
        )
    return found[0]
